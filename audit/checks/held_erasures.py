"""Whether an erasure took what a legal hold protected at the time.

The erased content is gone, so this goes by headers: a record in the same place as one that the hold
is known to cover was covered too, and links still say what rested on what.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress

import msgspec

from ...ledger.base.errors import IntegrityError
from ...ledger.event import Event, Header
from ...ledger.kinds.base import DEPENDENT_LINKS
from ...ledger.kinds.holds import HoldBody
from ...projections.state import holds
from ..evidence.examination import Examination

_RESTS_ON = DEPENDENT_LINKS | {"cites"}


class _Hold:
    def __init__(
        self, exam: Examination, event: Event, body: HoldBody, erasures: list[Event]
    ) -> None:
        self.event, self.erasures, self._selectors = event, erasures, body.selectors
        self._matched = {*body.matched, *event.header.linked("terms"), *event.header.linked("note")}
        self._places: set[object] = set()
        # The places of surviving records that it does not match.
        self._other_places: set[object] = set()
        self._terms = None
        # Once the hold is released, its terms may be erased.
        with suppress(IntegrityError, msgspec.ValidationError):
            self._terms = holds.StandingHold(event, exam.event)

    def see(self, event: Event) -> None:
        terms = self._terms
        is_named = terms and terms.terms == holds.Terms(ids=terms.terms.ids) and terms.terms.ids
        if (
            event.seq in self._matched
            or (is_named and event.id in is_named)
            or (terms and terms.matches(event))
        ):
            self._places.add(holds.place_of(event.header, self._selectors))
        elif terms and event.body and not {"ids", "text"}.intersection(self._selectors):
            self._other_places.add(holds.place_of(event.header, self._selectors))

    def can_judge(self, header: Header) -> bool:
        """Of a later record, only its content could say whether it matched, or its neighbours."""
        if header.seq < self.event.seq or "ids" in self._selectors or self.covers(header):
            return True
        return holds.place_of(header, self._selectors) in self._other_places

    def covers(self, header: Header) -> bool:
        return holds.place_of(header, self._selectors) in self._places


class HeldErasures:
    def __init__(self, exam: Examination) -> None:
        self._erased = exam.erased
        self._originals = exam.snapshot.controls.erasures.originals if exam.snapshot else {}
        self._holds = list(_holds_with_erasures(exam))
        self._headers: dict[int, Header] = {}
        self._resting_on: dict[int, list[int]] = defaultdict(list)

    def concerns(self, erasures: set[int]) -> bool:
        """Whether a hold stood during any of them."""
        return any(one.seq in erasures for hold in self._holds for one in hold.erasures)

    def see(self, events: Sequence[Event]) -> None:
        for event in events if self._holds else ():
            header = event.header
            for hold in self._holds:
                hold.see(event)
            supports = [
                seq
                for name, seqs in header.all_links().items()
                if name in _RESTS_ON
                for seq in seqs
            ]
            if original := self._originals.get(header.seq):
                # What cited a redacted record rests on its replacement.
                self._resting_on[header.seq] = self._resting_on[original]
            for seq in supports:
                self._resting_on[seq].append(header.seq)
            self._headers[header.seq] = header

    def breaches(self) -> Iterator[tuple[Event, Event, list[str]]]:
        """Each erasure, the hold that it broke, and the ids of the records."""
        for hold in self._holds:
            for erasure in hold.erasures:
                targets = set(erasure.header.linked("erases"))
                if held := sorted(targets & self._protected(hold, erasure, targets)):
                    yield erasure, hold.event, [self._headers[seq].id for seq in held]

    def unjudged(self, erasures: Container[int]) -> set[int]:
        """The records that these erased beside a hold, where nothing is left to compare with it."""
        return {
            seq
            for hold in self._holds
            for erasure in hold.erasures
            if erasure.seq in erasures
            for seq in erasure.header.linked("erases")
            if self._was_whole(seq, erasure) and not hold.can_judge(self._headers[seq])
        }

    def _protected(self, hold: _Hold, erasure: Event, targets: set[int]) -> set[int]:
        protects: dict[int, list[int]] = defaultdict(list)
        region, pending = set(), list(targets)
        while pending:
            if (seq := pending.pop()) not in region and self._was_whole(seq, erasure):
                region.add(seq)
                for one in (*self._resting_on.get(seq, ()), *self._headers[seq].linked("about")):
                    protects[one].append(seq)
                    pending.append(one)
        held, pending = set(), [seq for seq in region if hold.covers(self._headers[seq])]
        while pending:
            if (seq := pending.pop()) not in held:
                held.add(seq)
                pending += protects[seq]
        return held

    def _was_whole(self, seq: int, erasure: Event) -> bool:
        """A record of the erasure's own commit is a tombstone that an import brought."""
        header = self._headers.get(seq)
        return (
            header is not None
            and header.recorded_at < erasure.header.recorded_at
            and self._erased.get(seq, erasure.seq) >= erasure.seq
        )


def _holds_with_erasures(exam: Examination) -> Iterator[_Hold]:
    if exam.snapshot is None:
        return
    controls = exam.snapshot.controls
    released = holds.releases(controls)
    # One that a restore repeats was judged by the holds of the history that it was made in.
    made = [one for one in exam.erasures if getattr(one.body, "selectors", ()) != ("reapplied",)]
    for event, body in controls.of_kind(HoldBody):
        end = released[event.seq].seq if event.seq in released else exam.size + 1
        if during := [one for one in made if event.seq < one.seq < end]:
            yield _Hold(exam, event, body, during)
