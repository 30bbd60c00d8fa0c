"""A ledger as it would read had its secrets been masked before they were written.

Masking each reply would not do: a search for a card number would still find its record, and a
text cut in the middle of a secret would no longer look like one. So events are masked as they are
read, after their proof, and this connection's projections are made again from the masked events.
"""

from collections.abc import Iterator
from inspect import signature
from itertools import islice
from pathlib import Path
from typing import Any

import apsw

from ...ledger.event import Event, decode_body
from ...ledger.snapshot import Head, Snapshot, StoredEvent
from ...ledger.store import Store
from ...projections.tables import cache, catalog
from .masks import Masks

_EVENTS_PER_BATCH = 256


class _MaskedSnapshot(Snapshot):
    def __init__(self, plain: Snapshot, masks: Masks) -> None:
        super().__init__(plain.db, plain.head, anchored=plain.anchored)
        self._plain, self._masks = plain, masks

    def stored(self, seq: int) -> StoredEvent:
        return self._masks.applied(super().stored(seq))

    def stored_range(self, first: int = 1, last: int | None = None) -> Iterator[StoredEvent]:
        return map(self._masks.applied, super().stored_range(first, last))

    def unmasked(self, event: Event) -> Event:
        return self._plain.event(event.seq) if event.seq in self._masks.bodies else event

    def event_as_found(self, seq: int) -> Event:
        return self.event(seq)

    def unproved_bodies(self) -> Iterator[tuple[int, bytes]]:
        masked = self._masks.bodies
        return ((seq, masked.get(seq, body)) for seq, body in super().unproved_bodies())

    def unproved_record_bodies(self, first: int = 1) -> Iterator[tuple[int, bytes]]:
        return (row for row in self.unproved_bodies() if row[0] >= first)

    def unproved_matches(self, *filters: Any, **named: Any) -> list[int]:
        """Of the filters only `actor` is text, and the file holds it unmasked."""
        plain = super().unproved_matches
        given = signature(plain).bind(*filters, **named).arguments
        if (actor := given.get("actor")) in self._masks.real_names:
            given["actor"] = self._masks.real_names[actor]
        elif actor and self._masks.text(actor) != actor:
            return []
        return plain(**given)


def _hide_projections(action: int, table: str | None, _: Any, schema: str | None, __: Any) -> int:
    """The file's own projections and vectors were made from unmasked text. They read as null."""
    is_hidden = action == apsw.SQLITE_READ and schema == "main" and table in catalog.TABLES
    return apsw.SQLITE_IGNORE if is_hidden else apsw.SQLITE_OK


class MaskedStore(Store):
    def __init__(self, path: Path, masks: Masks) -> None:
        self._view = MaskedView(masks)
        super().__init__(path, catalog.Projector(), read_only=True, create=False)

    def prepared(self, plain: Snapshot) -> Snapshot:
        return self._view.of(plain)


class MaskedView:
    """One connection's masked projections, kept in step with its ledger."""

    def __init__(self, masks: Masks) -> None:
        self.masks = masks
        # The connection that holds the masked projections, and the head that they have reached.
        self._projected: tuple[apsw.Connection, Head] | None = None

    def of(self, plain: Snapshot) -> Snapshot:
        db, size, masks = plain.db, 0, self.masks
        if self._projected:
            last_db, head = self._projected
            if last_db is db and plain.has_only_grown_since(head):
                size = head.checkpoint.size
        # If the replay fails half way, the next read must start afresh.
        self._projected = None
        if not size:
            masks.forget_events()
        # A later event may show that a bare number in an earlier one is a secret.
        if masks.learn(plain.stored_range(size + 1)) and size:
            earlier = plain.stored_range(1, size)
            if any(map(masks.is_outdated, earlier)):
                size = 0
        if not size:
            cache.drop(db)
            db.authorizer = _hide_projections
            for name in catalog.TABLES:
                db.execute(f"DROP TABLE IF EXISTS temp.{name}")
            catalog.create(db, "temp")
        unseen = plain.stored_range(size + 1)
        while batch := list(islice(unseen, _EVENTS_PER_BATCH)):
            catalog.apply(db, [self._masked_event(stored) for stored in batch])
        self._projected = (db, plain.head)
        return _MaskedSnapshot(plain, masks)

    def _masked_event(self, stored: StoredEvent) -> Event:
        self.masks.settle(stored)
        body = self.masks.applied(stored).body
        decoded = None if body is None else decode_body(stored.header, body)
        return Event(stored.header, stored.hash, decoded)
