"""The whole ledger as JSON Lines: an opening line, one line an event, and the signed head."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from ...ledger.base import progress
from ...ledger.event import Header, encode_json
from ...ledger.kinds import BODIES
from ...ledger.kinds.base import Control
from ...ledger.snapshot import Snapshot, StoredEvent
from ...projections.state.known_secrets import known_in
from ...text.masking import mask_value
from ...text.masking.known import KnownValues

FORMAT = "tallybook-ledger"
VERSION = 1

# Which bodies the file holds, beside the control events' own.
Content = Literal["all", "masked", "none"]


class Opening(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: str
    version: int
    ledger_id: str
    events: int
    content: Content


class EventLine(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """`header` and `body` are exactly the text that was hashed. The rest is hexadecimal."""

    header: str
    commitment: str
    hash: str
    salt: str | None = None
    body: str | None = None


class Closing(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    checkpoint: str


def is_control(header: Header) -> bool:
    return issubclass(BODIES.get(header.kind, object), Control)


def json_text(value: object) -> str:
    """Without the raw characters that some programs take for the end of a line."""
    text = encode_json(value).decode()
    if not text.isascii():
        for separator in "\x85\u2028\u2029":
            text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text


class LedgerLines:
    """`withheld` counts the surviving bodies that were left out."""

    def __init__(self, snapshot: Snapshot, content: Content) -> None:
        self._snapshot = snapshot
        self._content = content
        self._known = known_in(snapshot) if content == "masked" else KnownValues()
        self.withheld = 0

    def __iter__(self) -> Iterator[str]:
        snapshot = self._snapshot
        opening = Opening(
            FORMAT, VERSION, snapshot.controls.ledger_id, snapshot.size, self._content
        )
        yield json_text(opening) + "\n"
        for stored in snapshot.stored_range():
            yield json_text(self._line(stored)) + "\n"
            progress.report("Exporting", stored.header.seq, snapshot.size)
        yield json_text(Closing(snapshot.head.checkpoint.note)) + "\n"

    def _line(self, stored: StoredEvent) -> EventLine:
        hashed = encode_json(stored.header).decode(), stored.commitment.hex(), stored.hash.hex()
        if stored.body is None or stored.salt is None:
            return EventLine(*hashed)
        if self._may_show(stored.header, stored.body):
            return EventLine(*hashed, stored.salt.hex(), stored.body.decode())
        # The salt goes too: with it, a guess at the body could be tested.
        self.withheld += 1
        return EventLine(*hashed)

    def _may_show(self, header: Header, body: bytes) -> bool:
        if self._content == "all" or is_control(header):
            return True
        if self._content == "none":
            return False
        # A changed body would no longer match its commitment, so it is whole or absent.
        value = msgspec.json.decode(body)
        return bool(self._known.mask_value(mask_value(value)) == value)
