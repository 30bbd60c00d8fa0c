"""Writing one import: its opening note, its records, its event, and the source's erasures."""

from collections import Counter

from msgspec.structs import replace

from ...ledger import clock
from ...ledger.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.imports import ImportBody
from ...ledger.kinds.records import NoteBody
from ...ledger.transaction import Transaction
from .. import writing
from ..erasure.destruction import destroy
from ..erasure.lineage import trace


class Writer:
    def __init__(self, transaction: Transaction, format: str, details: dict[str, str]) -> None:
        self._transaction, self._format, self._details = transaction, format, details
        self._note: Event | None = None
        self._to_erase: dict[str, list[Event]] = {}
        self.counts: Counter[str] = Counter()
        self.erased = 0

    def append(
        self,
        body: Scoped,
        start: int | None,
        end: int | None,
        origin: str | None,
        *,
        withhold_body: bool = False,
    ) -> Event:
        if end is not None and end <= (self._transaction.now if start is None else start):
            began = "now, as it has no start" if start is None else clock.to_text(start)
            raise InvalidInput(f"it ends ({clock.to_text(end)}) before it begins ({began})")
        sources = [one for one in body.sources if not one.startswith("import:")]
        event = writing.append(
            self._transaction,
            replace(body, sources=[*sources, f"import:{self._format}:{self._opening().id}"]),
            valid_from=start,
            valid_to=end,
            origin=origin,
            withhold_body=withhold_body,
        )
        if not withhold_body:
            self.counts[body.KIND] += 1
        return event

    def erase_at_end(self, targets: list[Event], reason: str) -> None:
        self._to_erase.setdefault(reason, []).extend(targets)
        self.counts["tombstone"] += 1

    def conclude(self, body: ImportBody, origin: str, found: list[int]) -> Event:
        """`found` are other writers' records that stand for some of the source's."""
        transaction = self._transaction
        links = {"note": [self._opening().seq]} | ({"found": found} if found else {})
        event = transaction.append(body, links=links, origin=origin)
        for reason, targets in self._to_erase.items():
            pending = [one for one in targets if one.seq not in transaction.controls.erased]
            withheld = [one for one in pending if one.body is None]
            # What the source has erased since an earlier import goes with its lineage.
            pending = withheld + list(trace(transaction, pending).events.values())
            if pending:
                note = NoteBody(reason=reason or None)
                destroy(transaction, pending, selectors=("imported",), note=note)
                self.erased += len(pending)
        return event

    def _opening(self) -> Event:
        if self._note is None:
            links = writing.append_note(self._transaction, NoteBody(details=self._details))
            self._note = self._transaction.event(links["note"][0])
        return self._note
