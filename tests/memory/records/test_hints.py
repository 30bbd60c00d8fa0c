import pytest

from support import cli
from tallybook.text import similar_keys

RULE = {"key": "deployment", "operator": "equals", "value": "multi-user"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("port", "server_port"),
        ("server.port", "port"),
        ("time_zone", "timeZone"),
        ("timezone", "time zone"),
        ("database", "db"),
        ("database", "databse"),
        ("allergy", "Allergies"),
        ("город", "Город"),
    ],
)
def test_a_new_key_is_told_of_its_twin(book, old, new):
    first = book.record_fact(key=old, value=1)
    [twin] = book.record_fact(key=new, value=2).similar
    assert (twin.id, twin.key, twin.text) == (first.id, old, first.text)
    assert not book.record_fact(key=new, value=3).similar
    [task] = book.worklist().twin_keys.items
    assert task.nodes[0].id == first.id


@pytest.mark.parametrize(
    "keys", [("port", "sort"), ("server 1", "server 2"), ("db_port", "web_port"), ("!", "?")]
)
def test_siblings_are_not_twins(keys):
    assert similar_keys.closest(keys[0], keys[1:]) == []
    assert [*similar_keys.twins(keys)] == []


def test_a_twin_is_found_among_many_keys_and_only_in_view(book):
    book.record_fact(key="port", value=8080)
    book.record_fact(key="the port", value=1, user="ana")
    with book.batch():
        for first in "qrs":
            for second in "abcdefghijklmnopqrstuvwxyz":
                assert not book.record_fact(key=first + second, value=0).similar
    turn = book.record_turn(episode="e", text="9000", facts=[{"key": "web_port", "value": 9000}])
    assert [one.key for one in turn.similar] == ["port"]


def test_keys_that_are_linked_as_distinct_leave_the_worklist(book):
    one, other = (book.record_fact(key=key, value=1) for key in ("name", "dog name"))
    assert "Likely twin keys" in book.worklist().markdown
    book.link(subject=one.id, type="distinct_from", object=other.id)
    assert book.worklist().twin_keys.total == 0


def test_a_fact_names_the_rules_on_its_key_or_on_one_like_it(book):
    options = [{"label": "PostgreSQL", "reopen_when": [RULE]}]
    decision = book.record_decision(title="Database", chosen="SQLite", alternatives=options)
    for key in ("deployment_mode", "deployment"):
        [watch] = book.record_fact(key=key, value="single").watched_by
        assert (watch.decision_id, watch.alternative) == (decision.id, "PostgreSQL")
        assert watch.rule.key == "deployment"
    assert not book.record_fact(key="deployment", value="single", project="other").watched_by
    book.update_decision(id=decision.id, status="abandoned")
    assert not book.record_fact(key="deployment", value="single").watched_by


def test_a_memory_names_those_like_it(book):
    tea = book.remember(text="Ana prefers green tea in the morning")
    book.remember(text="Ana cycles to the office in the morning")
    book.remember(text="Ana prefers green tea in the mornings", user="bo")
    again = book.remember(text="In the mornings Ana prefers black tea")
    assert [one.id for one in again.similar] == [tea.id]


def test_a_decision_names_an_open_one_with_its_title(book):
    first = book.record_decision(title="Database", chosen="SQLite")
    book.record_decision(title="Database backups", chosen="Nightly")
    second = book.record_decision(title="database", chosen="PostgreSQL")
    assert second.same_title == [first.id]
    book.update_decision(id=first.id, status="abandoned")
    assert book.record_decision(title="Database", chosen="MariaDB").same_title == [second.id]


def test_a_missing_key_gets_did_you_mean(book):
    book.record_fact(key="staging_server_port", value=1)
    book.record_fact(key="city", value="Ghent")
    book.record_fact(key="cities", value=[], user="ana")
    book.remember(text="Tea", key="drink")
    assert book.current(key="port").did_you_mean == ["staging_server_port"]
    assert book.history(key="cty").did_you_mean == ["city"]
    assert book.memories(key="drinks").did_you_mean == ["drink"]
    assert not book.current(key="city").did_you_mean
    assert not book.current(key='zebra" OR *').did_you_mean
    assert "did you mean  city" in cli("current", "City", "--db", book.file).stdout
