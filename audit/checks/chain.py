"""Is every event the one that was recorded, in its place, under a signed head?"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from ...ledger.base import clock
from ...ledger.sqlite import file
from ...projections.tables import search
from ...projections.tables.search_pages import keys_mislead
from ..evidence.examination import Examination
from .check import Check, Problem

_ACTION = "Do not trust this file. Keep it as evidence, and restore a backup that verifies."
_CODES = (
    "gap",
    "wrong_hash",
    "wrong_commitment",
    "time_backwards",
    "control_skipped",
    "malformed_event",
    "stray_body",
    "tree_mismatch",
    "head_mismatch",
    "bad_head",
    "not_proved",
    "damaged_file",
)
_PROBLEMS = {code: Problem(code, "fail", "{0}", "{1}", _ACTION) for code in _CODES}
_DAMAGED_SEARCH = Problem(
    "damaged_file",
    "fail",
    "a sound search index",
    "{1}",
    "Run `tallybook rebuild`, and find out what changed the file.",
)
_DATED_IN_FUTURE = Problem(
    "dated_in_future",
    "warn",
    "no event to be dated after now",
    "{0} event(s) dated up to {1}",
    "Check this machine's clock. If it is right, correct the clock of whatever wrote them. Reads "
    "and retention go by the real time meanwhile.",
)
_MISLEADING_KEYS = "fts5: page keys that lead past some words, so records may be hidden"


def _structure_faults(path: Path, has_current_search: bool) -> list[str]:
    """SQLite's own check, which also compares every index with its table, and what it misses."""
    try:
        with closing(file.connect_read_only(path)) as db:
            lines = [str(line) for (line,) in db.execute("PRAGMA integrity_check(10)")]
            if lines == ["ok"] and has_current_search and keys_mislead(db):
                return [_MISLEADING_KEYS]
    except file.DAMAGE as cause:
        return [str(cause)]
    return [line for line in lines if line != "ok"]


class Chain(Check):
    ID = "chain"
    PROBLEMS = (*_PROBLEMS.values(), _DATED_IN_FUTURE)
    READS_EVENTS = False

    def __init__(self, exam: Examination) -> None:
        super().__init__(exam)
        self._structure = None
        if exam.options.runs("replay") and exam.mode != "episode":
            # SQLite's check of the file runs in a thread, while this one walks the chain.
            pool = ThreadPoolExecutor(1)
            self._structure = pool.submit(
                _structure_faults, exam.store.path, search.PROJECTION in exam.current_projections
            )
            pool.shutdown(wait=False)
        else:
            self.notes.append("The file's other pages and indexes are checked by a whole verify.")

    def finish(self) -> None:
        exam = self.exam
        self.examined = exam.examined
        for fault in exam.faults:
            place = "" if fault.seq is None or fault.code == "gap" else f" at event {fault.seq}"
            ids = exam.ids_of(fault.seq)
            self.found(_PROBLEMS[fault.code], ids, fault.expected, fault.found + place)
        if exam.head_failure and not any(
            one.code.endswith(("head", "head_mismatch")) for one in exam.faults
        ):
            self.found(
                _PROBLEMS["bad_head"], (), "a head that proves the events", exam.head_failure
            )
        snapshot = exam.snapshot
        if snapshot and not exam.faults and (latest := snapshot.head.recorded_at) > exam.now:
            before = snapshot.size_at(exam.now)
            ids, count = exam.ids_of(before + 1), snapshot.size - before
            self.found(_DATED_IN_FUTURE, ids, count, clock.to_text(latest))
        for line in self._structure.result() if self._structure else ():
            problem = _DAMAGED_SEARCH if "fts5" in line.lower() else _PROBLEMS["damaged_file"]
            self.found(problem, (), "a sound SQLite file", line)
