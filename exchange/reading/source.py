"""A file or folder to import, with the options that say how to read it. It is never changed."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...text import json_text
from ...text.decoding import TextFile
from ...text.times import AmbiguousDate, DateOrder, read_time
from . import databases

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
        return self.path.is_file() and not self.is_database

    @cached_property
    def text(self) -> TextFile:
        if not self.is_text:
            raise InvalidInput(f"{self.path.name} is not a text file, which that format needs.")
        return self.text_file(self.path)

    @cached_property
    def is_json(self) -> bool:
        return self.is_text and json_text.looks_like_json(self.text)

    @cached_property
    def opening(self) -> list[dict[str, Any]]:
        """The first objects of a JSON file, by which it is recognised."""
        values = islice(json_text.values(self.text), _OPENING_VALUES) if self.is_json else ()
        return [value for _, value in values if isinstance(value, dict)]

    def text_file(self, path: Path) -> TextFile:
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
