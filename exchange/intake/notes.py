"""Importing notes again. A note is its path, and the text imported last is the current one."""

from pathlib import Path, PurePosixPath
from typing import Any

from msgspec.structs import replace

from ...ledger.base.errors import InvalidInput, NotFound
from ...ledger.event import Event, seq_of
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.graph import RelationBody
from ...ledger.kinds.records import MemoryBody, NoteBody
from ...projections.tables import names, records
from ..importers.markdown import key_of
from ..reading.importer import Item, Skip
from . import earlier
from .checking import fingerprint
from .intake import Intake
from .linking import linked


def _content(body: Scoped) -> bytes:
    return fingerprint(replace(body, key=None), None, None)


class NoteIntake(Intake):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # The origins of the notes that the folder holds, and the ids of what stands for them.
        self._visited: set[str] = set()
        self._standing: set[int] = set()
        self._added: dict[str, str] = {}
        self._erased_links: set[tuple[int, ...]] = set()
        self._links: dict[tuple[int, ...], Event] = {}
        self._had_notes = bool(
            records.find(self._transaction.db, records.Selection(kinds=[MemoryBody.KIND]), limit=1)
        )

    def _load(self, event: Event, is_own: bool) -> None:
        """A link is known by its ends, since its number in a note changes with any edit."""
        if event.header.kind != RelationBody.KIND:
            super()._load(event, is_own)
            return
        ends = (*event.header.linked("from"), *event.header.linked("to"))
        if event.body is None:
            self._erased_links.add(ends)
        elif is_own and self._is_in_scope(event):
            self._links[ends] = event

    def _skip(self, skip: Skip) -> None:
        # A note that cannot be read is still there.
        if skip.where.lower().endswith((".md", ".markdown")):
            self.load_history()
            self._visited.add(self._origin((key_of(skip.where), 0)))
        super()._skip(skip)

    def _take(self, item: Item, origin: str, place: str | None = None) -> str | None:
        if not isinstance(item.body, MemoryBody):
            return self._take_link(item, origin)
        self._visited.add(origin)
        here = self._tally.at(origin)
        for known in here:
            self._tally.claim(known)
        if self._is_copy_of_erased(item):
            return None
        last = self._last_in_scope([self._transaction.event(one.seq) for one in here])
        if last is not None and last.body is None:
            self._keep_out(item, here)
            return None
        body = self._under_own_key(item, item.body, last)
        is_same = last and isinstance(last.body, Scoped) and _content(last.body) == _content(body)
        if last and is_same and not self._is_stale(last, body):
            self.already_present += 1
            self._standing.add(last.seq)
            return last.id
        newest, start = self._newest(body), item.valid_from
        if newest and start is not None and start < newest.header.start + (not is_same):
            start = None
        if last is not None:
            record_id = self.writer.append(body, start, None, origin).id
        else:
            key, item = item.place[0], replace(item, valid_from=start)
            self._added[body.text] = self._added[PurePosixPath(key).name] = key
            record_id = self._add(item, body, origin, is_at_erased_place=False)
        self._standing.add(seq_of(record_id))
        return record_id

    def _is_in_scope(self, event: Event) -> bool:
        """One folder may be imported for several users or projects. Each has its own copy."""
        body, source = event.body, self._source
        return isinstance(body, Scoped) and body.scope() == Scope(source.project, source.user)

    def _last_in_scope(self, newest_first: list[Event]) -> Event | None:
        """An erased version may be anyone's, unless a surviving one shows this scope's number."""
        own = next(filter(self._is_in_scope, newest_first), None)
        if own is None:
            return next((one for one in newest_first if one.body is None), None)
        return next(one for one in newest_first if one.header.scope == own.header.scope)

    def _weigh(self, item: Item, is_at_erased_place: bool) -> None:
        """A new link is no erased note under a new name."""
        if isinstance(item.body, MemoryBody):
            super()._weigh(item, is_at_erased_place)

    def _is_stale(self, last: Event, body: MemoryBody) -> bool:
        """Whether an import ended it. What a person or an agent did to it since stands."""
        if not isinstance(last.body, MemoryBody) or last.body.key != body.key:
            return True
        if self.writer.is_live(last):
            return last.body.search_metadata != body.search_metadata
        return self.writer.was_replaced(last)

    def _newest(self, body: MemoryBody) -> Event | None:
        """The version under that key which began last."""
        if not self._had_notes:
            return None
        db = self._transaction.db_without_waiting
        if (scope := names.scope_number(db, body.scope())) is None:
            return None
        keyed = records.Selection(scopes=[scope], kinds=[body.KIND], key=body.key)
        events = map(self._transaction.event, records.find(db, keyed))
        begun = (one for one in events if one.header.start <= self._transaction.now)
        return max(begun, key=lambda one: (one.header.start, one.seq), default=None)

    def _under_own_key(self, item: Item, body: MemoryBody, last: Event | None) -> MemoryBody:
        """Another folder's note of the same name keeps its key. This gains its folder's name."""
        path = self._source.path
        folder = (path.stem if self._source.archive else path.name) or "notes"
        folder = folder if self._source.folder else path.parent.name
        mine = (
            replace(body, key=last.body.key) if last and isinstance(last.body, MemoryBody) else body
        )
        for number in range(1, self._transaction.size + 2):
            holder = self._newest(mine) or self._waiting(mine)
            if item.copy_of or holder is None or self._is_same_note(holder, item, last):
                break
            prefix = folder if number == 1 else f"{folder} ({number})"
            mine = replace(body, key=f"{prefix}/{body.key}")
        if mine.key != body.key and last is None:
            self._source.note(
                f"{body.key!r} is another memory's key, so {item.where} is {mine.key!r}."
            )
        return mine

    def _waiting(self, body: MemoryBody) -> Event | None:
        """A note of this import that has taken the key."""
        waiting = self._transaction.waiting
        slot = waiting.slots.get((waiting.scopes.get(body.scope(), 0), body.KIND, body.key or ""))
        return self._transaction.event(slot) if slot and slot > self._size else None

    def _is_same_note(self, holder: Event, item: Item, last: Event | None) -> bool:
        body = holder.body
        if not isinstance(body, MemoryBody) or holder.header.origin == self._origin(item.place):
            return True
        imports = [one for one in body.sources if one.startswith("import:markdown:")]
        if not imports:
            # Someone wrote over this note here, or had the same text first.
            return last is not None or _content(body) == _content(item.body)
        try:
            note = self._transaction.by_id(imports[0].rpartition(":")[2]).body
        except (InvalidInput, NotFound):
            return False
        root = Path(note.details.get("path", "")) if isinstance(note, NoteBody) else Path()
        file = self._source.path / item.where if self._source.folder else self._source.path
        # The same file, imported once by itself and once with its folder.
        return file == root or file.with_suffix("") == root / (body.key or "")

    def _take_link(self, item: Item, origin: str) -> str | None:
        body, _ = linked(self._transaction, item, self._ids_at)
        ends = (seq_of(body.subject), seq_of(body.object)) if isinstance(body, RelationBody) else ()
        if body is None or ends in self._erased_links:
            self._keep_out(item, [])
            return None
        held = self._links.pop(ends, None)
        if held and not self.writer.was_replaced(held):
            self.already_present += 1
            return held.id
        return self._add(item, body, origin, is_at_erased_place=False)

    def _settle(self) -> None:
        """Report the notes that have gone, and end the links that no note has any more."""
        transaction, writer = self._transaction, self.writer
        if self._source.folder is None:
            return
        self.load_history()
        gone = set()
        for imported, _ in self.history.imports:
            for event in earlier.records_of(transaction, imported):
                if event.header.origin in self._visited or not self._is_in_scope(event):
                    continue
                if isinstance(body := event.body, MemoryBody) and writer.is_live(event):
                    name = PurePosixPath(body.key or "").name
                    moved = self._added.get(body.text) or self._added.get(name)
                    self._miss(event, f"{body.key}" + (f" (now {moved})" if moved else ""))
                    gone.add(event.seq)
        for ends, link in self._links.items():
            is_unread = ends[0] not in self._standing and writer.is_live(transaction.event(ends[0]))
            is_kept = is_unread or (ends[0] in self._standing and ends[1] in gone)
            if writer.is_live(link) and (not is_kept or (self._retracts and gone & {*ends})):
                writer.retract(link, "Its note no longer has this link.", is_counted=False)
