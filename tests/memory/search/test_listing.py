"""Listing by filters, with no query."""

import pytest

from support import cli


@pytest.fixture(autouse=True)
def held(book):
    old = {"valid_from": "2020-01-01", "tags": ["a", "b"], "metadata": {"n": 1, "on": True}}
    book.remember(text="old", type="goal", **old)
    book.remember(text="new", tags=["a"], metadata={"n": None, "on": 1}, user="ana")
    book.retract(id=book.remember(text="ended", type="goal").id)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"type": "goal"}, ["old"]),
        ({"type": "goal", "include_past": True}, ["ended", "old"]),
        ({"tags": ["a"]}, ["new", "old"]),
        ({"tags": ["a", "b"]}, ["old"]),
        ({"tags": ["c"]}, []),
        ({"since": "2021-01-01"}, ["new"]),
        ({"until": "2020-01-01"}, ["old"]),
        ({"metadata": {"on": True}}, ["old"]),
        ({"metadata": {"n": None}}, ["new"]),
        ({"metadata": {"absent": None}}, []),
    ],
)
def test_memories_are_filtered_before_paging(book, filters, expected):
    found = book.memories(user="ana", limit=1, **filters)
    assert ([one.text for one in found.items], found.total) == (expected[:1], len(expected))


def test_recall_with_no_query_lists_the_latest_first(book, path):
    book.record_turn(episode="e", text="Hello", role="assistant")
    turn, new, old = book.recall(user="ana").items
    assert (turn.role, new.user, new.tags) == ("assistant", "ana", ["a"])
    assert (old.type, old.metadata) == ("goal", {"n": 1, "on": True})
    assert [one.text for one in book.recall(tags=["a"]).items] == ["old"]
    assert book.recall(user="ana", limit=1, offset=1).items == [new]
    assert "old" in cli("recall", "--tags", "b", "--db", path).stdout
    assert "Hello" in cli("recall", "hello", "--db", path).stdout
