"""What all the erasures of a ledger named, and reading that without proving each one.

A completion's recap holds a digest of every erasure so far. So the rows of the erasures can be
read in one query and checked together, however many there are.
"""

from collections.abc import Iterable

import apsw
import msgspec
from blake3 import blake3

_DOMAIN = b"tallybook erasures v1\n"
_ENTRY = "'[' || seq || ',' || coalesce(links, '{}') || '],'"
# It only makes the query fast. A ledger without it, or with a false one, is read event by event.
CREATE_INDEX = f"""CREATE INDEX IF NOT EXISTS main.events_erasures ON events (seq, {_ENTRY})
    WHERE kind = 'erasure'"""
_ENTRIES = f"""SELECT CAST(group_concat({_ENTRY}, '') AS BLOB)
    FROM events INDEXED BY events_erasures WHERE kind = 'erasure' AND seq < ?"""


class _Named(msgspec.Struct, frozen=True, gc=False):
    erases: tuple[int, ...] = ()
    mentions: tuple[int, ...] = ()
    redacted: tuple[int, ...] = ()
    replacements: tuple[int, ...] = ()


class _Entry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    seq: int
    links: _Named


_decode = msgspec.json.Decoder(list[_Entry]).decode


class Erasures:
    def __init__(self) -> None:
        # By the seq of a record: the erasure that named it, and the last that found it a mention.
        self.erased: dict[int, int] = {}
        self.mentioned: dict[int, int] = {}
        # Each redacted record's replacement, and the other way round.
        self.replacements: dict[int, int] = {}
        self.originals: dict[int, int] = {}
        self._hasher = blake3(_DOMAIN)

    @staticmethod
    def matching(db: apsw.Connection, before: int, digest: bytes) -> "Erasures | None":
        """The erasures before an event, if the file's rows are the ones that the digest fixes."""
        found = Erasures()
        try:
            found._read(db.execute(_ENTRIES, (before,)).get or b"")
        except (apsw.SQLError, ValueError, RecursionError):
            return None
        return found if found.digest() == digest else None

    def digest(self) -> bytes:
        return self._hasher.digest()

    def copy(self) -> "Erasures":
        copy = Erasures()
        vars(copy).update({name: value.copy() for name, value in vars(self).items()})
        return copy

    def add(self, seq: int, links: str | None) -> None:
        self._read(f"[{seq},{links or '{}'}],".encode())

    def latest_form(self, seq: int) -> int:
        """The record that stands for this one today: itself, unless it was redacted."""
        while (later := self.replacements.get(seq, 0)) > seq:
            seq = later
        return seq

    def forms(self, seq: int) -> list[int]:
        """The record and those that it replaced by redaction, the first one last."""
        found = [seq]
        while 0 < (earlier := self.originals.get(found[-1], 0)) < found[-1]:
            found.append(earlier)
        return found

    def place(self, seq: int) -> int:
        """Where the record stands among the others. A replacement keeps its original's place."""
        return self.forms(seq)[-1] if seq in self.originals else seq

    def with_originals(self, seqs: Iterable[int]) -> list[int]:
        return [form for seq in seqs for form in self.forms(seq)]

    def _read(self, entries: bytes) -> None:
        self._hasher.update(entries)
        named = _decode(b"[%b]" % entries[:-1])
        self.erased.update({seq: one.seq for one in named for seq in one.links.erases})
        # Most erasures name nothing else, and every opening of the ledger comes through here.
        if b'"mentions"' in entries:
            self.mentioned.update({seq: one.seq for one in named for seq in one.links.mentions})
        if b'"redacted"' in entries:
            for links in (one.links for one in named if one.links.redacted):
                self.replacements.update(zip(links.redacted, links.replacements, strict=False))
                self.originals.update(zip(links.replacements, links.redacted, strict=False))
