"""What verifying one of several ledgers comes to."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from .report import Report, Verdict, worst


class Unchecked(msgspec.Struct, frozen=True, kw_only=True):
    """A ledger in which nothing could be checked. The others are still reported."""

    verdict: Literal["error"] = "error"
    path: str
    error: str


Outcome = Report | Unchecked


def overall(outcomes: Sequence[Outcome]) -> Verdict | Literal["error"]:
    """A failure comes first. After that, a ledger that went unchecked rules out a pass."""
    reports = [one for one in outcomes if isinstance(one, Report)]
    verdict = worst(report.verdict for report in reports)
    return verdict if verdict == "fail" or len(reports) == len(outcomes) else "error"
