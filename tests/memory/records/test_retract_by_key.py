import pytest

from support import cli
from tallybook import InvalidInput, NotFound


def test_only_the_record_in_exactly_that_scope_goes(book):
    shared = book.record_fact(key="city", value="Ghent")
    own = book.record_fact(key="city", value="Porto", user="ana")
    assert book.retract(key="city", user="ana").id == own.id
    with pytest.raises(NotFound, match="shared from a broader scope"):
        book.retract(key="city", user="ana")
    assert [one.id for one in book.current().items] == [shared.id]


def test_a_key_must_mean_one_record(book):
    fact, memory = book.record_fact(key="tea", value=1), book.remember(key="tea", text="Green")
    for arguments in ({"key": "tea"}, {}, {"key": "tea", "id": fact.id}):
        with pytest.raises(InvalidInput, match="`id`"):
            book.retract(**arguments)
    assert cli("retract", fact.id, "--db", book._store.path).returncode == 0
    assert book.retract(key="tea").id == memory.id


def test_a_retry_leaves_a_newer_value_alone(book):
    first = book.record_fact(key="city", value="Ghent")
    book.retract(key="city", idempotency_key="once")
    book.record_fact(key="city", value="Porto")
    assert book.retract(key="city", idempotency_key="once").id == first.id
    assert book.current(key="city").items[0].value == "Porto"
