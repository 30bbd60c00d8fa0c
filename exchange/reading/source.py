"""A file or folder to import, with the options that say how to read it. It is never changed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...text import json_text
from ...text.decoding import Readable, TextFile
from ...text.times import AmbiguousDate, DateOrder, read_time
from . import databases
from .folders import Folder

_OPENING_VALUES = 20
_MOST_NOTES = 100


class Stop(InvalidInput):
    """Ends the import, and is never taken for one bad record to skip."""


@dataclass
class Source:
    path: Path
    project: str = DEFAULT_PROJECT
    user: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    mapping: Path | None = None
    # What the report should say about the source as a whole. A dict keeps each once, in order.
    notes: dict[str, None] = field(default_factory=dict)
    # The files, if it is a folder or a ZIP.
    folder: Folder | None = None
    # For a file in a ZIP: the file itself and the ZIP. Its `path` is then only a name.
    member: Readable | None = None
    archive: Path | None = None
    # Some objects of a JSON file, by which it is recognised.
    opening: list[dict[str, Any]] = field(default_factory=list)
    # Why its first value could not be read, if it could not.
    first_fault: str | None = None

    @property
    def file(self) -> Readable:
        return self.member or self.path

    @property
    def scope(self) -> dict[str, Any]:
        """For the records that do not name their own."""
        return {"project": self.project, "user": self.user}

    @cached_property
    def is_database(self) -> bool:
        return databases.is_database(self.path)

    @cached_property
    def tables(self) -> frozenset[str]:
        """In lower case. Empty for anything but a SQLite database."""
        if not self.is_database:
            return frozenset()
        with databases.opened(self.path) as db:
            return frozenset(name.lower() for name in databases.tables(db))

    @cached_property
    def is_text(self) -> bool:
        is_file = self.member is not None or self.path.is_file()
        return is_file and self.folder is None and not self.is_database

    @cached_property
    def text(self) -> TextFile:
        if not self.is_text:
            raise InvalidInput(f"{self.path.name} is not a text file, which that format needs.")
        return self.text_file(self.file)

    @cached_property
    def is_json(self) -> bool:
        return self.is_text and json_text.looks_like_json(self.text)

    def openings(self) -> Iterator[None]:
        """Move `opening` through the file, since a log may go far before its first message."""
        # An object with a field has a colon. Without one, millions of values need not be read.
        has_fields = self.is_json and any(":" in piece for piece in self.text.pieces())
        values = self.json_values() if self.is_json else iter(())
        if (first := next(values, None)) and isinstance(first[1], json_text.Broken):
            self.first_fault = f"on {first[0]}, {first[1].reason}."
        values = chain([first], values) if first and has_fields else iter(())
        objects = (value for _, value in values if isinstance(value, dict))
        self.opening = list(islice(objects, _OPENING_VALUES))
        yield
        while more := list(islice(objects, _OPENING_VALUES)):
            self.opening = more
            yield

    def json_values(self, warn: json_text.Warn = lambda remark: None) -> Iterator[tuple[str, Any]]:
        try:
            yield from json_text.values(self.text, warn)
        except InvalidInput as cause:
            raise InvalidInput(f"{cause} Nothing was imported.") from None

    def text_file(self, path: Readable) -> TextFile:
        file = TextFile(path, self.encoding)
        if file.is_guessed:
            self.note(
                "Text that is not UTF-8 was read as Windows-1252. `--encoding` overrides that."
            )
        return file

    def time(self, value: object, where: str) -> int | None:
        try:
            return read_time(value, self.date_order)
        except AmbiguousDate as cause:
            raise Stop(
                f"{self.path.name}, {where}: {cause} could be day first or month first. Nothing "
                "was imported. Pass `--date-order dmy` or `--date-order mdy`."
            ) from None

    def note(self, remark: str) -> None:
        if len(self.notes) < _MOST_NOTES:
            self.notes[remark] = None
        elif remark not in self.notes:
            self.notes[f"Only the first {_MOST_NOTES} notes are shown."] = None
