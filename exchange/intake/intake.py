"""One pass over a source: each entry is imported, found already present, or skipped."""

from collections.abc import Callable, Container
from contextlib import suppress

from msgspec.structs import replace

from ...ledger.base import progress
from ...ledger.base.errors import InvalidInput, NotFound
from ...ledger.base.limits import MAX_PAGE_ITEMS
from ...ledger.event import Event
from ...ledger.kinds import TRAITS
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import UNTYPED, EntityBody
from ...ledger.kinds.imports import ImportBody
from ...ledger.transaction import Transaction
from ...text.decoding import without_surrogates
from ..reading.importer import OWN_EPISODE, Importer, Item, Named, Place, Skip, invalid
from ..reading.source import Source, Stop
from . import earlier
from .by_id import ById
from .checking import check, fingerprint
from .holdings import Holdings, as_revision
from .identities import Identities
from .linking import linked, name_of
from .tally import Known, Tally
from .todo_keys import TodoKeys
from .writer import Writer

# Saying one of these twice makes two records. Any other kind is held once.
_REPEATABLE = frozenset(kind for kind, traits in TRAITS.items() if traits.repeatable)
_SHOWN_SUSPECTS = 5
# Relations name their ends. So an entity is also filed by name, under this made-up place in the
# source, for the length of the import.
_BY_NAME = -1
_HELD = "the source has erased it, and a legal hold keeps it here; import again after its release"


def _is_placeholder(body: EntityBody) -> bool:
    return body.type == UNTYPED and not (body.confidence or body.properties)


class Intake:
    def __init__(
        self,
        transaction: Transaction,
        importer: Importer,
        source: Source,
        first_history: earlier.History,
        find_history: Callable[[], earlier.History],
        identities: Identities,
        *,
        skip_invalid: bool,
        retracts: bool,
        overrides_erasures: bool,
        offset: int,
        erased_ids: Container[str],
    ) -> None:
        self._transaction, self._importer, self._source = transaction, importer, source
        # Finding a source's history takes a pass over it, which records with ids do not need.
        self._find_history, self._has_history = find_history, False
        self.history, self._size = first_history, transaction.size
        self._number, self._retracts, self._seen = self._size + 1, retracts, identities.seen
        self.all_by_id = True
        self._skip_invalid, self._overrides_erasures = skip_invalid, overrides_erasures
        self._offset, self._erased_ids = offset, erased_ids
        self.has_export_ids = False
        self._tally, self._holdings = Tally(), Holdings(transaction)
        self._todo_keys = TodoKeys(transaction, lambda: importer.read(source))
        self._found: set[int] = set()
        self._has_shifted = False
        details = {"path": without_surrogates(str(source.archive or source.path))}
        if importer.name == "chat":
            details["episode"] = self.history.episode
        self.writer = Writer(transaction, importer.name, details)
        self._by_id = ById(transaction, identities, source, self.writer)
        # What an earlier import brought, and the source no longer has.
        self.missing: list[str] = []
        self.read = self.already_present = self.skipped = 0
        self.skips: list[Skip] = []
        # The first few new items that may be erased records which have moved within the source.
        self.suspects: list[str] = []

    def close(self) -> None:
        self._tally.close()

    def run(self) -> Event | None:
        """Returns the import's event, unless the source had nothing to add."""
        for entry in self._importer.read(self._source):
            is_placed = entry.own_id is None if isinstance(entry, Item) else bool(entry.erases)
            if is_placed:
                self.all_by_id = False
                self.load_history()
            self._enter(self._in_episode(entry) if isinstance(entry, Item) else entry)
        self._settle()
        unvisited = (
            seq for seq in self._tally.unvisited_erased() if not self._seen.is_claimed(seq)
        )
        if not (self._has_shifted or any(unvisited)):
            self.suspects.clear()
        return self._conclude() if self.writer.has_work else None

    def _in_episode(self, item: Item) -> Item:
        if (name := item.body.episode or "")[:1] != OWN_EPISODE:
            return item
        self.load_history()
        episode, former = self.history.episode + name[1:], item.former
        former = former and former._replace(body=replace(former.body, episode=episode))
        return replace(item, body=replace(item.body, episode=episode), former=former)

    def _settle(self) -> None:
        self._restate_what_changed_back()
        self._by_id.settle()
        self.already_present += self._by_id.present
        for seq, where in self._by_id.withdrawn.items():
            if self.writer.is_live(event := self._transaction.event(seq)):
                self._miss(event, where)

    def _miss(self, event: Event, name: str) -> None:
        self.missing.append(name)
        if self._retracts:
            self.writer.retract(event, "It is no longer in its source.")

    def _load(self, event: Event, is_own: bool) -> None:
        self._tally.add(event, is_claimed=False, is_own=is_own)

    def load_history(self) -> None:
        if self._has_history:
            return
        self._has_history, found = True, self._find_history()
        if found.number is not None:
            self.history, self._number = found, found.number
        transaction, imports = self._transaction, self.history.imports
        overridden = max((one.seq for one, body in imports if body.overrides_erasures), default=0)
        if self._overrides_erasures:
            overridden = transaction.size + 1

        def load(event: Event, is_own: bool) -> None:
            # A tombstone of the source's stays, so that it is not recorded a second time.
            if (
                event.body is not None
                or transaction.controls.erased[event.seq] > overridden
                or self._came_erased(event)
            ):
                self._load(event, is_own)

        for event in self.history.erased_elsewhere:
            self._load(event, True)
        for imported, _ in imports:
            for event in earlier.records_of(transaction, imported):
                load(event, True)
            for seq in imported.header.linked("found"):
                load(transaction.event(seq), False)

    def _came_erased(self, event: Event) -> bool:
        erasure = self._transaction.event(self._transaction.controls.erased[event.seq])
        return getattr(erasure.body, "selectors", ()) == ("imported",)

    def _origin(self, place: Place) -> str:
        return earlier.place_origin(self._transaction, self._number, place)

    def _enter(self, entry: Item | Skip) -> None:
        self.read += 1
        if not self.read % 500:
            progress.report("Importing", self.read)
        if isinstance(entry, Skip):
            if entry.withdraws:
                self._by_id.withdraw(entry, *entry.withdraws)
            targets = self._surviving_at(self._origin(entry.erases)) if entry.erases else []
            is_held = targets and not self.writer.erase_at_end(targets, "")
            self._skip(Skip(entry.where, _HELD) if is_held else entry)
            return
        try:
            check(entry.body)
            if entry.own_id is not None:
                if skip := self._by_id.take(entry, entry.own_id, self._take_by_place):
                    self._skip(skip)
                return
            origin = self._origin(entry.place)
            record_id = self._take(self._todo_keys.fitted(self._as_named_before(entry)), origin)
        except Stop:
            raise
        except InvalidInput as cause:
            self._skip(invalid(entry.where, cause))
            return
        self._tally.settle(origin, record_id)
        if entry.known_as is not None:
            self._tally.settle(self._origin(entry.known_as), record_id)
        if isinstance(entry.body, EntityBody):
            self._tally.settle(self._origin((entry.body.name, _BY_NAME)), record_id)

    def _as_named_before(self, item: Item) -> Item:
        """When its namesake leaves the source, an entity must not take that one's place."""
        if item.namesake_name is None or not isinstance(item.body, EntityBody):
            return item
        body = replace(item.body, name=item.namesake_name)
        return replace(item, body=body) if self._tally.entity_named(body) else item

    def _skip(self, skip: Skip) -> None:
        if skip.is_invalid and not self._skip_invalid:
            raise Stop(
                f"{self._source.path.name}, {skip.where}: {skip.reason}. Nothing was imported. "
                "Correct it, or pass `--skip-invalid` to leave such records out."
            )
        if self._offset <= self.skipped < self._offset + MAX_PAGE_ITEMS:
            self.skips.append(skip)
        self.skipped += 1

    def _take_by_place(self, item: Item, own_origin: str) -> None:
        self.load_history()
        self._take(item, own_origin, self._origin(item.place))

    def _take(self, item: Item, origin: str, place: str | None = None) -> str | None:
        """Returns the id of the record that stands for the item, or None if it stays erased."""
        tally = self._tally
        here = tally.at(place or origin) if self.history.number else []
        if item.erased_for is not None:
            self._take_tombstone(item, origin, bool(here))
            return None
        erased = [known for known in here if known.print is None]
        if self._is_copy_of_erased(item):
            return None
        body, has_lost_evidence = linked(self._transaction, item, self._ids_at)
        if body is None:
            self._keep_out(item, erased)
            return None
        mark = fingerprint(body, item.valid_from, item.valid_to)
        former = fingerprint(*item.former) if item.former and self.history.number else mark
        if same := next((known for known in here if known.print in (mark, former)), None):
            return self._find_present(same)
        twin = tally.like(mark) or (tally.like(former) if former != mark else None)
        starts = item.valid_from, item.first_reading().valid_from
        fits = [one for one in erased if one.kind == body.KIND and one.start in starts]
        if twin and body.KIND not in _REPEATABLE:
            self._has_shifted |= not twin.is_claimed and twin.origin is not None
            return self._find_present(twin)
        if twin and fits and body.KIND != "turn":
            self.already_present += 1
            return twin.id
        repeats = tally.has_erased and body.KIND not in _REPEATABLE and tally.is_kept_out(mark)
        if fits or repeats or has_lost_evidence:
            self._has_shifted |= twin is not None
            tally.keep_out(mark)
            self._keep_out(item, fits)
            return None
        if twin and not twin.is_claimed:
            self._has_shifted = True
            return self._find_present(twin)
        return self._add(item, body, origin, is_at_erased_place=bool(erased))

    def _is_copy_of_erased(self, item: Item) -> bool:
        self.has_export_ids |= bool(item.copy_of)
        if is_erased := bool(item.copy_of and self._is_erased(item.copy_of)):
            self._skip(Skip(item.where, f"it is a copy of {item.copy_of}, which was erased"))
        return is_erased

    def _is_erased(self, record_id: str) -> bool:
        with suppress(InvalidInput, NotFound):
            return self._transaction.by_id(record_id).body is None
        return record_id in self._erased_ids

    def _ids_at(self, item: Item, field: str, target: Place | Named) -> list[str | None]:
        if isinstance(target, Named):
            target = self._entity_place(item, field, target.name)
        return self._tally.outcome(self._origin(target))

    def _entity_place(self, item: Item, end: str, name: str) -> Place:
        origin = self._origin((name, _BY_NAME))
        if not self._tally.outcome(origin):
            bare = EntityBody(
                name=name, project=item.body.project, user=item.body.user, confidence=0.0
            )
            self._enter(Item(item.where, (f"{item.place[0]}/{end}", item.place[1]), bare))
            if any(self._tally.outcome(origin)):
                self._source.note(
                    f"The source has no entity {name[:60]!r}, which the relation at {item.where} "
                    "names. It is counted as one more entity: unless the ledger knows that name, "
                    "a placeholder with confidence 0."
                )
        return name, _BY_NAME

    def _find_present(self, known: Known) -> str:
        self._tally.claim(known)
        self.already_present += 1
        return known.id

    def _keep_out(self, item: Item, erased: list[Known]) -> None:
        for known in erased:
            self._tally.claim(known)
        if item.links and not erased:
            self._skip(Skip(item.where, "it rests on an erased record"))
            return
        self._skip(Skip(item.where, "the record from this place was erased from the ledger"))
        if not self._importer.has_ids:
            self._source.note(
                "Erased places stay out. If they hold other records by now, pass "
                "`--if-shifted import-all`."
            )

    def _add(self, item: Item, body: Scoped, origin: str, *, is_at_erased_place: bool) -> str:
        if isinstance(body, EntityBody):
            own = self._tally.entity_named(body)
            held = self._transaction.by_id(own) if own else self._holdings.entity(body)
            is_news = held is not None and (own or not self._holdings.already_says(held, body))
            if held is not None and is_news and not _is_placeholder(body):
                body, held = (
                    as_revision(body, held.id, name_of(self._transaction, held.id) or ""),
                    None,
                )
        else:
            held = self._holdings.twin(body, item.valid_from, item.valid_to)
            held = held or self._todo_keys.twin(body, item.valid_from)
        if held is not None:
            self._found.add(held.seq)
            self.already_present += 1
            return held.id
        if self._tally.has_erased and not self._importer.has_ids:
            self._weigh(item, is_at_erased_place)
        body = self._todo_keys.under_free_key(body)
        event = self.writer.append(body, item.valid_from, item.valid_to, origin)
        self._tally.add(event, is_claimed=True)
        return getattr(body, "about", event.id) if isinstance(item.body, EntityBody) else event.id

    def _weigh(self, item: Item, is_at_erased_place: bool) -> None:
        """A new item beside an erased place may have pushed the erased record along."""
        if is_at_erased_place or self._tally.could_be_erased(item.body.KIND, item.valid_from):
            if len(self.suspects) <= _SHOWN_SUSPECTS and item.where not in self.suspects:
                self.suspects.append(item.where)
            name, number = item.place
            beside = (self._tally.at(self._origin((name, number + step))) for step in (-1, 0, 1))
            self._has_shifted |= any(known.print is None for some in beside for known in some)

    def _surviving_at(self, origin: str) -> list[Event]:
        return [self._transaction.event(one.seq) for one in self._tally.at(origin) if one.print]

    def _take_tombstone(self, item: Item, origin: str, is_known: bool) -> None:
        targets = self._surviving_at(origin)
        if is_known and not targets:
            self.already_present += 1
            return
        if not targets:
            start, end = item.valid_from, item.valid_to
            targets = [self.writer.append(item.body, start, end, origin, withhold_body=True)]
        if self.writer.erase_at_end(targets, item.erased_for or "", item.body.erased_values()):
            self.writer.counts["tombstone"] += 1
        else:
            self._skip(Skip(item.where, _HELD))

    def _restate_what_changed_back(self) -> None:
        for event in map(self._transaction.event, self._tally.changed_back()):
            header, body = event.header, event.body
            if isinstance(body, EntityBody):
                body = as_revision(body, event.id, body.name)
            if isinstance(body, Scoped):
                kept = [one for one in body.evidence if self._transaction.by_id(one).body]
                times = header.valid_from, header.valid_to
                self.writer.append(replace(body, evidence=kept), *times, header.origin)
                self.already_present -= 1

    def _conclude(self) -> Event:
        body = ImportBody(
            format=self._importer.name,
            source=self._number,
            read=self.read,
            imported=self.writer.counts.total(),
            already_present=self.already_present,
            skipped=self.skipped,
            counts=dict(sorted(self.writer.counts.items())),
            overrides_erasures=self._overrides_erasures,
            all_by_id=self.all_by_id,
        )
        origin = earlier.path_origin(self._transaction, self._importer, self._source)
        return self.writer.conclude(body, origin, sorted(self._found | self._by_id.found))
