"""The eight checks, a reviewer's own checks and the overview, all of one snapshot."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from msgspec.structs import replace

from ...audit import engine
from ...audit.evidence import overview
from ...audit.evidence.examination import Options, examining
from ...audit.reports.report import Report, worst
from ...ledger.base.errors import IntegrityError, NotFound
from ...ledger.sqlite import file
from ...ledger.store import Store
from .inspection import run_check


def full_report(store: Store, options: Options, own: Mapping[str, Callable[..., object]]) -> Report:
    """The report's checkpoint answers for every part of it, whatever is written meanwhile."""
    with examining(store.path, store.home, options) as exam:
        report = engine.report_on(exam)
        results = report.checks + [run_check(store, exam, *one) for one in own.items()]
        report = replace(report, checks=results, verdict=worst(one.status for one in results))
        # The findings say why a damaged or refused ledger cannot be described.
        with suppress(IntegrityError, NotFound, *file.DAMAGE):
            if exam.mismatch is None:
                return replace(report, overview=overview.of(exam.readable(), options))
        return report
