"""The graph's records as callers see them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.graph import (
    AliasBody,
    ConfirmationBody,
    EntityBody,
    MergeBody,
    ObservationBody,
    RelationBody,
    RevisionBody,
)
from ...projections.state.graph import Graph
from ...projections.tables.trust import trust_of
from ..core.results import Record, shows


class Weighed(Record, frozen=True, kw_only=True):
    """The graph's own operations fill in `trust`."""

    trust: float | None = None
    confirmed_at: datetime | None = None


def weight(graph: Graph, event: Event) -> dict[str, Any]:
    """An entity is as trusted as the most trusted of those merged into it."""
    snapshot, moment = graph.snapshot, graph.view.moment
    merged = graph.members(event.seq)[1:] if isinstance(event.body, EntityBody) else []
    members = [event, *map(snapshot.event, merged)]
    trusts = (trust_of(snapshot, one, moment, graph.half_life_days) for one in members)
    trust = max(trusts, key=lambda one: one.value)
    return {"trust": trust.value, "confirmed_at": clock.to_optional_datetime(trust.confirmed_at)}


@shows(EntityBody)
class EntityRecord(Weighed, frozen=True, kw_only=True):
    """An entity as it was first recorded. In a map of code, `within` has its file and folders."""

    name: str = ""
    type: str = ""
    properties: dict[str, Any] = {}
    within: Sequence[str] = ()


class Detail(Weighed, frozen=True, kw_only=True):
    about: str = ""
    name: str = ""


@shows(ObservationBody)
class Observation(Detail, frozen=True, kw_only=True):
    """One statement about an entity."""

    content: str = ""


@shows(AliasBody)
class Alias(Detail, frozen=True, kw_only=True):
    """Another name for an entity."""

    alias: str = ""


@shows(RevisionBody)
class Revision(Detail, frozen=True, kw_only=True):
    """A change to an entity's type or properties."""

    type: str | None = None
    properties: dict[str, Any] = {}
    within: Sequence[str] = ()


class Entity(EntityRecord, frozen=True, kw_only=True):
    """An entity with all that is said of it and of those merged into it.

    `overruled` has the records whose type or properties lost to a stronger source's. Where
    `observations` has fewer than `observations_total`, the `observations` operation has the rest.
    """

    aliases: Sequence[str] = ()
    observations: Sequence[Observation] = ()
    observations_total: int = 0
    merged: Sequence[str] = ()
    overruled: Sequence[str] = ()


class Pair(Weighed, frozen=True, kw_only=True):
    subject: str = ""
    object: str = ""
    subject_name: str | None = None
    object_name: str | None = None


@shows(RelationBody)
class Relation(Pair, frozen=True, kw_only=True):
    """A typed relation from the record `subject` to the record `object`."""

    type: str = ""
    properties: dict[str, Any] = {}
    within: Sequence[str] = ()


@shows(MergeBody)
class Merge(Pair, frozen=True, kw_only=True):
    """The entity `subject` is read as part of `object`. Retract this to undo it."""

    reason: str | None = None


@shows(ConfirmationBody)
class Confirmation(Weighed, frozen=True, kw_only=True):
    """The record `about` was seen to be still true."""

    about: str = ""
    note: str | None = None
