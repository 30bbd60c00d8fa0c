"""Taking words out of the full-text index, `search`, so that none of their bytes stay in it."""

import re
from collections import Counter

import apsw

_INSERT = "INSERT INTO search (rowid, text) VALUES (?, ?)"
_DELETE = "INSERT INTO search (search, rowid, text) VALUES ('delete', ?, ?)"
# Just as the index splits text.
_WORD = r"[^\x00-/:-@\[-`{-\x7f]+"
_WORDS_AT_ONCE = 2_000


def delete(db: apsw.Connection, seq: int, text: str) -> None:
    for number, share in enumerate(_shares(text)):
        if number:
            # Each delete takes one record off the index's count, so an empty one is put back.
            db.execute(_INSERT, (seq, ""))
        db.execute(_DELETE, (seq, share))


def _shares(text: str) -> list[str]:
    """For each word, SQLite walks over the pages that are already empty, which is quadratic.

    So a long text's words are dealt out like cards, and its pages empty only with the last share.
    """
    if len(text) <= _WORDS_AT_ONCE:
        return [text]
    counts = Counter(re.findall(_WORD, text))
    words = [f"{word} " * counts[word] for word in sorted(counts)]
    shares = len(words) // _WORDS_AT_ONCE + 1
    return ["".join(words[first::shares]) for first in range(shares)]


def remake_page_keys(db: apsw.Connection) -> None:
    """A merge of segments that is half done keeps old page keys. A whole one writes them anew."""
    # A lone segment is not merged, so a record that no event can have makes a second one.
    db.execute(_INSERT, (0, "0"))
    db.execute("INSERT INTO search (search) VALUES ('optimize')")
    db.execute(_DELETE, (0, "0"))
