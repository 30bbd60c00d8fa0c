import pytest

from support import codes
from tallybook import InvalidInput, NotFound
from tallybook.ledger.base import clock


@pytest.fixture
def wait(monkeypatch):
    def days(count):
        later = clock.now() + count * clock.DAY
        monkeypatch.setattr(clock, "now", lambda: later)

    return days


def old_turn(book, **scope):
    return book.record_turn(
        episode="e1", role="user", text="My locker is 4417", at="2020-01-01", **scope
    )


def test_old_turns_go_with_their_summaries_and_their_facts_stay(book):
    turn = old_turn(book)
    fact = book.record_fact(key="locker", value="4417", evidence=[turn.id], valid_from="2020-01-01")
    summary = book.record_summary(episode="e1", text="A locker.", covers=[turn.id])
    book.record_turn(episode="e1", role="user", text="Hello")
    old_turn(book, project="other")
    book.set_retention(kind="turn", days=30)

    preview = book.apply_retention(dry_run=True)
    assert [one.id for one in preview.items] == [turn.id, summary.id]
    assert (preview.still_citing, book.tombstones().total) == ([fact.id], 0)
    result = book.apply_retention(reason="policy-3")
    assert (result.status, result.items) == ("finished", preview.items)
    assert book.current(key="locker").items[0].value == "4417"
    assert codes(book.verify(), "deletion") == set()
    assert book.apply_retention().status == "nothing_to_erase"


def test_a_kinds_own_rule_beats_the_projects(book, wait):
    fact = book.record_fact(key="born", value="Porto", valid_from="1990-01-01")
    book.retract(id=fact.id)
    book.remember(text="Prefers tea")
    book.set_retention(days=10)
    book.set_retention(kind="fact", days=100)
    wait(9)
    assert book.apply_retention(dry_run=True).total == 0
    wait(2)
    assert book.apply_retention().counts == {"memory": 1}
    wait(90)
    assert book.apply_retention().counts == {"fact": 1, "retraction": 1}


def test_a_hold_outlasts_a_rule(book):
    held, _ = old_turn(book, user="ana"), old_turn(book, user="bob")
    book.hold(user="ana", reason="case-9")
    book.set_retention(days=30)
    result = book.apply_retention()
    assert (result.total, [one.id for one in result.outstanding]) == (1, [held.id])


def test_rules_are_events_that_replace_each_other(book):
    book.set_retention(project="crm", kind="turn", days=30)
    book.set_retention(project="crm", kind="turn", days=90, actor="dana")
    assert [(one.days, one.actor) for one in book.retention_rules().items] == [(90, "dana")]
    assert book.erase(text="dana").counts == {"note": 1}
    assert [(one.days, one.actor) for one in book.retention_rules().items] == [(90, None)]
    book.set_retention(project="crm", kind="turn", remove=True)
    assert (book.retention_rules().total, book.events(kind="retention").total) == (0, 3)
    with pytest.raises(NotFound, match="no retention rule"):
        book.apply_retention()


@pytest.mark.parametrize(
    "arguments",
    [{}, {"days": 0}, {"days": 1, "remove": True}, {"days": 1, "kind": "erasure"}],
    ids=str,
)
def test_a_bad_rule_is_refused(book, arguments):
    with pytest.raises(InvalidInput):
        book.set_retention(**arguments)
    assert book.store_info().events == 1
