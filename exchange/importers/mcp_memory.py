"""The MCP memory server's file: one entity or relation a line, or one document of both."""

from collections.abc import Iterator
from typing import Any

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.graph import UNTYPED, EntityBody, ObservationBody, RelationBody
from ..reading.fields import Fields, as_text, json_objects, names_in, plain
from ..reading.importer import Entries, Importer, Item, Links, Named, Skip, guarded, invalid
from ..reading.source import Source
from .rows import START

_LISTS = {"entities": "entity", "relations": "relation"}
_OBSERVED = ("text", "content", "observation", "value")


def _kind(value: dict[str, Any]) -> str | None:
    names = names_in(value)
    for kind, typical in (("entity", "entitytype"), ("relation", "relationtype")):
        if typical in names or (value.get("type") == kind and names & {"name", "from"}):
            return kind
    return None


def _is_document(value: dict[str, Any]) -> bool:
    return any(plain(name) in _LISTS and isinstance(part, list) for name, part in value.items())


def _recognises(source: Source) -> bool:
    return any(
        _kind(one) or (_is_document(one) and one.get("format") != "tallybook-state")
        for one in source.opening
    )


def _records(source: Source) -> Iterator[tuple[str, str, Any] | Skip]:
    """Each (kind, where, value)."""
    for found in json_objects(source):
        if isinstance(found, Skip):
            yield found
        elif kind := _kind(found[1]):
            yield kind, *found
        elif _is_document(found[1]):
            for name, part in found[1].items():
                if (kind := _LISTS.get(plain(name))) and part is not None:
                    listed = enumerate(part if isinstance(part, list) else [part], 1)
                    yield from ((kind, f"{kind} {number}", one) for number, one in listed)
                elif part and isinstance(part, list | dict):
                    source.note(
                        f"{name[:60]!r} holds no entities or relations, and was not imported."
                    )
        else:
            yield invalid(found[0], "it is neither an entity nor a relation")


def _read(source: Source) -> Entries:
    # Two passes, because a relation may come before its entities.
    for wanted, convert in (("entity", _entity), ("relation", _relation)):
        number = 0
        for record in _records(source):
            if isinstance(record, Skip):
                if wanted == "entity":
                    yield record
            elif record[0] == wanted:
                number += 1
                yield from guarded(record[1], convert(source, record[1], record[2], number))


def _entity(source: Source, where: str, value: Any, number: int) -> Entries:
    fields = Fields(value)
    name, type = fields.text("name"), fields.text("entitytype") or UNTYPED
    observations, _ = fields.items("observations"), fields.raw("type")
    place = "entity", number
    yield Item(
        where, place, EntityBody(name=name, type=type, properties=fields.rest(), **source.scope)
    )
    for index, observation in enumerate(observations, 1):
        here = f"{where}, observation {index}"
        content, at = _observation(source, here, observation)
        if not content.strip():
            yield Skip(here, "it is empty")
            continue
        body = ObservationBody(about="", name=name, content=content, **source.scope)
        yield Item(here, (f"entity {number}", index), body, at, links={"about": place})


def _observation(source: Source, where: str, value: Any) -> tuple[str, int | None]:
    """Its text and its time. Forks of the server write an object where it writes a string."""
    if not isinstance(value, dict):
        return "" if value is None else as_text("observation", value), None
    fields = Fields(value)
    if not fields.has(*_OBSERVED):
        raise InvalidInput("an observation has neither `text` nor `content`")
    found = fields.text(*_OBSERVED), source.time(fields.get(*START), where)
    for name in fields.rest():
        source.note(f"An observation has no place for {name[:60]!r}, so that was not imported.")
    return found


def _relation(source: Source, where: str, value: Any, number: int) -> Entries:
    fields = Fields(value)
    said = {name: fields.text(plain(name)) for name in ("from", "to", "relationType")}
    for name, text in said.items():
        if not text:
            raise InvalidInput(f"it has no `{name}`")
    fields.raw("type")
    body = RelationBody(
        subject="", object="", type=said["relationType"], properties=fields.rest(), **source.scope
    )
    links: Links = {"subject": Named(said["from"]), "object": Named(said["to"])}
    yield Item(where, ("relation", number), body, links=links)


IMPORTER = Importer("mcp-memory", _recognises, _read)
