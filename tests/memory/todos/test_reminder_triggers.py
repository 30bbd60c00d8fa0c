import pytest

import tallybook
from tallybook import InvalidInput


def states(book, **asked):
    return {one.text: one.triggered_by or one.status for one in book.reminders(**asked).items}


def test_a_timed_reminder_is_due_for_a_reader_until_dismissed(travel, book, path):
    soon = book.record_reminder(text="Tea", after=600)
    later = book.record_reminder(text="Vote", at="friday", priority=5, time_zone="Europe/Paris")
    assert later.at == "2026-03-06T09:00:00+01:00"
    assert (states(book), book.context().text) == ({"Tea": "pending", "Vote": "pending"}, "")
    book.remember(text="Be brief", pinned=True)
    travel("2026-03-06T08:00Z")
    with tallybook.open(path, read_only=True) as reader:
        assert [*states(reader).items()] == [("Vote", "time"), ("Tea", "time")]
        assert reader.context().ids[:2] == [later.id, soon.id]
        assert states(reader, as_of="2026-03-05") == {"Tea": "time", "Vote": "pending"}
    book.retract(id=soon.id)
    assert states(book) == {"Vote": "time"}
    assert states(book, status="dismissed") == {"Tea": "dismissed"}
    assert states(book, status="all", known_at=later.seq) == {"Tea": "pending", "Vote": "pending"}
    assert "Tea" not in book.context().text


@pytest.mark.parametrize(
    ("keyword", "message", "fires"),
    [
        ("deploy", "Can we DEPLOY?", True),
        ("deploy", "the deployment was redeployed", False),
        ("pull request", "open a pull-request", True),
        ("pull request", "request a pull", False),
        ("therapist", "the rapist", False),
        ("café", "At the Cafe", True),
        ("東京", "来週東京に行く", True),
        ("it", "do it", True),
        ("C++", "some c++ code", True),
        ("C++", "plan C", False),
    ],
)
def test_keywords_match_whole_words(book, keyword, message, fires):
    book.record_reminder(text="Note", keywords=[keyword])
    assert states(book, query=message) == {"Note": "query" if fires else "pending"}
    assert ("Note" in book.context(query=message).text) == fires
    turn = book.record_turn(episode="e", text=message)
    assert states(book) == {"Note": turn.id if fires else "pending"}


def test_only_what_the_user_says_later_keeps_it_triggered(book):
    asked = book.record_turn(episode="e", text="Remind me when I deploy", user="ana")
    book.record_reminder(text="Keys", keywords=["deploy"], evidence=[asked.id], user="ana")
    book.record_turn(episode="e", role="assistant", text="I will, when you deploy", user="ana")
    book.record_turn(episode="e", text="deploy", user="bo")
    book.record_turn(episode="old", text="deploy", user="ana", at="2020-01-01")
    assert states(book, user="ana") == {"Keys": "pending"}
    assert states(book, user="ana", query=asked.text) == {"Keys": "pending"}
    assert states(book, user="bo", query="deploy") == {}
    said = book.record_turn(episode="f", text="Let us deploy", user="ana")
    assert states(book, user="ana") == {"Keys": said.id}
    assert states(book, user="ana", known_at=said.seq - 1) == {"Keys": "pending"}


@pytest.mark.parametrize(
    "trigger", [{}, {"at": "friday", "after": 5}, {"keywords": ["?"]}, {"at": "soon"}]
)
def test_it_needs_one_trigger_that_can_be_read(book, trigger):
    with pytest.raises(InvalidInput):
        book.record_reminder(text="x", **trigger)


def test_a_retry_keeps_the_first_time(travel, book):
    first = book.record_reminder(text="Tea", after="1h", idempotency_key="k")
    travel("2026-03-04T12:30Z")
    assert book.record_reminder(text="Tea", after="1h", idempotency_key="k") == first
