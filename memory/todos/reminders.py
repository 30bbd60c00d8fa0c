"""Reminders: something to bring up at a time, or when a subject comes up."""

from collections.abc import Sequence
from datetime import datetime, time
from typing import Annotated, Literal, Unpack

from msgspec import Meta

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.todos import ReminderBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.standing import moment_of, standing_of
from ...projections.tables import records
from ...recall.triggers import Triggers, most_pressing_first
from ...text.due_dates import local_time, on_the_clock, read_delay, read_due, zone_named
from ...text.folding import words
from ..core import writing
from ..core.arguments import (
    IdempotencyKey,
    InEpisode,
    Limit,
    Name,
    Offset,
    Reading,
    Recording,
    Share,
    Text,
    Time,
    doc,
    view_of,
)
from ..core.operation import operation
from ..core.results import Page, Record, as_record, page, shows
from .recording import filled, require_same
from .schedule import TimeZone

ReminderStatus = Literal["pending", "triggered", "dismissed"]

_MORNING = time(9)


@shows(ReminderBody)
class Reminder(Record, frozen=True, kw_only=True):
    """`reminders` gives its `status`. `triggered_by` is time, query, meaning or a turn's id."""

    at: str | None = None
    keywords: Sequence[str] = ()
    threshold: float = 0.7
    priority: int = 3
    tags: Sequence[str] = ()
    status: ReminderStatus | None = None
    triggered_by: str | None = None


@operation("write", workflow=True)
def record_reminder(
    transaction: Transaction,
    *,
    text: Annotated[Text, doc("What to bring up.")],
    at: Annotated[Time | None, doc("When, such as friday 5pm. A day alone means 09:00.")] = None,
    after: Annotated[int | str | None, doc("Or after seconds, or such as 20 minutes.")] = None,
    keywords: Annotated[Sequence[Name], doc("Or when the user says any of these.")] = (),
    threshold: Annotated[Share, doc("With embeddings, how near in meaning also counts.")] = 0.7,
    priority: Annotated[int, Meta(ge=1, le=5, description="From 1 to 5, the highest.")] = 3,
    tags: Annotated[Sequence[Name], doc("Labels to filter by.")] = (),
    time_zone: TimeZone = None,
    valid_from: Annotated[Time | None, doc("When it was asked for. Default: now.")] = None,
    episode: InEpisode = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> Reminder:
    """Set a reminder for a time, a delay or keywords. Once due, it leads `context`.

    Call it when the user asks to be reminded. When it has served, dismiss it with `retract`.
    """
    if (at is not None) + (after is not None) + bool(keywords) != 1:
        raise InvalidInput("Give exactly one of `at`, `after` and `keywords`.")
    if not all(map(words, keywords)):
        raise InvalidInput("Each of `keywords` must hold a letter or a digit.")
    origin = writing.idempotency_origin(transaction, idempotency_key)
    earlier = None if origin is None else writing.find_origin(transaction, origin)
    start = clock.parse_optional("valid_from", valid_from)
    # A retry reads "in an hour" as the first call did.
    said_at = earlier.header.start if earlier else transaction.now if start is None else start
    body = ReminderBody(
        text=filled("text", text),
        at=None if keywords else _time(at, after, said_at, time_zone).isoformat(),
        keywords=[*dict.fromkeys(one.strip() for one in keywords)],
        threshold=threshold,
        priority=priority,
        tags=[*dict.fromkeys(tags)],
        episode=episode,
        **recording,
    )
    if earlier:
        require_same(earlier, body, "text", "at", "keywords", "priority", "user")
    event = earlier or writing.append(transaction, body, valid_from=start, origin=origin)
    is_due = body.at is not None and clock.parse("at", body.at) <= transaction.now
    return _shown(transaction, event, moment_of(transaction), "time" if is_due else None)


def _time(
    at: Time | None, after: int | str | None, said_at: int, time_zone: str | None
) -> datetime:
    zone = zone_named(time_zone)
    now = local_time(said_at, zone).replace(microsecond=0)
    if at is None:
        return read_delay("after", after or 0, now)
    when = read_due("at", at, now)
    if isinstance(when, datetime):
        return when
    return on_the_clock(datetime.combine(when, _MORNING), zone)


def _shown(snapshot: Snapshot, event: Event, moment: records.Moment, cause: str | None) -> Reminder:
    standing = standing_of(snapshot, event.header, moment)
    if standing.state not in ("live", "scheduled"):
        return as_record(Reminder, event, standing, status="dismissed")
    status = "triggered" if cause else "pending"
    return as_record(Reminder, event, standing, status=status, triggered_by=cause)


@operation("read")
def reminders(
    snapshot: Snapshot,
    *,
    query: Annotated[str | None, doc("The user's message, to try the keywords on.")] = None,
    status: Annotated[
        ReminderStatus | Literal["all"] | None, doc("Default: pending and triggered.")
    ] = None,
    tags: Annotated[Sequence[Name], doc("Only those with all of these tags.")] = (),
    limit: Limit = 50,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Page[Reminder]:
    """List reminders: the triggered ones by priority, then those to come, soonest first.

    Call it to see what the user will be reminded of. `context` shows the triggered ones unasked.
    """
    view = view_of(snapshot, reading)
    triggers, kind = Triggers(view, query), ReminderBody.KIND
    selection = view.begun(kind) if status in ("dismissed", "all") else view.holding(kind)
    found = []
    for seq in records.find(snapshot.db, selection):
        event, body, standing = view.load(seq, ReminderBody)
        cause = triggers.cause(event, body) if standing.state == "live" else None
        shown = _shown(snapshot, event, view.moment, cause)
        if status in (None, "all", shown.status) and {*tags} <= {*body.tags}:
            rank, soonest = most_pressing_first(body)
            order = (standing.state != "live", not cause, rank if cause else 0, soonest, rank, seq)
            found.append((order, shown))
    found.sort(key=lambda one: one[0])
    return page([shown for _, shown in found[offset : offset + limit]], len(found), offset)
