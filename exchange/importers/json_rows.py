"""JSON or JSON Lines of facts or memories."""

from typing import Any

from ..reading.fields import json_objects, names_in
from ..reading.importer import Entries, Importer, Skip
from ..reading.source import Source
from . import rows
from .state_rows import is_exported


def _is_row(value: object) -> bool:
    return is_exported(value) or (isinstance(value, dict) and rows.is_row(names_in(value)))


def _lists_in(value: dict[str, Any]) -> dict[str, list[Any]]:
    """The lists of rows that an object such as {"facts": [...]} only wraps."""
    if rows.is_row(names_in(value)):
        return {}
    return {
        name: part
        for name, part in value.items()
        if isinstance(part, list) and any(map(_is_row, part))
    }


def _rows(source: Source) -> rows.Rows:
    for found in json_objects(source):
        if isinstance(found, Skip) or not (lists := _lists_in(found[1])):
            yield found
            continue
        for name, part in found[1].items():
            if name in lists:
                yield from ((f"{name} {number}", row) for number, row in enumerate(part, 1))
            elif part and isinstance(part, list | dict):
                source.note(f"{name[:60]!r} holds no facts or memories, and was not imported.")


def _recognises(source: Source) -> bool:
    return any(rows.is_row(names_in(one)) or _lists_in(one) for one in source.opening)


def _read(source: Source) -> Entries:
    return rows.entries(source, _rows, is_table=False)


IMPORTER = Importer("json", _recognises, _read)
