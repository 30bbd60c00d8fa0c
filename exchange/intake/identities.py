"""Records with an id of their own. Each is the same record in any file, folder or order."""

from functools import cached_property
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ...ledger.crypto import chain
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import TurnBody
from ...ledger.remembered import Remembered
from ...ledger.transaction import Transaction
from ...projections.tables import origins
from ..reading.importer import Item, OwnId
from .checking import fingerprint
from .conversations import Conversation, UnmarkedSessions
from .placed import Placed
from .tally import Seen


class Verdict(NamedTuple):
    """`unsure` is a new record, unless it is at a place that was erased before ids were used."""

    is_: Literal["present", "new", "unsure", "erased", "in an erased conversation"]
    # What stands for a present one. For a new one, a hook's turn that holds its words.
    held: Event | None = None
    # What is to be written, if that is less than the item.
    body: Scoped | None = None


class Identities:
    """It lasts for all the files of one import."""

    def __init__(self, transaction: Transaction, known: Remembered, *, overrides: bool) -> None:
        self._transaction, self._known, self._overrides = transaction, known, overrides
        self.seen = Seen()
        self._conversation: Conversation | None = None

    def close(self) -> None:
        self.seen.close()

    @cached_property
    def _placed(self) -> Placed:
        return Placed(self._transaction, self._known, self.seen)

    @cached_property
    def _unmarked(self) -> UnmarkedSessions:
        return UnmarkedSessions(self._transaction, self._placed.erased_in)

    def origin(self, own_id: OwnId) -> str:
        name = own_id.name.encode(errors="backslashreplace").decode()
        return chain.origin(self._transaction.controls.ledger_id, "import/id", name)

    def events_at(self, origin: str) -> list[Event]:
        """Oldest first, with the erased ones."""
        transaction = self._transaction
        seqs = {*origins.every(transaction.db_without_waiting, origin), *self.seen.filed(origin)}
        return [transaction.event(seq) for seq in sorted(seqs)]

    def versions(self, item: Item, own_id: OwnId, events: list[Event]) -> list[Event]:
        """What survives of the record in the item's scope."""
        own = [
            one
            for one in events
            if isinstance(one.body, type(item.body)) and one.body.scope() == item.body.scope()
        ]
        both = {one.seq: one for one in (*self._placed.versions(item, own_id.name), *own)}
        return [both[seq] for seq in sorted(both)]

    def judge(self, item: Item, own_id: OwnId, events: list[Event], held: list[Event]) -> Verdict:
        body, placed = item.body, self._placed
        if same := next((one for one in reversed(held) if _says_the_same(one, item)), None):
            return Verdict("present", same)
        talk = self._conversation_of(body) if isinstance(body, TurnBody) else None
        if talk and isinstance(body, TurnBody):
            twin = placed.twin(item)
            if own_id.is_position:
                talk.has_shifted |= bool(held) or placed.has_other_at(item.place, twin)
            if talk.has_shifted:
                twin = twin or talk.imported_twin(body, self.seen)
            if twin:
                return Verdict("present", twin)
        elif not held and (twin := placed.twin(item)):
            return Verdict("present", twin)
        if not self._overrides and (erasure := self._erasure_in(events, held, item)):
            for event in events:
                self.seen.claim(event.seq)
            if talk and talk.is_gone:
                talk.erasure = max(talk.erasure, erasure)
            return Verdict("erased")
        hooked = talk.recorded(body, self.seen) if talk and isinstance(body, TurnBody) else None
        if hooked and not hooked[1]:
            return Verdict("present", hooked[0])
        was_erased = "no" if self._overrides else placed.was_erased(item)
        if was_erased == "yes":
            return Verdict("erased")
        if talk and not self._overrides and self._may_be_erased(talk, item):
            return Verdict("in an erased conversation")
        if hooked:
            return Verdict("new", hooked[0], replace(body, text=hooked[1]))
        return Verdict("unsure" if was_erased == "perhaps" else "new")

    def note_withdrawn(self, body: TurnBody, events: list[Event]) -> None:
        """An erased chat is still that chat when an edit has replaced all that was imported."""
        if (talk := self._conversation_of(body)).is_gone:
            erasures = (self._transaction.controls.erased.get(one.seq, 0) for one in events)
            talk.erasure = max((talk.erasure, *erasures))

    def _conversation_of(self, turn: TurnBody) -> Conversation:
        talk, placed = self._conversation, self._placed
        if talk is None or (talk.name, talk.project) != (turn.episode, turn.project):
            talk = Conversation(self._transaction, turn, placed.erased_in, placed.any_erased)
            if talk.is_gone:
                talk.erasure = max(talk.erasure, placed.erasure_of(talk.name))
            self._conversation = talk
        return talk

    def _erasure_in(self, events: list[Event], held: list[Event], item: Item) -> int:
        """Unless the record was imported again since, or only an older version was erased."""
        erased, start = self._transaction.controls.erased, item.valid_from
        gone = [one for one in events if one.body is None]
        erasure = max((erased[one.seq] for one in gone), default=0)
        is_newer = start is not None and all(one.header.start < start for one in gone)
        return 0 if held and (held[-1].seq > erasure or is_newer) else erasure

    def _may_be_erased(self, talk: Conversation, item: Item) -> bool:
        if talk.has_shifted and talk.has_erased:
            return True
        if item.is_prompt and item.valid_from is not None:
            self._unmarked.look_for(talk.name, item.valid_from)
        if not (erasure := max(talk.erasure, self._unmarked.erasures.get(talk.name, 0))):
            return False
        erased_at = self._transaction.header(erasure).recorded_at
        return item.valid_from is None or item.valid_from <= erased_at


def _says_the_same(event: Event, item: Item) -> bool:
    held, header, body = event.body, event.header, item.body
    if isinstance(held, TurnBody) and isinstance(body, TurnBody):
        # Where a hook had the words, only the tool calls were imported.
        is_rest = held.text.startswith("[tool call] ") and body.text.endswith(held.text)
        return held.text == body.text or is_rest
    if not isinstance(held, Scoped) or header.valid_to != item.valid_to:
        return False
    return any(
        header.valid_from in (None, start)
        and fingerprint(held, None, None) == fingerprint(read, None, None)
        for read, start in ((body, item.valid_from), item.first_reading()[:2])
    )
