"""Bringing an older copy of a ledger up to date with what must last, in the order that it happened.

A restore, an adoption and the import of a ledger export all come here.
"""

from collections import Counter
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from ...ledger.controls import Controls
from ...ledger.event import Event, Links, seq_of
from ...ledger.kinds.base import Lasting, Original, Scoped
from ...ledger.kinds.control import ErasureBody
from ...ledger.kinds.holds import HoldBody, ReleaseBody
from ...ledger.kinds.records import NoteBody
from ...ledger.remembered import NOTE_LINKS, Act, Remembered, original_of, remembered_of
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...ledger.witness import WitnessUnavailable
from ..erasure.destruction import destroy
from ..erasure.lineage import Lineage, with_dependents
from ..erasure.replacement import record_again
from .unseen import IfUnsure, Unseen

# What stands for each redacted record in the ledger that is given up, by the redacted one's hash.
Replacements = Mapping[bytes, Event]


@dataclass
class Carried:
    counts: Counter[str] = field(default_factory=Counter)
    erased: list[Event] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def carry_over(
    transaction: Transaction,
    known: Remembered,
    if_unsure: IfUnsure,
    replacements: Replacements | None = None,
) -> Carried:
    return _Carrier(transaction, known, if_unsure, replacements or {}).run()


def remembered_in(store: Store, snapshot: Snapshot) -> Remembered:
    """All that the ledger and this home know, of this history and of those that were dropped."""
    controls = snapshot.controls
    known = remembered_of(controls.events, snapshot.event_as_found, controls)
    # The store has warned of a witness that it cannot read.
    with suppress(WitnessUnavailable):
        known |= store.witness.remembered(controls.ledger_id)
    return known


def lasting_in(controls: Controls) -> dict[str, Event]:
    """By original id."""
    return {original_of(one).id: one for one in controls.events if isinstance(one.body, Lasting)}


def has_standing_hold(controls: Controls, known: Remembered) -> bool:
    """In the copy or after it."""
    events = lasting_in(controls)
    ended = {seq for one in events.values() for seq in one.header.linked("releases")}
    placed = {
        name
        for name, one in events.items()
        if isinstance(one.body, HoldBody) and one.seq not in ended
    }
    placed |= {one.id for one in known.acts if one.kind == HoldBody.KIND and one.id not in events}
    return bool(placed - _released(known))


def _released(known: Remembered) -> set[str]:
    releases = (one for one in known.acts if one.kind == ReleaseBody.KIND)
    return {hold for one in releases for hold in one.links.get("releases", ())}


class _Carrier:
    def __init__(
        self,
        transaction: Transaction,
        known: Remembered,
        if_unsure: IfUnsure,
        replacements: Replacements,
    ) -> None:
        self._transaction, self._known = transaction, known
        self._notes = known.note_bodies()
        self._present = lasting_in(transaction.controls)
        self._carried = Carried()
        self._unseen = Unseen(transaction, if_unsure, self._carried.warnings)
        self._erased = set(known.erased)
        self._replacements = {
            digest: one
            for digest, one in replacements.items()
            if (one.seq, one.hash) not in self._erased
        }

    def run(self) -> Carried:
        for act in sorted(self._known.acts, key=lambda one: (one.recorded_at, one.seq)):
            if act.id in self._present:
                continue
            if isinstance(body := act.body, ErasureBody):
                self._repeat_erasure(act, body)
            elif isinstance(body, Lasting):
                self._repeat(act, body)
            elif body is None:
                self._warn_of_loss(act, "only a later Tallybook can read it")
        # An earlier version remembered what was erased, but not by which erasure.
        rest = [self._whole(seq, digest) for seq, digest in self._known.erased]
        if targets := [*filter(None, rest), *self._notes_erased_elsewhere()]:
            self._erase(targets, NoteBody(), None)
        return self._carried

    def _repeat(self, act: Act, body: Lasting) -> None:
        notes = {link: self._notes.get((act.id, link)) for link in act.notes}
        links: Links = {}
        for name, ids in act.links.items():
            if seqs := [self._present[one].seq for one in ids if one in self._present]:
                links[name] = seqs
        lacks_terms = "terms" in notes and (act.id, "terms") not in self._notes
        if lacks_terms and act.id not in _released(self._known):
            self._warn_of_loss(act, "an erasure list does not hold its terms")
        # A release of a hold that is not here has nothing to end.
        ends_nothing = bool(act.links) and not links and "terms" not in notes
        if ends_nothing or (body.NEEDS_TERMS and notes.get("terms") is None):
            return
        for link, note in notes.items():
            if note is not None:
                links[link] = [self._transaction.append(note).seq]
        self._present[act.id] = self._transaction.append(body.carried(act.original), links=links)
        self._carried.counts[act.kind] += 1

    def _repeat_erasure(self, act: Act, body: ErasureBody) -> None:
        transaction = self._transaction
        seqs = {seq_of(one.id): one.id for one in act.targets}
        here = [transaction.event(seq) for seq in seqs if seq <= transaction.size]
        here = [one for one in here if (one.seq, one.hash) in self._erased]
        targets = [one for one in here if one.body is not None]
        is_a_request = body.carried_from is not None or body.selectors != ("reapplied",)
        is_redaction = any(map(self._replacement_of, targets))
        if targets and body.selectors == ("redaction",) and not is_redaction:
            self._carried.warnings.append(
                f"{targets[0].id} was redacted after this copy was made, and its replacement is "
                "gone. It is erased whole, with what depends on it."
            )
        if is_a_request:
            targets += self._unseen.reached_by(act, body, targets)
            note = self._notes.get((act.id, "note")) or NoteBody()
            self._erase(targets, note, act.original, is_redaction=is_redaction, first_seqs=seqs)
            self._carried.counts[act.kind] += 1

    def _replacement_of(self, event: Event) -> Event | None:
        """It may itself be a replacement that was made a moment ago, for an earlier redaction."""
        forms = map(self._transaction.event, self._transaction.controls.erasures.forms(event.seq))
        return next(filter(None, (self._replacements.get(one.hash) for one in forms)), None)

    def _rewritten(self, event: Event, body: Scoped) -> Scoped | None:
        """The replacement's words, with the ids that records have in this copy."""
        if not ((later := self._replacement_of(event)) and isinstance(later.body, Scoped)):
            return None
        fields = body.STRUCTURAL.intersection(body.__struct_fields__)
        return replace(later.body, **{name: getattr(body, name) for name in fields})

    def _erase(
        self,
        selected: list[Event],
        note: NoteBody,
        original: Original | None,
        *,
        is_redaction: bool = False,
        first_seqs: Container[int] = (),
    ) -> None:
        """`first_seqs` are what it took at first. Their mentions may be here without them."""
        lineage = Lineage({}, {})
        for event in selected:
            lineage.add(event, "selected")
        targets = with_dependents(self._transaction, lineage).events
        mentions = {
            one.seq
            for one in self._known.mentions
            if (one.of in targets or one.of in first_seqs) and self._whole(one.seq, one.hash)
        }
        made = {}
        if is_redaction:
            made = record_again(self._transaction, lineage.in_order(), self._rewritten)
            warned_of = {one.hash for one in self._known.mentions}
            for seq, new in made.items():
                if (later := self._replacement_of(targets[seq])) and later.hash in warned_of:
                    mentions.add(new.seq)
        destroy(
            self._transaction,
            list(targets.values()),
            selectors=("reapplied",),
            note=note,
            mentions=list(mentions - targets.keys()),
            carried_from=original,
            replacements={seq: new.seq for seq, new in made.items()},
        )
        self._carried.erased += targets.values()

    def _whole(self, seq: int, digest: bytes) -> Event | None:
        transaction = self._transaction
        if not 1 <= seq <= transaction.size or seq in transaction.controls.erased:
            return None
        event = transaction.event(seq)
        return event if event.hash == digest else None

    def _notes_erased_elsewhere(self) -> list[Event]:
        """A note that was carried has another hash in each history."""
        gone = {place for place, body in self._notes.items() if body is None}
        seqs = [
            seq
            for name, event in self._present.items()
            for link in NOTE_LINKS
            if (name, link) in gone
            for seq in event.header.linked(link)
        ]
        return [one for one in map(self._transaction.event, seqs) if one.body is not None]

    def _warn_of_loss(self, act: Act, cause: str) -> None:
        self._carried.warnings.append(
            f"The {act.kind} event {act.id} cannot be carried over, as {cause}. Record it again."
        )
