"""The report. Its field names are a promise to users' scripts."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import msgspec

Status = Literal["pass", "warn", "fail", "empty"]
Verdict = Literal["pass", "warn", "fail"]
Severity = Literal["warn", "fail"]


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


class CheckResult(msgspec.Struct, frozen=True, kw_only=True):
    """`findings` holds the first of `findings_total`, failures first. `notes` state its limits."""

    id: str
    status: Status
    examined: int
    findings_total: int
    findings: list[Finding]
    dismissed: int = 0
    counts: dict[str, int] = {}
    notes: list[str] = []


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """The verdict is the worst status. `covers` says what was examined."""

    verdict: Verdict
    events: int
    checks: list[CheckResult]
    covers: str
    path: str
    ledger_id: str | None
    checkpoint: str | None
    checked_at: datetime


def worst(statuses: Iterable[Status]) -> Verdict:
    seen = set(statuses)
    return "fail" if "fail" in seen else "warn" if "warn" in seen else "pass"
