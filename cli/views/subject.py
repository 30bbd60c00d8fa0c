"""One person's records, one a line."""

from ...audit.reports.wording import by_kind, counted
from ...memory.compliance.subject import Subject
from ..output.layout import table


def render(subject: Subject) -> str:
    if not subject.total:
        return "No record is filed under that user or holds any of those names."
    rows = [
        {
            "id": item.record.id,
            "kind": item.record.kind,
            "project": item.record.project,
            "state": item.record.state,
            "connection": item.connection,
            "others": item.concerns_others or None,
            "hold": item.hold,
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
        ]
    )
