"""Records that cite code which has changed or gone since."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from ...ledger.event import Event
from ...ledger.kinds import kinds_with
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.decisions import DecisionBody
from ...ledger.kinds.graph import (
    ConfirmationBody,
    EntityBody,
    ObservationBody,
    RelationBody,
    RevisionBody,
)
from ..tables import containers, links, names, records, ties
from ..tables.names import ScopeFilter
from ..tables.records import Selection
from . import decisions
from .view import View

_CITING_KINDS = [
    *(kind for kind in kinds_with("record") if kind != EntityBody.KIND),
    ObservationBody.KIND,
]


class Moved(NamedTuple):
    record: int
    symbol: int
    is_gone: bool


class _Code:
    """A symbol is followed by its name, so one that leaves and returns the same has not changed."""

    def __init__(self, view: View) -> None:
        self._view, self._snapshot = view, view.snapshot
        self.mapped = containers.mapped(view.snapshot.db)

    def named(self, project: str, name: str) -> list[int]:
        """Every entity that has had the name, oldest first."""
        scopes = [number for number, one in self._scopes.items() if one.project == project]
        ever = replace(self._view.begun(EntityBody.KIND, key=name), scopes=scopes)
        return records.find(self._snapshot.db, ever)

    @cached_property
    def _scopes(self) -> dict[int, Scope]:
        # A user's record may cite the code that the whole project shares.
        return names.scopes(self._snapshot.db, ScopeFilter(self._view.scope_filter.project))

    def versions(self, entity: Event) -> list[tuple[int, str | None]]:
        """The seq of each change to the symbol, and its digest from then on. None is gone."""
        db, moment, body = self._snapshot.db, self._view.moment, entity.body
        if not isinstance(body, EntityBody):
            return []
        seqs = [
            seq
            for seq in self.named(body.project, body.name)
            if self._snapshot.header(seq).scope == entity.header.scope
        ]
        revised = Selection(kinds=[RevisionBody.KIND], holding_at=moment)
        found: list[tuple[int, str | None]] = []
        for seq in (*seqs, *(tie.seq for tie in ties.find(db, revised, subjects=seqs))):
            said = self._snapshot.event(seq).body
            if not (isinstance(said, EntityBody | RevisionBody) and said.within):
                continue
            # A folder has no digest: it is there or gone.
            if isinstance(said, EntityBody) or "digest" in said.properties:
                found.append((seq, str(said.properties.get("digest", ""))))
        for seq in seqs if found else ():
            endings = moment.endings(db, self._snapshot.header(seq))
            found += [(cause, None) for how, _, cause in endings if cause and how == "retracted"]
        return sorted(found, key=lambda version: version[0])


def moved_on(view: View) -> list[Moved]:
    """Confirming the record clears it, until the code changes again."""
    snapshot, code = view.snapshot, _Code(view)
    if not code.mapped:
        return []
    versions: dict[int, list[tuple[int, str | None]]] = {}
    found = []
    for event, symbol, since in _citations(view, code):
        if symbol not in versions:
            versions[symbol] = code.versions(snapshot.event(symbol))
        if not (history := versions[symbol]):
            continue
        checked = _last_confirmation(view, event)
        before = [digest for seq, digest in history if seq < max(since, checked)]
        then, now = before[-1] if before else history[0][1], history[-1][1]
        if (then != now or (now is None and not checked)) and _is_open(view, event):
            found.append(Moved(event.seq, symbol, now is None))
    return sorted(set(found))


def _citations(view: View, code: _Code) -> Iterator[tuple[Event, int, int]]:
    """Each record, an entity that it names by evidence, source or relation, and since which seq."""
    snapshot, related = view.snapshot, defaultdict(list)
    own = replace(view.holding(RelationBody.KIND), without=sorted(code.mapped))
    for seq, subject, object in ties.find(snapshot.db, own):
        related[subject].append((object, seq))
        related[object].append((subject, seq))
    for seq in records.find(snapshot.db, view.holding(*_CITING_KINDS)):
        event, body = view.load_live(seq, Scoped)
        cited = [(target, seq) for target in event.header.linked("cites")] + related[seq]
        if isinstance(body, DecisionBody):
            added = links.sources(snapshot.db, seq, "about")
            for one in records.find(snapshot.db, Selection(seqs=added, holding_at=view.moment)):
                cited += [(target, one) for target in snapshot.header(one).linked("cites")]
        if isinstance(body, ObservationBody):
            cited += [(target, seq) for target in event.header.linked("about")]
        for source in body.sources:
            named = code.named(body.project, source.removeprefix("file:"))
            cited += [(target, seq) for target in named[-1:]]
        for target, since in cited:
            if snapshot.header(target).kind == EntityBody.KIND:
                yield event, target, since


def _last_confirmation(view: View, event: Event) -> int:
    about = links.sources(view.snapshot.db, event.seq, "about")
    held = Selection(seqs=about, kinds=[ConfirmationBody.KIND], holding_at=view.moment)
    return max(records.find(view.snapshot.db, held), default=0)


def _is_open(view: View, event: Event) -> bool:
    if not isinstance(event.body, DecisionBody):
        return True
    state = decisions.state_of(view.snapshot, event, event.body, view.moment)
    return state.status not in decisions.CLOSED
