"""The other names that the ledger has recorded for someone."""

from collections import defaultdict
from collections.abc import Sequence

from ...ledger.event import seq_of
from ...ledger.kinds.graph import AliasBody, EntityBody, MergeBody
from ...ledger.kinds.records import RetractionBody
from ...ledger.scan import proved_links_to
from ...ledger.snapshot import Snapshot
from ...text.folding import Phrases, squash
from ...text.spellings import spellings
from .mentions import mentioning


def aliases_of(snapshot: Snapshot, names: Sequence[str], user: str | None = None) -> list[str]:
    """The names and aliases of the entities that go by these names, and of their duplicates.

    An entity that is named by a user's id counts only if it is not another user's.
    """
    given = Phrases(spellings(names))
    entities: set[int] = set()
    by_alias: dict[str, dict[int, str]] = defaultdict(dict)
    for event in mentioning(snapshot, Phrases([*given.squashed, user or ""])):
        body = event.body
        if isinstance(body, EntityBody):
            is_user = body.name == user and body.user in (None, user)
            if is_user or squash(body.name) in given.squashed:
                entities.add(event.seq)
        elif isinstance(body, AliasBody) and squash(body.alias) in given.squashed:
            by_alias[squash(body.alias)][seq_of(body.about)] = squash(body.name)
    for bearers in by_alias.values():
        # An alias that two people share does not say which of them is meant.
        if len(set(bearers.values())) == 1:
            entities.update(bearers)
    found = {squash(name): name for name in _names_of(snapshot, entities) if name != user}
    return [name for squashed, name in found.items() if squashed and squashed not in given.squashed]


def _names_of(snapshot: Snapshot, entities: set[int]) -> list[str]:
    names, waiting = [], sorted(entities)
    while waiting:
        if isinstance(entity := snapshot.event(seq := waiting.pop(0)).body, EntityBody):
            names.append(entity.name)
        for _, link, source in proved_links_to(snapshot, [seq]):
            body = snapshot.event(source).body
            if isinstance(body, AliasBody) and link == "about":
                names.append(body.alias)
            elif isinstance(body, MergeBody) and link in ("from", "to"):
                ends = {seq_of(body.subject), seq_of(body.object)}
                # Retracting an entity ends its merges too, which does not undo them.
                if not _is_retracted(snapshot, source) or _is_retracted(
                    snapshot, seq_of(body.object)
                ):
                    waiting += ends - entities
                    entities |= ends
    return names


def _is_retracted(snapshot: Snapshot, seq: int) -> bool:
    about = (source for _, link, source in proved_links_to(snapshot, [seq]) if link == "about")
    return any(snapshot.header(source).kind == RetractionBody.KIND for source in about)
