"""Recording a redacted record again, with all that cannot stand without it."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from ...ledger.event import Event, Header, links_of
from ...ledger.kinds.attestations import AttestationBody
from ...ledger.kinds.base import DEPENDENT_LINKS, Scoped
from ...ledger.kinds.decisions import STATUS_LINK, OutcomeBody, StatusBody
from ...ledger.kinds.graph import DetailBody, EntityBody, PairBody
from ...ledger.kinds.records import DismissalBody, RetractionBody
from ...ledger.scan import proved_links_to
from ...ledger.transaction import Transaction
from ...projections.tables import records
from ...text.folding import Phrases
from ..core.writing import scope_of
from .blanking import without_words

# A signature and a review were given for the original's exact content.
NOT_CARRIED = (AttestationBody, DismissalBody)

# A record's body without the words, or None if nothing of it may stay.
Rewrite = Callable[[Event, Scoped], Scoped | None]


def blanked_body(event: Event, body: Scoped, phrases: Phrases) -> Scoped:
    return without_words(body, phrases, f"[redacted {event.header.slot}]")


def record_again(
    transaction: Transaction, originals: Sequence[Event], rewrite: Rewrite
) -> dict[int, Event]:
    """Each original's replacement, by its seq. The same commit must erase the originals."""
    going = {event.seq for event in originals}
    erased_changes = {
        seq
        for _, link, seq in proved_links_to(transaction, going)
        if link == "about" and seq in transaction.controls.erased
    } - transaction.controls.erasures.replacements.keys()
    # An earlier form's erased changes were already given to the present one.
    changes = (
        one
        for one in map(transaction.event, erased_changes)
        if going.issuperset(one.header.linked("about"))
    )
    made: dict[int, Event] = {}
    by_id: dict[str, Event] = {}
    for event in sorted([*originals, *changes], key=lambda one: one.seq):
        header = event.header
        needed = (seq for link in DEPENDENT_LINKS for seq in header.linked(link) if seq in going)
        if isinstance(event.body, NOT_CARRIED) or not all(seq in made for seq in needed):
            continue
        about = [made[seq] for seq in header.linked("about") if seq in made]
        if isinstance(event.body, Scoped) and (body := rewrite(event, event.body)):
            made[event.seq] = by_id[event.id] = _append(transaction, event, _repointed(body, by_id))
        elif about and (effect := _effect_of(transaction, header, about[0])):
            transaction.append(
                effect,
                scope=header.scope,
                episode=header.episode,
                valid_from=header.start,
                links=links_of(effect),
            )
    return made


def _repointed(body: Scoped, by_id: dict[str, Event]) -> Scoped:
    """With the ids of replaced records, and the names that it repeats from them, brought along."""
    changes: dict[str, Any] = {}
    for field in body.STRUCTURAL:
        value = getattr(body, field, None)
        if isinstance(value, str) and value in by_id:
            changes[field] = by_id[value].id
            entity = by_id[value].body
            if isinstance(entity, EntityBody) and isinstance(body, DetailBody | PairBody):
                changes["name" if field == "about" else f"{field}_name"] = entity.name
        elif isinstance(value, list | tuple) and all(isinstance(one, str) for one in value):
            changes[field] = [by_id[one].id if one in by_id else one for one in value]
    return replace(body, **changes)


def _append(transaction: Transaction, original: Event, body: Scoped) -> Event:
    header, key = original.header, body.slot_key()
    slot, start, end = header.slot, header.start, header.valid_to
    if key is not None and isinstance(original.body, Scoped):
        successor = records.next_version(transaction.db, header, transaction.size)
        if successor and successor[1] == start:
            # Of versions that start together the newest holds, and that must not become this one.
            start -= 1
        if key != original.body.slot_key():
            known = records.slot_number(transaction.db, header.scope or 0, body.KIND, key)
            slot = known or transaction.size + 1
            # Under another key, no later version would end it.
            end = min(successor[1], end or successor[1]) if successor else end
    return transaction.append(
        body,
        scope=header.scope,
        slot=slot,
        episode=header.episode,
        valid_from=start,
        valid_to=end,
        links=links_of(body) | {"redacts": [header.seq]},
    )


def _effect_of(transaction: Transaction, erased: Header, target: Event) -> Scoped | None:
    """An erased retraction, status or outcome counts by its header, and must go on counting."""
    if not isinstance(target.body, Scoped):
        return None
    fields = {"about": target.id, **scope_of(target.body)}
    if erased.kind == StatusBody.KIND:
        (link,) = (one for one in erased.all_links() if one.startswith(STATUS_LINK))
        fields["status"] = link.removeprefix(STATUS_LINK)
        for seq in erased.linked("superseded_by"):
            fields["superseded_by"] = transaction.header(seq).id
        return msgspec.convert(fields, StatusBody)
    if erased.kind == OutcomeBody.KIND:
        return OutcomeBody(result="unknown", **fields)
    return RetractionBody(**fields) if erased.kind == RetractionBody.KIND else None
