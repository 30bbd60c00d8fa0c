"""What an erasure takes and leaves never depends on a projection."""

import pytest

import tallybook
from support import sql

EDITS = [f"DELETE FROM {table}" for table in ("records", "scopes", "episodes", "links")]


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("selectors", [{"user": "zen"}, {"episode": "e"}, {"project": "default"}])
def test_an_edited_projection_hides_no_record(book, path, edit, selectors):
    turn = book.record_turn(episode="e", text="I have sarcoidosis", user="zen")
    fact = book.record_fact(key="diagnosis", value="sarcoidosis", evidence=[turn.id], user="zen")
    sql(path, edit)
    erasure = book.erase(**selectors)
    assert (erasure.status, [one.id for one in erasure.items]) == ("finished", [turn.id, fact.id])
    book.rebuild()
    assert book.current(user="zen").items == []


def test_lineage_and_the_receipt_do_without_the_links_table(book, path):
    turn = book.record_turn(episode="e", text="I have sarcoidosis")
    fact = book.record_fact(key="diagnosis", value="sarcoidosis", evidence=[turn.id])
    summary = book.record_summary(episode="e", text="Health", covers=[turn.id])
    decision = book.record_decision(title="Cover", chosen="decline", evidence=[fact.id])
    sql(path, "DELETE FROM links")
    erasure = book.erase(ids=[turn.id])
    assert [one.id for one in erasure.items] == [turn.id, fact.id, summary.id]
    proved = tallybook.check_proof(proof=erasure.receipt, key=book.key().root)
    assert proved.erasure.still_citing == erasure.still_citing == [decision.id]


def test_an_undone_merge_stays_undone_without_the_retractions_table(book, path):
    kept, other = book.record_entity(name="Ana"), book.record_entity(name="Anna")
    book.retract(id=book.merge(entity="Anna", into="Ana").id)
    sql(path, "DELETE FROM retractions")
    assert other.id not in [one.id for one in book.erase(ids=[kept.id], dry_run=True).items]


def held_evidence(book):
    turn = book.record_turn(episode="e", user="bob", text="I promised the refund")
    memory = book.remember(text="Disputes the invoice", user="eve", evidence=[turn.id])
    book.hold(user="eve", reason="case-9")
    return turn, memory


def test_held_evidence_stays_without_the_links_table(book, path):
    turn, _ = held_evidence(book)
    sql(path, "DELETE FROM links WHERE type = 'cites'")
    assert book.erase(ids=[turn.id], reason="x").status == "blocked"


@pytest.mark.parametrize(
    "edit",
    [
        "DROP TRIGGER events_no_update; UPDATE events SET links = NULL WHERE seq = {}",
        "DROP TRIGGER events_no_delete; DELETE FROM events WHERE seq = {}",
    ],
)
def test_an_edited_header_is_refused(book, path, edit):
    turn, memory = held_evidence(book)
    sql(path, edit.format(memory.seq))
    with pytest.raises(tallybook.IntegrityError):
        book.erase(ids=[turn.id])


@pytest.mark.parametrize("selectors", [{"user": "zen"}, {"text": "sarcoidosis"}])
@pytest.mark.parametrize("edit", ["UPDATE bodies SET body = '{}'", "DELETE FROM bodies"])
def test_an_edited_body_is_refused(book, path, edit, selectors):
    hidden = book.remember(text="Has sarcoidosis", user="zen")
    book.remember(text="Treats sarcoidosis", user="zen")
    sql(path, f"DROP TRIGGER bodies_no_update; {edit} WHERE seq = {hidden.seq}")
    with pytest.raises(tallybook.IntegrityError):
        book.erase(**selectors)
