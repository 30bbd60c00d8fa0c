"""Whether a source was imported before: at this path, or as a file that has since been moved."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

from msgspec.structs import replace

from ...ledger.base.errors import Conflict
from ...ledger.crypto import chain
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.imports import ImportBody
from ...ledger.kinds.records import MemoryBody, NoteBody, TurnBody
from ...ledger.snapshot import Snapshot
from ...projections.tables import names
from ...text.decoding import without_surrogates
from ..reading.importer import OWN_EPISODE, Importer, Item, Place
from ..reading.source import Source
from .checking import fingerprint

_SAMPLE = 48
_NOTES = "markdown"


@dataclass
class History:
    """A source's earlier imports, oldest first."""

    # The episode of the messages that name none.
    episode: str
    imports: list[tuple[Event, ImportBody]] = field(default_factory=list)
    # From imports that a restore dropped: the source's number, and the tombstones of its places.
    resumed: int | None = None
    erased_elsewhere: list[Event] = field(default_factory=list)

    @property
    def number(self) -> int | None:
        return self.imports[0][1].source if self.imports else self.resumed


def path_origin(snapshot: Snapshot, importer: Importer, source: Source) -> str:
    place = f"{importer.name}\n{source.path.as_uri()}"
    return chain.origin(snapshot.controls.ledger_id, "import", place)


def place_origin(snapshot: Snapshot, number: int, place: Place) -> str:
    name = place[0].encode(errors="backslashreplace").decode()
    return chain.origin(snapshot.controls.ledger_id, f"import/{number}", f"{name}\n{place[1]}")


def records_of(snapshot: Snapshot, imported: Event) -> Iterator[Event]:
    events = snapshot.events(imported.header.linked("note")[0] + 1, imported.seq - 1)
    return (event for event in events if event.header.origin)


def history_of(snapshot: Snapshot, importer: Importer, source: Source, if_shifted: str) -> History:
    by_source: dict[int, list[tuple[Event, ImportBody]]] = {}
    here = path_origin(snapshot, importer, source)
    for event, body in snapshot.controls.of_kind(ImportBody):
        if body.format == importer.name and (not body.all_by_id or event.header.origin == here):
            by_source.setdefault(body.source, []).append((event, body))
    stem = without_surrogates(source.path.stem)
    known = [
        History(_details(snapshot, imports[0][0]).get("episode", stem), imports)
        for imports in reversed(by_source.values())
    ]
    if known and importer.has_ids:
        return known[0]
    if known and (same := _recognised(snapshot, importer, source, known, if_shifted)):
        return same
    return first_history(snapshot, source)


def first_history(snapshot: Snapshot, source: Source) -> History:
    """That of a source which was never imported."""
    stem = without_surrogates(source.path.stem)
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
    here = path_origin(snapshot, importer, source)
    imports = [(history, *one) for history in known for one in history.imports]
    wanted = {
        mark
        for history, event, _ in imports
        for one in islice(records_of(snapshot, event), _SAMPLE)
        for mark in _prints(one, history, importer)
    }
    outline = _outline(importer, source, wanted)
    doubtful = None
    for history, event, body in sorted(imports, key=lambda one: one[1].header.origin != here):
        sample = list(islice(records_of(snapshot, event), _SAMPLE))
        whole = [one for one in sample if one.body is not None and not one.header.all_links()]
        found = [one for one in whole if outline.prints & {*_prints(one, history, importer)}]
        is_alike, has_erased = len(found) * 2 >= len(whole), _has_erased(snapshot, event)
        # Two folders that both exist may well share a licence, and the name of a README.
        is_namesake = importer.name == _NOTES and len(found) * 2 <= len(whole)
        is_namesake = is_namesake and Path(_details(snapshot, event).get("path", "")).exists()
        # Different conversations often begin alike, and are saved under one name.
        is_dialogue = set(body.counts) == {TurnBody.KIND}
        if is_dialogue and any(_is_unmistakable(one, outline) for one in found):
            return history
        if event.header.origin == here:
            if is_alike or has_erased or not is_dialogue:
                return history
        elif found and (found == whole or (is_alike and not is_dialogue and not is_namesake)):
            return history
        elif is_alike and doubtful is None and has_erased:
            has_name = Path(_details(snapshot, event).get("path", "")).name == source.path.name
            starts = [one.header.valid_from for one in sample[:1]]
            has_shape = min(body.read, 2 * _SAMPLE) == outline.size and starts == outline.starts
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
class _Outline:
    """The wanted prints that the source holds anywhere, and the shape of its opening."""

    prints: set[bytes] = field(default_factory=set)
    size: int = 0
    starts: list[int | None] = field(default_factory=list)


def _outline(importer: Importer, source: Source, wanted: set[bytes]) -> _Outline:
    """Past the opening too, since a source may put its newest records first."""
    outline = _Outline()
    with closing(entry for entry in importer.read(source)) as entries:
        for number, entry in enumerate(entries, 1):
            is_opening = number <= 2 * _SAMPLE
            outline.size += is_opening
            if not is_opening and outline.prints == wanted:
                break
            # A greeting deep in another conversation is no sign of the same one.
            if isinstance(entry, Item) and (is_opening or entry.body.episode != OWN_EPISODE):
                outline.starts = outline.starts or [entry.first_reading().valid_from]
                # The import itself reports what cannot be encoded.
                with suppress(ValueError, TypeError, OverflowError, RecursionError):
                    readings = (entry.body, entry.valid_from, entry.valid_to), entry.first_reading()
                    outline.prints |= {_print(*one, importer) for one in readings} & wanted
    return outline


def _is_unmistakable(turn: Event, outline: _Outline) -> bool:
    """The same words at the same time, in an episode that the source itself names."""
    body, start = turn.body, turn.header.valid_from
    if start is None or not isinstance(body, Scoped):
        return False
    return fingerprint(body, start, turn.header.valid_to) in outline.prints


def _print(body: Scoped, start: int | None, end: int | None, importer: Importer) -> bytes:
    """A note is known by its key and its text, whatever time and properties it was given."""
    if importer.name == _NOTES and isinstance(body, MemoryBody):
        return fingerprint(replace(body, tags=[], metadata={}), None, None)
    return fingerprint(body, start, end)


def _prints(event: Event, history: History, importer: Importer) -> Iterator[bytes]:
    """As the source would give the record, whether or not it names the episode."""
    body, times = event.body, (event.header.valid_from, event.header.valid_to)
    if isinstance(body, Scoped):
        yield _print(body, *times, importer)
    if isinstance(body, TurnBody) and body.episode:
        unnamed = OWN_EPISODE + body.episode.removeprefix(history.episode)
        yield fingerprint(replace(body, episode=unnamed), *times)


def _has_erased(snapshot: Snapshot, imported: Event) -> bool:
    first = imported.header.linked("note")[0]
    return any(first < seq < imported.seq for seq in snapshot.controls.erased)
