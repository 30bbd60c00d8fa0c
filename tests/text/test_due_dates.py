from datetime import date, datetime

import pytest

from tallybook import InvalidInput
from tallybook.text.due_dates import read_delay, read_due, zone_named
from tallybook.text.recurrence import read_recurrence, read_schedule
from tallybook.text.todo_cues import asks_what_is_left

# A Wednesday. The clocks go forward at 02:00 on Sunday the 8th.
NOW = datetime(2026, 3, 4, 14, 20, tzinfo=zone_named("America/New_York"))

MEANINGS = {
    "03-04": "today|tod|EOD|asap|wed|later today|midnight|in 0 days",
    "03-05": "Tomorrow|tmrw|tommorow|Thurs|end of the day tomorrow|due tomorrow.",
    "03-06": "Friday|by EOD Friday|this fri|day after tomorrow|before Friday",
    "03-07": "in 3 days|3d|+3 days|three days from now|this weekend",
    "03-08": "end of week|this week|EOW",
    "03-09": "monday|next Monday|start of next week|in 3 business days",
    "03-11": "next week|in a week|next wed|a week from today|coming Wednesday",
    "03-13": "next friday|friday next week|a week on Friday|Friday 13 March",
    "03-15": "March 15|15 mar|the 15th|mid-March|15/03/2026|3/15|15.03.2026|2026/03/15|2026-03-15",
    "03-18": "in a fortnight|+2w|in a couple of weeks",
    "03-31": "end of month|month-end|this month|end of Q1|end of March|the 31st",
    "04-04": "next month|in 1 month",
    "04-30": "end of next month|31st of next month",
    "03-01": "3 days ago|last Sunday",
    "03-04T17:00:00-05:00": "5pm|17:00|at 5 p.m.|this afternoon at 5|2026-03-04T22:00Z",
    "03-04T20:00:00-05:00": "tonight|tonight at 8",
    "03-04T15:50:00-05:00": "in 90 minutes|in 1.5 hours|in an hour and a half|1h30m",
    "03-05T09:00:00-05:00": "9am|tomorrow morning|9 AM tomorrow|tom at 9|first thing tomorrow",
    "03-06T19:30:00-05:00": "Fri @ 7:30pm|Friday, 19:30|7.30pm on friday|2026-03-06 19:30",
    "03-11T09:00:00-04:00": "wed 9am|in 1 week at 9am",
    # Half past two does not exist that night, and 96 hours are an hour more than four days.
    "03-08T03:30:00-04:00": "sunday 2:30am|2026-03-08T02:30",
    "03-08T15:20:00-04:00": "in 96 hours",
}


@pytest.mark.parametrize(("meaning", "spellings"), MEANINGS.items())
def test_due_dates(meaning, spellings):
    read = {text: read_due("due", text, NOW).isoformat() for text in spellings.split("|")}
    assert read == dict.fromkeys(read, f"2026-{meaning}")


@pytest.mark.parametrize(
    ("today", "text", "meaning"),
    [
        ("2026-01-31", "next month", "2026-02-28"),
        ("2028-01-31", "in 1 month", "2028-02-29"),
        ("2026-02-01", "the 30th", "2026-03-30"),
        ("2026-12-30", "Jan 5", "2027-01-05"),
        ("2026-03-01", "Feb 29", "2028-02-29"),
        ("2026-03-08", "end of week", "2026-03-08"),
        ("2026-12-31", "end of next month", "2027-01-31"),
    ],
)
def test_the_ends_of_months_and_years(today, text, meaning):
    now = datetime.fromisoformat(today).replace(tzinfo=NOW.tzinfo)
    assert read_due("due", text, now) == date.fromisoformat(meaning)


@pytest.mark.parametrize("text", ["3/4", "03/04/2026", "at 5", "5:30", "friday night at 1"])
def test_what_has_two_meanings_is_refused(text):
    with pytest.raises(InvalidInput, match="two ways"):
        read_due("due", text, NOW)


@pytest.mark.parametrize(
    "text",
    [
        "someday",
        "Feb 30",
        "Monday 13 March",
        "5pm EST",
        "25:00",
        "13pm",
        "March",
        "2027",
        "by",
        "in 99999999 years",
    ],
)
def test_what_has_none_is_refused(text):
    with pytest.raises(InvalidInput, match="not a date"):
        read_due("due", text, NOW)


def test_delays():
    for given in (1200, "1200", "20 minutes", "in twenty mins", "20m"):
        assert read_delay("after", given, NOW).isoformat() == "2026-03-04T14:40:00-05:00"
    assert read_delay("after", "4 days", NOW).isoformat() == "2026-03-08T14:20:00-04:00"
    for given in (-5, "soon", 10**30, "1.5 months"):
        with pytest.raises(InvalidInput, match="not a delay"):
            read_delay("after", given, NOW)


def test_time_zones(monkeypatch):
    assert zone_named("america/new york").key == "America/New_York"
    for name in ("Lisbon", "../UTC", "Europe", " "):
        with pytest.raises(InvalidInput, match="Europe/Lisbon"):
            zone_named(name)


@pytest.mark.parametrize(
    ("stored", "spellings"),
    {
        "every day": "daily|every morning|each day|every day at 9am",
        "every 3 days": "every three days",
        "every week": "Weekly|once a week",
        "every 2 weeks": "every other week|fortnightly|every 2 weeks at noon",
        "every week on Monday, Friday": "every fri, mon|Mondays and Fridays|mon/fri",
        "every week on Monday, Tuesday, Wednesday, Thursday, Friday": "every weekday at 8am",
        "every 2 weeks on Friday": "every other friday",
        "every month on day 4": "every 4th at noon|monthly on the 4th|4th of every month",
        "every month on the last day": "end of month|last day of the month|every 31st",
        "every month on the second Tuesday": "every 2nd tuesday of the month",
        "every 3 months": "quarterly",
        "every year": "annually|every sept 7 at 10am",
    }.items(),
)
def test_recurrences(stored, spellings):
    assert {str(read_schedule(text)[0]) for text in spellings.split("|")} == {stored}
    assert str(read_recurrence(stored)) == stored


@pytest.mark.parametrize("text", ["twice a week", "every 0 days", "hourly", "every 32nd", "every"])
def test_an_unreadable_recurrence(text):
    with pytest.raises(InvalidInput, match="cannot be read"):
        read_schedule(text)


def test_questions_that_ask_for_the_open_todos():
    asking = "What is left to do?|what's next?|Anything overdue?|show my todos|what do I have to do"
    others = "Remove the TODO comments|turn left|what is next to the door?|any TODOs in this file?"
    assert all(map(asks_what_is_left, asking.split("|")))
    assert not any(map(asks_what_is_left, others.split("|")))
