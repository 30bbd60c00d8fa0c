"""Records and pages as callers see them."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from importlib import import_module
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import asdict

from ...ledger.base import clock
from ...ledger.base.errors import NotFound
from ...ledger.event import Event
from ...ledger.kinds.base import Body, Scoped, SourceClass
from ...ledger.kinds.graph import RelationBody
from ...ledger.snapshot import Snapshot
from ...projections.state.sentences import text_of
from ...projections.state.standing import Standing, State, moment_of, standing_of
from ...projections.tables.records import Moment

T = TypeVar("T")

# A commit's events share one time.
_datetime = lru_cache(16)(clock.to_datetime)


class Result(msgspec.Struct, frozen=True, kw_only=True):
    pass


class Page(Result, Generic[T], frozen=True, kw_only=True):
    """Part of a list. Pass `next_offset` as `offset` for the next part; it is null at the end."""

    items: list[T]
    total: int
    next_offset: int | None


def next_offset(offset: int, returned: int, total: int) -> int | None:
    return offset + returned if returned and offset + returned < total else None


def page(items: list[T], total: int, offset: int) -> Page[T]:
    return Page(items=items, total=total, next_offset=next_offset(offset, len(items), total))


class Record(Result, frozen=True, kw_only=True):
    """Any record. Each kind adds its own fields. An erased one has no content.

    With a `token_id`, its `actor` was authenticated by that token. Without, it is only claimed.
    """

    id: str
    seq: int
    kind: str
    state: State
    text: str = ""
    recorded_at: datetime
    valid_from: datetime
    valid_to: datetime | None = None
    ended_at: datetime | None = None
    project: str | None = None
    user: str | None = None
    agent: str | None = None
    run: str | None = None
    episode: str | None = None
    actor: str | None = None
    source_class: SourceClass | None = None
    confidence: float | None = None
    evidence: Sequence[str] = ()
    sources: Sequence[str] = ()
    via: str | None = None
    token_id: str | None = None
    # Only in the reply to a write, and then seldom. Left unset, it is in no JSON.
    warning: str | msgspec.UnsetType = msgspec.UNSET


class OtherRecord(Record, frozen=True, kw_only=True):
    """A record of a kind with no type of its own."""

    details: dict[str, Any] = {}


R = TypeVar("R", bound=Record)
# Where each kind's record type is declared. It is imported when such a record is first shown.
_SHOWN_BY = {
    "turn": "records.turns",
    "summary": "records.summaries",
    "fact": "records.facts",
    "memory": "records.memories",
    "shown": "history.showings",
    "reminder": "todos.reminders",
    **dict.fromkeys(("todo", "todo_comment", "todo_list"), "todos.results"),
    **dict.fromkeys(("outcome", "attempt"), "decisions.results"),
    **dict.fromkeys(("entity", "observation", "alias", "revision"), "graph.results"),
    **dict.fromkeys(("relation", "merge", "confirmation"), "graph.results"),
}
_RECORD_TYPES: dict[str, type[Record]] = {}


def shows(body_type: type[Body]) -> Callable[[type[R]], type[R]]:
    """Make a record type the face of a kind. It needs each of the body's fields, with defaults."""

    def register(record_type: type[R]) -> type[R]:
        _RECORD_TYPES[body_type.KIND] = record_type
        return record_type

    return register


def record_type_of(kind: str) -> type[Record]:
    if kind not in _RECORD_TYPES and kind in _SHOWN_BY:
        import_module(f"..{_SHOWN_BY[kind]}", __package__)
    return _RECORD_TYPES.get(kind, OtherRecord)


def as_record(record_type: type[R], event: Event, standing: Standing, **more: Any) -> R:
    header, body = event.header, event.body
    fields = {} if body is None else asdict(body)
    if record_type is OtherRecord:
        own = [name for name in fields if name not in Record.__struct_fields__]
        fields["details"] = msgspec.to_builtins({name: fields.pop(name) for name in own})
    if "text" not in fields and isinstance(body, Scoped):
        fields["text"] = body.display_text()
    fields["id"] = header.id
    fields["seq"] = header.seq
    fields["kind"] = header.kind
    fields["state"] = standing.state
    fields["recorded_at"] = _datetime(header.recorded_at)
    fields["valid_from"] = _datetime(header.start)
    if header.valid_to is not None:
        fields["valid_to"] = _datetime(header.valid_to)
    if standing.ended_at is not None:
        fields["ended_at"] = clock.to_optional_datetime(standing.ended_at)
    fields.update(more)
    return record_type(**fields)


def describe(snapshot: Snapshot, event: Event, moment: Moment | None = None) -> Record:
    """Any event as the record type of its kind, with its state at the moment (default: now)."""
    standing = standing_of(snapshot, event.header, moment or moment_of(snapshot))
    is_readable = event.body is None or event.header.kind == event.body.KIND
    record_type = record_type_of(event.header.kind) if is_readable else OtherRecord
    if isinstance(event.body, RelationBody):
        return as_record(record_type, event, standing, text=text_of(snapshot, event.body))
    return as_record(record_type, event, standing)


def known_record(snapshot: Snapshot, record_id: str, moment: Moment) -> Event:
    event = snapshot.by_id(record_id)
    if event.seq > moment.known:
        raise NotFound(
            f"{record_id} had not been recorded at `known_at`. Ask about a later moment."
        )
    return event
