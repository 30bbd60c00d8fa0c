"""A Graph Memory database: nodes, edges, merges, its ledger of changes and its session logs."""

import json
from typing import Any

import apsw

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.base.values import value_text
from ...ledger.kinds.graph import (
    UNTYPED,
    AliasBody,
    ConfirmationBody,
    EntityBody,
    MergeBody,
    ObservationBody,
    RelationBody,
)
from ...ledger.kinds.records import RetractionBody, TurnBody
from ..reading import databases
from ..reading.databases import Row
from ..reading.fields import Fields
from ..reading.importer import Entries, Importer, Item, Links, Place, Skip, guarded, present
from ..reading.source import Source

_CLASSES = {"human": "human_confirmed", "test": "tool_observed", "ast": "tool_observed"}
# These become records of their own, or the actor.
_NOT_PROPERTIES = frozenset(
    {"observations", "aliases", "history", "conflicts", "merged_into"}
    | {"author_agent", "last_modified_by", "created_by", "rationale"}
)


def _properties(row: Row) -> dict[str, Any]:
    try:
        value = json.loads(row.get("properties") or "{}")
    except (ValueError, TypeError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InvalidInput("its `properties` are not a JSON object")
    return value


class _Store:
    def __init__(self, source: Source, db: apsw.Connection) -> None:
        self._source, self._db, self._scope = source, db, source.scope
        # The source's ids hold names, and a place outlives erasure. So row numbers are used.
        self._nodes = {str(row["id"]): row for row in self._rows("Nodes")}

    def _rows(self, table: str) -> list[Row]:
        if table.lower() not in self._source.tables:
            return []
        query = f"SELECT rowid AS row_number, * FROM {table} ORDER BY rowid"
        return list(databases.rows(self._db, query))

    def entries(self) -> Entries:
        for convert in (self._node, self._ending):
            for name, row in self._nodes.items():
                yield from guarded(f"node {name}", convert(f"node {name}", row))
        tables = (
            ("Edges", self._edge),
            ("Decision_Ledger", self._change),
            ("Session_Logs", self._turn),
        )
        for table, convert in tables:
            for row in self._rows(table):
                where = f"{table} row {row['row_number']}"
                yield from guarded(where, convert(where, row))

    def _time(self, row: Row, column: str) -> int | None:
        return self._source.time(row.get(column), column)

    def _provenance(self, row: Row, properties: dict[str, Any]) -> dict[str, Any]:
        trust, method = row.get("trust_score"), str(row.get("verification_method"))
        if not isinstance(trust, int | float):
            trust = 1.0
        elif not 0 <= trust <= 1:
            self._source.note("Trust scores outside 0 to 1 were brought into that range.")
        if method == "auto" and not properties and "label" in row:
            self._source.note("Placeholder nodes have no evidence, so their confidence is 0.")
            trust = 0.0
        return self._scope | present(
            confidence=float(min(max(trust, 0), 1)),
            source_class=_CLASSES.get(method),
            actor=Fields(properties).name("createdby", "authoragent"),
        )

    def _survivor(self, row: Row) -> Row | None:
        if row.get("status") != "merged":
            return None
        survivor = self._nodes.get(str(_properties(row).get("merged_into")))
        return None if survivor is row else survivor

    def _deleted_at(self, row: Row) -> int | None:
        if not row.get("is_deleted") or self._survivor(row):
            return None
        return self._time(row, "updated_at") or self._time(row, "created_at") or 0

    def _node(self, where: str, row: Row) -> Entries:
        stored, name, place = _properties(row), str(row["id"]), _place(row)
        fields, shared = Fields(stored), self._provenance(row, stored)
        created = self._time(row, "created_at")
        for number, (at, properties) in enumerate(self._versions(stored, created)):
            body = EntityBody(
                name=name, type=str(row.get("label") or UNTYPED), properties=properties, **shared
            )
            yield Item(where, (f"node {place[1]} change", number) if number else place, body, at)
        survivor = self._survivor(row)
        copied = Fields(_properties(survivor)).items("observations") if survivor else []
        for number, said in enumerate(fields.items("observations"), 1):
            here, own = f"{where}, observation {number}", (f"node {place[1]} observation", number)
            if said in copied:
                yield Skip(here, "the node that it was merged into has the same")
                continue
            observation = ObservationBody(about="", name=name, content=value_text(said), **shared)
            yield Item(here, own, observation, created, links={"about": place})
            yield from self._retraction(here, own, self._deleted_at(row))
        for number, alias in enumerate(map(value_text, fields.items("aliases")), 1):
            # The name of a merged node is an alias by its merge.
            if alias not in self._nodes:
                named = AliasBody(about="", name=name, alias=alias, **shared)
                own = f"node {place[1]} alias", number
                yield Item(f"{where}, alias {number}", own, named, created, links={"about": place})
        yield from self._confirmation(where, place, row, shared)

    def _versions(
        self, stored: dict[str, Any], created: int | None
    ) -> list[tuple[int | None, dict[str, Any]]]:
        """Oldest first. A recorded conflict shows the value that a property had before."""
        properties = {name: one for name, one in stored.items() if name not in _NOT_PROPERTIES}
        versions = []
        for conflict in reversed(Fields(stored).items("conflicts")):
            if isinstance(conflict, dict) and str(conflict.get("key")) in properties:
                versions.append((self._time(conflict, "timestamp") or created, properties))
                properties = properties | {str(conflict["key"]): conflict.get("old")}
        return [(created, properties), *reversed(versions)]

    def _confirmation(self, where: str, place: Place, row: Row, shared: dict[str, Any]) -> Entries:
        created, verified = self._time(row, "created_at"), self._time(row, "last_verified_at")
        if created and verified and verified - created > clock.SECOND:
            body = ConfirmationBody(
                about="", **self._scope, **present(source_class=shared.get("source_class"))
            )
            own = f"{place[0]} verified", place[1]
            yield Item(f"{where}, last verified", own, body, verified, links={"about": place})

    def _retraction(self, where: str, place: Place, at: int | None) -> Entries:
        if at is not None:
            body = RetractionBody(about="", reason="deleted in the source", **self._scope)
            own = f"{place[0]} deleted", place[1]
            yield Item(f"{where}, deletion", own, body, at or None, links={"about": place})

    def _ending(self, where: str, row: Row) -> Entries:
        try:
            survivor = self._survivor(row)
        except InvalidInput:
            return  # It was reported with the node.
        # In a ring of merges, nothing would be left to stand for the nodes.
        last, seen = survivor, {row["id"]}
        while last is not None and last["id"] not in seen:
            seen.add(last["id"])
            last = self._survivor(last)
        if last is not None:
            raise InvalidInput("its merges lead in a circle")
        if survivor is not None:
            links: Links = {"subject": _place(row), "object": _place(survivor)}
            body, at = (
                MergeBody(subject="", object="", **self._scope),
                self._time(row, "updated_at"),
            )
            yield Item(f"{where}, merge", ("merge", row["row_number"]), body, at, links=links)
        yield from self._retraction(where, _place(row), self._deleted_at(row))

    def _edge(self, where: str, row: Row) -> Entries:
        ends = [self._nodes.get(str(row.get(name))) for name in ("source_id", "target_id")]
        if ends[0] is None or ends[1] is None:
            yield Skip(where, "the source has no node for one of its ends")
            return
        properties, place = _properties(row), ("edge", row["row_number"])
        shared = self._provenance(row, properties)
        type = str(row.get("relation_type") or "")
        body = RelationBody(subject="", object="", type=type, properties=properties, **shared)
        links: Links = {"subject": _place(ends[0]), "object": _place(ends[1])}
        created = self._time(row, "created_at")
        yield Item(where, place, body, created, links=links)
        yield from self._confirmation(where, place, row, shared)
        ended = [self._deleted_at(end) for end in ends if end]
        if row.get("status") not in (None, "active"):
            ended.append(self._time(row, "last_verified_at") or created or 0)
        at = min((one for one in ended if one is not None), default=None)
        yield from self._retraction(where, place, at)

    def _change(self, where: str, row: Row) -> Entries:
        node, fields = self._nodes.get(str(row.get("node_id"))), Fields(row)
        if node is None:
            yield Skip(where, "the source has no such node")
            return
        note = ": ".join(filter(None, (fields.text("action"), fields.text("rationale"))))
        body = ConfirmationBody(
            about="", **self._scope, **present(note=note, actor=fields.name("agentname"))
        )
        at = self._time(row, "timestamp")
        yield Item(where, ("change", row["row_number"]), body, at, links={"about": _place(node)})

    def _turn(self, where: str, row: Row) -> Entries:
        fields = Fields(row)
        body = TurnBody(
            episode=fields.name("sessionid") or "session",
            role=fields.name("role") or "assistant",
            text=fields.text("content"),
            actor=fields.name("agentname"),
            **self._scope,
        )
        yield Item(where, ("log", row["row_number"]), body, self._time(row, "timestamp"))


def _place(node: Row) -> Place:
    return "node", node["row_number"]


def _recognises(source: Source) -> bool:
    if source.mapping is not None or not source.tables >= {"nodes", "edges"}:
        return False
    with databases.opened(source.path) as db:
        columns = {name for (name,) in db.execute("SELECT name FROM pragma_table_info('Nodes')")}
    return columns >= {"id", "label", "properties", "last_verified_at"}


def _read(source: Source) -> Entries:
    if not _recognises(source):
        raise InvalidInput(
            f"{source.path.name} is not a Graph Memory database: it lacks its tables."
        )
    with databases.opened(source.path) as db:
        yield from _Store(source, db).entries()


IMPORTER = Importer("graph-memory", _recognises, _read)
