import pytest

from tallybook.ledger.base import clock
from tallybook.text.date_cues import periods

FRIDAY = clock.parse("now", "2024-03-15T12:00Z")


def named(query):
    """Each period's first day and its length, less the week that follows it."""
    return [
        (clock.to_text(one.start)[:10], (one.end - one.start) // clock.DAY - 7)
        for one in periods(query, FRIDAY)
    ]


@pytest.mark.parametrize(
    "form",
    [
        *("8 May 2023", "8 May, 2023", "May 8, 2023", "May 8,2023", "the 8th of May 2023"),
        *("MAY THE 8TH 2023", "2023-05-08", "2023-05-08T09:00Z", "2023/5/8", "Monday 8 may 2023"),
    ],
)
def test_a_day(form):
    assert named(f"What happened on {form}?") == [("2023-05-08", 1)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("in September 2023", [("2023-09-01", 30)]),
        ("the last week of Sept. 2023", [("2023-09-01", 30)]),
        ("February, 2024", [("2024-02-01", 29)]),
        ("2023-12", [("2023-12-01", 31)]),
        ("between August 11 and August 15 2023", [("2023-08-11", 1), ("2023-08-15", 1)]),
        ("25/12/2023", [("2023-12-25", 1)]),
        ("3/4/2023", [("2023-03-04", 1), ("2023-04-03", 1)]),
        ("yesterday", [("2024-03-14", 1)]),
        ("last Friday", [("2024-03-08", 1)]),
        ("last week", [("2024-03-04", 7)]),
        ("three months ago", [("2023-12-01", 31)]),
        ("10 days ago", [("2024-03-05", 1)]),
        ("May I march with June?", []),
        ("in June's flat", []),
        ("30 February 2023, port 8080-99", []),
    ],
)
def test_other_forms(query, expected):
    assert named(query) == expected


def test_a_month_with_no_year_is_that_month_of_any_year():
    assert {("2023-06-01", 30), ("2015-06-01", 30)} <= set(named("camping in June"))
