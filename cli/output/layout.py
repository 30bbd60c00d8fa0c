"""Any result as aligned fields and tables."""

import os
import re
import sys
from collections.abc import Sequence
from typing import Any

import msgspec

from ...memory.core.results import Record
from .terminal import one_line

_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:\.\d+)?Z")
_TIME_FIELD = re.compile(r"(^|_)(at|from|to)$")
_RECORD_FIELDS = {"id", "seq", "kind", "state", "recorded_at"}
_LEADING_COLUMNS = ("id", "kind", "key", "value", "title", "text", "state")
_USUAL = {"project": "default", "source_class": "agent_claimed", "confidence": 1.0}
_PIPED_CELL_WIDTH = 200
_NARROWEST = 24
_GAP = "  "


def lay_out(result: Any) -> str:
    value = msgspec.to_builtins(result)
    if isinstance(result, Record):
        value.pop("warning", None)  # The command prints it on stderr.
    if isinstance(value, dict):
        return "\n".join(fields(value))
    if isinstance(value, list):
        return "\n".join(listing(value))
    return "Done." if value is None else str(value)


def cell(value: Any, name: str = "") -> str:
    """A value on one line. The field's `name` tells a time or a fact's value from other text."""
    if name == "value":
        return one_line(value if isinstance(value, str) and value else _json(value))
    if isinstance(value, str):
        time = _TIME.fullmatch(value) if _TIME_FIELD.search(name) else None
        return f"{time[1]} {time[2]}Z" if time else one_line(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return str(round(value, 4) or float(f"{value:.2g}"))
    if isinstance(value, dict):
        pairs = ((one_line(str(key)), cell(one, str(key))) for key, one in value.items())
        return ", ".join(f"{key}: {text}" for key, text in pairs if text)
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    return "" if value is None else str(value)


def fields(value: dict[str, Any]) -> list[str]:
    """An object's fields, one a line, followed by those that need several lines."""
    shown = {name: one for name, one in value.items() if name == "value" or not _is_empty(one)}
    is_page = {"items", "total", "next_offset"} <= value.keys()
    if is_page:
        shown = {k: v for k, v in shown.items() if k not in ("items", "total", "next_offset")}
    parts = {name: one for name, one in shown.items() if _needs_lines(name, one)}
    labels = {name: _label(name) for name in shown if name not in parts}
    room = max(map(width, labels.values()), default=0)
    lines = [_padded(label, room) + _GAP + cell(shown[k], k) for k, label in labels.items()]
    for name, part in parts.items():
        if isinstance(part, str):
            inner = part.rstrip("\n").split("\n")
        else:
            inner = fields(part) if isinstance(part, dict) else listing(part)
        lines += ["", f"{_label(name)}:", *(_GAP + line if line else "" for line in inner)]
    if is_page:
        lines += ["", *listing(value["items"]), *paging(value)]
    return lines[1:] if lines[:1] == [""] else lines


def paging(page: dict[str, Any]) -> list[str]:
    shown, total, following = len(page["items"]), page["total"], page["next_offset"]
    if following is not None:
        return [f"{shown} of {total}. For more, add --offset {following}."]
    if not total:
        return ["Nothing found."]
    return [f"{shown} of {total}."] if shown < total else []


def listing(items: Sequence[Any]) -> list[str]:
    if not all(isinstance(item, dict) for item in items):
        return [cell(item) for item in items]
    is_mixed = len({str(item.get("kind")) for item in items}) > 1
    rows = [_brief(item, is_mixed) if item.keys() >= _RECORD_FIELDS else item for item in items]
    if not any(_holds_objects(name, one) for row in rows for name, one in row.items()):
        return table(rows)
    return [line for row in rows for line in ("", *fields(row))][1:]


def table(rows: Sequence[dict[str, Any]]) -> list[str]:
    """Columns that are empty in every row are left out. Cut cells are explained below it."""
    cells = [{name: cell(one, name) for name, one in row.items()} for row in rows]
    names = [n for n in {k: 0 for row in cells for k in row} if any(r.get(n) for r in cells)]
    if not names:
        return []
    grid = [[_label(name).upper() for name in names]]
    grid += [[row.get(name, "") for name in names] for row in cells]
    wanted = [max(map(width, column)) for column in zip(*grid, strict=True)]
    widths = _fitted(wanted)
    lines = [
        _GAP.join(_padded(text, room) for text, room in zip(row, widths, strict=True)).rstrip()
        for row in grid
    ]
    return lines + (["Cells that end in … are cut. --json gives all."] if widths != wanted else [])


def width(text: str) -> int:
    if text.isascii() or max(text) < "\u0300":  # Latin letters take one column each.
        return len(text)
    import wcwidth  # Here, because importing it slows a command's start.

    return wcwidth.width(text)


def _brief(record: dict[str, Any], among_other_kinds: bool) -> dict[str, Any]:
    """A record as a row, without its provenance or the fields that have their usual value."""
    hidden = {"seq", "recorded_at", "evidence", "sources"}
    hidden |= {name for name, usual in _USUAL.items() if record.get(name) == usual}
    if among_other_kinds:
        hidden |= record.keys() - Record.__struct_fields__
    elif "value" in record:
        hidden |= {"text", "value"} if record["state"] == "erased" else {"text"}
    row = {name: record[name] for name in _LEADING_COLUMNS if name in record} | record
    return {
        name: cell(one, name) if isinstance(one, dict | list | tuple) else one
        for name, one in row.items()
        if name not in hidden
    }


def _fitted(wanted: list[int]) -> list[int]:
    if not sys.stdout.isatty():
        return [min(one, _PIPED_CELL_WIDTH) for one in wanted]
    room = os.get_terminal_size(sys.stdout.fileno()).columns - len(_GAP) * len(wanted)
    most = min(max(wanted), room)
    while most > _NARROWEST and sum(min(one, most) for one in wanted) > room:
        most -= 1
    return [min(one, max(most, _NARROWEST)) for one in wanted]


def _padded(text: str, room: int) -> str:
    if width(text) > room:
        text = text[:room]
        while width(text) >= room:
            text = text[:-1]
        return text + "…".ljust(room - width(text))
    return text + " " * (room - width(text))


def _label(name: str) -> str:
    return one_line(str(name)).replace("_", " ")


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | tuple | dict) and not value)


def _holds_objects(name: str, value: Any) -> bool:
    if name == "value":
        return False
    if isinstance(value, dict):
        return "id" in value or any(isinstance(one, dict | list) for one in value.values())
    return isinstance(value, list | tuple) and any(isinstance(one, dict) for one in value)


def _needs_lines(name: str, value: Any) -> bool:
    if isinstance(value, str):
        return "\n" in value
    is_long = name != "value" and isinstance(value, dict | list | tuple) and len(cell(value)) > 100
    return is_long or name == "warnings" or _holds_objects(name, value)
