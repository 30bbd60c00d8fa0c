"""The YAML file that says which rows of a SQLite database are entities and relations."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from ...ledger.base.errors import InvalidInput
from ...text.decoding import TextFile
from ...text.yaml_text import parse_yaml

# graphview's mappings are read too. These keys of theirs say only how to draw or search.
_FOR_DISPLAY = {"masking", "mask_patterns", "limit", "colors", "names", "groups", "search", "name"}
_SYNONYMS = {"nodes": "entities", "edges": "relations", "label": "name", "props": "properties"}
_SYNONYMS |= {"created_at": "valid_from", "refs": "evidence"}


class Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Column(Part, frozen=True, kw_only=True):
    column: str


class Rows(Part, frozen=True, kw_only=True):
    table: str | None = None
    query: str | None = None
    type: str | Column | None = None
    properties: list[str] | dict[str, str] = []
    valid_from: str | None = None
    # Columns that hold ids, each with the lookup that turns an id into text.
    evidence: dict[str, str] = {}


class Entities(Rows, frozen=True, kw_only=True):
    id: str
    name: str | None = None
    id_prefix: str = ""


class Relations(Rows, frozen=True, kw_only=True):
    subject: str = msgspec.field(name="from")
    object: str = msgspec.field(name="to")
    from_prefix: str = ""
    to_prefix: str = ""


class Lookup(Part, frozen=True, kw_only=True):
    query: str


class Database(Part, frozen=True, kw_only=True):
    adapter: Literal["sqlite"] = "sqlite"
    path: str | None = None
    attach: dict[str, str] = {}
    entities: list[Entities] = []
    relations: list[Relations] = []
    lookups: dict[str, str | Lookup] = {}


def _renamed(value: Any) -> Any:
    if isinstance(value, list):
        return [_renamed(one) for one in value]
    if not isinstance(value, dict):
        return value
    return {
        _SYNONYMS.get(name, name): _renamed(part) if isinstance(part, list) else part
        for name, part in value.items()
    }


def read_mapping(path: Path) -> list[Database]:
    top = parse_yaml(path.name, TextFile(path).whole(is_data=True))
    listed = top.get("sources", [top]) if isinstance(top, dict) else None
    if not isinstance(listed, list) or not all(isinstance(one, dict) for one in listed):
        raise InvalidInput(f"{path.name} is not a mapping. It needs `entities` or `relations`.")
    own = [{name: part for name, part in one.items() if name not in _FOR_DISPLAY} for one in listed]
    try:
        databases = [msgspec.convert(_renamed(one), Database) for one in own]
    except msgspec.ValidationError as cause:
        raise InvalidInput(f"{path.name} is not a valid mapping: {cause}.") from None
    parts = [(one, part) for one in databases for part in (*one.entities, *one.relations)]
    if not parts:
        raise InvalidInput(f"{path.name} maps nothing. It needs `entities` or `relations`.")
    for database, part in parts:
        if (part.table is None) == (part.query is None):
            raise InvalidInput(f"Each entry of {path.name} needs either `table` or `query`.")
        for lookup in part.evidence.values():
            if lookup not in database.lookups:
                raise InvalidInput(f"{path.name} uses the lookup {lookup!r}. Add it to `lookups`.")
    return databases
