"""A reviewer's own checks: what one is given, and how it becomes part of the report."""

import inspect
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...audit.reports.report import CheckResult, Finding, Severity
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds import TRAITS
from ...ledger.kinds.base import Scoped
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...projections.state.standing import moment_of
from ...projections.state.subset import Subset
from ..core.results import Record
from ..records.facts import describe_checked

if TYPE_CHECKING:
    from ...audit.evidence.examination import Examination

_LONGEST_CAUSE = 300


class Inspection:
    """The ledger as one check sees it. Every record that it gives is proved against the head.

    `examined` counts what `records` has given. Add to it if the check reads anything else.
    """

    def __init__(self, snapshot: Snapshot, subset: Subset, name: str, rule: str) -> None:
        self.examined = 0
        self._snapshot, self._subset, self._name, self._rule = snapshot, subset, name, rule
        self._moment = moment_of(snapshot)
        self._findings: list[Finding] = []

    def records(self, kind: str | None = None) -> Iterator[Record]:
        """The surviving records of the audited part, in any state, oldest first."""
        if kind is not None and kind not in TRAITS:
            kinds = sorted(TRAITS)
            raise InvalidInput(f"There is no record kind {kind!r}. The kinds: {', '.join(kinds)}.")
        snapshot = self._snapshot
        for event in map(snapshot.event, snapshot.unproved_matches(1, snapshot.size, kind)):
            if isinstance(event.body, Scoped) and self._subset.admits(event.body):
                self.examined += 1
                yield describe_checked(snapshot, event, self._moment)

    def record(self, id: str) -> Record:
        """Any one record, such as another's evidence. An erased one has no content."""
        return describe_checked(self._snapshot, self._snapshot.by_id(id), self._moment)

    def fail(self, found: str, *, ids: Sequence[str] = (), action: str = "") -> None:
        """Report a breach of the rule, with the ids concerned and what to do about it."""
        self._add("fail", found, ids, action)

    def warn(self, found: str, *, ids: Sequence[str] = (), action: str = "") -> None:
        """Report something that a person should look at."""
        self._add("warn", found, ids, action)

    def _add(self, severity: Severity, found: str, ids: Sequence[str], action: str) -> None:
        if isinstance(ids, str) or not all(isinstance(one, str) for one in (found, action, *ids)):
            raise InvalidInput(
                "A finding takes text for `found` and `action`, and a list of `ids`."
            )
        self._findings.append(
            Finding(
                code=self._name,
                severity=severity,
                ids=list(ids),
                expected=self._rule,
                found=found,
                action=action,
            )
        )


def named_checks(checks: Sequence[Any], taken: Collection[str]) -> dict[str, Callable[..., object]]:
    named: dict[str, Callable[..., object]] = {}
    for check in checks:
        if not callable(check):
            raise InvalidInput(
                f"`checks` takes functions of one argument, not a {type(check).__name__}. "
                "To choose among the built-in checks, use `only`."
            )
        name = getattr(_unwrapped(check), "__name__", type(check).__name__)
        if name in taken or name in named:
            raise InvalidInput(f"Two checks are named {name!r}. Give your function another name.")
        named[name] = check
    return named


def run_check(
    store: Store, exam: "Examination", name: str, check: Callable[..., object]
) -> CheckResult:
    """A check that does not run to its end has failed, whatever stopped it."""
    description = (inspect.getdoc(_unwrapped(check)) or "").strip()
    rule = " ".join(description.split("\n\n")[0].split())
    inspection, findings = None, []
    try:
        # While the book is being read, the check cannot write to it.
        with store.read():
            inspection = Inspection(exam.readable(), exam.subset, name, rule)
            _require_nothing_returned(check(inspection))
    except (Exception, SystemExit) as cause:
        findings.append(
            Finding(
                code="check_raised",
                expected="the check to run to its end",
                found=f"{type(cause).__name__}: {_shortened(str(cause))}",
                action="Put right the check, or what the other checks found, and verify again.",
            )
        )
    examined = inspection.examined if inspection else 0
    findings += sorted(
        inspection._findings if inspection else (), key=lambda one: one.severity != "fail"
    )
    return CheckResult(
        id=name,
        status=findings[0].severity if findings else "pass" if examined else "empty",
        examined=examined,
        findings_total=len(findings),
        findings=findings[exam.options.offset :][: exam.options.limit],
        description=description,
    )


def _unwrapped(check: Any) -> Any:
    """The function inside a `functools.partial`."""
    return getattr(check, "func", check)


def _require_nothing_returned(returned: object) -> None:
    """A returned False, or a generator that never ran, must not look like a pass."""
    if inspect.iscoroutine(returned):
        returned.close()
    if returned is not None:
        raise InvalidInput(
            f"The check returned a {type(returned).__name__}. It must be a plain function that "
            "returns nothing and calls `inspection.fail` or `inspection.warn`."
        )


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_CAUSE else f"{text[:_LONGEST_CAUSE]}… (cut)"
