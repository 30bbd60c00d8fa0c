"""The audit's report: the checks, their findings and limits, and the verdict last."""

from ...audit.report import CheckResult, Finding, Report
from ..layout import cell, table


def render(report: Report) -> str:
    rows = [
        {
            "check": check.id,
            "status": check.status,
            "examined": check.examined,
            "findings": check.findings_total,
            "dismissed": check.dismissed or None,
        }
        for check in report.checks
    ]
    lines = [f"Ledger  {cell(report.path)}", f"Covers  {cell(report.covers)}", "", *table(rows)]
    if details := [line for check in report.checks for line in _details(check)]:
        lines += ["", *details]
    for check in report.checks:
        for finding in check.findings:
            lines += ["", *_finding(check, finding)]
        if len(check.findings) < check.findings_total:
            listed = f"{len(check.findings)} of {check.findings_total} findings are listed"
            lines += ["", f"{check.id}: {listed}. For others, use --offset or --limit."]
    return "\n".join([*lines, "", f"Verdict: {report.verdict} ({report.events} events)"])


def exit_status(report: Report) -> int:
    return int(report.verdict == "fail")


def _details(check: CheckResult) -> list[str]:
    counts = [f"{count} {name.replace('_', ' ')}" for name, count in check.counts.items() if count]
    return [f"{check.id}: {cell(one)}" for one in (", ".join(counts), *check.notes) if one]


def _finding(check: CheckResult, finding: Finding) -> list[str]:
    parts = {
        "records": finding.ids,
        "expected": finding.expected,
        "found": finding.found,
        "to do": finding.action,
        "id": finding.id,
    }
    heading = f"{finding.severity.upper()} {check.id}: {finding.code}"
    return [heading, *(f"  {label:9} {cell(part)}" for label, part in parts.items() if part)]
