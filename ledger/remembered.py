"""What must outlive a ledger's file, so that a restore undoes no erasure and no key change."""

from collections.abc import Callable, Iterable

import msgspec

from .event import Event
from .kinds.control import KeyBody


class ErasedOrigin(msgspec.Struct, frozen=True, array_like=True):
    """As much of an erased record's header as lets a retry or a second import answer "erased"."""

    origin: str
    kind: str
    valid_from: int | None
    valid_to: int | None


class Mention(msgspec.Struct, frozen=True, array_like=True):
    """A record that held an erased value. `of` is the seq of that erasure's oldest target."""

    seq: int
    hash: bytes
    of: int


class KeyChange(msgspec.Struct, frozen=True, array_like=True):
    key: str
    endorsed_by: str
    retires_endorser: bool


class Remembered(msgspec.Struct, frozen=True):
    """It holds no content. `erased` is the (seq, hash) of each erased event."""

    erased: list[tuple[int, bytes]] = []
    origins: list[ErasedOrigin] = []
    key_changes: list[KeyChange] = []
    mentions: list[Mention] = []

    def __bool__(self) -> bool:
        return bool(self.erased or self.origins or self.key_changes)

    def __or__(self, other: "Remembered") -> "Remembered":
        return Remembered(
            sorted({*self.erased, *other.erased}),
            list(dict.fromkeys([*self.origins, *other.origins])),
            list(dict.fromkeys([*self.key_changes, *other.key_changes])),
            list(dict.fromkeys([*self.mentions, *other.mentions])),
        )


def remembered_of(controls: Iterable[Event], read: Callable[[int], Event | None]) -> Remembered:
    """`read` gives None for an event that damage hides."""
    found = Remembered()
    for control in controls:
        if isinstance(body := control.body, KeyBody) and body.endorsed_by:
            found.key_changes.append(KeyChange(body.key, body.endorsed_by, body.retires_endorser))
        targets = control.header.linked("erases")
        for event in filter(None, map(read, targets)):
            header = event.header
            found.erased.append((header.seq, event.hash))
            if header.origin is not None:
                found.origins.append(
                    ErasedOrigin(header.origin, header.kind, header.valid_from, header.valid_to)
                )
        oldest = min(targets, default=0)
        for event in filter(None, map(read, control.header.linked("mentions"))):
            found.mentions.append(Mention(event.seq, event.hash, oldest))
    return found
