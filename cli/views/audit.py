"""Audits, and what is held on one person."""

from msgspec import to_builtins
from msgspec.structs import asdict

from ...audit.reports.report import Report
from ...audit.reports.wording import by_kind, counted
from ...memory.compliance.subject import Subject
from ...memory.compliance.verification import EpisodeAudit
from ...memory.core.results import Page
from ..output.layout import paging, table
from .registry import view


@view(Report, fails=lambda report: report.verdict == "fail")
def _report(report: Report) -> str:
    return report.render("text")


@view(Page[EpisodeAudit], fails=lambda page: any(one.verdict == "fail" for one in page.items))
def _episode_audit_page(page: Page[EpisodeAudit]) -> str:
    """One line for each episode, naming only the checks that did not pass."""
    rows = [
        asdict(one)
        | {"caveat": None}
        | {"statuses": {k: v for k, v in one.statuses.items() if v in ("warn", "fail")}}
        for one in page.items
    ]
    advice = "The projections were not checked beyond each episode's own rows. `verify` does that."
    caveats = [advice] if any(one.caveat for one in page.items) else []
    return "\n".join(table(rows) + caveats + paging(asdict(page)))


@view(Subject)
def _subject(subject: Subject) -> str:
    """One person's records, one a line."""
    showings = [f"Showings under their name: {subject.showings}."] if subject.showings else []
    if subject.left_out and not subject.total:
        return "Every record that was found concerns other people, and was left out."
    if not subject.total:
        nothing = "No record is filed under that user or holds any of those names."
        return "\n".join([nothing, *showings])
    rows = [
        {
            "id": item.record.id,
            "kind": item.record.kind,
            "project": item.record.project,
            "state": item.record.state,
            "connection": item.connection,
            "others": item.concerns_others or None,
            "hold": item.hold,
            "shown": item.shown and item.shown.times,
            "last_shown_at": item.shown and to_builtins(item.shown.last_at),
            "text": item.record.text,
        }
        for item in subject.items
    ]
    return "\n".join(
        [
            *table(rows),
            "",
            f"{counted(subject.total, 'record')}: {by_kind(subject.counts)}.",
            f"Also concerning others: {subject.concerning_others}. Held: {subject.held}.",
            *showings,
        ]
    )
