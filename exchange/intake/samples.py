"""Telling a source by its records. No hash of a file is kept, as it would outlive erasure."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from msgspec.structs import replace

from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import MemoryBody, TurnBody
from ..reading.importer import OWN_EPISODE, Importer, Item
from ..reading.source import Source
from .checking import fingerprint

SAMPLE = 48
NOTES = "markdown"


class Sample:
    """The prints of an import's first records. `episode` is that of messages which name none."""

    def __init__(self, records: Iterable[Event], episode: str, importer: Importer) -> None:
        self.starts: list[int | None] = []
        self.prints: set[bytes] = set()
        # For each surviving record that stands alone, the prints that it may have in the source.
        self.whole: list[set[bytes]] = []
        # The same words at the same time, in an episode that the source itself names.
        self.unmistakable: set[bytes] = set()
        for event in islice(records, SAMPLE):
            header, prints = event.header, {*_prints(event, episode, importer)}
            self.starts = self.starts or [header.valid_from]
            self.prints |= prints
            if event.body is not None and not header.all_links():
                self.whole.append(prints)
                if header.valid_from is not None and isinstance(event.body, Scoped):
                    times = header.valid_from, header.valid_to
                    self.unmistakable.add(fingerprint(event.body, *times))


class Samples:
    """By the seq of each import, and by print, so that a source is not compared with them all."""

    def __init__(self) -> None:
        self.of: dict[int, Sample] = {}
        self.holders: dict[bytes, list[int]] = {}
        self._unmistakable: dict[bytes, list[int]] = {}

    def add(self, seq: int, sample: Sample) -> None:
        self.of[seq] = sample
        # Once for each record, so that a count of these is at least the records that are found.
        for mark in chain.from_iterable(sample.whole):
            self.holders.setdefault(mark, []).append(seq)
        for mark in sample.prints:
            self.holders.setdefault(mark, [])
        for mark in sample.unmistakable:
            self._unmistakable.setdefault(mark, []).append(seq)

    def resembling(self, prints: set[bytes]) -> set[int]:
        """The imports that may have half of their sample among these, or an unmistakable part."""
        counts = Counter(chain.from_iterable(self.holders.get(mark, ()) for mark in prints))
        alike = {seq for seq, count in counts.items() if count * 2 >= len(self.of[seq].whole)}
        return alike.union(*(self._unmistakable.get(mark, ()) for mark in prints))


@dataclass
class Outline:
    """The wanted prints that the source holds anywhere, and the shape of its opening."""

    prints: set[bytes] = field(default_factory=set)
    size: int = 0
    starts: list[int | None] = field(default_factory=list)


def outline_of(importer: Importer, source: Source, *wanted: Collection[bytes]) -> Outline:
    """Past the opening too, since a source may put its newest records first.

    No print is in two of the `wanted` collections.
    """
    outline, most = Outline(), sum(map(len, wanted))
    with closing(entry for entry in importer.read(source)) as entries:
        for number, entry in enumerate(entries, 1):
            is_opening = number <= 2 * SAMPLE
            outline.size += is_opening
            if not is_opening and len(outline.prints) == most:
                break
            # A greeting deep in another conversation is no sign of the same one.
            if isinstance(entry, Item) and (is_opening or entry.body.episode != OWN_EPISODE):
                outline.starts = outline.starts or [entry.first_reading().valid_from]
                # The import itself reports what cannot be encoded.
                with suppress(ValueError, TypeError, OverflowError, RecursionError):
                    readings = (entry.body, entry.valid_from, entry.valid_to), entry.first_reading()
                    marks = {_print(*one, importer) for one in readings}
                    outline.prints |= {one for one in marks for some in wanted if one in some}
    return outline


def _print(body: Scoped, start: int | None, end: int | None, importer: Importer) -> bytes:
    """A note is known by its key and its text, whatever time and properties it was given."""
    if importer.name == NOTES and isinstance(body, MemoryBody):
        return fingerprint(replace(body, tags=[], metadata={}), None, None)
    return fingerprint(body, start, end)


def _prints(event: Event, episode: str, importer: Importer) -> Iterator[bytes]:
    """As the source would give the record, whether or not it names the episode."""
    body, times = event.body, (event.header.valid_from, event.header.valid_to)
    if isinstance(body, Scoped):
        yield _print(body, *times, importer)
    if isinstance(body, TurnBody) and body.episode:
        unnamed = OWN_EPISODE + body.episode.removeprefix(episode)
        yield fingerprint(replace(body, episode=unnamed), *times)
