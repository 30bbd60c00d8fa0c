"""Records that were imported by their place in a file, though they had an id.

The first release imported all records so. A surviving one is known by what it says. An erased one
shows only its time and the hash of its place.
"""

from bisect import bisect
from collections.abc import Iterator
from typing import Literal

from blake3 import blake3
from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.event import Event, encode_json
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.imports import ImportBody
from ...ledger.kinds.records import TurnBody
from ...ledger.remembered import Remembered
from ...ledger.transaction import Transaction
from ...projections.tables import origins
from ..reading.importer import Item, Place, unique_id
from .checking import fingerprint
from .earlier import place_origin, records_of
from .tally import Seen

_FORMATS = ("chat", "json", "csv")
# A conversation's first messages may have been empty or hidden.
_FIRST_MESSAGES = 6


def _is_exact(start: int | None) -> bool:
    """To a part of a second, which two unrelated records do not share."""
    return bool(start and start % clock.SECOND)


def _mark(body: Scoped, start: int | None, end: int | None) -> bytes:
    # A session that was resumed repeats its messages under a new name.
    return fingerprint(replace(body, episode=None) if _is_exact(start) else body, start, end)


def _id_mark(body: Scoped, own_id: str) -> bytes:
    return blake3(encode_json((body.scope(), own_id))).digest(16)


class Placed:
    def __init__(self, transaction: Transaction, known: Remembered, seen: Seen) -> None:
        self._transaction, self._seen = transaction, seen
        imports = [*transaction.controls.of_kind(ImportBody)]
        here = {event.id for event, _ in imports}
        dropped = {
            body.source
            for act in known.acts
            if act.kind == ImportBody.KIND and act.id not in here
            if isinstance(body := act.body, ImportBody) and self._is_by_place(body)
        }
        # The numbers of the sources that lost a record of a kind and a time.
        self._sources: dict[tuple[str, int | None], set[int]] = {}
        self._erasures: dict[str, int] = {}
        self._numbers: set[int] = set()
        self._has_survivors = False
        # By the number of an episode. See `Conversation`.
        self.erased_in: dict[int | None, int] = {}
        self.any_erased: set[int | None] = set()
        ends = [event.seq for event, _ in imports]
        overridden = {body.source: event.seq for event, body in imports if body.overrides_erasures}
        for seq, erasure in transaction.controls.erased.items():
            header = transaction.header(seq)
            event, body = imports[min(bisect(ends, seq), len(ends) - 1)] if ends else (None, None)
            is_imported = event is not None and event.header.linked("note")[0] < seq < event.seq
            if header.kind == TurnBody.KIND and header.episode is not None:
                self.any_erased.add(header.episode)
                if not is_imported:
                    self.erased_in[header.episode] = max(
                        erasure, self.erased_in.get(header.episode, 0)
                    )
            # A restore records again the tombstones of an import that it dropped.
            numbers = dropped if header.scope == seq and not is_imported else set()
            if body and is_imported and self._is_by_place(body):
                numbers = {body.source} if erasure > overridden.get(body.source, 0) else set()
            if header.origin and numbers:
                self._sources.setdefault((header.kind, header.valid_from), set()).update(numbers)
                self._erasures[header.origin] = erasure
                self._numbers |= numbers
        for event, body in imports:
            if self._is_by_place(body):
                self._file(records_of(transaction, event))

    @staticmethod
    def _is_by_place(body: ImportBody) -> bool:
        return body.format in _FORMATS and not body.all_by_id

    def _file(self, events: Iterator[Event]) -> None:
        for event in events:
            if isinstance(body := event.body, Scoped):
                header, self._has_survivors = event.header, True
                self._seen.file(_mark(body, header.valid_from, header.valid_to), event.seq)
                # A row's id was kept with its other columns.
                for name, value in getattr(body, "metadata", {}).items():
                    if name.lower() in ("id", "uuid", "memory_id") and (own := unique_id(value)):
                        self._seen.file(_id_mark(body, own), event.seq)

    def twin(self, item: Item) -> Event | None:
        if not self._has_survivors:
            return None
        seqs = self._seen.filed(_mark(*item.first_reading()))
        free = [seq for seq in seqs if not self._seen.is_claimed(seq)]
        return self._transaction.event(free[0]) if free else None

    def versions(self, item: Item, own_id: str) -> list[Event]:
        is_row = self._has_survivors and item.body.KIND != TurnBody.KIND
        seqs = self._seen.filed(_id_mark(item.body, own_id)) if is_row else []
        return [*map(self._transaction.event, seqs)]

    def was_erased(self, item: Item) -> Literal["yes", "no", "perhaps"]:
        kind, start = item.body.KIND, item.first_reading().valid_from
        if not (numbers := self._sources.get((kind, start))):
            return "no"
        # Its conversation's id is part of its place.
        is_named = unique_id(item.place[0].partition("/")[0].removeprefix("conversation "))
        is_timed = start is not None and start % clock.DAY != 0
        if _is_exact(start) or (is_timed and kind != TurnBody.KIND):
            return "yes"
        if is_named or is_timed:
            # What was pasted into a message was not imported then, and goes with the message.
            place = item.place[0].partition("/pasted")[0], item.place[1]
            if self._erasure_at(place, numbers):
                return "yes"
        return "no" if is_named else "perhaps"

    def has_other_at(self, place: Place, twin: Event | None) -> bool:
        """Whether another record came from that place, in a source that has lost some."""
        db, erased = self._transaction.db_without_waiting, self._transaction.controls.erased
        at = (origins.latest(db, place_origin(self._transaction, n, place)) for n in self._numbers)
        return any(seq and seq not in erased and seq != (twin and twin.seq) for seq in at)

    def erasure_of(self, conversation: str) -> int:
        """The erasure that took the beginning of a conversation, or 0."""
        places = ((f"conversation {conversation}", n) for n in range(1, _FIRST_MESSAGES + 1))
        return max(self._erasure_at(place, self._numbers) for place in places)

    def _erasure_at(self, place: Place, numbers: set[int]) -> int:
        places = (place_origin(self._transaction, number, place) for number in numbers)
        return max((self._erasures.get(origin, 0) for origin in places), default=0)
