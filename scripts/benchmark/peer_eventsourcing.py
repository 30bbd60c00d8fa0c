"""The same facts in `eventsourcing`: an aggregate for each, saved by an application on SQLite."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast
from uuid import UUID

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate
from eventsourcing.sqlite import SQLiteApplicationRecorder

from .timing import require
from .workload import Statement

_SYNCHRONOUS_FULL = 2


class Fact(Aggregate):
    def __init__(self, key: str, value: str, episode: str) -> None:
        self.key = key
        self.value = value
        self.episode = episode


class Facts:
    def __init__(self, path: Path) -> None:
        self._application: Application[UUID] = Application(
            env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(path)}
        )
        recorder = cast(SQLiteApplicationRecorder, self._application.recorder)
        with recorder.datastore.transaction(commit=False) as cursor:
            cursor.execute("SELECT * FROM pragma_journal_mode, pragma_synchronous")
            durability = tuple(cursor.fetchone())
        require(durability == ("wal", _SYNCHRONOUS_FULL), "eventsourcing to sync each commit")

    def save(self, facts: Sequence[Statement]) -> None:
        self._application.save(*(Fact(one.key, one.value, one.episode) for one in facts))

    def close(self) -> None:
        self._application.close()
