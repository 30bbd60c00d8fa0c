"""What goes with the selected records, and what is left citing them."""

from collections.abc import Container, Iterable, Sequence
from typing import Literal

import msgspec

from ...ledger.event import Event
from ...ledger.kinds.base import DEPENDENT_LINKS
from ...ledger.kinds.graph import DetailBody, EntityBody, MergeBody, RelationBody
from ...ledger.kinds.records import AboutBody, FactBody, MemoryBody, RetractionBody, TurnBody
from ...ledger.kinds.todos import ReminderBody, TodoBody, TodoCommentBody
from ...ledger.scan import proved_links_to
from ...ledger.snapshot import Snapshot
from .selection import user_of
from .todo_parts import TodoParts

# What is drawn from turns, and says again what they said.
_DRAWN = (FactBody, MemoryBody, TodoBody, TodoCommentBody, ReminderBody)
# These go with their turns too, but erasing one of them leaves its turns.
_DRAWN_INTO_GRAPH = (DetailBody, RelationBody)

Cause = Literal[
    "selected",
    "cited_by_selected",
    "drawn_from_selected",
    "merged_into_selected",
    "depends_on_erased",
]


class Lineage(msgspec.Struct, frozen=True):
    events: dict[int, Event]
    causes: dict[int, Cause]
    # Records that must stay. Nothing is reached through them.
    spared: frozenset[int] = frozenset()

    def add(self, event: Event, cause: Cause) -> None:
        if event.body is not None and event.seq not in self.events and event.seq not in self.spared:
            self.events[event.seq], self.causes[event.seq] = event, cause

    def without(self, seqs: Container[int]) -> "Lineage":
        events = {seq: event for seq, event in self.events.items() if seq not in seqs}
        return Lineage(events, {seq: self.causes[seq] for seq in events})

    def in_order(self) -> list[Event]:
        return [self.events[seq] for seq in sorted(self.events)]


def trace(snapshot: Snapshot, selected: Sequence[Event], spared: Iterable[int] = ()) -> Lineage:
    """For content that must not exist: where it came from and what was drawn from it go too."""
    lineage = Lineage({}, {}, frozenset(spared))
    parts = TodoParts(snapshot)
    selected = [event for event in selected if event.seq not in lineage.spared]
    selected += [one for one in parts.versions(selected) if one.seq not in lineage.spared]
    for event in selected:
        lineage.add(event, "selected")
    turns = {event.seq for event in selected if isinstance(event.body, TurnBody)}
    for event in selected:
        if isinstance(event.body, _DRAWN):
            for cited in map(snapshot.event, evidence_of(snapshot, event)):
                if isinstance(cited.body, TurnBody) and not _are_strangers(event, cited):
                    lineage.add(cited, "cited_by_selected")
    erased, place = snapshot.controls.erased, snapshot.controls.erasures.place
    entities = []
    for event in linking(snapshot, turns, {"cites"}):
        has_other_evidence = any(
            seq not in lineage.events and seq not in erased for seq in evidence_of(snapshot, event)
        )
        # A turn that only changed a to-do is not where the to-do came from.
        is_change = isinstance(event.body, TodoBody) and event.header.slot != place(event.seq)
        sources = (lineage.events[seq] for seq in evidence_of(snapshot, event) if seq in turns)
        is_own = not all(_are_strangers(event, source) for source in sources)
        if has_other_evidence or is_change or not is_own:
            continue
        if isinstance(event.body, EntityBody):
            entities.append(event)
        elif isinstance(event.body, _DRAWN + _DRAWN_INTO_GRAPH):
            for version in (event, *parts.versions([event])):
                lineage.add(version, "drawn_from_selected")
    for event in parts.subtasks([*lineage.events.values()]):
        lineage.add(event, "depends_on_erased")
    _add_duplicates(snapshot, lineage)
    with_dependents(snapshot, lineage)
    if unneeded := _with_nothing_else(snapshot, entities, lineage):
        for event in unneeded:
            lineage.add(event, "drawn_from_selected")
        with_dependents(snapshot, lineage)
    return lineage


def _with_nothing_else(snapshot: Snapshot, entities: list[Event], lineage: Lineage) -> list[Event]:
    """An entity would take along all that is said of it, so it stays while any of that stays."""
    if not entities:
        return []
    needed = {
        snapshot.controls.erasures.latest_form(seq)
        for one in linking(snapshot, (entity.seq for entity in entities), DEPENDENT_LINKS)
        if one.seq not in lineage.events and not isinstance(one.body, AboutBody)
        for link in DEPENDENT_LINKS
        for seq in one.header.linked(link)
    }
    return [one for one in entities if one.seq not in needed]


def _are_strangers(one: Event, other: Event) -> bool:
    """An erasure does not spread from one user's record to another's that can stand without it."""
    users = {user_of(one), user_of(other)}
    return len(users) == 2 and None not in users


def _add_duplicates(snapshot: Snapshot, lineage: Lineage) -> None:
    """An entity that was merged into another is part of it, unless the merge was undone."""
    waiting = [event for event in lineage.events.values() if isinstance(event.body, EntityBody)]
    while waiting:
        kept = waiting.pop()
        for merge in linking(snapshot, [kept.seq], {"to"}):
            if not isinstance(merge.body, MergeBody):
                continue
            # Retracting an entity ends its merges with it, which does not undo them.
            ended_at = _ended_at(snapshot, merge)
            if ended_at in (None, _ended_at(snapshot, kept)):
                for seq in (
                    set(merge.header.linked("from")) - lineage.events.keys() - lineage.spared
                ):
                    if not _are_strangers(kept, duplicate := snapshot.event(seq)):
                        waiting.append(duplicate)
                        lineage.add(duplicate, "merged_into_selected")


def _ended_at(snapshot: Snapshot, event: Event) -> int | None:
    about = (seq for _, link, seq in proved_links_to(snapshot, [event.seq]) if link == "about")
    ends = [one.start for one in map(snapshot.header, about) if one.kind == RetractionBody.KIND]
    passed = (end for end in (*ends, event.header.valid_to) if end is not None)
    return min((end for end in passed if end <= snapshot.now), default=None)


def evidence_of(snapshot: Snapshot, event: Event) -> list[int]:
    """What it cites, with each redacted record's replacement in its place."""
    return [snapshot.controls.erasures.latest_form(seq) for seq in event.header.linked("cites")]


def trace_dependents(
    snapshot: Snapshot, selected: Sequence[Event], spared: Iterable[int] = ()
) -> Lineage:
    """For records that are merely old: only what cannot stand without them goes too."""
    lineage = Lineage({}, {}, frozenset(spared))
    for event in selected:
        lineage.add(event, "selected")
    return with_dependents(snapshot, lineage)


def with_dependents(snapshot: Snapshot, lineage: Lineage) -> Lineage:
    """Add what cannot stand without an erased record, and what cannot stand without that."""
    newest = set(lineage.events)
    while newest:
        found = [
            one
            for one in linking(snapshot, newest, DEPENDENT_LINKS)
            if one.seq not in lineage.events
        ]
        for event in found:
            lineage.add(event, "depends_on_erased")
        newest = {event.seq for event in found} - lineage.spared
    return lineage


def still_citing(snapshot: Snapshot, lineage: Lineage) -> list[Event]:
    citing = linking(snapshot, lineage.events, {"cites"})
    return [event for event in citing if event.seq not in lineage.events]


def linking(snapshot: Snapshot, targets: Iterable[int], types: Container[str]) -> list[Event]:
    """The surviving events that link to the targets in one of those ways."""
    found = {seq for _, link, seq in proved_links_to(snapshot, targets) if link in types}
    return [snapshot.event(seq) for seq in sorted(found) if seq not in snapshot.controls.erased]
