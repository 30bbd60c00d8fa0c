"""The audit's report."""

from ...audit.reports.report import Report


def render(report: Report) -> str:
    return report.render("text")


def exit_status(report: Report) -> int:
    return int(report.verdict == "fail")
