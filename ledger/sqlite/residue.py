"""Looking at the raw bytes of the file and its WAL for what should no longer be there.

All reads go through SQLite's own file handles: closing a second descriptor of the file would drop
this process's locks on it.
"""

import re
import struct
from collections.abc import Iterator

import apsw
import msgspec

_MAIN, _WAL = 0, 1
_WAL_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_CHUNK_BYTES = 128 << 10
# A b-tree page begins with its kind, its first free block, its number of cells and their start.
_PAGE_HEADER = struct.Struct(">BHHH")

# What SQLite itself leaves in unused space, cell offsets and page numbers, always has a low byte
# within any four. So four printable bytes in a row are left-over content, whatever it was.
_TEXT = re.compile(rb"[\x20-\xff]{4,}")
# The same test in a tenth of the time: mark the printable bytes, and look for four marks.
_MARKS, _FOUR_MARKS = b"." * 0x20 + b"x" * 0xE0, b"xxxx"


class Page(msgspec.Struct, frozen=True, gc=False):
    number: int
    data: bytes
    in_wal: bool


class PageUse(msgspec.Struct, frozen=True, gc=False):
    owner: str
    is_overflow: bool
    unused_bytes: int


def page_uses(db: apsw.Connection) -> dict[int, PageUse]:
    """The table or index that each page belongs to. Free pages are absent."""
    query = "SELECT pageno, name, pagetype = 'overflow', unused FROM dbstat"
    return {number: PageUse(*use) for number, *use in db.execute(query)}


def file_pages(db: apsw.Connection) -> Iterator[Page]:
    """Every page of the main file, to its real end."""
    page_size = db.pragma("page_size")
    for index, data in enumerate(_blocks(db, _MAIN, 0, page_size)):
        yield Page(index + 1, data, in_wal=False)


def wal_pages(db: apsw.Connection) -> Iterator[Page]:
    """Every frame of the WAL, current or stale."""
    if db.pragma("journal_mode") == "wal":
        frame_size = _FRAME_HEADER_BYTES + db.pragma("page_size")
        for frame in _blocks(db, _WAL, _WAL_HEADER_BYTES, frame_size):
            yield Page(int.from_bytes(frame[:4]), frame[_FRAME_HEADER_BYTES:], in_wal=True)


def _blocks(db: apsw.Connection, which: int, offset: int, size: int) -> Iterator[bytes]:
    amount = _CHUNK_BYTES // size * size
    is_whole = True
    while is_whole:
        is_whole, chunk = db.read("main", which, offset, amount)
        # A short read is padded with zeros.
        end = amount if is_whole else len(chunk.rstrip(b"\0"))
        for start in range(0, end, size):
            yield chunk[start : start + size]
        offset += amount


def unused_spans(page: Page, use: PageUse | None) -> list[tuple[int, int]]:
    """The parts of a page that hold no live cell."""
    data = page.data
    if use is None:
        return [(0, len(data))]
    if use.is_overflow:
        return [(len(data) - use.unused_bytes, len(data))]

    def number_at(offset: int) -> int:
        return int.from_bytes(data[offset : offset + 2])

    start = 100 if page.number == 1 else 0
    header_bytes = 8 if data[start] & 8 else 12
    spans = [(start + header_bytes + 2 * number_at(start + 3), number_at(start + 5) or 65_536)]
    free_block, passed = number_at(start + 1), 0
    while passed < free_block < len(data):
        spans.append((free_block + 4, free_block + number_at(free_block + 2)))
        free_block, passed = number_at(free_block), free_block
    return spans


def unused_space_holds_text(db: apsw.Connection) -> bool:
    """Needs no knowledge of what was erased, so it also works after a crash.

    The main file must be just what the connection's open transaction sees.
    """
    uses = page_uses(db)
    in_schema, live_schema = [], bytearray()
    for number, data in enumerate(_blocks(db, _MAIN, 0, db.pragma("page_size")), 1):
        use = uses.get(number)
        if use and not use.is_overflow and use.owner != "sqlite_schema":
            # Nearly every page has no free block, and no text before its first cell.
            kind, free_block, cells, end = _PAGE_HEADER.unpack_from(data)
            gap = data[(8 if kind & 8 else 12) + 2 * cells : end or None]
            if not free_block and _FOUR_MARKS not in gap.translate(_MARKS):
                continue
        page = Page(number, data, in_wal=False)
        spans = unused_spans(page, use)
        if use and use.owner == "sqlite_schema":
            live = bytearray(page.data)
            for start, end in spans:
                in_schema += _TEXT.findall(page.data, start, end)
                live[start:end] = bytes(len(live[start:end]))
            live_schema += live
        elif any(_FOUR_MARKS in data[start:end].translate(_MARKS) for start, end in spans):
            return True
    # Rewriting the file can itself leave pieces of table definitions behind. The ends of a piece
    # may be the lengths that stood around it.
    return any(piece[3:-3] not in live_schema for piece in in_schema)
