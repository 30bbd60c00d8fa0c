"""One pass over a source: each entry is imported, found already present, or skipped."""

from collections import Counter
from typing import Any

from msgspec.structs import replace

from ...ledger import chain, clock, progress
from ...ledger.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.imports import ImportBody
from ...ledger.kinds.records import NoteBody, TurnBody
from ...ledger.limits import MAX_PAGE_ITEMS
from ...ledger.transaction import Transaction
from .. import writing
from ..erasure.destruction import destroy
from ..erasure.lineage import trace
from . import earlier
from .checking import check, fingerprint
from .importer import Importer, Item, Place, Skip, invalid
from .source import Source
from .tally import Known, Tally

_ERASED_HERE = "it was erased from this ledger"
_REPEATABLE = frozenset({"turn", "summary", "fact"})
_SHOWN_SUSPECTS = 5


class Intake:
    def __init__(
        self,
        transaction: Transaction,
        importer: Importer,
        source: Source,
        history: earlier.History,
        *,
        skip_invalid: bool,
        overrides_erasures: bool,
        offset: int,
    ) -> None:
        self._transaction, self._importer, self._source = transaction, importer, source
        self._history, self._number = history, history.number or transaction.size + 1
        self._skip_invalid, self._overrides_erasures = skip_invalid, overrides_erasures
        self._offset = offset
        self._tally = Tally()
        self._note: Event | None = None
        self._to_erase: dict[str, list[Event]] = {}
        self._has_shifted = False
        self.read = self.already_present = self.skipped = self.erased = 0
        self.counts: Counter[str] = Counter()
        self.skips: list[Skip] = []
        # Where the first new items are that might be erased records in other places.
        self.suspects: list[str] = []

    def close(self) -> None:
        self._tally.close()

    def run(self) -> Event | None:
        """Returns the import's event, unless the source had nothing to add."""
        self._load_earlier()
        for entry in self._importer.read(self._source):
            self.read += 1
            if isinstance(entry, Skip):
                self._skip(entry)
            else:
                try:
                    self._take(entry)
                except InvalidInput as cause:
                    self._skip(invalid(entry.where, cause))
            if not self.read % 500:
                progress.report("Importing", self.read)
        self._restate_what_changed_back()
        if not (self._has_shifted or self._tally.has_unvisited_erased()):
            self.suspects.clear()
        return self._conclude() if self.counts or self._to_erase else None

    def _load_earlier(self) -> None:
        transaction, imports = self._transaction, self._history.imports
        overridden = max(
            (event.seq for event, body in imports if body.overrides_erasures), default=0
        )
        if self._overrides_erasures:
            overridden = transaction.size + 1
        for imported, _ in imports:
            for event in earlier.records_of(transaction, imported):
                if isinstance(event.body, Scoped):
                    self._tally.add(event, self._print_of(event, event.body), is_claimed=False)
                elif transaction.controls.erased[event.seq] > overridden:
                    self._tally.add(event, None, is_claimed=False)

    def _print_of(self, event: Event, body: Scoped) -> bytes:
        header = event.header
        return fingerprint(body, header.valid_from, header.valid_to, self._history.episode)

    def _origin(self, place: Place) -> str:
        name = place[0].encode(errors="backslashreplace").decode()
        ledger_id = self._transaction.controls.ledger_id
        return chain.origin(ledger_id, f"import/{self._number}", f"{name}\n{place[1]}")

    def _skip(self, skip: Skip) -> None:
        if skip.is_invalid and not self._skip_invalid:
            raise InvalidInput(
                f"{self._source.path.name}, {skip.where}: {skip.reason}. Nothing was imported. "
                "Correct it, or pass `--skip-invalid` to leave such records out."
            )
        if self._offset <= self.skipped < self._offset + MAX_PAGE_ITEMS:
            self.skips.append(skip)
        self.skipped += 1

    def _take(self, item: Item) -> None:
        check(item.body)
        tally, origin = self._tally, self._origin(item.place)
        here = tally.at(origin) if self._history.imports else []
        if item.erased_for is not None:
            return self._take_tombstone(item, origin, here)
        erased = [known for known in here if known.print is None]
        body = self._linked(item)
        if body is None:
            return self._keep_out(item, origin, erased)
        mark = fingerprint(body, item.valid_from, item.valid_to, self._history.episode)
        if same := next((known for known in here if known.print == mark), None):
            return self._find_present(origin, same)
        twin = tally.like(mark)
        fits = [one for one in erased if (one.kind, one.start) == (body.KIND, item.valid_from)]
        if fits or (tally.has_erased and not twin and self._repeats_erased(body, mark)):
            self._has_shifted |= twin is not None
            tally.keep_out(mark)
            return self._keep_out(item, origin, fits)
        if twin and not (twin.is_claimed and body.KIND in _REPEATABLE):
            self._has_shifted |= not twin.is_claimed
            return self._find_present(origin, twin)
        if tally.has_erased and not self._importer.has_ids:
            self._weigh(item, is_at_erased_place=bool(erased))
        event = self._append(body, item.valid_from, item.valid_to, origin)
        tally.add(event, mark, is_claimed=True)
        return tally.settle(origin, event.id)

    def _repeats_erased(self, body: Scoped, mark: bytes) -> bool:
        return body.KIND not in _REPEATABLE and self._tally.is_kept_out(mark)

    def _linked(self, item: Item) -> Scoped | None:
        """The body with ids for places. None if it cannot stand without an erased record."""
        fields: dict[str, Any] = {}
        for name, target in item.links.items():
            places = target if isinstance(target, list) else [target]
            ids = [one for place in places for one in self._tally.outcome(self._origin(place))]
            if None in ids and (name != "evidence" or not any(ids)):
                return None
            if isinstance(target, list):
                fields[name] = [*dict.fromkeys(filter(None, ids))]
            elif ids:
                fields[name] = ids[0]
            else:
                raise InvalidInput("it refers to a record that was left out")
        return replace(item.body, **fields) if fields else item.body

    def _find_present(self, origin: str, known: Known) -> None:
        self._tally.claim(known, self._transaction.header(known.seq).slot)
        self._tally.settle(origin, known.id)
        self.already_present += 1

    def _keep_out(self, item: Item, origin: str, erased: list[Known]) -> None:
        for known in erased:
            self._tally.claim(known)
        self._tally.settle(origin, None)
        reason = _ERASED_HERE if erased or not item.links else "it rests on an erased record"
        self._skip(Skip(item.where, reason))

    def _weigh(self, item: Item, *, is_at_erased_place: bool) -> None:
        """A new item beside an erased place may have pushed the erased record along."""
        if is_at_erased_place or self._tally.could_be_erased(item.body.KIND, item.valid_from):
            if len(self.suspects) <= _SHOWN_SUSPECTS and item.where not in self.suspects:
                self.suspects.append(item.where)
            name, number = item.place
            beside = (self._tally.at(self._origin((name, number + step))) for step in (-1, 0, 1))
            self._has_shifted |= any(known.print is None for some in beside for known in some)

    def _take_tombstone(self, item: Item, origin: str, here: list[Known]) -> None:
        self._tally.settle(origin, None)
        targets = [self._transaction.event(known.seq) for known in here if known.print]
        if here and not targets:
            self.already_present += 1
            return
        if targets:
            self.counts["tombstone"] += 1
        else:
            start, end = item.valid_from, item.valid_to
            targets = [self._append(item.body, start, end, origin, withhold_body=True)]
        self._to_erase.setdefault(item.erased_for or "", []).extend(targets)

    def _append(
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
        label = f"import:{self._importer.name}:{self._opening_note().id}"
        body = replace(body, sources=[*sources, label])
        if isinstance(body, TurnBody) and body.episode is None:
            body = replace(body, episode=self._history.episode)
        event = writing.append(
            self._transaction,
            body,
            valid_from=start,
            valid_to=end,
            origin=origin,
            withhold_body=withhold_body,
        )
        self.counts["tombstone" if withhold_body else body.KIND] += 1
        return event

    def _opening_note(self) -> Event:
        if self._note is None:
            details = {"path": str(self._source.path).encode(errors="replace").decode()}
            if self._importer.name == "chat":
                details["episode"] = self._history.episode
            links = writing.append_note(self._transaction, NoteBody(details=details))
            self._note = self._transaction.event(links["note"][0])
        return self._note

    def _restate_what_changed_back(self) -> None:
        for event in map(self._transaction.event, self._tally.changed_back()):
            if isinstance(event.body, Scoped):
                header = event.header
                self._append(event.body, header.valid_from, header.valid_to, header.origin)
                self.already_present -= 1

    def _conclude(self) -> Event:
        transaction = self._transaction
        body = ImportBody(
            format=self._importer.name,
            source=self._number,
            read=self.read,
            imported=self.counts.total(),
            already_present=self.already_present,
            skipped=self.skipped,
            counts=dict(sorted(self.counts.items())),
            overrides_erasures=self._overrides_erasures,
        )
        links = {"note": [self._opening_note().seq]}
        origin = earlier.path_origin(transaction, self._importer, self._source)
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
