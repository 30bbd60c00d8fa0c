from concurrent.futures import ThreadPoolExecutor

import pytest

import tallybook


def series(book, count, **fields):
    todo = book.record_todo(text="Again", time_zone="America/New_York", **fields)
    dues = [todo.due]
    for _ in range(count - 1):
        todo = book.todos(id=book.update_todo(id=todo.key, status="done").successor).items[0]
        dues.append(todo.due)
    return dues


@pytest.mark.parametrize(
    ("due", "recurrence", "expected"),
    [
        ("2026-01-31", "monthly", "2026-01-31 2026-02-28 2026-03-31 2026-04-30"),
        ("2028-01-30", "monthly", "2028-01-30 2028-02-29 2028-03-30"),
        ("2028-02-29", "every 2 years", "2028-02-29 2030-02-28 2032-02-29"),
        ("2026-11-30", "quarterly", "2026-11-30 2027-02-28 2027-05-30"),
        ("today", "every 3 days", "2026-03-04 2026-03-07"),
        (None, "every mon and thu", "2026-03-05 2026-03-09 2026-03-12"),
        ("every other monday", None, "2026-03-09 2026-03-23"),
        (None, "last friday of the month", "2026-03-27 2026-04-24"),
        (None, "every week starting friday", "2026-03-06 2026-03-13"),
        (None, "every sept 7 at 10am", "2026-09-07T10:00:00-04:00 2027-09-07T10:00:00-04:00"),
        (None, "every wednesday at 6am", "2026-03-11T06:00:00-04:00"),
        ("today 9am", "weekly", "2026-03-04T09:00:00-05:00 2026-03-11T09:00:00-04:00"),
        (
            "saturday 2:30am",
            "daily",
            "2026-03-07T02:30:00-05:00 2026-03-08T03:30:00-04:00 2026-03-09T02:30:00-04:00",
        ),
        ("2026-10-31 01:30", "daily", "2026-10-31T01:30:00-04:00 2026-11-01T01:30:00-04:00"),
    ],
)
def test_a_series(travel, book, due, recurrence, expected):
    dues = expected.split()
    assert series(book, len(dues), due=due, recurrence=recurrence) == dues


def test_without_a_date_the_next_is_a_step_from_now(travel, book):
    assert series(book, 2, recurrence="weekly") == [None, "2026-03-11"]


def test_a_new_date_or_rule_starts_the_series_afresh(travel, book):
    series(book, 2, due="2026-01-31", recurrence="monthly")
    book.update_todo(id="TODO-2", recurrence="every 10 days", status="done")
    assert book.todos().items[0].due == "2026-03-10"
    book.update_todo(id="TODO-3", due="2026-03-12", status="done")
    assert book.todos().items[0].due == "2026-03-22"
    assert book.update_todo(id="TODO-4", recurrence="", status="done").successor is None


def test_the_next_one_is_made_once_and_in_the_same_commit(book, path):
    key = book.record_todo(text="Bins", recurrence="weekly", tags=["home"]).key
    book.update_todo(id=key, comment="Green one")

    def complete(_):
        with tallybook.open(path) as own:
            return own.update_todo(id=key, status="done")

    with ThreadPoolExecutor(4) as pool:
        done, *others = pool.map(complete, range(4))
    assert others == [done] * 3
    book.update_todo(id=key, status="todo")
    book.update_todo(id=key, status="done")
    (following,) = book.todos().items
    assert (following.key, following.tags, following.comments) == ("TODO-2", ["home"], [])
    assert following.recorded_at == done.recorded_at


def test_today_is_the_users(travel, book):
    """At noon UTC on the 4th it is already the 5th in Auckland."""
    ahead = book.record_todo(text="a", due="today", time_zone="Pacific/Auckland")
    behind = book.record_todo(text="b", due="today", time_zone="America/Los_Angeles")
    assert (ahead.due, ahead.due_at) == ("2026-03-05", "2026-03-05T10:59:59Z")
    assert (behind.due, behind.due_at) == ("2026-03-04", "2026-03-05T07:59:59Z")
    assert book.todos(due="today").total == 2
    assert [one.text for one in book.todos(due="today", time_zone="UTC").items] == ["b"]
    assert [one.text for one in book.todos(due="overdue", as_of="2026-03-05T09:00Z").items] == ["b"]
    assert book.update_todo(id=ahead.key, due="tomorrow").due == "2026-03-06"
