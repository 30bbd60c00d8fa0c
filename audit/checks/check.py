"""The shape of a check."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import ClassVar

import msgspec

from ...ledger.event import Event
from ..evidence.examination import Examination
from ..reports.report import CheckResult, Finding, Severity, Status


class Problem(msgspec.Struct, frozen=True):
    """One kind of finding. Its texts are templates for the details given to `Check.found`.

    A dismissible one is a warning about the record that its first id names. If the first
    detail quotes users' words, `withheld` stands in for it where those must not be shown.
    """

    code: str
    severity: Severity
    expected: str
    found: str
    action: str
    dismissible: bool = False
    withheld: str | None = None
    most_ids: int = 20


COULD_NOT_CHECK = Problem(
    "could_not_check",
    "fail",
    "a ledger that this check can read",
    "{0}",
    "Put right what the other checks found, then verify again.",
)


class Check:
    """It is shown the events in order, and then finishes."""

    ID: ClassVar[str]
    PROBLEMS: ClassVar[tuple[Problem, ...]]
    READS_EVENTS: ClassVar[bool] = True

    def __init__(self, exam: Examination) -> None:
        self.exam = exam
        self.examined = 0
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []
        self._found: list[tuple[Problem, tuple[str, ...], tuple[object, ...]]] = []

    def see(self, events: Sequence[Event]) -> None:
        """Gets the intact events, a batch at a time, whether or not they are in the subset."""

    def finish(self) -> None:
        raise NotImplementedError

    def found(self, problem: Problem, ids: Sequence[str] = (), *details: object) -> None:
        self._found.append((problem, tuple(ids[: problem.most_ids]), details))

    def failures(self) -> Iterator[tuple[Problem, tuple[str, ...], tuple[object, ...]]]:
        """Each with its ids and details."""
        return (one for one in self._found if one[0].severity == "fail")

    def finding_ids(self) -> set[str]:
        return {_finding_id(*one[:2]) for one in self._found}

    def result(self, dismissals: Container[str]) -> CheckResult:
        standing = [one for one in self._found if _finding_id(*one[:2]) not in dismissals]
        standing.sort(key=lambda one: one[0].severity != "fail")
        status: Status = "pass" if self.examined else "empty"
        options = self.exam.options
        return CheckResult(
            id=self.ID,
            status=standing[0][0].severity if standing else status,
            examined=self.examined,
            findings_total=len(standing),
            findings=[_finding(*one) for one in standing[options.offset :][: options.limit]],
            dismissed=len(self._found) - len(standing),
            counts=dict(self.counts),
            notes=self.notes,
        )


def _finding_id(problem: Problem, ids: tuple[str, ...]) -> str:
    return f"{problem.code}:{ids[0]}" if problem.dismissible and ids else ""


def _finding(problem: Problem, ids: tuple[str, ...], details: tuple[object, ...]) -> Finding:
    return Finding(
        code=problem.code,
        severity=problem.severity,
        ids=list(ids),
        expected=problem.expected.format(*details),
        found=problem.found.format(*details),
        action=problem.action.format(*details),
        id=_finding_id(problem, ids),
    )
