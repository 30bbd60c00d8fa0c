"""What goes with an erased to-do. It is found among proved events, so that nothing can hide."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from ...ledger.event import Event
from ...ledger.kinds.todos import TodoBody, TodoCommentBody, TodoListBody
from ...ledger.scan import require_intact, searched
from ...ledger.snapshot import Snapshot

_VERSIONED = (TodoBody.KIND, TodoCommentBody.KIND, TodoListBody.KIND)


class TodoParts:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @cached_property
    def _by_slot(self) -> dict[int | None, list[Event]]:
        snapshot, by_slot = self._snapshot, defaultdict(list)
        require_intact(snapshot)
        for kind in _VERSIONED:
            search = partial(snapshot.unproved_matches, last=snapshot.size, kind=kind)
            seqs = searched(snapshot, ("kind", kind), search)
            for event in map(snapshot.event, sorted(seqs, key=snapshot.controls.erasures.place)):
                if event.body is not None:
                    by_slot[event.header.slot].append(event)
        return by_slot

    def versions(self, events: Iterable[Event]) -> list[Event]:
        """Every version repeats the text, so one stands for them all."""
        slots = {one.header.slot for one in events if one.header.kind in _VERSIONED}
        return [version for slot in slots for version in self._by_slot.get(slot, ())]

    def subtasks(self, events: Iterable[Event]) -> Iterator[Event]:
        """At any depth, with all their versions."""
        waiting = {one.body.key for one in events if isinstance(one.body, TodoBody)}
        under = defaultdict(list)
        for versions in self._by_slot.values() if waiting else ():
            last = max(versions, key=lambda one: (one.header.start, one.seq))
            if isinstance(newest := last.body, TodoBody):
                under[newest.parent].append((newest.key, versions))
        while waiting:
            for key, versions in under.pop(waiting.pop(), ()):
                waiting.add(key)
                yield from versions
