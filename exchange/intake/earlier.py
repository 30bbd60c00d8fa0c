"""Whether a source was imported before: at this path, or as a file that has since been moved."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...ledger.base.errors import Conflict
from ...ledger.crypto import chain
from ...ledger.event import Event
from ...ledger.kinds.imports import ImportBody
from ...ledger.kinds.records import NoteBody, TurnBody
from ...ledger.snapshot import Snapshot
from ...projections.tables import names
from ...text.decoding import without_surrogates
from ..reading.importer import Importer, Place
from ..reading.source import Source
from .samples import NOTES, SAMPLE, Sample, Samples, outline_of

_Import = tuple[Event, ImportBody]


@dataclass
class History:
    """A source's earlier imports, oldest first."""

    # The episode of the messages that name none.
    episode: str
    imports: list[_Import] = field(default_factory=list)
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


class EarlierImports:
    """Those of one format. It lasts for all the files of a folder, and reads each import once."""

    def __init__(self, snapshot: Snapshot, importer: Importer) -> None:
        self._snapshot, self._importer = snapshot, importer
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._erased = sorted(self._snapshot.controls.erased)
        self._read_up_to = 0
        self._by_source: dict[int, list[_Import]] = {}
        self._sources_at: dict[str | None, set[int]] = {}
        # Those whose records were taken by their places, by seq, and which of them lost any.
        self._placed: dict[int, _Import] = {}
        self._with_erased: set[int] = set()
        self._unsampled: list[_Import] = []
        self._samples = Samples()
        self._noted: dict[int, dict[str, str]] = {}
        # By project and file name: the first number that may be free for an episode.
        self._free_from: dict[tuple[str, str], int] = {}

    def _catch_up(self) -> None:
        controls = self._snapshot.controls
        if len(controls.erased) != len(self._erased):
            self._start_afresh()
        for event in controls.others[self._read_up_to :]:
            if isinstance(body := event.body, ImportBody) and body.format == self._importer.name:
                self._by_source.setdefault(body.source, []).append((event, body))
                self._sources_at.setdefault(event.header.origin, set()).add(body.source)
                if not body.all_by_id:
                    self._placed[event.seq] = event, body
                    self._unsampled.append((event, body))
                    if self._has_erased(event):
                        self._with_erased.add(event.seq)
        self._read_up_to = len(controls.others)

    def first_history(self, source: Source) -> History:
        """That of a source which was never imported."""
        self._catch_up()
        stem = without_surrogates(source.path.stem)
        number = self._free_from.get((source.project, stem), 1)
        while names.episode_number(
            self._snapshot.db, source.project, name := stem if number == 1 else f"{stem} ({number})"
        ):
            number += 1
        self._free_from[source.project, stem] = number
        return History(name)

    def history_of(self, source: Source, if_shifted: str) -> History:
        self._catch_up()
        here = path_origin(self._snapshot, self._importer, source)
        if not self._importer.has_ids:
            imports = self._recognised(source, here, if_shifted)
        else:
            known = filter(None, (self._imports_of(number, here) for number in self._by_source))
            imports = max(known, key=lambda some: some[0][0].seq, default=[])
        if not imports:
            return self.first_history(source)
        stem = without_surrogates(source.path.stem)
        return History(self._details(imports[0][0]).get("episode", stem), imports)

    def _imports_of(self, number: int, here: str | None) -> list[_Import]:
        """One whose records all had ids counts only at its own path."""
        imports = self._by_source[number]
        return [one for one in imports if not one[1].all_by_id or one[0].header.origin == here]

    def _details(self, imported: Event) -> dict[str, str]:
        if (seq := imported.header.linked("note")[0]) not in self._noted:
            note = self._snapshot.event(seq).body
            self._noted[seq] = note.details if isinstance(note, NoteBody) else {}
        return self._noted[seq]

    def _has_erased(self, imported: Event) -> bool:
        first = imported.header.linked("note")[0]
        return bisect(self._erased, first) < bisect(self._erased, imported.seq - 1)

    def _sample(self, imported: _Import, here: str | None) -> Sample:
        first, _ = self._imports_of(imported[1].source, here)[0]
        episode = self._details(first).get("episode", "")
        return Sample(records_of(self._snapshot, imported[0]), episode, self._importer)

    def _recognised(self, source: Source, here: str, if_shifted: str) -> list[_Import]:
        """The imports of the source that this one is, if any."""
        shared, numbers_here = self._samples, self._sources_at.get(here, ())
        while self._unsampled:
            imported = self._unsampled.pop()
            shared.add(imported[0].seq, self._sample(imported, None))
        at_path = {one[0].seq: one for n in numbers_here for one in self._imports_of(n, here)}
        if not (at_path or shared.of):
            return []
        own = {seq: self._sample(one, here) for seq, one in at_path.items()}
        more = {mark for one in own.values() for mark in one.prints if mark not in shared.holders}
        outline = outline_of(self._importer, source, shared.holders, more)

        def order(one: _Import) -> tuple[bool, int, int]:
            """This path's own come first, and then the newest source's."""
            began = self._imports_of(one[1].source, here)[0][0].seq
            return one[0].header.origin != here, -began, one[0].seq

        others = shared.resembling(outline.prints) | self._with_erased
        candidates = {seq: self._placed[seq] for seq in others} | at_path
        doubtful = None
        for event, body in sorted(candidates.values(), key=order):
            sample, same = own.get(event.seq) or shared.of[event.seq], False
            whole = len(sample.whole)
            found = sum(not one.isdisjoint(outline.prints) for one in sample.whole)
            is_alike, has_erased = found * 2 >= whole, self._has_erased(event)
            # Different conversations often begin alike, and are saved under one name.
            is_dialogue = set(body.counts) == {TurnBody.KIND}
            if is_dialogue and not sample.unmistakable.isdisjoint(outline.prints):
                same = True
            elif event.header.origin == here:
                same = is_alike or has_erased or not is_dialogue
            elif found and is_alike:
                # Two folders that both exist may well share a licence, and the name of a README.
                is_namesake = self._importer.name == NOTES and found * 2 <= whole
                is_namesake = is_namesake and self._path_of(event).exists()
                same = found == whole or not (is_dialogue or is_namesake)
            if same:
                return self._imports_of(body.source, here)
            if is_alike and has_erased and doubtful is None:
                has_name = self._path_of(event).name == source.path.name
                has_size = min(body.read, 2 * SAMPLE) == outline.size
                if found or has_name or (has_size and sample.starts == outline.starts):
                    doubtful = event, body
        if doubtful is None or if_shifted == "import-all":
            return []
        if if_shifted == "same-places":
            return self._imports_of(doubtful[1].source, here)
        raise Conflict(
            f"{source.path.name} may be a copy of the source of import {doubtful[0].id}, whose "
            "records were erased here, and too few are left to compare. Nothing was imported. If "
            "it is that source, pass `--if-shifted same-places`. If it is another, `--if-shifted "
            "import-all`."
        )

    def _path_of(self, imported: Event) -> Path:
        return Path(self._details(imported).get("path", ""))
