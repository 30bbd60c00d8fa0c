"""Running the checks over one shared pass, and making the report."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..ledger.base import clock
from ..ledger.base.errors import IntegrityError, cause_of
from ..ledger.sqlite import file
from .checks.anchor import Anchor
from .checks.chain import Chain
from .checks.check import COULD_NOT_CHECK, Check
from .checks.completeness import Completeness
from .checks.conservation import Conservation
from .checks.deletion import Deletion
from .checks.provenance import Provenance
from .checks.reachability import Reachability
from .checks.replay import DIFFERENCES, Replay
from .evidence import extent
from .evidence.dismissals import Dismissals
from .evidence.examination import Examination, Options, examining
from .reports.report import Report, worst

CHECKS: tuple[type[Check], ...] = (
    Chain,
    Anchor,
    Replay,
    Conservation,
    Reachability,
    Provenance,
    Completeness,
    Deletion,
)
DISMISSIBLE = {
    problem.code for check in CHECKS for problem in check.PROBLEMS if problem.dismissible
}

# The last three are what Python raises when a damaged row holds a value of the wrong type.
_UNREADABLE = (IntegrityError, *file.DAMAGE, TypeError, ValueError, OverflowError)


def run(path: Path, home: Path, options: Options) -> Report:
    with examining(path, home, options) as exam:
        return report_on(exam)


def report_on(exam: Examination) -> Report:
    checks, dismissals = _run_checks(exam)
    results = [
        dismissals.listed_in(check.result(dismissals.reviewed), check.finding_ids())
        for check in checks
    ]
    snapshot = exam.snapshot
    verdict = worst(result.status for result in results)
    stamp = next((check.timestamp for check in checks if isinstance(check, Anchor)), None)
    return Report(
        verdict=verdict,
        caveat=extent.caveat(exam),
        events=exam.examined if exam.mode == "episode" else max(exam.size, exam.examined),
        checks=results,
        covers=extent.covers(exam, [check.ID for check in CHECKS]),
        path=str(exam.store.path),
        ledger_id=snapshot.controls.ledger_id if snapshot else None,
        checkpoint=snapshot.head.checkpoint.note if snapshot else None,
        checked_at=clock.to_datetime(clock.now()),
        timestamp=None if verdict == "fail" else stamp,
    )


def damage_in(path: Path, home: Path) -> tuple[dict[str, int], list[str]]:
    """What a rebuild would put right, counted, and the ids of the records that it concerns."""
    counts, ids = Counter[str](), dict[str, None]()
    with examining(path, home, Options(only=(Chain.ID, Replay.ID)), catch_up=False) as exam:
        for check in _run_checks(exam)[0]:
            for problem, found_ids, details in check.failures():
                # Other details may quote the file, and a control event can never be erased.
                wording = DIFFERENCES.get(problem.code, problem.code.replace("_", " "))
                counts[wording.format(*details)] += 1
                ids.update(dict.fromkeys(found_ids))
    return dict(counts), [*ids]


def _run_checks(exam: Examination) -> tuple[list[Check], Dismissals]:
    checks = [check(exam) for check in CHECKS if exam.options.runs(check.ID)]
    stopped: set[Check] = set()

    def attempt(check: Check, step: Callable[[], None]) -> None:
        """One check that cannot go on does not stop the others."""
        try:
            if check not in stopped:
                step()
        except _UNREADABLE as cause:
            stopped.add(check)
            check.found(COULD_NOT_CHECK, (), cause_of(cause))

    dismissals = Dismissals(exam)
    try:
        if exam.subset or exam.part or any(check.READS_EVENTS for check in checks):
            for batch in exam.batches():
                dismissals.see(batch)
                for check in checks:
                    attempt(check, partial(check.see, batch))
        elif exam.options.runs(Chain.ID):
            exam.walk_chain_only()
    except _UNREADABLE as cause:
        for check in checks:
            check.found(COULD_NOT_CHECK, (), cause_of(cause))
        stopped.update(checks)
    if not stopped:
        exam.require_known_subset()
    for check in checks:
        attempt(check, check.finish)
        if exam.faults and not exam.options.runs(Chain.ID):
            check.found(COULD_NOT_CHECK, (), "damaged events, which the chain check lists")
    return checks, dismissals
