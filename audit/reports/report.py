"""The report. Its field names are a promise to users' scripts."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import msgspec

Status = Literal["pass", "warn", "fail", "empty"]
Verdict = Literal["pass", "warn", "fail"]
Severity = Literal["warn", "fail"]
Format = Literal["text", "json", "junit", "html"]


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """One thing that a check found. It quotes no erased content.

    A warning's `id` is stable from run to run, and is what `dismiss` takes.
    """

    code: str
    severity: Severity = "fail"
    ids: list[str] = []
    expected: str
    found: str
    action: str
    id: str = ""


class Dismissal(msgspec.Struct, frozen=True, kw_only=True):
    """`actor` is only claimed unless there is a `token_id`. `via` is the surface that it came by.

    One that `is_request` came from an agent over MCP: the warning stands until a person reviews it.
    `note_withheld`: its actor and reason hold an erased value or a probe.
    """

    id: str
    finding: str
    dismissed_at: datetime
    actor: str | None
    reason: str | None
    via: str | None
    is_request: bool
    note_withheld: bool
    token_id: str | None = None


class CheckResult(msgspec.Struct, frozen=True, kw_only=True):
    """`findings` holds the first of `findings_total`, failures first. `notes` state its limits.

    `dismissals` holds the first of `dismissals_total`.
    Only a reviewer's own check has a `description`.
    """

    id: str
    status: Status
    examined: int
    findings_total: int
    findings: list[Finding]
    dismissed: int = 0
    counts: dict[str, int] = {}
    notes: list[str] = []
    description: str | None = None
    dismissals: list[Dismissal] = []
    dismissals_total: int = 0


class Period(msgspec.Struct, frozen=True, kw_only=True):
    """How many events were written, and how many erased, from `start` to the next period."""

    start: datetime
    written: int
    erased: int


class ErasureEntry(msgspec.Struct, frozen=True, kw_only=True):
    """`note_withheld`: its reason and actor were erased, or hold an erased value or a probe."""

    id: str
    erased_at: datetime
    completed_at: datetime | None
    counts: dict[str, int]
    selectors: list[str]
    outstanding: int
    reason: str | None
    actor: str | None
    note_withheld: bool
    token_id: str | None = None


class RestoreEntry(msgspec.Struct, frozen=True, kw_only=True):
    """`dropped` counts events, if known. Only the date is left of one that a later one dropped."""

    id: str
    restored_at: datetime
    dropped: int | None = None
    reason: str | None = None
    actor: str | None = None


class ReportOverview(msgspec.Struct, frozen=True, kw_only=True):
    """What happened in the audited part. `erasures` holds the latest of `erasures_total`."""

    period: Literal["hour", "day", "week", "month", "year"]
    activity: list[Period]
    erasures: list[ErasureEntry]
    erasures_total: int
    standing_holds: int
    restores: list[RestoreEntry] = []


class Timestamped(msgspec.Struct, frozen=True, kw_only=True):
    """The first `events` existed by that time, on the word of the `authority` in the stamp `id`."""

    id: str
    events: int
    existed_by: datetime
    authority: str


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """The verdict is the worst status. `covers` says what was examined.

    A `caveat` limits the verdict, and should be given wherever that is.
    `verify` adds the `overview` where the ledger can be read; `audit` leaves it out.
    With `tsa_root` and no failure, `timestamp` is the stamp that covers the most.
    """

    verdict: Verdict
    caveat: str | None = None
    events: int
    checks: list[CheckResult]
    covers: str
    path: str
    ledger_id: str | None
    checkpoint: str | None
    checked_at: datetime
    overview: ReportOverview | None = None
    timestamp: Timestamped | None = None

    def render(self, format: Format = "text") -> str:
        """The report as text, JSON, JUnit XML or one self-contained HTML page."""
        from .formats import render

        return render([self], format)


def worst(statuses: Iterable[Status]) -> Verdict:
    seen = set(statuses)
    return "fail" if "fail" in seen else "warn" if "warn" in seen else "pass"
