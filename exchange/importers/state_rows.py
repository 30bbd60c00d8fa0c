"""Rows that Tallybook's own CSV or JSON export of current state wrote."""

from typing import Any, TypeGuard

import msgspec

from ...ledger.base.errors import InvalidInput
from ...ledger.event import is_record_id
from ...text.formulas import without_guard

# These describe the record in the ledger that it came from.
_LEFT_BEHIND = {"kind", "id", "recorded_at", "evidence", "details", "verified", "trust"}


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
        plain = {name: without_guard(cell) for name, cell in plain.items()}
        value, value_type = plain.pop("value", ""), plain.pop("value_type", "")
        plain = {name: cell for name, cell in plain.items() if cell}
        if row["kind"] == "memory" and '"pinned":true' in str(row.get("details")).replace(" ", ""):
            plain["pinned"] = True
        try:
            if row["kind"] == "fact":
                plain["value"] = msgspec.json.decode(value) if value_type == "json" else value
        except (ValueError, RecursionError):
            raise InvalidInput("its `value` is not the JSON that `value_type` says") from None
    return plain
