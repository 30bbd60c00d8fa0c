"""I5: is what was erased really gone?"""

from collections.abc import Container, Sequence

from ...ledger.base import caller, clock
from ...ledger.event import Event, Header
from ...ledger.kinds.base import DEPENDENT_LINKS, Scoped
from ...ledger.kinds.records import DismissalBody
from ...ledger.witness import WitnessUnavailable
from ...projections.state import holds
from ...projections.state.mentions import mentioning
from ...projections.tables import catalog, search
from ...text.folding import Phrases
from ..evidence import probes
from ..evidence.examination import Examination
from ..evidence.part import Part
from ..reports.report import CheckResult
from .check import Check, Problem
from .held_erasures import HeldErasures

# An erasure takes seconds. One that is still open after this long was given up.
ABANDONED_AFTER = 600 * clock.SECOND

_FINISH = "Close whatever keeps a read open, then make any write or run `tallybook rebuild`."
BODY_PRESENT = Problem(
    "erased_body_present",
    "fail",
    "no content for an erased event",
    "its content, put back",
    "Run `tallybook rebuild` to remove it, and find out where the copy came from.",
)
ROWS_PRESENT = Problem(
    "erased_rows_present",
    "fail",
    "nothing of an erased event in `{0}`",
    "an entry",
    "Run `tallybook rebuild`.",
)
DEPENDENT_SURVIVES = Problem(
    "dependent_survives",
    "fail",
    "a record that depends on an erased one to have gone with it",
    "it still there",
    "Erase it by its id.",
)
HELD_RECORD_ERASED = Problem(
    "held_record_erased",
    "fail",
    "nothing under the legal hold {0} to be erased while it stood",
    "{1} such record(s), which erasure {2} took",
    "Tell whoever placed the hold. A backup from before the erasure may still have them.",
)
ERASURE_ABANDONED = Problem(
    "erasure_abandoned",
    "fail",
    "an erasure to be finished",
    "one left unfinished since {0}, whose bytes may still be on disk",
    _FINISH,
)
ERASURE_UNFINISHED = Problem(
    "erasure_unfinished",
    "warn",
    "an erasure to be finished",
    "one under way since {0}, whose bytes may still be on disk",
    _FINISH,
)
MENTION_REMAINS = Problem(
    "mention_remains",
    "warn",
    "no other record to mention an erased value",
    "a record that mentioned it when it was erased",
    "Read it with `explain`. Erase it too, or dismiss this warning.",
    dismissible=True,
)
ERASED_ELSEWHERE = Problem(
    "erased_elsewhere",
    "warn",
    "a copy to hold nothing that was erased from the ledger since",
    "{0} such records",
    "Delete this copy, or run `tallybook adopt` on it to erase them here too.",
)
PROBE_IN_RECORD = Problem(
    "probe_in_record",
    "fail",
    "probe {0} to be nowhere",
    "it in a record",
    "Erase the record, or all of them with `erase --text`.",
)
PROBE_UNDER_HOLD = Problem(
    "probe_under_hold",
    "warn",
    "probe {0} to be nowhere",
    "it in a record that the legal hold {1} protects",
    "Erase the record once the hold is released.",
)
PROBE_IN_BYTES = Problem(
    "probe_in_bytes",
    "fail",
    "probe {0} to be nowhere",
    "it in {1}, in bytes that no record explains",
    "Close whatever keeps a read open, then run `tallybook rebuild`, which rewrites the file.",
)


class Deletion(Check):
    ID = "deletion"
    PROBLEMS = (
        BODY_PRESENT,
        ROWS_PRESENT,
        DEPENDENT_SURVIVES,
        HELD_RECORD_ERASED,
        ERASURE_ABANDONED,
        ERASURE_UNFINISHED,
        MENTION_REMAINS,
        ERASED_ELSEWHERE,
        PROBE_IN_RECORD,
        PROBE_UNDER_HOLD,
        PROBE_IN_BYTES,
    )

    def __init__(self, exam: Examination) -> None:
        super().__init__(exam)
        self._erased: list[Header] = []
        self._probes = [probes.phrases_for(exam.snapshot, probe) for probe in exam.options.probes]
        # The (seq, id, probe's number) of each hit. Whether it is held is known only at the end.
        self._hits: list[tuple[int, str, int]] = []
        self._last_mentioned = {
            seq: one.seq for one in exam.erasures for seq in one.header.linked("mentions")
        }
        self._dismissals: set[str] = set()
        self._held = HeldErasures(exam)

    def see(self, events: Sequence[Event]) -> None:
        exam = self.exam
        if not (exam.erased or self._last_mentioned or self._probes):
            return
        if not exam.part:
            self._held.see(events)
        for event in events:
            header, body = event.header, event.body
            if header.seq in exam.erased:
                self._erased.append(header)
                if body is not None:
                    self.found(BODY_PRESENT, [event.id])
            elif body is not None:
                if exam.subset.admits(body):
                    self._check_survivor(event)
                if exam.mode != "episode":
                    self._probe(event)

    def result(self, dismissals: Container[str]) -> CheckResult:
        return super().result(self._dismissals)

    def _check_survivor(self, event: Event) -> None:
        exam = self.exam
        if isinstance(event.body, Scoped):
            linked = event.header.all_links()
            needed = [seq for name in DEPENDENT_LINKS for seq in linked.get(name, ())]
            if gone := [seq for seq in needed if seq in exam.erased]:
                self.found(DEPENDENT_SURVIVES, [event.id, *exam.ids_of(*gone)])
        if event.seq in exam.mentioned:
            self.found(MENTION_REMAINS, [event.id])
        # A dismissal counts only if it came after the last erasure that this record mentions.
        if (
            isinstance(event.body, DismissalBody)
            and all(
                self._last_mentioned.get(seq, 0) < event.seq for seq in event.header.linked("about")
            )
            and not caller.is_agents_word(event.body.via)
        ):
            self._dismissals.add(event.body.finding)

    def _probe(self, event: Event) -> None:
        if self._probes and event.body is not None:
            text = event.body.user_text()
            for number, probe in enumerate(self._probes, 1):
                if probe.found_in_any(text):
                    self._hits.append((event.seq, event.id, number))

    def finish(self) -> None:
        exam = self.exam
        if self._probes and exam.subset:
            self.notes.append("Probes are searched for in the whole ledger.")
        if self._probes and exam.mode == "episode":
            every = Phrases(one for probe in self._probes for one in probe.squashed)
            for event in mentioning(exam.readable(), every, exam.erased):
                self._probe(event)
        self._report_hits()
        seqs = list(exam.erased)
        if exam.subset:
            seqs = [one.seq for one in self._erased if exam.selection.admits_header(one)]
        erasures = {exam.erased[seq] for seq in seqs}
        self.examined = len(seqs) + len(self._probes)
        self.counts.update(erased=len(seqs), erasures=len(erasures), probes=len(self._probes))
        if exam.part and self._held.concerns(self._own_erasures(exam.part, erasures)):
            # What a hold protected depends on records anywhere in the ledger.
            for events in exam.read_again():
                self._held.see(events)
        for breaking, hold, ids in self._held.breaches():
            if breaking.seq in erasures:
                self.found(HELD_RECORD_ERASED, ids, hold.id, len(ids), breaking.id)
        if unjudged := self._held.unjudged(erasures):
            self.notes.append(
                f"{len(unjudged)} erased record(s) cannot be compared with a legal hold: "
                "they were written after it, and only their content could say whether it matched."
            )
        if seqs:
            self.notes.append("Backups, exports, snapshots and freed disk blocks are out of reach.")
            self._check_projections(seqs)
        if not (seqs or self._probes or exam.snapshot):
            return
        for erasure in exam.head().controls.unfinished.values():
            if erasure.seq in erasures:
                began = erasure.header.recorded_at
                problem = (
                    ERASURE_ABANDONED if exam.now - began > ABANDONED_AFTER else ERASURE_UNFINISHED
                )
                self.found(problem, [erasure.id], clock.to_text(began))
        if exam.witnessed is None and not exam.subset:
            self._compare_with_witness()
        if self._probes:
            places = probes.unexplained_places(
                exam.readable(), exam.replayed_db, exam.options.probes
            )
            for index, place in places:
                self.found(PROBE_IN_BYTES, (), index + 1, place)

    def _own_erasures(self, part: Part, erasures: set[int]) -> set[int]:
        return {seq for seq in erasures if seq in part.own} if self.exam.options.since else erasures

    def _report_hits(self) -> None:
        exam = self.exam
        held: dict[int, str] = {}
        if self._hits and exam.snapshot:
            seqs = (seq for seq, _, _ in self._hits)
            held = holds.held_among(exam.trusted_db, exam.snapshot.controls, exam.event, seqs)
        for seq, record_id, number in self._hits:
            if seq in held:
                self.found(PROBE_UNDER_HOLD, [record_id, held[seq]], number, held[seq])
            else:
                self.found(PROBE_IN_RECORD, [record_id], number)

    def _check_projections(self, seqs: list[int]) -> None:
        exam = self.exam
        # A file that lacks a newer projection altogether has nothing there to search.
        others = (one for one in catalog.PROJECTIONS if one not in exam.current_projections)
        if any(
            exam.file_db.table_exists("main", name) for one in others for name in one.table_names
        ):
            self.notes.append("Projections of another version were not searched.")
        for table, seq in catalog.remains_of(exam.file_db, seqs, exam.current_projections):
            self.found(ROWS_PRESENT, exam.ids_of(seq), table)
        if search.PROJECTION not in exam.current_projections:
            return
        is_settled = exam.snapshot is not None and not exam.snapshot.controls.unfinished
        if is_settled and exam.mode != "episode" and search.has_stale_page_keys(exam.file_db):
            self.found(ROWS_PRESENT, (), "search_idx")

    def _compare_with_witness(self) -> None:
        """A copy at a path that this home never wrote, such as a backup."""
        exam = self.exam
        try:
            pairs = exam.store.witness.erased(exam.head().controls.ledger_id)
        except WitnessUnavailable:
            return
        events = ((exam.event(seq), digest) for seq, digest in pairs if seq not in exam.erased)
        if whole := [event.id for event, digest in events if event and event.hash == digest]:
            self.found(ERASED_ELSEWHERE, whole, len(whole))
