"""The to-dos, comments, lists and reminders in Tallybook's own JSON export of current state."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds import todos
from ...ledger.kinds.todos import (
    PREFIX,
    SHORT_KEY,
    ReminderBody,
    TodoBody,
    TodoCommentBody,
    TodoListBody,
)
from ...text.due_dates import deadline, from_iso, zone_named
from ...text.recurrence import read_recurrence
from ..reading.importer import Item
from ..reading.source import Source

BODIES = {body.KIND: body for body in todos.BODIES}


def item_of(source: Source, where: str, row: dict[str, Any], number: int) -> Item:
    """Its keys are still the source's. The import changes those that this ledger has used."""
    body_type = BODIES[row["kind"]]
    own = {name: row[name] for name in body_type.__struct_fields__ if name in row}
    # The ids of the ledger that it came from mean nothing here.
    own |= {"evidence": [], "via": None, "token_id": None}
    body = msgspec.convert(source.scope | own, body_type)
    start = source.time(row.get("valid_from"), where)
    item = Item(where, ("row", number), body, start, copy_of=str(row["id"]))
    if isinstance(body, TodoBody):
        return replace(item, body=_checked(body, start), known_as=(f"todo {body.key}", 0))
    if isinstance(body, TodoCommentBody):
        _require_key(body.key, is_comment=True)
        return replace(item, links={"about": (f"todo {body.key.partition('.')[0]}", 0)})
    if isinstance(body, TodoListBody) and not _is_written_as(PREFIX, body.prefix):
        raise InvalidInput("its `prefix` is not up to 10 capitals and digits, such as BOLT")
    if isinstance(body, ReminderBody):
        if (clock.parse_optional("at", body.at) is None) != bool(body.keywords):
            raise InvalidInput("a reminder needs either `at` or `keywords`")
        return replace(item, body=replace(body, at=body.at and _iso("at", body.at)))
    return item


def _is_written_as(pattern: re.Pattern[str], text: str) -> bool:
    return pattern.fullmatch(text) is not None and text == text.upper()


def _require_key(key: str, *, is_comment: bool) -> None:
    if not _is_written_as(SHORT_KEY, key) or ("." in key) != is_comment:
        raise InvalidInput(f"its `key` is {key[:60]!r}, not one such as TODO-3{'.1' * is_comment}")


def _iso(name: str, text: str) -> str:
    try:
        return from_iso(text).isoformat()
    except ValueError:
        raise InvalidInput(f"`{name}` is {text[:60]!r}, not an ISO 8601 date or time") from None


def _checked(body: TodoBody, start: int | None) -> TodoBody:
    _require_key(body.key, is_comment=False)
    created = clock.parse_optional("created_at", body.created_at) or start
    zone = zone_named(body.time_zone or "UTC")
    due = body.due and _iso("due", body.due)
    return replace(
        body,
        due=due,
        due_at=clock.to_text(deadline(from_iso(due), zone)) if due else None,
        recurrence=body.recurrence and str(read_recurrence(body.recurrence)),
        repeats_from=body.repeats_from and _iso("repeats_from", body.repeats_from),
        created_at=None if created is None else clock.to_text(created),
    )
