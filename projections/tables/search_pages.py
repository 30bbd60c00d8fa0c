"""Whether the search index's page keys lead to its words.

A look-up finds its page through `search_idx`, which a scan of the postings never reads. SQLite's
own check misses a segment's lost last key, and a key that sorts too early. Either hides words.
"""

import sys
from collections.abc import Iterator
from itertools import accumulate

import apsw

# FTS5 numbers a block by its segment, a flag and height that are zero for a leaf, and its page.
_LEAVES = """SELECT id >> 37, id & 0x7fffffff, block FROM main.search_data
    WHERE id >> 37 > 0 AND (id >> 31) & 63 = 0 ORDER BY id"""
_LOOK_UP = """SELECT pgno >> 1 FROM main.search_idx WHERE segid = ? AND term <= ?
    ORDER BY term DESC LIMIT 1"""


def keys_mislead(db: apsw.Connection) -> bool:
    """If a page's first and last words lead to it, so do those between."""
    first_pages: dict[int, int] = {}
    for segment, page, block in db.execute(_LEAVES):
        # A merge that is under way has taken a segment's first pages, and left their keys.
        first_page = first_pages.setdefault(segment, page)
        try:
            words = _outer_words(block)
        except (IndexError, TypeError):
            return True
        for word in words:
            if max(db.execute(_LOOK_UP, (segment, word)).get or 0, first_page) != page:
                return True
    return False


def _outer_words(block: bytes) -> tuple[bytes, ...]:
    """A leaf ends with the gaps between its words. Each but the first borrows a beginning."""
    footer = block[int.from_bytes(block[2:4]) :]
    if not footer:
        return ()
    start, *later = accumulate(footer if footer.isascii() else _numbers(footer))
    first = _counted_bytes(block, start)
    ending, missing = b"", sys.maxsize
    for place in reversed(later):
        if block[place] < missing or block[place] > 127:
            borrowed, place = _number(block, place)
            if borrowed < missing:
                ending = _counted_bytes(block, place)[: missing - borrowed] + ending
                missing = borrowed
    return first, first[:missing] + ending


def _counted_bytes(block: bytes, place: int) -> bytes:
    size, place = _number(block, place)
    return block[place : place + size]


def _numbers(data: bytes) -> Iterator[int]:
    place = 0
    while place < len(data):
        number, place = _number(data, place)
        yield number


def _number(data: bytes, place: int) -> tuple[int, int]:
    """A variable-length integer, and the place after it."""
    number = 0
    while data[place] > 127:
        number, place = (number << 7) | (data[place] & 127), place + 1
    return (number << 7) | data[place], place + 1
