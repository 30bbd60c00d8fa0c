"""Any SQLite database, through a mapping of its tables or queries."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import apsw

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.graph import UNTYPED, EntityBody, RelationBody
from ...ledger.kinds.records import MemoryBody
from ..reading import databases
from ..reading.databases import Row
from ..reading.importer import Entries, Importer, Item, Links, Place, Skip, guarded
from ..reading.source import Source, Stop
from .mapping import Column, Database, Entities, Relations, Rows, read_mapping

_TEXT_COLUMNS = ("text", "content", "body", "message", "quote", "description", "summary")
_MOST_IDS = 200


def _plain(value: Any) -> Any:
    return value.hex() if isinstance(value, bytes) else value


def _id(value: Any) -> Any:
    """A data frame saves a column of ids that has gaps as 1.0, 2.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _ids(value: Any) -> list[Any]:
    """One id, a JSON list of them, or ids between commas."""
    if not isinstance(value, str):
        return [] if value is None else [_id(value)]
    try:
        listed = json.loads(value) if value.lstrip().startswith("[") else value.split(",")
    except (ValueError, RecursionError):
        raise InvalidInput(f"{value[:60]!r} is not a list of ids") from None
    if len(listed) > _MOST_IDS:
        raise InvalidInput(f"it names {len(listed)} ids as evidence, and the limit is {_MOST_IDS}")
    ids = (one.strip() if isinstance(one, str) else one for one in listed)
    return [
        one if isinstance(one, int) and abs(one) < 2**63 else str(one) for one in ids if one != ""
    ]


class _Reader:
    def __init__(self, source: Source, db: apsw.Connection, mapping: Database, number: int) -> None:
        self._source, self._db, self._mapping, self._prefix = source, db, mapping, f"{number}/"
        self._ids: set[str] = set()
        self._looked_up: set[Place] = set()
        # Rows' own names that look like a name with an id added.
        self._bracketed = {
            name
            for part in mapping.entities
            if part.name
            for row in self._rows(part)
            if (name := str(self._cell(row, part.name))).endswith(")")
        }

    def entries(self, names: dict[str, str]) -> Entries:
        """`names` has the id behind each entity name so far."""
        for index, part in enumerate((*self._mapping.entities, *self._mapping.relations), 1):
            label = part.table or f"query {index}"
            for number, row in enumerate(self._rows(part), 1):
                where, place = f"{label} row {number}", (f"{self._prefix}{index}", number)
                if isinstance(part, Entities):
                    yield from guarded(where, self._entity(part, where, place, row, names))
                elif isinstance(part, Relations):
                    yield from guarded(where, self._relation(part, where, place, row))

    def _rows(self, part: Rows) -> Iterator[Row]:
        table = ".".join(map(databases.quoted, (part.table or "").split(".", 1)))
        return self._select(part.query or f"SELECT * FROM {table}")

    def _select(self, query: str, *bindings: Any) -> Iterator[Row]:
        def allow(cursor: apsw.Cursor, statement: str, _: Any) -> bool:
            if cursor.has_vdbe and not (cursor.is_readonly and cursor.get_description()):
                raise Stop(f"The mapping's queries may only read: {statement[:80]!r}.")
            return True

        if not re.match(r"\s*(select|with)\b", query, re.IGNORECASE):
            raise Stop(f"The mapping's queries must begin with SELECT or WITH: {query[:80]!r}.")
        self._db.exec_trace = allow
        return databases.rows(self._db, query, *bindings)

    def _cell(self, row: Row, column: str) -> Any:
        if column in row:
            return _plain(row[column])
        for name, value in row.items():
            # A table that was loaded from a CSV keeps the spaces in its header.
            if name.strip().lower() == column.strip().lower():
                return _plain(value)
        raise Stop(f"The mapping names the column {column!r}, and the rows have: {', '.join(row)}.")

    def _shared(self, part: Rows, row: Row, usual_type: str) -> dict[str, Any]:
        named = part.properties
        columns = named if isinstance(named, dict) else {name: name for name in named}
        values = {name: self._cell(row, column) for name, column in columns.items()}
        type = self._cell(row, part.type.column) if isinstance(part.type, Column) else part.type
        return self._source.scope | {
            "type": str(type or usual_type),
            "properties": {name: value for name, value in values.items() if value is not None},
        }

    def _start(self, part: Rows, row: Row, where: str) -> int | None:
        return self._source.time(part.valid_from and self._cell(row, part.valid_from), where)

    def _entity(
        self, part: Entities, where: str, place: Place, row: Row, names: dict[str, str]
    ) -> Entries:
        if (own_id := _id(self._cell(row, part.id))) is None:
            yield Skip(where, f"its {part.id} is NULL")
            return
        full_id = f"{self._prefix}{part.id_prefix}{own_id}"
        label = self._cell(row, part.name) if part.name else None
        name = f"{part.id_prefix}{own_id}" if label in (None, "") else str(label)
        if full_id in self._ids and names.get(name) != full_id:
            raise InvalidInput(
                f"its id {own_id!r} is that of another entity; give each table an `id_prefix`"
            )
        with_id = f"{name} ({part.id_prefix}{own_id})"
        if names.setdefault(name, full_id) != full_id:
            self._source.note("Where rows share a name, the later ones have their id added to it.")
            name = with_id
        body = EntityBody(name=name, **self._shared(part, row, part.table or UNTYPED))
        start, cited = self._start(part, row, where), list[Place]()
        yield from self._evidence(part, row, where, cited)
        self._ids.add(full_id)
        yield Item(
            where,
            place,
            body,
            start,
            links={"evidence": cited},
            known_as=(full_id, -2),
            namesake_name=None if with_id in self._bracketed else with_id,
        )

    def _relation(self, part: Relations, where: str, place: Place, row: Row) -> Entries:
        links: Links = {}
        ends = ("subject", part.subject, part.from_prefix), ("object", part.object, part.to_prefix)
        for end, column, prefix in ends:
            own_id = _id(self._cell(row, column))
            if own_id is None or (full_id := f"{self._prefix}{prefix}{own_id}") not in self._ids:
                yield Skip(where, f"its {column} is {'NULL' if own_id is None else 'no entity'}")
                return
            links[end] = full_id, -2
        shared = self._shared(part, row, part.table or "related_to")
        start, cited = self._start(part, row, where), list[Place]()
        yield from self._evidence(part, row, where, cited)
        body = RelationBody(subject="", object="", **shared)
        yield Item(where, place, body, start, links=links | {"evidence": cited})

    def _evidence(self, part: Rows, row: Row, where: str, cited: list[Place]) -> Entries:
        """Each row that a lookup finds becomes a memory, once."""
        wanted = [(name, _ids(self._cell(row, column))) for column, name in part.evidence.items()]
        for name, ids in wanted:
            lookup = self._mapping.lookups[name]
            for one in ids:
                found = self._look_up(lookup if isinstance(lookup, str) else lookup.query, one)
                if not found:
                    yield Skip(f"{where}, evidence {one}", f"the lookup {name!r} finds nothing")
                for number, evidence in enumerate(found, 1):
                    cited.append(place := (f"{self._prefix}lookup {name} {one}", number))
                    if place not in self._looked_up:
                        self._looked_up.add(place)
                        yield Item(f"{where}, evidence {one}", place, self._memory(evidence))

    def _look_up(self, query: str, wanted: Any) -> list[Row]:
        """To a column with no declared type, the 7 of "7,8" is not the number 7."""
        found = list(self._select(query, wanted))
        if not found and isinstance(wanted, str) and re.fullmatch(r"0|[1-9][0-9]{0,17}", wanted):
            return list(self._select(query, int(wanted)))
        return found

    def _memory(self, row: Row) -> MemoryBody:
        values = {name: _plain(value) for name, value in row.items() if value not in (None, "")}
        column = next((name for name in values if name.lower() in _TEXT_COLUMNS), None)
        text = str(values.pop(column)) if column else "; ".join(map(str, values.values()))
        return MemoryBody(text=text, type="evidence", metadata=values, **self._source.scope)


def _database_at(mapping: Path, written: str) -> Path:
    try:
        path = (mapping.parent / Path(written).expanduser()).resolve()
        if databases.is_database(path):
            return path
    except (ValueError, RuntimeError):
        pass
    raise InvalidInput(f"{mapping.name} names {written!r}, and no SQLite database is there.")


def _recognises(source: Source) -> bool:
    return source.mapping is not None or source.path.suffix.lower() in (".yaml", ".yml")


def _read(source: Source) -> Entries:
    if source.is_database != (source.mapping is not None):
        raise InvalidInput(
            "Give a SQLite database with `--mapping FILE`, or only a mapping that has a `path`."
        )
    file, names = source.mapping or source.path, dict[str, str]()
    mappings = read_mapping(file)
    if source.is_database and len(mappings) > 1:
        raise InvalidInput(f"{file.name} maps several databases. Import it by itself.")
    for number, mapping in enumerate(mappings, 1):
        if not (source.is_database or mapping.path):
            raise InvalidInput(f"{file.name} needs `path`, the database that it maps.")
        path = source.path if source.is_database else _database_at(file, mapping.path or "")
        attached = {alias: _database_at(file, one) for alias, one in mapping.attach.items()}
        with databases.opened(path, attached) as db:
            yield from _Reader(source, db, mapping, number).entries(names)


IMPORTER = Importer("sqlite", _recognises, _read)
