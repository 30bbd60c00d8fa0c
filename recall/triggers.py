"""Which reminders are due. It is worked out on reading, so a read-only server shows it too."""

import re
from functools import cached_property

from msgspec.structs import replace

from ..ledger.base import clock
from ..ledger.event import Event
from ..ledger.kinds.records import TurnBody
from ..ledger.kinds.todos import ReminderBody
from ..projections.state.view import View
from ..projections.tables import records, search, vectors
from ..text.folding import words
from ..text.own_words import own_words

# The index stems words, so its candidates may hold "deployed" where "deploy" is wanted.
_MOST_TURNS_TRIED = 200


def most_pressing_first(body: ReminderBody) -> tuple[int, int]:
    return -body.priority, clock.FOREVER if body.at is None else clock.parse("at", body.at)


def _spaced(text: str) -> str:
    """Its words between spaces. C++ and C# stay other words than C."""
    spelled = re.sub(r"(?<=\w)#(?!\w)", "sharp", re.sub(r"(?<=\w)\+\+", "plusplus", text))
    return f" {' '.join(words(spelled))} "


class Triggers:
    """`query` is the user's current message, which may not have been recorded yet."""

    def __init__(self, view: View, query: str | None) -> None:
        self._view = view
        self._query = query or ""

    def due(self) -> list[tuple[Event, ReminderBody]]:
        """The most pressing first."""
        found = [(event, body) for event, body in self._live if self.cause(event, body)]
        return sorted(found, key=lambda one: most_pressing_first(one[1]))

    def cause(self, event: Event, body: ReminderBody) -> str | None:
        """For a reminder that holds: time, query, meaning or a turn's id. None if it is pending."""
        if body.at is not None:
            return "time" if clock.parse("at", body.at) <= self._view.moment.at else None
        if turn := self._turn_saying(event, body):
            return turn.id
        if not self._query.strip() or self._query_asked_for(event):
            return None
        if any(_spaced(keyword) in self._spaced_query for keyword in body.keywords):
            return "query"
        return "meaning" if self._cosines.get(event.seq, -1) >= body.threshold else None

    @cached_property
    def _spaced_query(self) -> str:
        return _spaced(self._query)

    @cached_property
    def _live(self) -> list[tuple[Event, ReminderBody]]:
        view = self._view
        seqs = records.find(view.snapshot.db, view.holding(ReminderBody.KIND))
        return [view.load_live(seq, ReminderBody) for seq in seqs]

    def _query_asked_for(self, reminder: Event) -> bool:
        """The message that sets a reminder holds its keywords, and must not set it off."""
        cited = (self._view.snapshot.event(seq).body for seq in reminder.header.linked("cites"))
        return any(
            isinstance(one, TurnBody) and _spaced(one.text) == self._spaced_query for one in cited
        )

    def _turn_saying(self, reminder: Event, body: ReminderBody) -> Event | None:
        """A keyword in any later turn of the user's keeps it triggered until it is dismissed."""
        view = self._view
        for keyword in body.keywords:
            turns = replace(view.holding(TurnBody.KIND), without=reminder.header.linked("cites"))
            for seq in search.having_all(view.snapshot.db, keyword, turns, _MOST_TURNS_TRIED):
                if seq < reminder.seq:
                    break
                event, turn, _ = view.load(seq, TurnBody)
                is_later = turn.role == "user" and event.header.start > reminder.header.start
                if is_later and _spaced(keyword) in _spaced(own_words(turn.text)):
                    return event
        return None

    @cached_property
    def _cosines(self) -> dict[int, float]:
        snapshot = self._view.snapshot
        if vectors.model(snapshot.db) is None:
            return {}
        # Imported here, because it brings numpy.
        from .meaning import plain_cosines

        seqs = [event.seq for event, body in self._live if body.keywords]
        return plain_cosines(snapshot, self._query, seqs)
