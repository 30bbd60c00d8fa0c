import random

import apsw
import pytest

from tallybook.projections.tables.search_pages import keys_mislead


def churned_index(seed):
    """Small pages, long and short words, deletions, and merges left half done."""
    dice, db, held = random.Random(seed), apsw.Connection(":memory:"), {}
    db.execute("CREATE VIRTUAL TABLE search USING fts5 (text, content = '', tokenize = 'ascii')")
    command = "INSERT INTO search (search, rank) VALUES (?, ?)"
    db.executemany(command, [("secure-delete", 1), ("pgsz", dice.choice((64, 500)))])
    for rowid in range(1, 150):
        starts = dice.choices(("", "a", "b" * 200), (9, 9, 1), k=dice.randint(1, 30))
        held[rowid] = " ".join(f"{start}{dice.randrange(2000):x}" for start in starts)
        db.execute("INSERT INTO search (rowid, text) VALUES (?, ?)", (rowid, held[rowid]))
        if dice.random() < 0.4:
            gone = dice.choice(list(held))
            query = "INSERT INTO search (search, rowid, text) VALUES ('delete', ?, ?)"
            db.execute(query, (gone, held.pop(gone)))
        if dice.random() < 0.2:
            db.execute(command, ("merge", dice.choice((-3, 2))))
        yield db, {word for text in held.values() for word in text.split()}


def hides_a_word(db, words):
    query = "SELECT 1 FROM search WHERE search MATCH ? LIMIT 1"
    return not all(db.execute(query, (f'"{word}"',)).get for word in words)


@pytest.mark.parametrize("seed", range(4))
def test_a_healthy_index_is_never_accused(seed):
    assert not any(keys_mislead(db) for db, _ in churned_index(seed))


@pytest.mark.parametrize(
    "edit", ["DELETE FROM search_idx", "UPDATE OR IGNORE search_idx SET term = substr(term, 1, ?3)"]
)
def test_every_key_that_hides_a_word_is_noticed(edit):
    *_, (db, words) = churned_index(1)
    db.execute("INSERT INTO search (search) VALUES ('optimize')")
    hidden = 0
    for segment, key in db.execute("SELECT segid, term FROM search_idx").fetchall()[-12:]:
        db.execute("BEGIN")
        bindings = (segment, key, len(key) - 1)[: 2 + ("?3" in edit)]
        db.execute(f"{edit} WHERE segid = ?1 AND term = ?2", bindings)
        hides = hides_a_word(db, words)
        assert keys_mislead(db) == hides
        hidden += hides
        db.execute("ROLLBACK")
    assert hidden
