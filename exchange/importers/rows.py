"""Rows of facts or memories, from CSV or JSON."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import FactBody, MemoryBody
from ...text.times import order_shown_by
from ..reading.fields import Fields, as_text, plain
from ..reading.importer import Entries, Item, OwnId, Reading, Skip, guarded, present, unique_id
from ..reading.source import Source, Stop
from . import todo_rows
from .state_rows import as_plain_row, is_exported

Rows = Iterator[tuple[str, Any] | Skip]

TEXT = ("text", "memory")
START = (
    "validfrom",
    "timestamp",
    "datetime",
    "date",
    "time",
    "at",
    "since",
    "createdat",
    "created",
)
END = ("validto", "validuntil", "until", "expiresat", "expires")


def is_row(names: set[str]) -> bool:
    return names >= {"key", "value"} or not names.isdisjoint(TEXT)


def entries(source: Source, rows: Callable[[Source], Rows], *, is_table: bool) -> Entries:
    """A table's cells are all text, and an empty one is a missing one."""
    for number, row in enumerate(rows(source), 1):
        if isinstance(row, Skip):
            yield row
            continue
        try:
            yield from guarded(row[0], _item(source, *row, number, is_table))
        except Stop:
            if source.date_order is not None or not _learn_date_order(source, rows(source)):
                raise
            yield from guarded(row[0], _item(source, *row, number, is_table))


def _learn_date_order(source: Source, rows: Rows) -> bool:
    objects = (row[1] for row in rows if isinstance(row, tuple) and isinstance(row[1], dict))
    times = (value for one in objects for name, value in one.items() if plain(name) in START + END)
    orders = set(map(order_shown_by, times)) - {None}
    if len(orders) == 1:
        source.date_order = orders.pop()
        first = "day" if source.date_order == "dmy" else "month"
        source.note(f"Dates were read {first} first, as some of them can only be read so.")
    return source.date_order is not None


def _item(source: Source, where: str, row: Any, number: int, is_table: bool) -> Entries:
    copy_of = None
    if is_exported(row):
        copy_of = str(row["id"])
        if not is_table and str(row["kind"]) in todo_rows.BODIES:
            yield todo_rows.item_of(source, where, row, number)
            return
        if row["kind"] not in (FactBody.KIND, MemoryBody.KIND):
            yield Skip(where, "it is not a fact or a memory; a whole ledger's export carries all")
            return
        row, is_table = as_plain_row(row, is_table=is_table), False
    fields = Fields(row)
    start = fields.get(*START)
    if start == fields.get("date") and re.match(r"\s*\d\d?:\d\d", str(time := fields.get("time"))):
        start = f"{start} {time}"
    times = source.time(start, where), source.time(fields.get(*END), where)
    shared = source.scope | _scope_and_provenance(fields)
    key, value = fields.name("key"), fields.raw("value")
    has_value = fields.get("value") is not None if is_table else fields.has("value")
    body: Scoped
    if has_value and key is not None:
        body = FactBody(key=key, value=value, **shared)
        for name in fields.rest():
            source.note(f"A fact has no place for {name[:60]!r}, so that field was not imported.")
    elif not has_value and (text := fields.text(*TEXT)):
        own = present(
            type=fields.name("type"), key=key, tags=_list(fields, r"[,;|]", "tags", "tag")
        )
        pinned = str(fields.get("pinned")).strip().lower() in ("true", "yes", "1")
        own["search_metadata"] = fields.get("searchmetadata") is True
        metadata = _metadata(fields) | fields.rest()
        body = MemoryBody(text=text, metadata=metadata, pinned=pinned, **own, **shared)
    elif key is not None or has_value:
        raise InvalidInput(f"it has no `{'key' if has_value else 'value'}`")
    else:
        raise InvalidInput("it has neither `key` and `value` nor `text`")
    item = Item(where, ("row", number), body, *times, copy_of=copy_of)
    if own_id := unique_id(fields.get("id", "uuid", "memoryid")):
        item = replace(item, own_id=OwnId(own_id))
    yield _as_mem0_means_it(source, item, fields) if isinstance(body, MemoryBody) else item


def _as_mem0_means_it(source: Source, item: Item, fields: Fields) -> Item | Skip:
    """A memory is updated under its id, and may expire."""
    body, start, end = former = Reading(item.body, item.valid_from, item.valid_to)
    expiry = source.time(fields.get("expirationdate"), item.where)
    if item.own_id and isinstance(body, MemoryBody):
        body = replace(body, key=body.key or (item.own_id.name if fields.has("memory") else None))
        updated = source.time(fields.get("updatedat"), item.where)
        if updated and updated < (end or expiry or clock.FOREVER):
            start = updated
    if expiry and expiry <= (start or clock.now()):
        return Skip(item.where, "it has expired, and names no earlier time at which it held")
    return replace(item, body=body, valid_from=start, valid_to=end or expiry, former=former)


def _scope_and_provenance(fields: Fields) -> dict[str, Any]:
    scope = fields.part("scope")
    names = {
        name: fields.name(name, f"{name}id") or scope.name(name, f"{name}id")
        for name in ("project", "user", "agent", "run", "episode")
    }
    if isinstance(fields.get("scope"), str):
        if names["project"]:
            raise InvalidInput("it has both `scope` and `project`; a `scope` in words is a project")
        names["project"] = fields.name("scope")
    source_class = fields.name("sourceclass")
    return present(
        **names,
        actor=fields.name("actor"),
        source_class=source_class and re.sub(r"[ -]", "_", source_class.lower()),
        confidence=_confidence(fields.name("confidence")),
        sources=_list(fields, r"\n", "sources", "source"),
    )


def _confidence(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        raise InvalidInput(f"`confidence` is {text[:60]!r}, not a number from 0 to 1") from None
    return round(number / 100, 10) if text.endswith("%") else number


def _decoded(value: Any, opening: str) -> Any:
    """A cell may hold a list or an object as JSON."""
    if isinstance(value, str) and value.lstrip().startswith(opening):
        try:
            return msgspec.json.decode(value)
        except (ValueError, RecursionError):
            return value
    return value


def _list(fields: Fields, separators: str, *names: str) -> list[str]:
    value = _decoded(fields.get(*names), "[")
    if not isinstance(value, list):
        value = [] if value is None else re.split(separators, as_text(names[0], value))
    return [*dict.fromkeys(filter(None, (as_text(names[0], one).strip() for one in value)))]


def _metadata(fields: Fields) -> dict[str, Any]:
    value = _decoded(fields.get("metadata"), "{")
    return value if isinstance(value, dict) else present(metadata=value)
