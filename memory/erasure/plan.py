"""What one erasure will take, and what it must leave outstanding."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import msgspec

from ...ledger.event import Event
from ...ledger.kinds.base import DEPENDENT_LINKS
from ...ledger.snapshot import Snapshot
from ...projections.state.holds import held_in
from ..core.results import Result
from .lineage import Lineage

Trace = Callable[[Snapshot, Sequence[Event], Iterable[int]], Lineage]
# Whether a record that was not selected may go along with those that were.
MayGo = Callable[[Event, Lineage], bool]


class Outstanding(Result, frozen=True, kw_only=True):
    """A record that the request reaches and that stays. `hold` is the id of what holds it.

    `dependent` is a record that would have to go with it, and may go only if it is selected.
    """

    id: str
    kind: str
    because: Literal["held", "newly_matching", "has_new_dependent", "has_unselected_dependent"]
    hold: str | None = None
    dependent: str | None = None


class Plan(msgspec.Struct, frozen=True):
    lineage: Lineage
    outstanding: dict[int, Outstanding]


def plan(
    snapshot: Snapshot,
    selected: Sequence[Event],
    trace: Trace,
    previewed: Sequence[str] | None,
    may_go: MayGo | None = None,
) -> Plan:
    reach = trace(snapshot, selected, ())
    held = held_in(snapshot, reach.events)
    lineage = trace(snapshot, selected, held) if held else reach
    outstanding = {
        seq: Outstanding(
            id=reach.events[seq].id, kind=reach.events[seq].header.kind, because="held", hold=hold
        )
        for seq, hold in held.items()
    }
    if may_go and (refused := _refused(lineage, may_go)):
        outstanding |= _needed_by(refused, lineage)
        lineage = trace(snapshot, selected, {*refused, *outstanding})
    if previewed is not None:
        outstanding |= _beyond_preview(lineage, {snapshot.by_id(one).seq for one in previewed})
        lineage = lineage.without(outstanding)
    return Plan(lineage, dict(sorted(outstanding.items())))


def _refused(lineage: Lineage, may_go: MayGo) -> set[int]:
    return {
        seq
        for seq, event in lineage.events.items()
        if lineage.causes[seq] != "selected" and not may_go(event, lineage)
    }


def _needed_by(refused: set[int], lineage: Lineage) -> dict[int, Outstanding]:
    """No record may outlive one that it depends on, so what the refused ones need stays too."""
    found = {}
    needed: dict[int, str] = {}
    for event in reversed(lineage.in_order()):
        if event.seq in needed and event.seq not in refused:
            found[event.seq] = Outstanding(
                id=event.id,
                kind=event.header.kind,
                because="has_unselected_dependent",
                dependent=needed[event.seq],
            )
        if event.seq in needed or event.seq in refused:
            for name in DEPENDENT_LINKS:
                cause = needed.get(event.seq, event.id)
                needed.update(dict.fromkeys(event.header.linked(name), cause))
    return found


def _beyond_preview(lineage: Lineage, previewed: set[int]) -> dict[int, Outstanding]:
    """Nothing goes unseen, and no record may outlive one that it depends on. So both stay."""
    found = {}
    needed: set[int] = set()
    # Links point backwards, so going from the newest meets each dependent before its target.
    for seq in sorted(lineage.events, reverse=True):
        if seq in needed or seq not in previewed:
            event = lineage.events[seq]
            found[seq] = Outstanding(
                id=event.id,
                kind=event.header.kind,
                because="has_new_dependent" if seq in previewed else "newly_matching",
            )
            needed.update(one for name in DEPENDENT_LINKS for one in event.header.linked(name))
    return found
