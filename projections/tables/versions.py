"""Which version of each projection a file holds, and which kinds its last writer knew."""

import unicodedata
import zlib
from collections.abc import Iterable

import apsw
import msgspec

from ...ledger.kinds import BODIES
from .projection import Projection

TABLES = ("projection_versions", "table_versions")
UNICODE_VERSION = unicodedata.unidata_version
# It changes with any new kind, or new version of a kind.
KNOWN_KINDS = zlib.crc32(repr(sorted((k, body.VERSION) for k, body in BODIES.items())).encode())

# The first release kept one version for all its projections, and writes 1 whenever it has made
# them. It takes any other number as a reason to remake them, and so stops at an unknown kind.
_FIRST_RELEASE, _ONE_EACH = 1, 2
_FIRST_PROJECTIONS = (
    *("records", "scopes", "links", "memory_digests", "origins", "rule_keys", "search"),
    *("strong_claims", "tags", "ties", "weights", "uses", "search_vectors"),
)
_KINDS_ROW = "(kinds)"


class Versions(msgspec.Struct, frozen=True):
    """`of` is by projection name. `tables` are those that the numbers were read from."""

    of: dict[str, int]
    unicode: str
    tables: tuple[str, ...] = TABLES

    @property
    def known_kinds(self) -> int | None:
        return self.of.get(_KINDS_ROW)


def todays(projections: Iterable[Projection]) -> Versions:
    numbers = {one.name: one.version for one in projections}
    return Versions(numbers | {_KINDS_ROW: KNOWN_KINDS}, UNICODE_VERSION)


def read(db: apsw.Connection) -> Versions | None:
    """None if the file does not say."""
    try:
        rows = db.execute("SELECT projections, unicode FROM main.projection_versions").fetchall()
        if len(rows) != 1:
            return None
        layout, unicode = rows[0][0], str(rows[0][1])
        if layout == _ONE_EACH:
            return Versions(dict(db.execute("SELECT * FROM main.table_versions")), unicode)
    except (apsw.SQLError, ValueError):
        return None
    made = _FIRST_PROJECTIONS if layout == _FIRST_RELEASE else ()
    return Versions(dict.fromkeys(made, 1), unicode, TABLES[:1])


def write(db: apsw.Connection, versions: Versions) -> None:
    db.execute("""
        DROP TABLE IF EXISTS main.projection_versions; DROP TABLE IF EXISTS main.table_versions;
        CREATE TABLE main.projection_versions (projections INTEGER, unicode TEXT) STRICT;
        CREATE TABLE main.table_versions (name TEXT, version INTEGER) STRICT""")
    db.execute("INSERT INTO main.projection_versions VALUES (?, ?)", (_ONE_EACH, versions.unicode))
    db.executemany("INSERT INTO main.table_versions VALUES (?, ?)", versions.of.items())
