"""A file or folder to import, with the options that say how to read it. It is never changed."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ...ledger.kinds.base import DEFAULT_PROJECT
from . import databases

DateOrder = Literal["dmy", "mdy"]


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

    def note(self, text: str) -> None:
        self.notes[text] = None
