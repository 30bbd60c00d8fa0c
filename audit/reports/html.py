"""One self-contained page that someone who does not program can read and print."""

from collections.abc import Sequence

from . import plain_words
from .chart import activity_chart
from .markup import Content, banner, bullets, codes, details, document, section, table, tag
from .outcome import Outcome, overall
from .plain_words import PlainCheck
from .report import (
    CheckResult,
    Dismissal,
    ErasureEntry,
    Finding,
    Report,
    ReportOverview,
    RestoreEntry,
    Timestamped,
)
from .wording import by_plain_kind, counted, when

_STATUSES = plain_words.STATUSES | {"error": "Not checked"}
_VERDICTS = plain_words.VERDICTS | {"error": "At least one ledger could not be checked at all."}
_SURFACES = {
    "python": "A Python program",
    "cli": "The command line",
    "mcp": "An agent's connection (MCP)",
    "http": "The HTTP API",
    "mcp-reviewer": "A reviewer's connection (MCP)",
    "http-reviewer": "A reviewer's HTTP API",
}
_STATES = ("live", "superseded", "expired", "retracted", "erased")


def render(outcomes: Sequence[Outcome]) -> str:
    title = "Memory audit report"
    subtitle = "An audit of a Tallybook ledger: the record of what an AI agent remembered."
    if len(outcomes) == 1:
        return document(title, subtitle, _ledger(outcomes[0]))
    verdict = overall(outcomes)
    rows = [(tag("span.path", one.path), _badge(one.verdict)) for one in outcomes]
    return document(
        title,
        f"An audit of {len(outcomes)} Tallybook ledgers: the records of what AI agents remembered.",
        banner(verdict, _STATUSES[verdict], _VERDICTS[verdict]),
        table(("Ledger", "Result"), rows),
        (
            tag("article.ledger", tag("h2", f"Ledger {number} of {len(outcomes)}"), _ledger(one))
            for number, one in enumerate(outcomes, 1)
        ),
    )


def _ledger(report: Outcome) -> Content:
    if not isinstance(report, Report):
        return banner("error", _STATUSES["error"], report.error), details({"File": report.path})
    concerns = [_plain(one).title for one in report.checks if one.status == report.verdict]
    dismissed = sum(check.dismissed for check in report.checks)
    is_partial = report.covers != "The whole ledger."
    return (
        banner(
            report.verdict,
            _STATUSES[report.verdict] + (" (partial audit)" if is_partial else ""),
            _VERDICTS[report.verdict],
            report.caveat,
            None if report.verdict == "pass" else f"See the findings under: {', '.join(concerns)}.",
            f"{counted(dismissed, 'warning')} dismissed: see Dismissals." if dismissed else None,
        ),
        details(
            {
                "Checked on": when(report.checked_at),
                "File": report.path,
                "Ledger number": report.ledger_id and tag("code", report.ledger_id),
                "Entries": f"{report.events:,}",
                "Independent time": _stamped(report.timestamp) if report.timestamp else None,
                "This audit covers": report.covers,
            }
        ),
        section("The checks", table(("Check", "Examined", "Result"), map(_row, report.checks))),
        _findings(report.checks),
        _dismissals(report.checks),
        _balance(report.checks),
        _history(report.overview),
        section("What was not checked", bullets(_not_checked(report))),
        _checkpoint(report.checkpoint),
    )


def _stamped(stamp: Timestamped) -> Content:
    covered = f"The first {stamp.events:,} entries existed by "
    return covered, when(stamp.existed_by), f", as stamped by {stamp.authority}"


def _plain(check: CheckResult) -> PlainCheck:
    if check.description is None and check.id in plain_words.CHECKS:
        return plain_words.CHECKS[check.id]
    rule, _, more = (check.description or "").partition("\n\n")
    title = check.id.replace("_", " ").capitalize()
    return PlainCheck(title, rule, f"{more} This check is the reviewer's own.", "records")


def _badge(status: str) -> Content:
    return tag(f"span.badge.{status}", _STATUSES[status])


def _row(check: CheckResult) -> Sequence[Content]:
    plain = _plain(check)
    unit = None if check.examined == 1 else plain.unit
    dismissed = f"{counted(check.dismissed, 'warning')} dismissed" if check.dismissed else None
    return (
        (tag("b", f"{plain.title}. "), plain.question, tag("p.quiet.small", plain.method)),
        (f"{check.examined:,}", tag("p.quiet.small", unit)),
        (_badge(check.status), dismissed and tag("p.quiet.small", dismissed)),
    )


def _findings(checks: Sequence[CheckResult]) -> Content:
    parts: list[Content] = []
    for check in sorted(checks, key=lambda one: one.status != "fail"):
        if check.findings_total:
            heading = f"{_plain(check).title}: {counted(check.findings_total, 'finding')}"
            parts += [tag("h3", heading), map(_finding, check.findings)]
        if len(check.findings) < check.findings_total:
            listed = f"{len(check.findings):,} of {check.findings_total:,} are listed."
            parts.append(tag("p.quiet", f"{listed} For others, verify with --offset or --limit."))
    return section("Findings", parts) if parts else None


def _finding(finding: Finding) -> Content:
    return tag(
        f"div.card.{finding.severity}",
        _badge(finding.severity),
        " ",
        tag("code.quiet", finding.id or finding.code),
        details(
            {
                "Expected": _with_code(finding.expected),
                "Found": _with_code(finding.found),
                "Records": codes(finding.ids),
                "What to do": _with_code(finding.action),
            }
        ),
    )


def _dismissals(checks: Sequence[CheckResult]) -> Content:
    total = sum(check.dismissals_total for check in checks)
    if not total:
        return None
    rows = [_dismissal(one) for check in checks for one in check.dismissals]
    about = "A claimed name is whatever the caller gave. An authenticated one is its token's."
    if len(rows) < total:
        about += f" {len(rows):,} of {total:,} are listed. For others, use --offset or --limit."
    headings = ("Date and warning", "Name and reason", "Came through", "Effect")
    return section("Dismissals", table(headings, rows), tag("p.quiet", about))


def _how_known(entry: Dismissal | ErasureEntry) -> Content:
    """A badge, so that no claimed name can spell out that it was authenticated."""
    if entry.actor is None:
        return None
    return " ", tag("span.badge.pass", "Authenticated") if entry.token_id else tag(
        "span.badge.empty", "Claimed"
    )


def _dismissal(one: Dismissal) -> Sequence[Content]:
    name = "Withheld" if one.note_withheld else one.actor or "No name given"
    return (
        (when(one.dismissed_at), tag("p.quiet", codes([one.finding]))),
        (tag("span.path", name), _how_known(one), tag("p.quiet.small.path", one.reason)),
        _SURFACES.get(one.via or "", one.via or "Not recorded"),
        tag("span.badge.warn", "Review requested")
        if one.is_request
        else tag("span.badge.pass", "Dismissed"),
    )


def _with_code(text: str) -> Content:
    parts = text.split("`")
    if len(parts) % 2 == 0 or len(parts) == 1:
        return text
    return [tag("code", part) if index % 2 else part for index, part in enumerate(parts)]


def _balance(checks: Sequence[CheckResult]) -> Content:
    check = next((one for one in checks if one.id == "conservation"), None)
    if check is None or "recorded" not in check.counts:
        return section("The balance", tag("p", "The balance was not drawn up in this audit."))
    recorded, found = check.counts["recorded"], sum(check.counts[state] for state in _STATES)

    def term(count: int, label: str) -> Content:
        return tag("div", tag("b", f"{count:,}"), tag("span.quiet", label))

    terms = [term(recorded, "Recorded"), tag("span", "=" if recorded == found else "≠")]
    for state in _STATES:
        terms += [term(check.counts[state], plain_words.STATES[state]), tag("span", "+")]
    conclusion = (
        "Not every record is accounted for: see the findings."
        if check.status == "fail"
        else "Every record that was written is accounted for."
    )
    explanation = (
        " Replaced, expired and withdrawn records are kept as history; erased ones are destroyed."
        " Entries that only manage the ledger or remark on a record are not counted here."
    )
    return section("The balance", tag("div.sum", terms[:-1]), tag("p", conclusion, explanation))


def _history(overview: ReportOverview | None) -> Content:
    if overview is None:
        return section(
            "Activity and erasures", tag("p", "These could not be read for this report.")
        )
    erasures: list[Content] = [tag("p", "Nothing has been erased.")]
    if overview.erasures_total:
        headings = ("Date", "Reference and operator", "What was erased", "State")
        erasures = [table(headings, map(_erasure, overview.erasures))]
    if len(overview.erasures) < overview.erasures_total:
        listed = f"The latest {len(overview.erasures):,} of {overview.erasures_total:,} are listed."
        erasures.append(
            tag("p.quiet", _with_code(f"{listed} For all, run `tallybook tombstones`."))
        )
    if overview.standing_holds:
        holds = counted(overview.standing_holds, "legal hold")
        erasures.append(tag("p", f"The ledger is under {holds}. Held records cannot be erased."))
    chart = activity_chart(overview) if overview.activity else tag("p", "There was none.")
    sections = [section("Activity over time", chart), section("Erasures", erasures)]
    if overview.restores:
        headings = ("Date", "Reference and operator", "Events dropped", "Event")
        sections.append(section("Restores", table(headings, map(_restore, overview.restores))))
    return sections


def _restore(entry: RestoreEntry) -> Sequence[Content]:
    return (
        when(entry.restored_at),
        (tag("span.path", entry.reason or "None known"), tag("p.quiet.small", entry.actor)),
        "Unknown" if entry.dropped is None else f"{entry.dropped:,}",
        codes([entry.id]),
    )


def _erasure(entry: ErasureEntry) -> Sequence[Content]:
    is_again = "reapplied" in entry.selectors
    how = "By a retention rule" if "retention" in entry.selectors else None
    left = f"{counted(entry.outstanding, 'record')} left outstanding" if entry.outstanding else None
    reference = "Withheld" if entry.note_withheld else entry.reason or "None given"
    return (
        (when(entry.erased_at), tag("p.quiet", codes([entry.id]))),
        (tag("span.path", reference), tag("p.quiet.small", entry.actor, _how_known(entry))),
        (by_plain_kind(entry.counts), tag("p.quiet.small", "Erased again" if is_again else how)),
        (
            tag("span.badge.pass", "Finished")
            if entry.completed_at
            else tag("span.badge.warn", "Unfinished"),
            tag("p.quiet.small", left),
        ),
    )


def _not_checked(report: Report) -> list[Content]:
    ran = {check.id: check for check in report.checks}
    gaps: list[Content] = [
        (tag("b", f"{plain.title}: "), "this check was not run.")
        for check_id, plain in plain_words.CHECKS.items()
        if check_id not in ran
    ]
    if "anchor" in ran and not ran["anchor"].counts.get("checkpoints"):
        gaps.append(
            "Whether the operator rewrote the whole history. Only a checkpoint that someone else "
            "kept can show that, and none was given."
        )
    if "deletion" in ran and not ran["deletion"].counts.get("probes"):
        gaps.append("Whether any particular name or value is absent. No search term was given.")
    for check in report.checks:
        gaps += [(tag("b", f"{_plain(check).title}: "), _with_code(note)) for note in check.notes]
    return [*plain_words.NEVER_CHECKED, *gaps]


def _checkpoint(note: str | None) -> Content:
    if note is None:
        return None
    explanation = (
        "The signed summary of the ledger as it was audited. This page itself is not signed: to "
        "confirm it, run the audit on a copy of the ledger."
    )
    return section("Checkpoint", tag("p", explanation), tag("div.card", tag("pre", note)))
