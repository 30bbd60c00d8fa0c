"""The same facts in `eventsourcing`: an aggregate for each, saved by an application."""

from collections.abc import Callable, Sequence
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


def facts_on_postgres(
    host: str, user: str, password: str, schema: str
) -> Callable[[Sequence[Statement]], None]:
    """With the library's defaults, under which its events also have one order."""
    place = {
        "HOST": host,
        "USER": user,
        "PASSWORD": password,
        "DBNAME": "postgres",
        "SCHEMA": schema,
    }
    env = {f"POSTGRES_{name}": value for name, value in place.items()}
    application: Application[UUID] = Application(
        env=env | {"PERSISTENCE_MODULE": "eventsourcing.postgres"}
    )

    def save(facts: Sequence[Statement]) -> None:
        application.save(*(Fact(one.key, one.value, one.episode) for one in facts))

    return save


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
