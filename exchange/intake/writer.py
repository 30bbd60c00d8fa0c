"""Writing one import: its opening note, its records, its event, and the source's erasures."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.imports import ImportBody
from ...ledger.kinds.records import FactBody, NoteBody, RetractionBody, SummaryBody, TurnBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...memory.core import writing
from ...memory.erasure.destruction import destroy
from ...memory.erasure.lineage import Lineage, trace, with_dependents
from ...memory.erasure.plan import plan
from ...memory.erasure.values import erased_values
from ...projections.state.holds import held_in
from ...projections.state.mentions import mentioning
from ...projections.state.standing import moment_of, standing_of


def is_imported(event: Event) -> bool:
    return any(one.startswith("import:") for one in getattr(event.body, "sources", ()))


class Writer:
    def __init__(self, transaction: Transaction, format: str, details: dict[str, str]) -> None:
        self._transaction, self._format, self._details = transaction, format, details
        self._note: Event | None = None
        self._to_erase: dict[str, list[Event]] = {}
        self._values: set[str] = set()
        self.counts: Counter[str] = Counter()
        self.erased = self.retracted = 0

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
            replace(body, sources=[*sources, self._name()]),
            valid_from=start,
            valid_to=end,
            origin=origin,
            withhold_body=withhold_body,
        )
        if not withhold_body:
            self.counts[body.KIND] += 1
        return event

    def retract(self, event: Event, reason: str, *, is_counted: bool = True) -> None:
        if isinstance(body := event.body, Scoped):
            scope = writing.scope_of(body)
            ending = RetractionBody(about=event.id, reason=reason, sources=[self._name()], **scope)
            writing.append(self._transaction, ending)
            self.retracted += is_counted

    def is_live(self, event: Event) -> bool:
        transaction = self._transaction
        return standing_of(transaction, event.header, moment_of(transaction)).state == "live"

    def was_replaced(self, event: Event) -> bool:
        """Whether an import retracted or superseded it, as opposed to a person or an agent."""
        transaction = self._transaction
        cause = standing_of(transaction, event.header, moment_of(transaction)).cause
        return cause is not None and is_imported(transaction.event(cause))

    def _name(self) -> str:
        return f"import:{self._format}:{self._opening().id}"

    def erase_at_end(self, targets: list[Event], reason: str, values: Iterable[str] = ()) -> bool:
        """False if a legal hold keeps one. Records that mention `values` are flagged."""
        transaction = self._transaction
        whole = [one.seq for one in targets if one.body is not None]
        if whole and held_in(transaction, whole):
            return False
        self._to_erase.setdefault(reason, []).extend(targets)
        self._values.update(values)
        return True

    @property
    def has_work(self) -> bool:
        return bool(self._note or self._to_erase)

    def conclude(self, body: ImportBody, origin: str, found: list[int]) -> Event:
        """`found` are other writers' records that stand for some of the source's."""
        links = {"note": [self._opening().seq]} | ({"found": found} if found else {})
        event = self._transaction.append(body, links=links, origin=origin)
        # A tombstone's reason goes first, so that the erasure of its copies is filed under it.
        for reason in sorted(self._to_erase, reverse=True):
            self._erase(self._to_erase[reason], reason)
        return event

    def _erase(self, targets: list[Event], reason: str) -> None:
        transaction = self._transaction
        pending = [one for one in targets if one.seq not in transaction.controls.erased]
        planned = plan(transaction, pending, _trace, None)
        lineage = planned.lineage
        gone = [one for one in pending if one.body is None] + lineage.in_order()
        if gone:
            values = erased_values(lineage, self._values)
            mentions = mentioning(transaction, values, lineage.events) if values else ()
            destroy(
                transaction,
                gone,
                selectors=("imported",),
                note=NoteBody(reason=None if values.found_in(reason) else reason or None),
                mentions=[one.seq for one in mentions],
                outstanding=[*planned.outstanding],
            )
            self.erased += len(gone)

    def _opening(self) -> Event:
        if self._note is None:
            links = writing.append_note(self._transaction, NoteBody(details=self._details))
            self._note = self._transaction.event(links["note"][0])
        return self._note


def _trace(snapshot: Snapshot, selected: Sequence[Event], spared: Iterable[int]) -> Lineage:
    """What an earlier import brought and the source has erased since.

    A fact takes the whole exchange that its summary covers, as it does in the source. A turn takes
    no facts: the source says which of those are erased.
    """
    lineage = trace(snapshot, [one for one in selected if isinstance(one.body, FactBody)], spared)
    summaries = [one for one in lineage.in_order() if isinstance(one.body, SummaryBody)]
    covered = [snapshot.event(seq) for one in summaries for seq in one.header.linked("covers")]
    for event in (*selected, *(one for one in covered if isinstance(one.body, TurnBody))):
        lineage.add(event, "depends_on_erased")
    return with_dependents(snapshot, lineage)
