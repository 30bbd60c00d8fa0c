"""Each version of a to-do, by what lists filter and sort on, and each comment by its key."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import apsw

from ...ledger.base import clock
from ...ledger.event import Event
from ...ledger.kinds.todos import TodoBody, TodoCommentBody, TodoPriority
from .projection import Projection, Table, json_list
from .records import Selection

_SCHEMA = """
CREATE TABLE {db}.todos (
    seq INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    status TEXT,
    priority INTEGER NOT NULL,
    due INTEGER,
    list TEXT,
    parent TEXT
) STRICT;
CREATE INDEX {db}.todos_by_key ON todos (key);
CREATE INDEX {db}.todos_by_parent ON todos (parent) WHERE parent IS NOT NULL;
"""
PRIORITIES: tuple[TodoPriority, ...] = get_args(TodoPriority)


class Row(NamedTuple):
    """A comment has no status. Priority 0 is the most urgent."""

    seq: int
    key: str
    status: str | None = None
    priority: int = 0
    due: int | None = None
    list: str | None = None
    parent: str | None = None


def row_of(event: Event) -> Row | None:
    body = event.body
    if isinstance(body, TodoBody):
        rank, due = PRIORITIES.index(body.priority), clock.parse_optional("due", body.due_at)
        return Row(event.seq, body.key, body.status, rank, due, body.list, body.parent)
    return Row(event.seq, body.key) if isinstance(body, TodoCommentBody) else None


def _apply(db: apsw.Connection, events: Sequence[Event]) -> None:
    if rows := [row_of(one) for one in events if isinstance(one.body, TodoBody | TodoCommentBody)]:
        db.executemany("INSERT INTO todos VALUES (?, ?, ?, ?, ?, ?, ?)", filter(None, rows))


def _forget(db: apsw.Connection, events: Sequence[Event]) -> None:
    db.executemany("DELETE FROM todos WHERE seq = ?", [(event.seq,) for event in events])


PROJECTION = Projection(
    (Table("todos", "seq"),), _SCHEMA, _apply, _forget, kinds=(TodoBody.KIND, TodoCommentBody.KIND)
)


def find(db: apsw.Connection, selection: Selection, statuses: Sequence[str]) -> list[Row]:
    terms, bindings = selection.terms()
    query = f"""SELECT t.* FROM records AS r CROSS JOIN todos AS t WHERE r.seq = t.seq AND {terms}
        AND t.status IN (SELECT value FROM json_each(:statuses)) ORDER BY t.seq"""
    return [*map(Row._make, db.execute(query, bindings | {"statuses": json_list(statuses)}))]


def with_key(db: apsw.Connection, key: str) -> list[int]:
    """Every surviving version, in the order of validity. A redacted one has a later seq."""
    query = """SELECT seq FROM todos AS t CROSS JOIN records AS r USING (seq) WHERE t.key = ?
        ORDER BY r.valid_from, seq"""
    return [seq for (seq,) in db.execute(query, (key,))]


def ever_under(db: apsw.Connection, parent: str) -> list[str]:
    """The keys of the to-dos of which any version names this parent."""
    query = "SELECT key FROM todos WHERE parent = ? GROUP BY key ORDER BY min(seq)"
    return [key for (key,) in db.execute(query, (parent,))]


def highest(db: apsw.Connection, prefix: str) -> tuple[int, int] | None:
    """The highest number that a surviving to-do has after this prefix, and its first seq."""
    query = """SELECT CAST(substr(key, length(?1) + 2) AS INTEGER), seq FROM todos
        WHERE key > ?1 || '-' AND key < ?1 || '.' ORDER BY 1 DESC, 2 LIMIT 1"""
    found: tuple[int, int] | None = db.execute(query, (prefix,)).get
    return found
