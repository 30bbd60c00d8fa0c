"""I1: is every record that was written accounted for?"""

from collections import Counter
from collections.abc import Sequence

import apsw
from msgspec.structs import replace

from ...ledger.event import Event, Header
from ...ledger.kinds import RECORD_KINDS
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.records import SummaryBody
from ...projections.tables import links, names, records
from ..evidence.examination import Examination
from .check import Check, Problem

_STATES = ("erased", "retracted", "superseded", "expired", "live")

UNBALANCED = Problem(
    "unbalanced",
    "fail",
    "{0}",
    "{1}",
    "If the chain passes, run `tallybook rebuild`. Otherwise restore a backup that verifies.",
)
BODY_MISSING = Problem(
    "body_missing",
    "fail",
    "the event's content, or an erasure that names it",
    "neither",
    "The content was deleted behind Tallybook's back. Restore a backup that verifies.",
)
AMBIGUOUS_NAME = Problem(
    "ambiguous_name",
    "fail",
    "one {0} for each name",
    "a record filed under another, so newer values would not supersede it",
    "It was written while the projections were damaged. Erase it and record it again.",
)
DROPPED_FACT = Problem(
    "summary_dropped_fact",
    "warn",
    "a summary to carry the current facts that the summaries it covers carried",
    "{0} that no active summary carries",
    "Record a summary that carries them, or dismiss this warning.",
    dismissible=True,
)


def _equation(recorded: int, states: dict[str, int]) -> str:
    return f"{recorded} recorded = " + " + ".join(f"{states[name]} {name}" for name in _STATES)


class Conservation(Check):
    ID = "conservation"
    PROBLEMS = (UNBALANCED, BODY_MISSING, AMBIGUOUS_NAME, DROPPED_FACT)

    def __init__(self, exam: Examination) -> None:
        super().__init__(exam)
        self._surviving = 0
        self._bodiless: list[Header] = []
        self._summaries: list[Header] = []
        self._scope_names: dict[int | None, Scope] = {}
        self._scope_numbers: dict[Scope, int | None] = {}

    def see(self, events: Sequence[Event]) -> None:
        exam, kinds = self.exam, set(RECORD_KINDS)
        admits = exam.subset.admits if exam.subset else None
        for event in events:
            header, body = event.header, event.body
            if body is None or header.seq in exam.erased:
                self._bodiless.append(header)
            elif isinstance(body, Scoped) and (admits is None or admits(body)):
                self._surviving += header.kind in kinds
                scope = body.scope()
                if (
                    self._scope_names.setdefault(header.scope, scope) != scope
                    or self._scope_numbers.setdefault(scope, header.scope) != header.scope
                ):
                    self.found(AMBIGUOUS_NAME, [event.id], "scope")
                if isinstance(body, SummaryBody) and body.covers:
                    self._summaries.append(header)

    def finish(self) -> None:
        exam = self.exam
        for header in self._bodiless:
            if header.seq not in exam.erased:
                self.found(BODY_MISSING, [header.id])
        gone = [
            h for h in self._bodiless if h.kind in RECORD_KINDS and exam.selection.admits_header(h)
        ]
        erased = sum(header.seq in exam.erased for header in gone)
        self.examined = recorded = self._surviving + len(gone)
        # One side is counted from the chain, the other from the tables that reads use.
        replayed = self._states(exam.selected_db) | {"erased": erased}
        held = replayed
        if exam.has_current_projections and exam.mode in ("whole", "part"):
            held = self._states(exam.file_db) | {"erased": erased}
        self.counts = Counter({"recorded": recorded} | {name: held[name] for name in _STATES})
        if held != replayed or sum(held[name] for name in _STATES) != recorded:
            total = sum(held[name] for name in _STATES)
            self.found(UNBALANCED, (), _equation(recorded, replayed), _equation(total, held))
        self._check_names()
        for header in self._summaries:
            self._check_summary(header)

    def _check_names(self) -> None:
        exam = self.exam
        split = set(records.keys_in_two_slots(exam.replayed_tables))
        if exam.part:
            # The other number may be that of a record which was not read.
            split.update(records.keys_in_two_slots(exam.file_db, among=exam.part.own))
            for scope, number in self._scope_numbers.items():
                if names.scope_number(exam.file_db, scope) not in (None, number):
                    self.found(AMBIGUOUS_NAME, exam.ids_of(number), "scope")
        for seq in sorted(split):
            self.found(AMBIGUOUS_NAME, exam.ids_of(seq), "slot")

    def _states(self, db: apsw.Connection) -> dict[str, int]:
        exam = self.exam
        states = dict.fromkeys(_STATES, 0)
        states |= records.count_by_state(
            db, replace(exam.selection, kinds=RECORD_KINDS), exam.moment
        )
        holding = replace(exam.selection, kinds=[SummaryBody.KIND], holding_at=exam.moment)
        summaries = records.find(db, holding)
        covering = [
            (seq, by) for seq, link, by in links.incoming(db, summaries) if link == "covers"
        ]
        active = set(
            records.find(
                db, records.Selection(seqs=[by for _, by in covering], holding_at=exam.moment)
            )
        )
        covered = len({seq for seq, by in covering if by in active})
        return states | {
            "live": states["live"] - covered,
            "superseded": states["superseded"] + covered,
        }

    def _check_summary(self, summary: Header) -> None:
        exam = self.exam
        covered = filter(None, map(exam.event, summary.linked("covers")))
        inherited = {seq for one in covered for seq in one.header.linked("carries")}
        facts = filter(
            None, map(exam.event, sorted(inherited.difference(summary.linked("carries"))))
        )
        dropped = [
            fact.id
            for fact in facts
            if exam.state_of(fact.header) == "live" and not self._is_carried(fact.seq)
        ]
        if dropped:
            self.found(DROPPED_FACT, [summary.id, *dropped], len(dropped))

    def _is_carried(self, fact: int) -> bool:
        carriers = filter(
            None, map(self.exam.event, links.sources(self.exam.trusted_db, fact, "carries"))
        )
        return any(self.exam.state_of(one.header) == "live" for one in carriers)
