"""Does the shared log hold what this replica holds? Part of the `anchor` check."""

from collections.abc import Iterator

from ...ledger.base import clock
from ...ledger.base.errors import Conflict, IntegrityError, cause_of
from ...ledger.shared import comparing
from ...ledger.shared.replica import replica_of
from ...ledger.shared.rows import LogUnavailable
from ..evidence.examination import Examination
from .check import Problem

_REPAIR = (
    "Find out who changed the database. `tallybook share URL` on the replica with the most events "
    "writes the log afresh."
)
LOG_REFUSED = Problem(
    "shared_log_refused", "fail", "a shared log that extends this replica", "{0}", _REPAIR
)
LOG_DIFFERS = Problem(
    "shared_log_differs", "fail", "the shared log to hold this event as it is here", "{0}", _REPAIR
)
LOG_UNCHECKED = Problem(
    "shared_log_unchecked",
    "warn",
    "a shared log to compare with",
    "that {0}, so this replica is as of {1}",
    "Verify again when the database is back.",
)
PROBLEMS = (LOG_REFUSED, LOG_DIFFERS, LOG_UNCHECKED)
NOT_JOINED = "This is a copy of a replica. It follows no shared log, so it may be out of date."


def findings(exam: Examination, notes: list[str]) -> Iterator[tuple[Problem, list[str], list[str]]]:
    replica = replica_of(exam.store)
    if replica is None or exam.snapshot is None:
        return
    try:
        # One episode is audited often, and must not cost a pass over the whole log.
        is_whole = exam.mode != "episode"
        differences = [*comparing.differences(exam.snapshot, replica.log())] if is_whole else []
        erased = replica.erased_by_now()
    except IntegrityError as cause:
        yield LOG_REFUSED, [], [cause_of(cause)]
        return
    except (LogUnavailable, Conflict) as cause:
        if replica.member is None:
            notes.append(NOT_JOINED)
        else:
            yield (
                LOG_UNCHECKED,
                [],
                [str(cause).rstrip("."), clock.to_text(replica.current_as_of())],
            )
        return
    for seq, found in differences:
        if found != comparing.EMPTIED or seq not in erased:
            yield LOG_DIFFERS, [*exam.ids_of(seq)], [found]
    if is_whole:
        notes.append("Every row of the shared log was compared with this replica.")
