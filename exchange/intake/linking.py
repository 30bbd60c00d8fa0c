"""Turning the places that an item names into the ids of records."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import DetailBody, EntityBody, PairBody
from ...ledger.snapshot import Snapshot
from ..reading.importer import WEAK_LINKS, Item, Named, Place

# Finds the ids of the records at a place: none if it was skipped, and None for an erased one.
IdsAt = Callable[[Item, str, Place | Named], list[str | None]]


def linked(snapshot: Snapshot, item: Item, ids_at: IdsAt) -> tuple[Scoped | None, bool]:
    """The body, unless it needs an erased record; and whether all that it cites is erased."""
    fields: dict[str, Any] = {}
    has_lost_evidence = False
    for name, target in item.links.items():
        places = target if isinstance(target, list) else [target]
        ids = [one for place in places for one in ids_at(item, name, place)]
        if None in ids and name not in WEAK_LINKS:
            return None, False
        if isinstance(target, list):
            fields[name] = [*dict.fromkeys(filter(None, ids))]
        elif ids or name in WEAK_LINKS:
            fields[name] = next(iter(ids), None)
        else:
            raise InvalidInput("it refers to a record that was left out")
        has_lost_evidence |= name == "evidence" and bool(ids) and not any(ids)
    if isinstance(item.body, DetailBody):
        fields["name"] = name_of(snapshot, fields["about"])
    elif isinstance(item.body, PairBody):
        fields |= {f"{end}_name": name_of(snapshot, fields[end]) for end in ("subject", "object")}
    return replace(item.body, **fields) if fields else item.body, has_lost_evidence


def name_of(snapshot: Snapshot, record_id: str) -> str | None:
    body = snapshot.by_id(record_id).body
    return body.name if isinstance(body, EntityBody) else None
