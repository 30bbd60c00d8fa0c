"""Reading sources into a ledger in memory, and telling when they have changed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...book import Book
from ...exchange.importers.mapping import read_mapping
from ...ledger.base.errors import Error, InvalidInput
from ...ledger.in_memory import MemoryStore
from ...ledger.kinds.base import Scoped
from ...ledger.snapshot import Snapshot
from ...ledger.sqlite.file import resolve
from ...projections.tables import catalog
from ..core.masked_store import MaskedView
from .settings import Place

_SKIPS_SHOWN = 5


class SourceRead(msgspec.Struct, frozen=True, kw_only=True):
    """What came of one source. Its records have the seqs from `first` to `last`."""

    name: str
    path: str
    first: int
    last: int
    format: str | None = None
    records: int = 0
    skipped: int = 0
    remarks: Sequence[str] = ()
    problem: str | None = None


class _Store(MemoryStore):
    view: MaskedView | None = None

    def prepared(self, snapshot: Snapshot) -> Snapshot:
        return self.view.of(snapshot) if self.view else super().prepared(snapshot)


class Reading(Book):
    """The sources as they were at one moment, each in a project of its name."""

    def __init__(self, places: Sequence[Place], view: MaskedView | None) -> None:
        # Any path but a source's own, which an import would take for the ledger itself.
        self._store = store = _Store(Path(os.devnull), catalog.Projector())
        self.sources = [self._read(place) for place in places]
        with store.read() as snapshot:
            self.identities = dict(_identities(snapshot))
        store.read_only, store.view = True, view

    def _read(self, place: Place) -> SourceRead:
        options = msgspec.structs.asdict(place)
        name, size = options.pop("name"), self._size()
        read = SourceRead(name=name, path=place.path, first=size + 1, last=size)
        try:
            report = self.import_file(project=name, skip_invalid=True, **options)
        except Error as cause:
            return replace(read, problem=_as_viewed(str(cause)))
        skips = [f"{one.place}: {one.reason}" for one in report.skips.items[:_SKIPS_SHOWN]]
        return replace(
            read,
            last=self._size(),
            format=report.format,
            records=report.imported,
            skipped=report.skipped,
            remarks=[*map(_as_viewed, report.notes[:_SKIPS_SHOWN]), *skips],
        )

    def _size(self) -> int:
        with self._store.read() as snapshot:
            return snapshot.size


def _as_viewed(message: str) -> str:
    """An import's message, for someone who asked for no import."""
    for said, meant in (
        (" Nothing was imported.", ""),
        (" to import.", "."),
        ("be imported", "be read"),
        ("`--from` names", "`format` in --settings names"),
        ("`--encoding`", "`encoding` in --settings"),
        ("Pass `--date-order dmy` or `--date-order mdy`", "Set `date_order` in --settings"),
    ):
        message = message.replace(said, meant)
    return message


def _identities(snapshot: Snapshot) -> Iterator[tuple[str, int]]:
    """Each reading gives new ids. What is the same record in the next one has the same number."""
    for event in snapshot.events():
        if isinstance(body := event.body, Scoped):
            name = body.slot_key() or body.display_text()
            yield event.id, hash((body.scope(), body.KIND, body.episode, name))


def named(places: Sequence[Place]) -> list[Place]:
    """With whole paths, and a name for each that has none."""
    given = [one.name for one in places if one.name]
    if len(set(given)) < len(given):
        raise InvalidInput("Two sources have the same name. Give each its own.")
    taken, found = set(given), []
    for place in places:
        if not place.path:
            raise InvalidInput("A source's path is empty. Name a file or a folder.")
        path = resolve(place.path)
        name, number = place.name or path.name or "root", 1
        while not place.name and name in taken:
            name = f"{path.name} ({(number := number + 1)})"
        taken.add(name)
        mapping = place.mapping and str(resolve(place.mapping))
        found.append(replace(place, path=str(path), name=name, mapping=mapping))
    return found


def stamp(places: Sequence[Place]) -> int:
    """Differs once a file of these sources is written, added, moved or deleted."""
    stamps = []
    for path in (path for place in places for path in _files_of(place)):
        with suppress(OSError):
            status = os.stat(path)
            # A reader of a database makes and removes an empty WAL.
            if status.st_size or not path.endswith("-wal"):
                times = status.st_mtime_ns, status.st_ctime_ns
                stamps.append((path, status.st_ino, status.st_size, times))
    return hash(frozenset(stamps))


def _files_of(place: Place) -> Iterator[str]:
    # Hidden files are an editor's own, and it writes them all the time.
    for folder, folders, names in os.walk(place.path):
        folders[:] = (one for one in folders if one[0] != "." and one != "node_modules")
        yield from (os.path.join(folder, one) for one in names if one[0] != ".")
    if os.path.isdir(place.path):
        return
    paths = [place.path, *filter(None, [place.mapping])]
    if (mapping := Path(paths[-1])).suffix.lower() in (".yaml", ".yml") or place.mapping:
        # Reading the source reports a mapping that is not valid.
        with suppress(Error, OSError):
            for database in read_mapping(mapping):
                written = filter(None, (database.path, *database.attach.values()))
                paths += (str(resolve(mapping.parent / Path(one).expanduser())) for one in written)
    yield from (path + suffix for path in paths for suffix in ("", "-wal"))
