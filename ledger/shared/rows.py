"""The shared log's rows as plain values. Nothing in them is trusted until a replica proves it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import apsw

from ..base.errors import Error, IntegrityError, tampered
from ..event import HEADER_WIDTH, decode_header, encode_json
from ..snapshot import SELECT_EVENTS, StoredEvent

# The seq, the header as it is hashed, the commitment, the hash, the salt and the body.
Row = tuple[int, bytes, bytes, bytes, bytes | None, bytes | None]


class LogHead(NamedTuple):
    """`closed_by` is the replica that took the ledger back into one file."""

    checkpoint: str
    has_reports: bool
    closed_by: str | None
    clock: int


class LogUnavailable(Error):
    """The shared log gave no usable answer. Its text is a clause, for a sentence to be built on."""


def refused(cause: str) -> IntegrityError:
    return tampered(
        f"The shared log is refused. {cause}",
        "This replica's file is unchanged. Find out who changed the database, then run "
        "`tallybook share URL` on the replica with the most events to put the log right",
    )


def still_open(head: LogHead) -> LogHead:
    if head.closed_by is not None:
        raise LogUnavailable("another host has taken the shared ledger back into one file")
    if not head.checkpoint:
        raise LogUnavailable("the shared log is empty")
    return head


def rows_in(db: apsw.Connection, after: int = 0) -> Iterator[Row]:
    for row in db.execute(f"{SELECT_EVENTS} WHERE seq > ? ORDER BY seq", (after,)):
        commitment, digest, salt, body = row[HEADER_WIDTH:]
        yield row[0], encode_json(row[:HEADER_WIDTH]), commitment, digest, salt, body


def events_in(rows: Iterable[Row]) -> Iterator[StoredEvent]:
    for seq, encoded, commitment, digest, salt, body in rows:
        try:
            header = decode_header(encoded)
        except ValueError:
            raise tampered(f"The header of event {seq} is malformed") from None
        if header.seq != seq or encode_json(header) != encoded:
            raise tampered(f"The header of event {seq} was changed")
        yield StoredEvent(header, b"", commitment, digest, salt, body)
