"""A ShadowGraph store's records by kind and by id, and the fields that they share."""

import re
from contextlib import suppress
from typing import Any, NamedTuple, get_args

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import SourceClass
from ..reading.fields import Fields
from ..reading.importer import Place, present
from ..reading.source import Source

_KINDS = {"records": None, "facts": "fact", "relations": "relation", "reviewSignals": "review"}
_RECORD_KINDS = ("decision", "attempt", "memory")


class End(NamedTuple):
    """What a relation's id names."""

    record: Fields
    alternative: str | None = None


def as_word(value: object) -> str:
    return re.sub("[ -]", "_", str(value or "").strip().lower())


def confidence_of(fields: Fields) -> float:
    """Where it started. Before schema 5 it may be a bare number."""
    value = fields.get("confidence")
    if isinstance(value, dict):
        value = Fields(value).get("initial", "current")
    try:
        return 0.5 if value is None else float(value)
    except (ValueError, TypeError, OverflowError):
        raise InvalidInput("its `confidence` is not a number") from None


def attribution(fields: Fields, by: Fields | None = None) -> dict[str, Any]:
    source_class = as_word(fields.get("sourceclass", "source"))
    return present(
        actor=(by or fields).name("actor"),
        source_class=source_class if source_class in get_args(SourceClass) else None,
    )


class Store:
    def __init__(self, source: Source, lists: dict[str, list[Any]]) -> None:
        self.source = source
        self.unreadable: list[tuple[str, str]] = []
        self.ends: dict[str, End] = {}
        self.journal: dict[str, list[Fields]] = {}
        self._records: dict[str, list[tuple[str, Fields]]] = {}
        self._places: dict[Fields, Place] = {}
        self._types_by_key: dict[str, list[str]] = {}
        for name, kind in _KINDS.items():
            for number, value in enumerate(lists[name], 1):
                try:
                    self._add(Fields(value), kind, f"{name} {number}")
                except InvalidInput as cause:
                    self.unreadable.append((f"{name} {number}", str(cause)))
        entries = [one for one in lists["journal"] if isinstance(one, dict)]
        for entry in sorted(entries, key=lambda one: str(one.get("seq")).zfill(20)):
            self.journal.setdefault(str(entry.get("entityId")), []).append(Fields(entry))

    def _add(self, fields: Fields, kind: str | None, position: str) -> None:
        if kind is None:
            kind = fields.name("kind") or ("attempt" if fields.has("solution") else "decision")
            if kind not in _RECORD_KINDS:
                raise InvalidInput(f"its kind, {kind[:40]!r}, is none of ShadowGraph's")
        own_id, start = fields.name("id"), self.start(fields)
        if kind == "memory":
            types = self._types_by_key.setdefault(_identity(fields), [])
            types += [one for one in [fields.text("memorytype")] if one not in types]
        # Old facts have no id, and old ids can clash across lists.
        self._places[fields] = f"{kind} {own_id or (position, start)}", 0
        self._records.setdefault(kind, []).append(
            (f"{kind} {own_id}" if own_id else position, fields)
        )
        if own_id and kind not in ("relation", "review"):
            self.ends.setdefault(own_id, End(fields))
        for one in fields.items("alternatives"):
            if isinstance(one, dict) and "id" in one:
                self.ends.setdefault(str(one["id"]), End(fields, str(one.get("label"))))

    def of_kind(self, kind: str) -> list[tuple[str, Fields]]:
        """Oldest first. Of two that begin together, the one that was superseded comes first."""

        def order(record: tuple[str, Fields]) -> tuple[int, bool, int]:
            fields, recorded = record[1], 0
            with suppress(InvalidInput):
                recorded = self.time(fields.part("temporal").get("recordedat")) or 0
            is_version = kind in ("fact", "memory")
            return (
                self.start(fields) or 0,
                is_version and fields.get("status") != "superseded",
                recorded,
            )

        return sorted(self._records.get(kind, []), key=order)

    def place(self, fields: Fields) -> Place:
        return self._places[fields]

    def time(self, value: object) -> int | None:
        return self.source.time(value, "a record")

    def start(self, fields: Fields) -> int | None:
        valid_from = fields.part("temporal").get("validfrom")
        return self.time(valid_from or fields.get("observedat", "createdat"))

    def own_end(self, fields: Fields) -> Any:
        """Not an end that a later version or a deletion set, which those records bring along."""
        if fields.get("status") in ("superseded", "invalidated"):
            return None
        return fields.part("temporal").get("validto")

    def provenance(self, fields: Fields) -> dict[str, Any]:
        project = fields.name("project")
        scope = self.source.scope | ({} if project in (None, "default") else {"project": project})
        return scope | attribution(fields)

    def memory_key(self, fields: Fields) -> str | None:
        """ShadowGraph tells memories of one key apart by their type."""
        key, type = fields.name("key"), fields.text("memorytype")
        return (
            key
            if key is None or self._types_by_key[_identity(fields)][0] == type
            else f"{type}/{key}"
        )


def _identity(memory: Fields) -> str:
    scope = memory.part("scope")
    names = [scope.get(one) for one in ("userid", "agentid", "runid")]
    return repr((memory.get("project"), names, memory.get("key")))
