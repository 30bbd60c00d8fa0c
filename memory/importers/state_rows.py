"""Rows that Tallybook's own CSV or JSON export of current state wrote."""

import re
from typing import Any, TypeGuard

import msgspec

from ...ledger.errors import InvalidInput
from ...ledger.event import is_record_id

# These describe the record in the ledger that it came from.
_LEFT_BEHIND = {"kind", "id", "recorded_at", "evidence", "details", "verified", "trust"}
_GUARDED = re.compile(r"'+(?:[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def is_exported(row: object) -> TypeGuard[dict[str, Any]]:
    return (
        isinstance(row, dict)
        and row.keys() >= {"kind", "id", "recorded_at"}
        and is_record_id(str(row["id"]))
    )


def as_plain_row(row: dict[str, Any], *, is_table: bool) -> dict[str, Any]:
    """A table's cells lose their guard against formulas, and its values regain their types."""
    plain = {name: value for name, value in row.items() if name not in _LEFT_BEHIND}
    if is_table:
        plain = {name: cell[1:] if _GUARDED.match(cell) else cell for name, cell in plain.items()}
        value, value_type = plain.pop("value", ""), plain.pop("value_type", "")
        plain = {name: cell for name, cell in plain.items() if cell}
        try:
            if row["kind"] == "fact":
                plain["value"] = msgspec.json.decode(value) if value_type == "json" else value
        except (ValueError, RecursionError):
            raise InvalidInput("its `value` is not the JSON that `value_type` says") from None
    return plain
