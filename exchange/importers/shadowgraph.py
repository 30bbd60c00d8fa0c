"""ShadowGraph's data.json, schemas 1 to 5. State comes from its lists, history from its journal."""

from collections.abc import Callable
from typing import Any

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.graph import RelationBody
from ...ledger.kinds.records import FactBody, MemoryBody, RetractionBody
from ..reading.fields import Fields, as_text, json_objects
from ..reading.importer import Entries, Importer, Item, Links, Skip, guarded, invalid, present
from ..reading.source import Source
from .shadowgraph_decisions import Decisions
from .shadowgraph_store import Store, as_word, confidence_of

_LATEST_SCHEMA = 5
_LISTS = ("records", "facts", "relations", "reviewSignals", "journal")


def _is_store(value: dict[str, Any]) -> bool:
    return "schemaVersion" in value and ("records" in value or "exportKind" in value)


def _is_bare_record(value: dict[str, Any]) -> bool:
    return value.keys() >= {"title", "chosen"} or value.keys() >= {"solution", "result"}


def _recognises(source: Source) -> bool:
    return any(_is_store(one) or _is_bare_record(one) for one in source.opening)


def _load(source: Source) -> dict[str, list[Any]]:
    name, objects = source.path.name, []
    for found in json_objects(source):
        if isinstance(found, Skip):
            raise InvalidInput(f"{name}, {found.where}: {found.reason}. Nothing was imported.")
        objects.append(found[1])
    stores = list(filter(_is_store, objects))
    if stores and len(objects) > 1:
        raise InvalidInput(f"{name} holds more than one ShadowGraph store. Import each by itself.")
    data = stores[0] if stores else {"schemaVersion": 1, "records": objects}
    if "exportKind" in data:
        raise InvalidInput(f"{name} is a partial ShadowGraph export. Import its data.json instead.")
    if str(data["schemaVersion"]).removesuffix(".0") not in map(str, range(1, _LATEST_SCHEMA + 1)):
        raise InvalidInput(
            f"{name} has ShadowGraph schema {str(data['schemaVersion'])[:20]}, which may hold "
            "records that ShadowGraph hides. Write a schema 5 copy with ShadowGraph's "
            "`downgrade`, and import that."
        )
    lists: dict[str, Any] = {one: data.get(one) or [] for one in _LISTS}
    for one, part in lists.items():
        if not isinstance(part, list):
            raise InvalidInput(f"{name}: `{one}` is not a list. Nothing was imported.")
    return lists


def _fact(store: Store, where: str, fields: Fields) -> Entries:
    if not fields.has("value"):
        raise InvalidInput("it has no `value`")
    start, policy = store.start(fields), fields.part("validitypolicy")
    ends = [fields.get("expiresat"), policy.get("declaredvalidto"), store.own_end(fields)]
    end = min(filter(None, map(store.time, ends)), default=None)
    verification = as_word(fields.get("verificationstatus"))
    if verification in ("verified", "contradicted"):
        store.source.note(f"Facts that ShadowGraph marked {verification} lose that mark here.")
    body = FactBody(
        key=fields.text("key"),
        value=fields.raw("value"),
        confidence=confidence_of(fields),
        **store.provenance(fields),
    )
    # ShadowGraph accepts a fact that has expired before it begins.
    end = max(end, start + 1) if start and end else end
    yield Item(where, store.place(fields), body, start, end)


def _memory(store: Store, where: str, fields: Fields) -> Entries:
    scope, place = fields.part("scope"), store.place(fields)
    shared = store.provenance(fields) | present(
        user=scope.name("userid"), agent=scope.name("agentid"), run=scope.name("runid")
    )
    if fields.get("embedding"):
        store.source.note("Embeddings were not imported. Tallybook makes its own.")
    body = MemoryBody(
        text=fields.text("text"),
        tags=[*dict.fromkeys(as_text("tags", one) for one in fields.items("tags"))],
        **present(
            type=fields.name("memorytype"),
            key=store.memory_key(fields),
            metadata=fields.get("metadata"),
        ),
        **shared,
    )
    yield Item(where, place, body, store.start(fields), store.time(store.own_end(fields)))
    if fields.get("status") == "invalidated":
        temporal = fields.part("temporal")
        at = store.time(temporal.get("validto", "invalidatedat") or fields.get("updatedat"))
        scope_names = {name: getattr(body, name) for name in ("project", "user", "agent", "run")}
        ended = RetractionBody(about="", reason="invalidated in the source", **scope_names)
        yield Item(f"{where}, invalidation", (place[0], 1), ended, at, links={"about": place})


def _relation(store: Store, where: str, fields: Fields) -> Entries:
    links: Links = {}
    properties: dict[str, Any] = {}
    projects = []
    for end, name in (("subject", "from"), ("object", "to")):
        found = store.ends.get(fields.text(name))
        if found is None:
            yield Skip(where, f"the source has no record for its `{name}`")
            return
        links[end] = store.place(found.record)
        projects.append(store.provenance(found.record)["project"])
        # An alternative is part of its decision here.
        properties |= present(**{f"{end}_alternative": found.alternative})
    body = RelationBody(
        subject="",
        object="",
        type=fields.text("relation"),
        properties=properties,
        **store.source.scope | {"project": projects[0]},
    )
    end_time = store.time(store.own_end(fields))
    yield Item(where, store.place(fields), body, store.start(fields), end_time, links=links)


def _read(source: Source) -> Entries:
    store = Store(source, _load(source))
    decisions = Decisions(store)
    yield from (invalid(where, why) for where, why in store.unreadable)
    steps: list[tuple[str, Callable[[str, Fields], Entries]]] = [
        ("fact", lambda where, fields: _fact(store, where, fields)),
        ("memory", lambda where, fields: _memory(store, where, fields)),
        ("decision", decisions.decision),
        ("decision", decisions.changes),
        ("attempt", decisions.attempt),
        ("relation", lambda where, fields: _relation(store, where, fields)),
        ("review", decisions.acknowledgement),
    ]
    for kind, convert in steps:
        for where, fields in store.of_kind(kind):
            yield from guarded(where, convert(where, fields))


IMPORTER = Importer("shadowgraph", _recognises, _read, has_ids=True)
