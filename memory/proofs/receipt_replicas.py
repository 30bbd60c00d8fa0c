"""What a receipt says of a shared ledger's replicas.

One counts as checked only on the evidence of an event, so leaving events out of a proof can only
make a replica look worse.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Literal

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.records import NoteBody
from ...ledger.kinds.replicas import ReplicaBody
from ..core.results import Result

SHORT_ID = 16


class ReplicaState(Result, frozen=True, kw_only=True):
    """One that is `lagging` or `removed` may still hold erased content.

    `name` is null if it was erased. `checked_at` is when the replica's check was recorded.
    """

    id: str
    name: str | None
    state: Literal["checked", "lagging", "removed"]
    checked_at: datetime | None = None


def later_news(standings: list[Event], events: Iterable[Event], erasure: int) -> list[Event]:
    """Of the events after `standings`, those that change how one of their replicas stands.

    A replica that is first recorded later joined after the content had left the log.
    """
    bodies = [one.body for one in standings if isinstance(one.body, ReplicaBody)]
    waiting = {one.replica for one in bodies}
    waiting -= {one.replica for one in bodies if one.checked_through >= erasure}
    last, news = max((one.seq for one in standings), default=0), []
    for event in events:
        body = event.body
        if event.seq > last and isinstance(body, ReplicaBody) and body.replica in waiting:
            news.append(event)
            if body.checked_through >= erasure:
                waiting.remove(body.replica)
    return news


def states_in(
    events: Iterable[Event], erasure: int, note_of: Callable[[Event], NoteBody | None]
) -> Iterator[ReplicaState]:
    """How each replica stands towards the erasure with that seq. `events` are oldest first."""
    histories: dict[str, list[tuple[Event, ReplicaBody]]] = {}
    for event in events:
        if isinstance(event.body, ReplicaBody):
            histories.setdefault(event.body.replica, []).append((event, event.body))
    for replica, history in histories.items():
        (first, _), (_, latest) = history[0], history[-1]
        check = next((event for event, body in history if body.checked_through >= erasure), None)
        # One that was unshared before the erasure is the ledger's own file, and no replica.
        if latest.unshared and (history[-1][0].seq < erasure or not erasure):
            continue
        name = (note_of(first) or NoteBody()).details.get("name")
        yield ReplicaState(
            id=replica[:SHORT_ID],
            name=name if isinstance(name, str) else None,
            state="checked" if check else "removed" if latest.removed else "lagging",
            checked_at=clock.to_datetime(check.header.written_at) if check and erasure else None,
        )
