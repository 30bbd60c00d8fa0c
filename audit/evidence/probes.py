"""Searching the raw bytes of the file and its WAL for text that no record explains."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from urllib.parse import quote

import apsw

from ...ledger.base.errors import IntegrityError
from ...ledger.event import encode_json
from ...ledger.kinds import BODIES
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...ledger.snapshot import Snapshot
from ...ledger.sqlite import file, residue
from ...ledger.sqlite.residue import Page, PageUse
from ...projections.state.aliases import aliases_of
from ...projections.tables.catalog import TABLES
from ...text.folding import Phrases, fold
from ...text.spellings import spellings

# These hold numbers and hashes, in which a short probe can turn up by chance.
_TEXT_FREE = ("events", "tree", "head", "replica", "links", "origins", "versions", "sqlite_schema")
_CHANCE_BYTES = 3


def phrases_for(snapshot: Snapshot | None, probe: str) -> Phrases:
    """What a probe stands for in a record: its spellings, and the aliases recorded for it."""
    names = [probe]
    # Damage is the chain check's to report, and must not stop the search for the probe itself.
    with suppress(IntegrityError, *file.DAMAGE):
        names += aliases_of(snapshot, names) if snapshot else ()
    return Phrases(spellings(names))


def _spellings(probe: str) -> set[bytes]:
    written = {probe.strip(), *spellings([probe.strip()])}
    written |= {one.replace(" ", ", ", 1) for one in written} | {quote(one) for one in written}
    cases = {
        case
        for text in written
        for case in (text, text.lower(), text.upper(), text.title(), fold(text).strip())
    }
    forms = {unicodedata.normalize(form, case) for form in ("NFC", "NFD") for case in cases}
    encoded = {form.encode() for form in forms} | {encode_json(form)[1:-1] for form in forms}
    return {spelling.lower() for spelling in encoded if spelling}


def _patterns(probe: str) -> list[re.Pattern[bytes]]:
    """The probe anywhere, and failing that the probe as a word of some text."""
    forms = b"|".join(map(re.escape, _spellings(probe)))
    return [re.compile(forms), re.compile(rb'[ "](?:%b)[ ".,;:!?)\\]' % forms)]


def _telling_patterns(
    probes: Sequence[str], explanations: Iterable[bytes]
) -> dict[int, re.Pattern[bytes]]:
    """For each probe, the widest pattern that matches nothing which belongs in the file."""
    left = {index: _patterns(probe) for index, probe in enumerate(probes)}
    for lowered in map(bytes.lower, explanations):
        for patterns in left.values():
            while patterns and patterns[0].search(lowered):
                del patterns[0]
        if not any(left.values()):
            break
    return {index: patterns[0] for index, patterns in left.items() if patterns}


def _explanations(snapshot: Snapshot, replay: apsw.Connection) -> Iterator[bytes]:
    """The surviving bodies, and the words that projections add to them, such as kinds."""
    yield from (stored for _, stored in snapshot.unproved_bodies())
    yield from (word.encode() for word in (DEFAULT_PROJECT, *BODIES))
    # From the replay, so that text planted in the file's own projections explains nothing.
    for table in TABLES:
        columns = "SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'"
        for (column,) in replay.execute(columns, (table,)).fetchall():
            query = f'SELECT DISTINCT CAST("{column}" AS BLOB) FROM {table}'
            yield from (cell for (cell,) in replay.execute(query) if cell)


def unexplained_places(
    snapshot: Snapshot, replay: apsw.Connection, probes: Sequence[str]
) -> Iterator[tuple[int, str]]:
    """The (probe's index, place) of each probe that is in the bytes though in no surviving record.

    Where a record holds the same bytes, say inside a longer word, copies of it in the WAL or an
    index cannot be told from anything else. Then only the probe as a word by itself counts.
    """
    patterns = _telling_patterns(probes, _explanations(snapshot, replay))
    if not patterns:
        return
    db = snapshot.db
    owners = _known_owners(db)
    uses: dict[int, PageUse] | None = None
    for page in chain(residue.file_pages(db), residue.wal_pages(db)):
        lowered = page.data.lower()
        for index, pattern in list(patterns.items()):
            for hit in pattern.finditer(lowered):
                uses = residue.page_uses(db) if uses is None else uses
                if not _is_chance(page, uses.get(page.number), owners, hit.span()):
                    yield index, "the WAL" if page.in_wal else f"page {page.number} of the file"
                    del patterns[index]
                    break


def _known_owners(db: apsw.Connection) -> dict[str, str]:
    """Each of Tallybook's tables and indexes, with its table."""
    rows = db.execute("SELECT name, tbl_name FROM main.sqlite_schema")
    own = (*file.TABLES, file.REPLICA_TABLE, *TABLES)
    known = {name: table for name, table in rows if table in own}
    return known | {"sqlite_schema": "sqlite_schema"}


def _is_chance(
    page: Page, use: PageUse | None, owners: dict[str, str], span: tuple[int, int]
) -> bool:
    """A hit in a live cell of a table that the chain and replay checks answer for."""
    table = owners.get(use.owner) if use else None
    start, end = span
    if table is None or any(a < end and start < b for a, b in residue.unused_spans(page, use)):
        return False
    # Elsewhere this may be an old image of the page, whose cells were deleted since. The index
    # holds stems and pieces of words that occur in no body; an old image of it comes with one of
    # the body, which is reported.
    return table in _TEXT_FREE or table.startswith("search_") or end - start <= _CHANCE_BYTES
