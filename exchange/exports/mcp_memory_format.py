"""Entities, observations and relations as the MCP memory server keeps them."""

from collections.abc import Iterator
from itertools import count

import msgspec
from msgspec.structs import astuple

from ...ledger.kinds.graph import UNTYPED
from ...memory.graph.flat import FlatEntity, FlatRelation
from ..ledgers.format import json_text
from .state import Kind, State

KINDS: tuple[Kind, ...] = ("entity", "observation", "relation")


class _Entities:
    """By record id. The format knows an entity by its name alone, so names must differ."""

    def __init__(self) -> None:
        self.by_id: dict[str, FlatEntity] = {}
        self.renamed = 0
        self._names: set[str] = set()

    def get(self, record_id: str, name: str, entity_type: str = UNTYPED) -> FlatEntity:
        if record_id not in self.by_id:
            if name in self._names:
                numbered = (f"{name} ({number})" for number in count(2))
                name = next(one for one in numbered if one not in self._names)
                self.renamed += 1
            self._names.add(name)
            self.by_id[record_id] = FlatEntity(name, entity_type, [])
        return self.by_id[record_id]


def lines(state: State) -> Iterator[str]:
    entities = _Entities()
    unvouched = set()
    for item in state.items("entity"):
        entity = entities.get(item["id"], item["name"], item["type"])
        if entity.entity_type == UNTYPED and not item["confidence"]:
            unvouched.add(entity.name)
    for item in state.items("observation"):
        entities.get(item["about"], item["name"]).observations.append(item["content"])
    relations = []
    others = 0
    for item in state.items("relation"):
        if "subject_name" in item and "object_name" in item:
            start, end = (entities.get(item[e], item[f"{e}_name"]) for e in ("subject", "object"))
            relations.append(FlatRelation(start.name, end.name, item["type"]))
        else:
            others += 1
            state.counts["relation"] -= 1
    # The format has no confidence, so a placeholder stays what it was: a name in a relation.
    placeholders = unvouched & {end for one in relations for end in astuple(one)[:2]}
    for entity in entities.by_id.values():
        if entity.name in placeholders and not entity.observations:
            state.counts["entity"] -= 1
            continue
        entity.observations[:] = dict.fromkeys(entity.observations)
        yield json_text({"type": "entity"} | msgspec.to_builtins(entity)) + "\n"
    for relation in dict.fromkeys(relations):
        yield json_text({"type": "relation"} | msgspec.to_builtins(relation)) + "\n"
    if others:
        state.warnings.append(f"{others} relation(s) that do not join two entities were left out.")
    if entities.renamed:
        state.warnings.append(
            f"{entities.renamed} entity name(s) occur in several scopes, and were numbered to keep "
            "them apart. Narrow the export with --project or --user."
        )
