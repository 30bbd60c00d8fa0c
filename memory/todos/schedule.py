"""A to-do's due date and recurrence, and the date of the one that follows it."""

from datetime import date, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.kinds.todos import TodoBody
from ...text.due_dates import deadline, from_iso, local_time, on_the_clock, read_due, zone_named
from ...text.recurrence import is_recurring, read_recurrence, read_schedule
from ..core.arguments import Name, doc

TimeZone = Annotated[
    Name | None, doc("The user's, such as Europe/Lisbon. Default: this machine's.")
]

_NOTHING = ("", "none", "never", "no", "no date", "no due date")


def scheduled(
    body: TodoBody, at: int, due: str | date | None, recurrence: str | None, time_zone: str | None
) -> TodoBody:
    """Words are read as of `at`. None leaves a field as it is, and an empty text clears it."""
    if due is recurrence is time_zone is None:
        return body
    zone = zone_named(time_zone or body.time_zone)
    now = local_time(at, zone)
    if recurrence is None and isinstance(due, str) and is_recurring(due):
        due, recurrence = None, due
        body = replace(body, due=None)
    if recurrence is not None and recurrence.strip().lower() in _NOTHING:
        body = replace(body, recurrence=None)
    elif recurrence is not None:
        rule, first_day, hour = read_schedule(recurrence)
        if str(rule) != body.recurrence:
            body = replace(body, recurrence=str(rule), repeats_from=None)
        if due is None and first_day:
            due = rule.first_from(_day_of(read_due("recurrence", first_day, now)))
        elif due is body.due is None and (hour or rule.weekdays or rule.nth):
            has_passed = hour is not None and hour <= now.time()
            due = rule.first_from(now.date() + timedelta(has_passed))
        if hour and (day := due or body.due) and str(day).strip().lower() not in _NOTHING:
            due = datetime.combine(_day_of(read_due("due", day, now)), hour)
    # In another zone a date stays that date, and a time stays that moment.
    due = body.due if due is None else due
    if due is None or str(due).strip().lower() in _NOTHING:
        zone_name = zone.key if body.recurrence or time_zone else None
        return replace(body, due=None, due_at=None, repeats_from=None, time_zone=zone_name)
    dated = _due_on(body, read_due("due", due, now), zone)
    if not body.recurrence:
        return replace(dated, repeats_from=None)
    if dated.due == body.due and body.repeats_from:
        return dated
    return replace(dated, repeats_from=(dated.due or "")[: len("2026-03-04T17:00:00")])


def _day_of(due: date) -> date:
    return due.date() if isinstance(due, datetime) else due


def _due_on(body: TodoBody, due: date, zone: ZoneInfo) -> TodoBody:
    due_at = clock.to_text(deadline(due, zone))
    return replace(body, due=due.isoformat(), due_at=due_at, time_zone=zone.key)


def one_step_on(body: TodoBody, at: int) -> TodoBody:
    """Due one step after the old date, or after the day of `at` if it had none."""
    zone = zone_named(body.time_zone)
    last = date.fromisoformat(body.due[:10]) if body.due else local_time(at, zone).date()
    start = from_iso(body.repeats_from) if body.repeats_from else last
    due = read_recurrence(body.recurrence or "").after(_day_of(start), last)
    if isinstance(start, datetime):
        due = on_the_clock(datetime.combine(due, start.time()), zone)
    return replace(_due_on(body, due, zone), repeats_from=start.isoformat())
