"""A writer that ignores holds is stood in for by switching its guards off."""

from unittest import mock

import pytest

from support import check, codes
from tallybook.projections.state import holds


def erase_regardless(book, **selectors):
    with mock.patch.object(holds, "standing", return_value=[]):
        return book.erase(**selectors)


@pytest.fixture
def records(book):
    turn = book.record_turn(episode="e", user="bob", text="I promised the refund")
    memory = book.remember(text="Disputes the invoice", user="eve", evidence=[turn.id])
    fact = book.record_fact(key="city", value="Porto", user="eve", sources=["form"])
    return {"turn": turn.id, "memory": memory.id, "fact": fact.id}


@pytest.mark.causes("held_record_erased")
@pytest.mark.parametrize(
    ("terms", "taken"),
    [
        ({"user": "eve"}, "turn"),
        ({"user": "eve"}, "fact"),
        ({"key": "city"}, "fact"),
        ({"text": "Porto"}, "fact"),
        ({"episode": "e"}, "memory"),
    ],
)
def test_an_erasure_under_a_hold_fails_for_good(book, records, terms, taken):
    hold = book.hold(reason="case-9", **terms)
    erase_regardless(book, ids=[records[taken]])
    book.release_hold(id=hold.id)
    book.rebuild()
    finding = check(book.verify(), "deletion").findings[0]
    assert (finding.code, finding.severity) == ("held_record_erased", "fail")
    assert records[taken] in finding.ids


def test_it_is_found_when_nothing_held_is_left(book, records):
    book.hold(user="eve", reason="case-9")
    later = book.remember(text="Wrote to the ombudsman", user="eve")
    erase_regardless(book, user="eve")
    assert later.id in check(book.verify(), "deletion").findings[0].ids


def test_the_replacement_of_held_evidence_is_held(book, records):
    new = book.redact(id=records["turn"], text="refund").replacement_id
    book.hold(user="eve", reason="case-9")
    erase_regardless(book, ids=[new])
    assert codes(book.verify(), "deletion") == {"held_record_erased"}


@pytest.mark.parametrize(
    ("terms", "user", "is_judged"),
    [
        ({"text": "Porto"}, "bob", False),
        ({"user": "eve"}, "cy", False),
        ({"user": "eve"}, "bob", True),
    ],
)
def test_it_says_what_it_cannot_compare_with_a_hold(book, records, terms, user, is_judged):
    book.hold(reason="case-9", **terms)
    book.erase(ids=[book.remember(text="Likes tea", user=user).id])
    deletion = check(book.verify(), "deletion")
    assert deletion.findings == []
    assert any("cannot be compared" in note for note in deletion.notes) != is_judged


def test_erasures_beside_before_and_after_a_hold_are_silent(book, records):
    book.erase(ids=[book.remember(text="Likes tea", user="eve").id])
    hold = book.hold(key="city", reason="case-9")
    book.erase(user="eve")
    book.release_hold(id=hold.id)
    book.erase(user="eve")
    assert not codes(book.verify(), "deletion")
