"""The full-text index. It holds postings only: content is stored once, in `bodies`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from zlib import crc32

import apsw

from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.snapshot import Snapshot
from ...ledger.sqlite import full_text
from ...ledger.sqlite.file import DAMAGE
from ...text.terms import STEMMER_VERSION, indexed_form, split, terms
from . import features
from .projection import Difference, Projection, json_list
from .records import Selection

# Text is folded before it gets here, so the tokenizer only splits and stems.
_SCHEMA = """
CREATE VIRTUAL TABLE {db}.search USING fts5 (text, content = '', tokenize = 'porter ascii');
INSERT INTO {db}.search (search, rank) VALUES ('secure-delete', 1);
"""
# Raise it with any change to the index. The version's low 32 bits name the stemmer's release.
_LAYOUT = 0
_MOST_WORDS = 32
# Events this close together are looked up together.
_NEIGHBOURS = 1_024
# A subquery: the seq of every record that can be searched for.
INDEXED = "(SELECT id AS seq FROM search_docsize)"
# The format version rises with the first secure delete.
_OPTIONS = "SELECT k, v FROM search_config WHERE k != 'version' ORDER BY k"


def _indexed(events: Sequence[Event]) -> list[tuple[Event, str]]:
    return [
        (event, indexed_form(text))
        for event in events
        if isinstance(event.body, Scoped) and (text := event.body.search_text()) is not None
    ]


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    indexed = _indexed(events)
    rows = [(event.header.seq, text) for event, text in indexed]
    db.executemany("INSERT INTO search (rowid, text) VALUES (?, ?)", rows)
    features.add(db, indexed)


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    rows = [(event.header.seq, text) for event, text in _indexed(events)]
    for seq, text in rows:
        full_text.delete(db, seq, text)
    features.remove(db, [seq for seq, _ in rows])


def _open_vocabulary(db: apsw.Connection, schema: str = "main") -> str:
    name = "temp.search_postings" if schema == "main" else "temp.borrowed_postings"
    db.execute(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {name} USING fts5vocab ({schema}, search, instance)"
    )
    return name


def _compare(file: apsw.Connection, replay: apsw.Connection) -> Iterator[Difference]:
    """By logical content: how the index is cut into segments depends on how it was written."""
    for db in (file, replay):
        _open_vocabulary(db)
    per_term = """SELECT CAST(term AS BLOB), group_concat(doc << 21 | offset)
        FROM search_postings GROUP BY term"""
    if any(a != b for a, b in zip_longest(file.execute(per_term), replay.execute(per_term))):
        per_record = """SELECT doc, group_concat(hex(term) || ':' || offset)
            FROM search_postings GROUP BY doc"""
        yield from _differing(file, replay, per_record)
    yield from _differing(file, replay, "SELECT id, sz FROM search_docsize ORDER BY id")
    yield from features.compare(file, replay)
    # The totals behind ranking. An index that was emptied holds zeros, a new one nothing.
    totals = "SELECT rtrim(hex(block), '0') FROM search_data WHERE id = 1"
    for query in (_OPTIONS, totals):
        if file.execute(query).fetchall() != replay.execute(query).fetchall():
            yield Difference("search", None, in_file=True)


def _compare_part(
    file: apsw.Connection, replay: apsw.Connection, events: Sequence[Event]
) -> Iterator[Difference]:
    """The index is filed by word, so it cannot say quickly what other words a record is under."""
    seqs = [event.seq for event in events]
    sizes = "SELECT id, sz FROM search_docsize WHERE id IN (SELECT value FROM json_each(?))"
    held, made = (dict(db.execute(sizes, (json_list(seqs),))) for db in (file, replay))
    strays = features.held(file, set(seqs) - made.keys())
    hidden = _hidden_among(file, [event for event in events if event.seq in made])
    for seq in seqs:
        if seq in strays or held.get(seq) != made.get(seq):
            yield Difference("search", seq, in_file=seq in held or seq in strays)
        elif seq in hidden:
            yield Difference("search", seq, in_file=False)
    if file.execute(_OPTIONS).fetchall() != replay.execute(_OPTIONS).fetchall():
        yield Difference("search", None, in_file=True)


def _hidden_among(db: apsw.Connection, events: Sequence[Event]) -> set[int]:
    """Those for which `finds` is false. Neighbours share one look-up of each word."""
    query = "SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ?"
    hidden = set[int]()
    for _, neighbours in groupby(events, lambda event: event.seq // _NEIGHBOURS):
        having: dict[str, set[int]] = defaultdict(set)
        for event, text in _indexed([*neighbours]):
            if not features.has(db, event, text):
                hidden.add(event.seq)
            for word in split(text):
                having[word].add(event.seq)
        for word, seqs in having.items():
            found = db.execute(query, (*_quoted([word]), min(seqs), max(seqs)))
            hidden |= seqs.difference(seq for (seq,) in found)
    return hidden


def _differing(file: apsw.Connection, replay: apsw.Connection, query: str) -> Iterator[Difference]:
    if any(a != b for a, b in zip_longest(file.execute(query), replay.execute(query))):
        held, made = ({seq: hash(rest) for seq, rest in db.execute(query)} for db in (file, replay))
        for seq in sorted(held.keys() | made.keys()):
            if held.get(seq) != made.get(seq):
                yield Difference("search", seq, in_file=seq in held)


def _holds(db: apsw.Connection, seqs: Sequence[int]) -> set[int]:
    _open_vocabulary(db)
    query = """SELECT doc FROM search_postings WHERE +doc IN (SELECT value FROM json_each(?1))
        UNION SELECT id FROM search_docsize WHERE id IN (SELECT value FROM json_each(?1))"""
    return {seq for (seq,) in db.execute(query, (json_list(seqs),))} | features.held(db, seqs)


def _is_unaffected(db: apsw.Connection, version: int) -> bool:
    """Another stemmer changes only Russian and Arabic words, so an index with none is the same."""
    if type(version) is not int or version >> 32 != _LAYOUT:
        return False
    try:
        query = f"SELECT 1 FROM {_open_vocabulary(db)} WHERE term >= ? AND term < ? LIMIT 1"
        return not db.execute(query, ("\u0400", "\u0700")).get
    except DAMAGE:
        return False


PROJECTION = Projection(
    (),
    _SCHEMA + features.SCHEMA,
    _apply,
    _forget,
    version=_LAYOUT << 32 | crc32(STEMMER_VERSION.encode()),
    is_unaffected=_is_unaffected,
    opaque_tables=(
        "search",
        "search_config",
        "search_data",
        "search_docsize",
        "search_idx",
        features.TABLE,
    ),
    compare=_compare,
    compare_part=_compare_part,
    holds=_holds,
)


def _quoted(words: Sequence[str]) -> list[str]:
    # A term holds only letters and digits, so quoting it is enough to keep it from being syntax.
    return [f'"{word}"' for word in words]


def stem(db: apsw.Connection, word: str) -> str | None:
    """What the index files a word under. None where stemming cuts a character in two."""
    tokenize = db.fts5_tokenizer("porter", ["ascii"])
    token = str(next(iter(tokenize(word.encode(), apsw.FTS5_TOKENIZE_QUERY, None)))[-1])
    return None if "\N{REPLACEMENT CHARACTER}" in token else token


def occurrences(db: apsw.Connection, word: str) -> str:
    """The seq of each occurrence, ascending and joined by commas.

    One string crosses into Python many times faster than its rows would.
    """
    if (filed_under := stem(db, word)) is None:
        query = "SELECT group_concat(rowid) FROM search WHERE search MATCH ?"
        return db.execute(query, _quoted([word])).get or ""
    # A reader that made its own index must read that one.
    schema = "temp" if db.table_exists("temp", "search_config") else "main"
    query = f"SELECT group_concat(doc) FROM {_open_vocabulary(db, schema)} WHERE term = ?"
    return db.execute(query, (filed_under,)).get or ""


def later_occurrences(snapshot: Snapshot, word: str, after: int) -> list[int]:
    """The same for the few records after a seq, which the vocabulary cannot skip to."""
    db, found = snapshot.db, list[int]()
    query = "SELECT rowid FROM search WHERE search MATCH ? AND rowid > ? ORDER BY rowid"
    seqs = [seq for (seq,) in db.execute(query, (*_quoted([word]), after))]
    filed_under = stem(db, word)
    for event, text in _indexed([snapshot.event(seq) for seq in seqs]):
        # Stemming never changes a word's first letter.
        alike = (one for one in split(text) if one[0] == word[0])
        times = sum(stem(db, one) == filed_under for one in alike) if filed_under else 1
        found += [event.seq] * times
    return found


def having_all(db: apsw.Connection, text: str, within: Selection, limit: int) -> list[int]:
    """The newest selected records that have every word of the text."""
    words = terms(text)[:_MOST_WORDS]
    return _newest(db, " ".join(_quoted(words)), within, limit) if words else []


def may_have_one_of(db: apsw.Connection, texts: Sequence[str], within: Selection) -> bool:
    """False only if `having_all` would find no record for any of the texts.

    Each is tried by the word that the fewest others share, since a common word is slow to read.
    """
    lists = [terms(text)[:_MOST_WORDS] for text in texts]
    shared = Counter(word for words in lists for word in words)
    rarest = {min(words, key=shared.__getitem__) for words in lists if words}
    return bool(rarest and _newest(db, " OR ".join(_quoted(sorted(rarest))), within, 1))


def having_any(
    db: apsw.Connection, lists: Sequence[Sequence[str]], within: Selection, limit: int
) -> list[int]:
    """The newest selected records that have a word or phrase from each list."""
    return _newest(db, _one_of_each(lists), within, limit)


def keys_having(
    db: apsw.Connection, lists: Sequence[Sequence[str]], within: Selection, limit: int
) -> dict[str, int]:
    """The same, as the seq of each of those records' keys."""
    query = """SELECT key, seq FROM records
        WHERE seq IN (SELECT value FROM json_each(?)) AND key IS NOT NULL"""
    seqs = having_any(db, lists, within, limit)
    return dict(db.execute(query, (json_list(seqs),))) if seqs else {}


def _one_of_each(lists: Sequence[Sequence[str]]) -> str:
    phrases = ([" ".join(split(indexed_form(one))) for one in listed] for listed in lists)
    return " AND ".join(f"({' OR '.join(_quoted(listed))})" for listed in phrases)


def _newest(db: apsw.Connection, wanted: str, within: Selection, limit: int) -> list[int]:
    terms_sql, bindings = within.terms()
    query = f"""SELECT r.seq FROM search CROSS JOIN records AS r ON r.seq = search.rowid
        WHERE search MATCH :words AND {terms_sql} ORDER BY search.rowid DESC LIMIT :limit"""
    rows = db.execute(query, bindings | {"words": wanted, "limit": limit})
    return [seq for (seq,) in rows]


def finds(db: apsw.Connection, event: Event) -> bool:
    """Whether the index has this record under every one of its words."""
    query = "SELECT 1 FROM search WHERE search MATCH ? AND rowid = ?"
    seq = event.seq
    for _, text in _indexed([event]):
        if not features.has(db, event, text):
            return False
        words = list(dict.fromkeys(split(text)))
        for start in range(0, len(words), 64):
            if not db.execute(query, (" ".join(_quoted(words[start : start + 64])), seq)).get:
                return False
    return True


def has_stale_page_keys(db: apsw.Connection) -> bool:
    """The index's page keys are beginnings of words, and can outlive the words themselves."""
    _open_vocabulary(db)
    # The first byte of a page key names the index, not the word.
    query = """SELECT 1 FROM (
            SELECT substr(CAST(term AS BLOB), 2) AS key FROM search_idx WHERE length(term) > 1)
        WHERE key IS NOT (SELECT substr(CAST(term AS BLOB), 1, length(key)) FROM search_postings
            WHERE term >= CAST(key AS TEXT) LIMIT 1)
        LIMIT 1"""
    return bool(db.execute(query).get)
