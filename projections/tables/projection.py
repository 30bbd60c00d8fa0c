"""The shape of a projection."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import apsw
import msgspec

from ...ledger.event import Event, encode_json

Update = Callable[[apsw.Connection, Sequence[Event]], None]


class Difference(msgspec.Struct, frozen=True):
    """A row that is in the file or in the replay, but not in both."""

    table: str
    seq: int | None
    in_file: bool


ComparePart = Callable[[apsw.Connection, apsw.Connection, Sequence[Event]], Iterator[Difference]]


class Table(msgspec.Struct, frozen=True):
    name: str
    primary_key: str
    # The column that names the event behind a row.
    seq_column: str = "seq"
    # False where rows come from headers alone, and so outlive an erasure.
    from_bodies: bool = True
    # Columns that other events also change, which a replay of one episode cannot confirm.
    shared_columns: tuple[str, ...] = ()
    # Other columns that hold a seq. An audit of that event also compares these rows.
    about: tuple[str, ...] = ()
    # True where each of several events makes the same row.
    has_common_rows: bool = False


def keep_rows(db: apsw.Connection, events: Sequence[Event]) -> None:
    """The `forget` of a projection that is made from headers alone."""


class Projection(msgspec.Struct, frozen=True):
    """A pure function of headers and surviving bodies: no clock, no randomness.

    `apply` gets events in order; an erased one has no body. `forget` gets events about to lose
    their bodies, and must leave what a replay without those bodies would make. In `schema`,
    `{db}` stands for the SQLite schema that the tables go in.

    A projection can be remade alone, so if `apply` reads `records`, it must give the same rows
    when that table already holds later events.
    """

    tables: tuple[Table, ...]
    schema: str
    apply: Update
    forget: Update = keep_rows
    # Raise it with any change to what the tables hold. Only this projection is then remade.
    version: int = 1
    # Whether this file's tables, of the given other version, are just what this one would make.
    is_unaffected: Callable[[apsw.Connection, int], bool] | None = None
    # The only kinds that `apply` reads, so that remaking it skips the rest. None is every kind.
    kinds: tuple[str, ...] | None = None
    # For tables whose content is not their rows: their names, and how (file, replay) differ.
    opaque_tables: tuple[str, ...] = ()
    compare: Callable[[apsw.Connection, apsw.Connection], Iterator[Difference]] | None = None
    # The same for some events only, which the replay has.
    compare_part: ComparePart | None = None
    # For the same tables: which of some events still have anything in them.
    holds: Callable[[apsw.Connection, Sequence[int]], set[int]] | None = None
    # For tables that no replay can make: a rebuild keeps them, and this drops their bad rows.
    salvage: Callable[[apsw.Connection], None] | None = None

    def accepts(self, db: apsw.Connection, version: int) -> bool:
        is_unaffected = self.is_unaffected
        return version == self.version or bool(is_unaffected and is_unaffected(db, version))

    @property
    def name(self) -> str:
        return self.table_names[0]

    @property
    def table_names(self) -> tuple[str, ...]:
        return (*self.opaque_tables, *(table.name for table in self.tables))


def json_list(values: Any) -> str:
    """Binds a list to `IN (SELECT value FROM json_each(?))`."""
    return encode_json(list(values)).decode()
