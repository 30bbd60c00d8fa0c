"""`@pytest.mark.causes("code", ...)`: the test must make the audit report each of these findings.

Every finding code needs one such test, or an entry in `support.tampering.FAULTS`. The audit has to
run in the test's own process. Each case of a parametrized test must cause the codes, unless the
mark is put on one case: `pytest.param(..., marks=pytest.mark.causes("code"))`.
"""

import pytest

from tallybook.audit.checks.check import COULD_NOT_CHECK, Check
from tallybook.audit.engine import CHECKS

ALL_CODES = {COULD_NOT_CHECK.code} | {one.code for check in CHECKS for one in check.PROBLEMS}


def pytest_configure(config):
    config.addinivalue_line("markers", "causes(*codes): it makes the audit report these findings")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    promised = {code for mark in item.iter_markers("causes") for code in mark.args}
    if not promised:
        return (yield)
    reported, plain_result = set(), Check.result

    def watched_result(*arguments, **named):
        result = plain_result(*arguments, **named)
        reported.update(finding.code for finding in result.findings)
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Check, "result", watched_result)
        outcome = yield
    if missing := promised - reported:
        pytest.fail(f"No audit in this test reported {sorted(missing)}, only {sorted(reported)}.")
    return outcome


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.get_closest_marker("causes"):
        report.outcome = "failed"
        report.longrepr = "A test marked `causes` must run everywhere: it may not skip or xfail."
        vars(report).pop("wasxfail", None)
    return report
