"""For a terminal or a log: the checks, their findings and limits, and the verdict last."""

from collections.abc import Sequence

from .outcome import Outcome, overall
from .report import CheckResult, Dismissal, Finding, Report
from .wording import on_one_line


def render(outcomes: Sequence[Outcome]) -> str:
    lines: list[str] = []
    for one in outcomes:
        lines.append(f"Ledger  {one.path}")
        lines += _report(one) if isinstance(one, Report) else [f"Not checked: {one.error}"]
        lines.append("")
    if len(outcomes) > 1:
        lines += [f"{one.verdict:5}  {one.path}" for one in outcomes]
        lines += [f"Verdict: {overall(outcomes)} ({len(outcomes)} ledgers)"]
        lines += dict.fromkeys(o.caveat for o in outcomes if isinstance(o, Report) and o.caveat)
    return "\n".join(map(on_one_line, lines)).rstrip()


def finding_lines(check: CheckResult) -> list[str]:
    lines = [line for finding in check.findings for line in ("", *_finding(check, finding))]
    if len(check.findings) < check.findings_total:
        listed = f"{len(check.findings)} of {check.findings_total} findings are listed"
        lines += ["", f"{check.id}: {listed}. For others, use --offset or --limit."]
    return lines


def detail_lines(check: CheckResult) -> list[str]:
    counts = [f"{name.replace('_', ' ')} {count}" for name, count in check.counts.items() if count]
    dismissals = [*map(_dismissal, check.dismissals)]
    if len(dismissals) < check.dismissals_total:
        listed = f"{len(dismissals)} of {check.dismissals_total} dismissals are listed"
        dismissals.append(f"{listed}. For others, use --offset or --limit.")
    return [f"{check.id}: {one}" for one in (", ".join(counts), *check.notes, *dismissals) if one]


def _dismissal(one: Dismissal) -> str:
    what = "review of {} requested" if one.is_request else "{} dismissed"
    via = f"via {one.via}" if one.via else "surface not recorded"
    known = "authenticated" if one.token_id else "claimed"
    by = "" if one.actor is None else f" by {one.actor!r} ({known})"
    reason = "actor and reason withheld" if one.note_withheld else repr(one.reason)
    return f"{what.format(one.finding)} ({one.id}, {via}){by}: {reason}"


def _report(report: Report) -> list[str]:
    lines = [f"Covers  {report.covers}", "", *_table(report.checks)]
    if details := [line for check in report.checks for line in detail_lines(check)]:
        lines += ["", *details]
    for one in report.overview.restores if report.overview else ():
        dropped = "an unknown number of" if one.dropped is None else one.dropped
        lines += [f"restore {one.id} on {one.restored_at:%Y-%m-%d} dropped {dropped} event(s)"]
    lines += [line for check in report.checks for line in finding_lines(check)]
    verdict = f"Verdict: {report.verdict} ({report.events} events)"
    return [*lines, "", f"{verdict}. {report.caveat}" if report.caveat else verdict]


def _table(checks: Sequence[CheckResult]) -> list[str]:
    columns = [
        ["CHECK", *(check.id for check in checks)],
        ["STATUS", *(check.status for check in checks)],
        ["EXAMINED", *(str(check.examined) for check in checks)],
        ["FINDINGS", *(str(check.findings_total) for check in checks)],
    ]
    if any(check.dismissed for check in checks):
        columns.append(["DISMISSED", *(str(check.dismissed or "") for check in checks)])
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def _finding(check: CheckResult, finding: Finding) -> list[str]:
    parts = {
        "records": ", ".join(finding.ids),
        "expected": finding.expected,
        "found": finding.found,
        "to do": finding.action,
        "id": finding.id,
    }
    heading = f"{finding.severity.upper()} {check.id}: {finding.code}"
    return [heading, *(f"  {label:9} {part}" for label, part in parts.items() if part)]
