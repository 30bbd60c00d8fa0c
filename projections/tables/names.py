"""The names behind the scope and episode numbers in headers.

A name stays while a surviving body holds it. After that, the same name gets a new number.
"""

from collections.abc import Iterable, Sequence

import apsw
import msgspec

from ...ledger.base import bounds
from ...ledger.event import Event
from ...ledger.kinds.base import Scope, Scoped
from . import records
from .projection import Projection, Table, json_list

_SCHEMA = """
CREATE TABLE {db}.scopes (
    id INTEGER PRIMARY KEY, project TEXT NOT NULL, user TEXT, agent TEXT, run TEXT
) STRICT;
CREATE INDEX {db}.scopes_by_name ON scopes (project, user, agent, run);
CREATE TABLE {db}.episodes (
    id INTEGER PRIMARY KEY, project TEXT NOT NULL, name TEXT NOT NULL
) STRICT;
CREATE INDEX {db}.episodes_by_name ON episodes (name, project);
"""


class ScopeFilter(msgspec.Struct, frozen=True):
    """Which scopes a query covers. No project means every project.

    An agent's read `inherits`: it sees its own scope and the broader ones. Otherwise this is a
    filter, which includes the narrower ones.
    """

    project: str | None = None
    user: str | None = None
    agent: str | None = None
    run: str | None = None
    inherits: bool = False

    def admits(self, scope: Scope | Scoped) -> bool:
        if self.project not in (None, scope.project):
            return False
        pairs = ((self.user, scope.user), (self.agent, scope.agent), (self.run, scope.run))
        if self.inherits:
            return all(held in (None, asked) for asked, held in pairs)
        return all(asked in (None, held) for asked, held in pairs)


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    scopes, episodes = {}, {}
    for event in events:
        if isinstance(body := event.body, Scoped):
            scopes[event.header.scope] = body
            if event.header.episode is not None:
                episodes[event.header.episode] = body
    db.executemany(
        "INSERT OR IGNORE INTO scopes VALUES (?, ?, ?, ?, ?)",
        [(number, one.project, one.user, one.agent, one.run) for number, one in scopes.items()],
    )
    if episodes:
        db.executemany(
            "INSERT OR IGNORE INTO episodes VALUES (?, ?, ?)",
            [(number, one.project, one.episode) for number, one in episodes.items()],
        )


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    for scope in {event.header.scope for event in events}:
        if scope is not None and not records.any_in_scope(db, scope):
            db.execute("DELETE FROM scopes WHERE id = ?", (scope,))
    for episode in {event.header.episode for event in events}:
        if episode is not None and not records.any_in_episode(db, episode):
            db.execute("DELETE FROM episodes WHERE id = ?", (episode,))


# A scope or episode is numbered by its first event, but its row stays while any of its records
# does. So erasing that event need not remove the row.
PROJECTION = Projection(
    (
        Table("scopes", "id", "id", from_bodies=False, has_common_rows=True),
        Table("episodes", "id", "id", from_bodies=False, has_common_rows=True),
    ),
    _SCHEMA,
    _apply,
    _forget,
)


def scope_number(db: apsw.Connection, scope: Scope) -> int | None:
    query = "SELECT id FROM scopes WHERE project = ? AND user IS ? AND agent IS ? AND run IS ?"
    number: int | None = db.execute(f"{query} LIMIT 1", msgspec.structs.astuple(scope)).get
    return number


def episode_number(db: apsw.Connection, project: str, name: str) -> int | None:
    query = "SELECT min(id) FROM episodes WHERE name = ? AND project = ?"
    number: int | None = db.execute(query, (name, project)).get
    return number


def scopes(db: apsw.Connection, wanted: ScopeFilter) -> dict[int, Scope]:
    """For a confined caller, only those in its sight."""
    found, screen = _scopes(db, wanted), bounds.screen()
    return {number: one for number, one in found.items() if screen.sees(one)} if screen else found


def scopes_in_sight(db: apsw.Connection) -> list[int] | None:
    """None if the caller is not confined."""
    return [*scopes(db, ScopeFilter())] if bounds.screen() else None


def in_sight(db: apsw.Connection, seqs: Iterable[int]) -> list[int]:
    """The events that the caller may see, in order: all of them unless it is confined."""
    if (screen := bounds.screen()) is None:
        return [*seqs]
    query = """SELECT value, project, user, agent, run FROM json_each(?) AS given
        CROSS JOIN events ON seq = value CROSS JOIN scopes ON scopes.id = scope
        ORDER BY given.key"""
    rows = db.execute(query, (json_list(seqs),))
    return [seq for seq, *names in rows if screen.sees(Scope(*names))]


def _scopes(db: apsw.Connection, wanted: ScopeFilter) -> dict[int, Scope]:
    if wanted.inherits and wanted.project is not None:
        broader = {
            Scope(wanted.project, user, agent, run)
            for user in (None, wanted.user)
            for agent in (None, wanted.agent)
            for run in (None, wanted.run)
        }
        return {number: one for one in broader if (number := scope_number(db, one)) is not None}
    columns = ("project",) if wanted.inherits else ("project", "user", "agent", "run")
    asked = {column: name for column in columns if (name := getattr(wanted, column)) is not None}
    terms = " AND ".join(f"{column} = :{column}" for column in asked) or "1"
    rows = db.execute(f"SELECT id, project, user, agent, run FROM scopes WHERE {terms}", asked)
    return {number: one for number, *names in rows if wanted.admits(one := Scope(*names))}


def projects(db: apsw.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT DISTINCT project FROM scopes ORDER BY project")]


def episode_numbers(db: apsw.Connection, project: str | None = None) -> list[int]:
    query = "SELECT id FROM episodes WHERE ?1 IS NULL OR project = ?1 ORDER BY id"
    return [number for (number,) in db.execute(query, (project,))]


def episodes(
    db: apsw.Connection, project: str | None = None, name: str | None = None
) -> dict[int, tuple[str, str]]:
    """The (project, name) of each episode, oldest first."""
    named = "" if name is None else "AND name = ?2"
    query = f"SELECT id, project, name FROM episodes WHERE (?1 IS NULL OR project = ?1) {named}"
    rows = db.execute(f"{query} ORDER BY id", (project,) if name is None else (project, name))
    return {number: (held_project, held_name) for number, held_project, held_name in rows}


def any_user(db: apsw.Connection) -> bool:
    return bool(db.execute("SELECT EXISTS (SELECT 1 FROM scopes WHERE user IS NOT NULL)").get)


def recent_users(db: apsw.Connection, episode: int) -> list[str]:
    """Among some of an episode's records, its latest turns first, so that its length is no cost."""
    query = """SELECT DISTINCT user FROM scopes WHERE user IS NOT NULL AND id IN (
        SELECT scope FROM records WHERE episode = ? ORDER BY kind DESC, seq DESC LIMIT 200)"""
    return [user for (user,) in db.execute(query, (episode,))]


def any_scope(db: apsw.Connection, project: str, **named: str) -> bool:
    """Whether the project has a scope with that `user`, `agent` or `run`."""
    terms = "".join(f" AND {column} = :{column}" for column in named)
    query = f"SELECT EXISTS (SELECT 1 FROM scopes WHERE project = :project{terms})"
    return bool(db.execute(query, {"project": project, **named}).get)
