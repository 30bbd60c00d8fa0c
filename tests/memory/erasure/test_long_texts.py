"""Erasing a text of many words leaves none in the search index, and redoes nothing else."""

from random import Random

import pytest

from tallybook.ledger.sqlite import file, full_text
from tallybook.projections.tables import catalog

RANDOM = Random(1)
CHINESE = "".join(chr(0x4E00 + RANDOM.randrange(3000)) for _ in range(5000))
# Commas for spaces, both cases, and words that share a stem.
LATIN = ",".join(f"Zq{n}walk,zq{n}walking" for n in range(2500))


def among_others(book, text):
    """A merge that is half done keeps the keys of the pages that it has already moved."""
    others = (f"zq{n}x {chr(0x4E00 + n)}" for n in range(0, 2500, 10))
    book.record_turn(episode="e", text=" ".join(others))
    turn = book.record_turn(episode="e", text=text)
    with book._store.write() as transaction:
        transaction.db.execute("INSERT INTO search (search, rank) VALUES ('merge', -4)")
    return turn


@pytest.mark.parametrize("text, piece", [(CHINESE, CHINESE[:2]), (LATIN, "walk")], ids=["zh", "en"])
def test_it_goes_without_a_rebuild_or_a_rewrite(book, monkeypatch, text, piece):
    turn = among_others(book, text)
    monkeypatch.setattr(catalog, "rebuild", lambda *_: pytest.fail("rebuilt"))
    monkeypatch.setattr(file, "rewrite", lambda _: pytest.fail("rewritten"))
    assert book.erase(ids=[turn.id]).status == "finished"
    assert book.verify().verdict == "pass"
    assert len(book.recall(query="zq70x").items) == 1
    book.close()
    assert piece.encode() not in book.file.read_bytes()


def test_page_keys_that_stay_stale_lead_to_a_rebuild(book, monkeypatch):
    turn, tried = among_others(book, CHINESE), []
    monkeypatch.setattr(full_text, "remake_page_keys", tried.append)
    assert book.erase(ids=[turn.id]).status == "finished"
    assert (len(tried), book.verify().verdict) == (1, "pass")


def test_every_share_reaches_across_the_alphabet():
    words = [f"w{n:05}" for n in range(9000)]
    shares = [share.split() for share in full_text._shares(" ".join(words * 2))]
    assert sorted(word for share in shares for word in share) == sorted(words * 2)
    assert len(shares) == 5
    assert all(share[0] < "w00005" and share[-1] > "w08994" for share in shares)
