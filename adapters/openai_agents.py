"""A session for the OpenAI Agents SDK. Each item is a turn, and removing one retracts it."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from ..handles import Handle
from ..ledger.base.errors import InvalidInput
from ..ledger.base.limits import MAX_NAME_CHARS
from ._access import Access, AnyBook, needing_extra
from ._items import Stored, as_turns, from_turns
from ._own import Own, read

with needing_extra("openai-agents"):
    from agents import SessionSettings, TResponseInputItem
    from agents.memory import await_session_mutation

__all__ = ["TallybookSession"]

T = TypeVar("T")


class TallybookSession:
    """Pass it to `Runner.run(session=...)`. Its id names the episode."""

    def __init__(
        self, book: AnyBook, session_id: str, *, session_settings: SessionSettings | None = None
    ) -> None:
        if not (isinstance(session_id, str) and 0 < len(session_id) <= MAX_NAME_CHARS):
            raise InvalidInput(f"`session_id` is a text of 1 to {MAX_NAME_CHARS:,} characters.")
        self._access = Access(book)
        self.session_id = session_id
        self.session_settings: SessionSettings | None = SessionSettings().resolve(session_settings)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The latest items, oldest first."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        # To the SDK's own session, a negative limit means none.
        most = None if limit is None or limit < 0 else limit
        found = await self._access.call_async(partial(self._latest, most))
        return [one.item for one in reversed(found)]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """In one commit."""
        if items:
            await self._change(partial(self._add, [*items]))

    async def pop_item(self) -> TResponseInputItem | None:
        return await self._change(self._pop)

    async def clear_session(self) -> None:
        await self._change(self._clear)

    async def _change(self, work: Callable[[Handle], T]) -> T:
        """As with the SDK's own sessions, a cancelled change ends before it raises."""
        change = self._access.call_async(work)
        is_ours = self._access.is_in_async_batch
        result: T = await (change if is_ours else await_session_mutation(change))
        return result

    def _latest(self, most: int | None, book: Handle) -> list[Stored]:
        return read(
            book, lambda own: [*islice(from_turns(own.latest_turns(self.session_id)), most)]
        )

    def _add(self, items: list[Any], book: Handle) -> None:
        turns = [turn for item in items for turn in as_turns(item)]
        with book.batch():
            for role, text, metadata in turns:
                book.record_turn(episode=self.session_id, role=role, text=text, metadata=metadata)

    def _pop(self, book: Handle) -> TResponseInputItem | None:
        with book.batch():
            for last in self._latest(1, book):
                for turn_id in last.turn_ids:
                    book.retract(id=turn_id, reason="Popped from the session")
                item: TResponseInputItem = last.item
                return item
        return None

    def _clear(self, book: Handle) -> None:
        def turn_ids(own: Own) -> list[str]:
            return [turn.id for turn in own.latest_turns(self.session_id)]

        with book.batch():
            for turn_id in read(book, turn_ids):
                book.retract(id=turn_id, reason="The session was cleared")
