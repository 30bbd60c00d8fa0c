"""One file's records that have ids: writing the new ones, and ending what those replace."""

from collections.abc import Callable

from msgspec.structs import replace

from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import TurnBody
from ...ledger.transaction import Transaction
from ..reading.importer import Item, OwnId, Skip
from ..reading.source import Source
from .identities import Identities, Verdict
from .writer import Writer, is_imported

_KEPT_OUT = {
    "erased": "it was erased from the ledger",
    "in an erased conversation": "its conversation was erased here, wholly or in part, and it may "
    "be one of the erased messages",
}


class ById:
    def __init__(
        self, transaction: Transaction, identities: Identities, source: Source, writer: Writer
    ) -> None:
        self._transaction, self._identities = transaction, identities
        self._source, self._writer, self._seen = source, writer, identities.seen
        # For each record that has several versions: the one read last, and the others.
        self._contested: dict[str, tuple[Event, list[Event]]] = {}
        # Other writers' records that stand for some of the source's.
        self.found: set[int] = set()
        self.present = 0
        # What was imported earlier and is now on a replaced branch, with where that is.
        self.withdrawn: dict[int, str] = {}

    def take(self, item: Item, own_id: OwnId, by_place: Callable[[Item, str], None]) -> Skip | None:
        """`by_place` decides, and writes under the given origin, where ids cannot tell."""
        identities = self._identities
        origin = identities.origin(own_id)
        if item.body.KIND == TurnBody.KIND and self._seen.filed(f"found {origin}"):
            self.present += 1
            return None
        events = identities.events_at(origin)
        held = identities.versions(item, own_id, events)
        verdict = identities.judge(item, own_id, events, held)
        if verdict.is_ in _KEPT_OUT:
            self._source.note(
                "What was erased stays out. `--if-shifted import-all` brings it back."
            )
            return Skip(item.where, _KEPT_OUT[verdict.is_])
        if verdict.is_ == "unsure":
            by_place(item, origin)
            return None
        if verdict.held and not is_imported(verdict.held):
            self._find_elsewhere(verdict.held, item)
        if verdict.is_ == "present" and verdict.held:
            event = verdict.held
            self.present += 1
            if event not in held and not own_id.is_position:
                self._seen.file(f"found {origin}", event.seq)
        else:
            event = self._add(item, verdict, origin, held)
        self._seen.claim(event.seq)
        # Another conversation's message with the same id and other words is another message.
        episode = event.header.episode
        others = [one for one in held if one != event and one.header.episode == episode]
        if others and not own_id.is_position:
            self._contested[origin] = event, others
        return None

    def _add(self, item: Item, verdict: Verdict, origin: str, held: list[Event]) -> Event:
        start = item.valid_from
        # An undated version began when it was imported, and an earlier date would not end it.
        if item.body.slot_key() is not None and any(
            one.header.valid_from is None and one.header.slot is not None for one in held
        ):
            start = None
        event = self._writer.append(verdict.body or item.body, start, item.valid_to, origin)
        self._seen.file(origin, event.seq)
        return event

    def _find_elsewhere(self, event: Event, item: Item) -> None:
        self.found.add(event.seq)
        self._seen.claim(event.seq)
        if isinstance(event.body, Scoped) and event.body.project != item.body.project:
            self._source.note(
                f"Messages that the project {event.body.project[:60]!r} already has were not "
                "repeated. `--project` puts the others beside them."
            )
        if isinstance(event.body, Scoped) and event.body.user and item.body.user is None:
            self._source.note(
                f"Some of this is already held for the user {event.body.user[:60]!r}. What an "
                "import adds without `--user`, such as tool calls, every user can read."
            )

    def withdraw(self, skip: Skip, own_id: OwnId, conversation: TurnBody) -> None:
        events = self._identities.events_at(self._identities.origin(own_id))
        self._identities.note_withdrawn(conversation, events)
        for event in events:
            if isinstance(body := event.body, TurnBody) and (
                (body.scope(), body.episode) == (conversation.scope(), conversation.episode)
            ):
                self.withdrawn[event.seq] = f"{event.id} in {skip.where}"

    def settle(self) -> None:
        """Leave one version current: the latest dated or, failing dates, the one read last."""
        writer = self._writer
        for origin, (read, others) in self._contested.items():
            rivals = [one for one in others if not self._seen.is_claimed(one.seq)]
            if not (rivals := [one for one in rivals if writer.is_live(one)]):
                continue
            start = read.header.valid_from
            if start is not None and any((one.header.valid_from or 0) > start for one in rivals):
                rivals = [read]
            elif writer.was_replaced(read) and isinstance(read.body, Scoped):
                writer.append(replace(read.body, evidence=[]), start, read.header.valid_to, origin)
                self.present -= 1
            for event in filter(writer.is_live, rivals):
                writer.retract(event, "Its source has a newer version.")
