"""One person's data as a page."""

from itertools import groupby
from typing import Any

import msgspec

from ...audit.reports import plain_words
from ...audit.reports.markup import Content, banner, bullets, details, document, section, table, tag
from ...audit.reports.wording import by_plain_kind, counted, when
from ...ledger.base.values import value_text
from ..core.results import Record
from .subject import Subject, SubjectRecord

_CONNECTIONS = {
    "own": "Filed under this person",
    "mentions": "Names this person",
    "evidence": "The source of one of their records",
    "derived": "Drawn from their records, or rests on them",
}
_LIMITS = (
    "Names were matched as whole words, whatever their case, accents, spacing or order, and "
    "with their recorded aliases. Any other nickname, a misspelling or a description is found only "
    "if it was searched for.",
    "Other people are recognised only by user names, speakers' names and e-mail addresses. "
    "Someone should read every record before it is handed over.",
    "Erased records have no content and cannot be listed.",
    "Only this ledger was searched, not its backups, its exports or any other system.",
)


def page(subject: Subject) -> str:
    projects = ", ".join(f"{name} ({count:,})" for name, count in subject.projects.items())
    by_project = sorted(subject.items, key=_heading)
    listed = {item.record.id for item in subject.items}
    return document(
        "Personal data report",
        "What an AI agent's memory holds on one person, and where it came from.",
        _summary(subject),
        details(
            {
                "User name": subject.user,
                "Also searched for": "; ".join([*subject.identifiers, *subject.aliases]),
                "Searched on": when(subject.searched_at),
                "Searched in": f"Every field of all {subject.events:,} entries, in every project",
                "Ledger number": tag("code", subject.ledger_id),
                "Found in projects": projects,
                "Reads logged under their name": f"{subject.showings:,}"
                if subject.showings
                else None,
            }
        ),
        _current(subject),
        (
            section(heading, (_card(item, listed) for item in items))
            for heading, items in groupby(by_project, _heading)
        ),
        section("The limits of this search", bullets(_LIMITS)),
    )


def _summary(subject: Subject) -> Content:
    if not (subject.total or subject.left_out):
        return banner("none", "No records were found", "Check the spelling of the names below.")
    is_part = len(subject.items) < subject.total
    lines = [f"{by_plain_kind(subject.counts)}."] if subject.total else []
    if subject.concerning_others:
        lines.append(
            f"Also concerning other people: {subject.concerning_others:,}. Review those before "
            "you hand this report over."
        )
    if subject.left_out:
        lines.append(f"Left out because they concern other people: {subject.left_out:,}.")
    if subject.held:
        lines.append(f"Under a legal hold, which blocks erasure: {subject.held:,}.")
    if is_part:
        lines.append(
            f"This report is incomplete: it lists {len(subject.items):,} of them. Make it without "
            "a limit or an offset to list all."
        )
    tone = "warn" if is_part or subject.concerning_others else "none"
    return banner(tone, f"{counted(subject.total, 'record')} found", *lines)


def _heading(item: SubjectRecord) -> str:
    project = item.record.project
    return "The ledger's own notes" if project is None else f"Records in the project “{project}”"


def _current(subject: Subject) -> Content:
    rows = [
        (
            tag("span.path", item.record.text),
            tag("span.path", item.record.project),
            _link(item.record.id),
        )
        for item in subject.items
        if (item.connection, item.record.kind, item.record.state) == ("own", "fact", "live")
    ]
    return section("Current facts", table(("Fact", "Project", "Record"), rows)) if rows else None


def _card(item: SubjectRecord, listed: set[str]) -> Content:
    record = item.record
    fields = msgspec.to_builtins(record)
    marks = {
        "span.badge": plain_words.STATES[record.state] if record.state != "live" else None,
        "span.badge.warn": "Also concerns others" if item.concerns_others else None,
        "span.badge.fail": "Under legal hold" if item.hold else None,
    }
    evidence = [
        (_link(one) if one in listed else tag("code.id", one), " ") for one in record.evidence
    ]
    rows = {
        "Listed because": _CONNECTIONS[item.connection],
        "Recorded": _recorded(record),
        "Applies": _validity(record),
        "Shown to an agent": _times_shown(item),
        "Evidence": evidence,
        "Sources": "; ".join(record.sources),
    }
    return tag(
        "div.card.warn" if item.concerns_others else "div.card",
        tag("b", _label(plain_words.KINDS.get(record.kind, record.kind))),
        " ",
        tag("code.id.quiet", record.id),
        ((" ", tag(name, text)) for name, text in marks.items() if text),
        tag("p.said", record.text, dir="auto"),
        tag("div.small", details(rows | _other_fields(fields))),
        id=record.id,
    )


def _times_shown(item: SubjectRecord) -> str | None:
    if (shown := item.shown) is None:
        return None
    if shown.times == 1:
        return f"Once, on {when(shown.last_at)}"
    return f"{shown.times:,} times, from {when(shown.first_at)} to {when(shown.last_at)}"


def _link(record_id: str) -> Content:
    return tag("a", tag("code.id", record_id), href=f"#{record_id}")


def _recorded(record: Record) -> str:
    known = "authenticated" if record.token_id else "claimed"
    by = f", by the {known} actor {record.actor}" if record.actor else ""
    if record.source_class is None or record.kind == "turn":
        return when(record.recorded_at) + by
    sure = "" if record.confidence in (None, 1) else f", {record.confidence:.0%} sure"
    return (
        f"{when(record.recorded_at)}{by}; {plain_words.SOURCE_CLASSES[record.source_class]}{sure}"
    )


def _validity(record: Record) -> str | None:
    end = record.ended_at or record.valid_to
    if end is None and record.valid_from == record.recorded_at:
        return None
    return f"From {when(record.valid_from)}" + (f" until {when(end)}" if end else "")


def _other_fields(fields: dict[str, Any]) -> dict[str, Content]:
    """Every remaining field, so that a kind added later hides nothing."""
    shown_elsewhere = set(Record.__struct_fields__) - {"user", "agent", "run", "episode"}
    if fields["kind"] == "fact":
        shown_elsewhere |= {"key", "value"}
    own = {name: one for name, one in fields.items() if name not in shown_elsewhere}
    own |= own.pop("details", None) or {}
    return {
        _label("conversation" if name == "episode" else name): _readable(value)
        for name, value in own.items()
        if value not in (None, "", [], (), {})
    }


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _readable(value: object) -> Content:
    if isinstance(value, dict) and value:
        return [tag("div", f"{name}: {value_text(one)}") for name, one in value.items()]
    if isinstance(value, list | tuple):
        return [tag("div", _readable(one)) for one in value]
    return value_text(value)
