"""What the ledger knows of a conversation apart from its messages' ids: from a hook, or erased."""

from bisect import bisect_left
from functools import cached_property
from itertools import count

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.records import TurnBody
from ...ledger.transaction import Transaction
from ...memory.core import writing
from ...projections.tables import names, records
from ...text.own_words import own_words
from ...text.turn_text import session_mark
from ..reading.importer import unique_id
from .tally import Seen
from .writer import is_imported

_CALL = "\n[tool call] "
# A hook records a prompt within this time, or gives up.
_HOOK_DELAY = 5 * clock.SECOND


class UnmarkedSessions:
    """Sessions that the first release's hook recorded, and that were erased whole.

    That hook left no mark, so all that is left to know one by is when its first turn was written.
    """

    def __init__(self, transaction: Transaction, erased_in: dict[int | None, int]) -> None:
        named = set(names.episode_numbers(transaction.db_without_waiting)) if erased_in else ()
        # An episode's number is the seq of its first event.
        firsts = (transaction.header(one) for one in erased_in if one and one not in named)
        self._starts = sorted(
            (first.written_at, erased_in[first.seq])
            for first in firsts
            if first.kind == TurnBody.KIND and first.origin is None
        )
        # By name, for the session's other files: each subagent has its own.
        self.erasures: dict[str, int] = {}

    def look_for(self, session: str, prompted_at: int) -> None:
        index = bisect_left(self._starts, (prompted_at - _HOOK_DELAY, 0))
        for written_at, erasure in self._starts[index : index + 1]:
            if written_at <= prompted_at + _HOOK_DELAY:
                self.erasures[session] = max(erasure, self.erasures.get(session, 0))


class Conversation:
    """`erased_in` has, for each episode's number, the last erasure of a turn that was not imported.

    `any_erased` has the episodes that lost any turn.
    """

    def __init__(
        self,
        transaction: Transaction,
        turn: TurnBody,
        erased_in: dict[int | None, int],
        any_erased: set[int | None],
    ) -> None:
        self._transaction, self.name, self.project = transaction, turn.episode or "", turn.project
        # A hook files a session under the project that it was set up with.
        project = None if unique_id(self.name) else turn.project
        self._numbers = [*names.episodes(transaction.db_without_waiting, project, self.name)]
        self.is_gone = not self._numbers
        self.has_erased = not any_erased.isdisjoint(self._numbers)
        # Whether its messages, which have no ids, were found at other positions than before.
        self.has_shifted = False
        # The seq of an erasure that may have taken any message said before it.
        self.erasure = max((erased_in.get(one, 0) for one in self._numbers), default=0)
        if transaction.controls.erased:
            self._follow_marks(erased_in)

    def _follow_marks(self, erased_in: dict[int | None, int]) -> None:
        """An episode's name goes with its last turn, but the hook's mark on its first one stays."""
        transaction = self._transaction
        for number in count():
            origin = writing.idempotency_origin(transaction, session_mark(self.name, number))
            if (first := writing.find_origin(transaction, origin or "")) is None:
                return
            own = transaction.controls.erased.get(first.seq, 0)
            self.erasure = max(self.erasure, own, erased_in.get(first.header.episode, 0))

    @cached_property
    def _turns(self) -> list[tuple[Event, TurnBody]]:
        if not self._numbers:
            return []
        turns = records.Selection(episodes=self._numbers, kinds=[TurnBody.KIND])
        seqs = sorted(records.find(self._transaction.db_without_waiting, turns))
        events = map(self._transaction.event, seqs)
        return [(one, one.body) for one in events if isinstance(one.body, TurnBody)]

    @cached_property
    def _live_turns(self) -> list[tuple[Event, TurnBody]]:
        """Those that were recorded as they were said."""
        return [one for one in self._turns if not is_imported(one[0])]

    def imported_twin(self, turn: TurnBody, seen: Seen) -> Event | None:
        said = turn.scope(), turn.role, turn.text
        twins = (one for one, body in self._turns if (body.scope(), body.role, body.text) == said)
        return next((one for one in twins if not seen.is_claimed(one.seq)), None)

    def recorded(self, turn: TurnBody, seen: Seen) -> tuple[Event, str] | None:
        """The turn that a hook made of this message, and the tool calls that it left out."""
        words, has_calls, calls = turn.text.partition(_CALL)
        if turn.role != "assistant":
            words, has_calls, calls = turn.text, "", ""
        words = words.strip()
        for event, body in self._live_turns:
            if body.role != turn.role:
                continue
            if body.role == "assistant":
                # A hook joins all that was said between tool calls into one turn.
                is_same = f"\n\n{words}\n\n" in f"\n\n{body.text.strip()}\n\n"
            else:
                is_same = words in _forms(body.text) and not seen.is_claimed(event.seq)
            if is_same:
                return event, (has_calls + calls).lstrip("\n")
        return None


def _forms(prompt: str) -> tuple[str, ...]:
    """A log keeps a slash command's name apart from its arguments."""
    typed = own_words(prompt).strip()
    return (typed, typed.partition(" ")[2].strip()) if typed.startswith("/") else (typed,)
