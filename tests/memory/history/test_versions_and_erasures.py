"""The `versions` and `erasures` operations."""

import pytest

import tallybook
from tallybook.memory.proofs.checking import check_proof


def test_versions_are_in_order_of_validity_with_erased_ones_empty(book):
    late, early, middle = (
        book.remember(key="diet", text=text, valid_from=day)
        for text, day in (("vegan", "2025-03-01"), ("any", "2025-01-01"), ("fish", "2025-02-01"))
    )
    book.remember(key="diet", text="another's", user="bo")
    book.erase(ids=[middle.id])
    found = [(one.text, one.state) for one in book.versions(id=late.id).items]
    assert found == [("any", "superseded"), ("", "erased"), ("vegan", "live")]
    part = book.versions(id=early.id, limit=1, offset=1)
    assert (part.items[0].id, part.total, part.next_offset) == (middle.id, 3, 2)
    assert book.versions(id=late.id, known_at=late.seq).total == 1
    assert book.versions(id=late.id, as_of="2025-01-15").items[0].state == "live"
    with pytest.raises(tallybook.NotFound):
        book.versions(id=early.id, known_at=late.seq)


def test_a_record_with_no_key_is_its_only_version(book):
    turn = book.record_turn(episode="e1", text="Hello")
    assert [one.id for one in book.versions(id=turn.id).items] == [turn.id]


def test_erasures_say_what_their_checked_receipts_say(book):
    assert book.erasures().total == 0
    secret = book.record_fact(key="locker", value="zq4417")
    mention = book.remember(text="Try zq4417 first")
    book.erase(ids=[secret.id], reason="case-1", actor="desk")
    between = book.store_info().events
    book.erase(ids=[book.remember(text="Prefers tea").id], reason="case-2")
    second, first = book.erasures().items
    assert (second.reason, first.reason, first.actor) == ("case-2", "case-1", "desk")
    assert first.receipt.remaining == [mention.id]
    for one in (first, second):
        proved = check_proof(proof=book.prove(id=one.id), key=book.checkpoint().key)
        assert proved.erasure == one.receipt
    assert book.erasures(known_at=between).items == [first]
    assert book.erasures(limit=1).next_offset == 1
