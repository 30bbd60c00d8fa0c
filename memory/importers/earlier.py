"""Whether a source was imported before: at this path, or as a file that has since been moved."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

from msgspec.structs import replace

from ...ledger import chain
from ...ledger.errors import Conflict
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.imports import ImportBody
from ...ledger.kinds.records import NoteBody, TurnBody
from ...ledger.snapshot import Snapshot
from ...projections import names
from .checking import fingerprint
from .importer import OWN_EPISODE, Importer, Item
from .source import Source

_SAMPLE = 48


@dataclass
class History:
    """A source's earlier imports, oldest first."""

    # The episode of the messages that name none.
    episode: str
    imports: list[tuple[Event, ImportBody]] = field(default_factory=list)

    @property
    def number(self) -> int | None:
        return self.imports[0][1].source if self.imports else None


def path_origin(snapshot: Snapshot, importer: Importer, source: Source) -> str:
    place = f"{importer.name}\n{source.path.as_uri()}"
    return chain.origin(snapshot.controls.ledger_id, "import", place)


def records_of(snapshot: Snapshot, imported: Event) -> Iterator[Event]:
    events = snapshot.events(imported.header.linked("note")[0] + 1, imported.seq - 1)
    return (event for event in events if event.header.origin)


def history_of(snapshot: Snapshot, importer: Importer, source: Source, if_shifted: str) -> History:
    by_source: dict[int, list[tuple[Event, ImportBody]]] = {}
    for event, body in snapshot.controls.of_kind(ImportBody):
        if body.format == importer.name:
            by_source.setdefault(body.source, []).append((event, body))
    stem = source.path.stem.encode(errors="replace").decode()
    known = [
        History(_details(snapshot, imports[-1][0]).get("episode", stem), imports)
        for imports in reversed(by_source.values())
    ]
    if known and importer.has_ids:
        return known[0]
    if known and (same := _recognised(snapshot, importer, source, known, if_shifted)):
        return same
    free = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
    return History(
        next(one for one in free if not names.episode_number(snapshot.db, source.project, one))
    )


def _details(snapshot: Snapshot, imported: Event) -> dict[str, str]:
    note = snapshot.event(imported.header.linked("note")[0]).body
    return note.details if isinstance(note, NoteBody) else {}


def _recognised(
    snapshot: Snapshot, importer: Importer, source: Source, known: list[History], if_shifted: str
) -> History | None:
    """No hash of a file is kept, as it would outlive erasure. Surviving records are compared."""
    here, opening = path_origin(snapshot, importer, source), _opening(importer, source)
    imports = [(history, *one) for history in known for one in history.imports]
    doubtful = None
    for history, event, body in sorted(imports, key=lambda one: one[1].header.origin != here):
        sample = list(islice(records_of(snapshot, event), _SAMPLE))
        whole = [one for one in sample if one.body is not None and not one.header.links]
        found = sum(not opening.prints.isdisjoint(_prints(one, history)) for one in whole)
        is_alike, has_erased = found * 2 >= len(whole), any(one.body is None for one in sample)
        # Different conversations often begin alike, and are saved under one name.
        is_dialogue = set(body.counts) == {TurnBody.KIND}
        if event.header.origin == here:
            if is_alike or has_erased or not is_dialogue:
                return history
        elif found and (found == len(whole) or (is_alike and not is_dialogue)):
            return history
        elif is_alike and doubtful is None and _has_erased(snapshot, event):
            has_name = Path(_details(snapshot, event).get("path", "")).name == source.path.name
            starts = [one.header.valid_from for one in sample[:1]]
            has_shape = min(body.read, 2 * _SAMPLE) == opening.size and starts == opening.starts
            if found or has_name or has_shape:
                doubtful = history, event
    if doubtful is None or if_shifted == "import-all":
        return None
    if if_shifted == "same-places":
        return doubtful[0]
    raise Conflict(
        f"{source.path.name} may be a copy of the source of import {doubtful[1].id}, whose records "
        "were erased here, and too few are left to compare. Nothing was imported. If it is that "
        "source, pass `--if-shifted same-places`. If it is another, `--if-shifted import-all`."
    )


@dataclass
class _Opening:
    prints: set[bytes]
    size: int
    starts: list[int | None]


def _opening(importer: Importer, source: Source) -> _Opening:
    with closing(entry for entry in importer.read(source)) as entries:
        first = list(islice(entries, 2 * _SAMPLE))
    items = [one for one in first if isinstance(one, Item)]
    prints = set()
    for item in items:
        try:
            prints.add(fingerprint(item.body, item.valid_from, item.valid_to))
        except (ValueError, TypeError, OverflowError, RecursionError):
            continue  # The import itself reports it.
    return _Opening(prints, len(first), [item.valid_from for item in items[:1]])


def _prints(event: Event, history: History) -> Iterator[bytes]:
    """As the source would give the record, whether or not it names the episode."""
    body, times = event.body, (event.header.valid_from, event.header.valid_to)
    if isinstance(body, Scoped):
        yield fingerprint(body, *times)
    if isinstance(body, TurnBody) and body.episode:
        unnamed = OWN_EPISODE + body.episode.removeprefix(history.episode)
        yield fingerprint(replace(body, episode=unnamed), *times)


def _has_erased(snapshot: Snapshot, imported: Event) -> bool:
    first = imported.header.linked("note")[0]
    return any(first < seq < imported.seq for seq in snapshot.controls.erased)
