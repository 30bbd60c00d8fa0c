"""Filling a blank file with events that were recorded and signed elsewhere."""

from collections.abc import Iterable

import apsw
from msgspec.structs import astuple

from .crypto.checkpoint import Checkpoint
from .crypto.tree import Frontier
from .event import HEADER_WIDTH
from .snapshot import Head, StoredEvent, load_head

_INSERT_EVENT = f"INSERT INTO events VALUES ({', '.join('?' * (HEADER_WIDTH + 2))})"


def insert_events(db: apsw.Connection, events: Iterable[StoredEvent]) -> None:
    frontier = Frontier()
    for event in events:
        db.execute(_INSERT_EVENT, (*astuple(event.header), event.commitment, event.hash))
        if event.body is not None:
            row = (event.header.seq, event.salt, event.body)
            db.execute("INSERT INTO bodies VALUES (?, ?, CAST(? AS TEXT))", row)
        if nodes := frontier.extend([event.hash]):
            db.executemany("INSERT INTO tree VALUES (?, ?)", nodes)


def insert_head(db: apsw.Connection, signed: Checkpoint) -> Head:
    """Returns the head as any reader of the file would prove it."""
    db.execute("INSERT INTO head VALUES (1, ?)", (signed.note,))
    return load_head(db, None)
