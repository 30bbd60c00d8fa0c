"""The log's three tables in PostgreSQL, and every statement that is sent there."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any

import psycopg
from psycopg import errors, pq
from psycopg.conninfo import conninfo_to_dict

from ..base.errors import InvalidInput
from ..sqlite.file import Busy
from .rows import LogHead, LogUnavailable, Row, refused

_LAYOUT = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS {0}.head (
    layout integer PRIMARY KEY,
    checkpoint bytea NOT NULL,
    has_reports boolean NOT NULL DEFAULT false,
    closed_by text
);
CREATE TABLE IF NOT EXISTS {0}.events (
    seq bigint PRIMARY KEY,
    header bytea NOT NULL,
    commitment bytea NOT NULL,
    hash bytea NOT NULL,
    salt bytea,
    body bytea
);
CREATE TABLE IF NOT EXISTS {0}.reports (replica text PRIMARY KEY, report bytea NOT NULL)
"""
_HEAD = """SELECT layout, checkpoint, has_reports, closed_by,
    (extract(epoch FROM clock_timestamp()) * 1000000)::bigint FROM {0}.head"""
# A commit that is acknowledged must be on disk, whatever the server's default. The keepalives
# free the lock of a host that has vanished.
_SESSION = """SET lock_timeout = '500ms'; SET default_transaction_isolation = 'read committed';
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SELECT set_config('synchronous_commit', 'on', false)
WHERE current_setting('synchronous_commit') = 'off'"""
_DEFAULTS = {"connect_timeout": "5", "application_name": "tallybook", "client_encoding": "UTF8"}
_ANSWER_SECONDS = 10.0
_BULK_SECONDS = 600.0
PAGE_ROWS = 1000
_MOST_REPORTS = 1000


class _Connection(psycopg.Connection[Any]):
    """A server that has frozen keeps its socket open, so only a deadline notices."""

    seconds = _ANSWER_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        return super().wait(gen, interval, timeout or self.seconds)


class Log:
    """One connection, made when it is first needed and again after a failure."""

    def __init__(self, url: str, schema: str) -> None:
        try:
            if not url.startswith(("postgresql://", "postgres://")) or "\0" in url:
                raise ValueError
            self._settings: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url)
            # An @ in a password would otherwise put the rest of it into every message.
            if "@" in f"{self._settings.get('host')}{self._settings.get('dbname')}" or not all(
                port.isdigit() for port in self._settings.get("port", "0").split(",") if port
            ):
                raise ValueError
        except (psycopg.Error, ValueError):
            # libpq's own message would quote the password.
            raise InvalidInput(
                "That is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
                ", with any @, / or % in the password as %40, %2F or %25."
            ) from None
        host, port, database = (self._settings.get(one) for one in ("host", "port", "dbname"))
        self.place = f"postgresql://{host or ''}{f':{port}' if port else ''}/{database or ''}"
        self.place += f" (schema {schema})"
        self._name, self._schema = schema, '"{}"'.format(schema.replace('"', '""'))
        self._connection: _Connection | None = None

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def head(self) -> LogHead:
        return self._head_in(self._first(_HEAD))

    @contextmanager
    def snapshot(self) -> Iterator[LogHead]:
        """The head, and rows that agree with it. Under the lock they do already."""
        if self._in_transaction():
            yield self.head()
            return
        try:
            begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
            yield self._head_in(self._first(f"{begin}; {_HEAD}"))
        finally:
            self.release()

    def lock(self, wait_seconds: float) -> LogHead:
        """Keep every other writer out until `commit` or `release`."""
        deadline = time.monotonic() + wait_seconds
        while True:
            try:
                return self._head_in(self._first(f"BEGIN; {_HEAD} FOR UPDATE"))
            except BaseException as cause:
                self.release()
                if not isinstance(cause, Busy) or time.monotonic() >= deadline:
                    raise

    def commit(self) -> None:
        self._run("COMMIT")

    def release(self) -> None:
        if self._in_transaction():
            with suppress(LogUnavailable):
                self._run("ROLLBACK")

    def rows_after(self, seq: int) -> Iterator[Row]:
        query = f"SELECT * FROM {{0}}.events WHERE seq > %s ORDER BY seq LIMIT {PAGE_ROWS}"
        while True:
            page = self._run(query, (seq,), is_bulk=True).fetchall()
            yield from page
            if len(page) < PAGE_ROWS:
                return
            seq = page[-1][0]

    def hash_at(self, seq: int) -> bytes | None:
        row = self._run("SELECT hash FROM {0}.events WHERE seq = %s", (seq,)).fetchone()
        return bytes(row[0]) if row else None

    def append(self, rows: Iterator[Row], checkpoint: str, erased: Sequence[int] = ()) -> None:
        """Under the lock. The writer has recorded the reports, so none is left waiting."""
        if not self._in_transaction():
            raise LogUnavailable(f"the lock on the shared log at {self.place} was lost")
        move_head = "UPDATE {0}.head SET checkpoint = %b, has_reports = false"
        first = list(islice(rows, 2))
        if len(first) == 1:
            insert = "INSERT INTO {0}.events VALUES (%b::bigint, %b, %b, %b, %b, %b)"
            self._run(f"WITH one AS ({insert}) {move_head}", (*first[0], checkpoint.encode()))
        else:
            self._copy(chain(first, rows))
            self._run(move_head, (checkpoint.encode(),))
        if erased:
            erase = "UPDATE {0}.events SET salt = NULL, body = NULL WHERE seq = ANY(%s)"
            self._run(erase, (list(erased),), is_bulk=True)

    def lay_out(self) -> None:
        """An empty log has a head with no checkpoint, so that there is a row to lock."""
        exists = self._first("SELECT 1 FROM pg_namespace WHERE nspname = %s", (self._name,))
        # Asked first, as a role that was given a schema may have no right to create one.
        create = "" if exists.fetchone() else "CREATE SCHEMA {0};"
        head = f"""INSERT INTO {{0}}.head (layout, checkpoint)
            SELECT {_LAYOUT}, '' WHERE NOT EXISTS (SELECT 1 FROM {{0}}.head)"""
        self._run(f"{create} {_SCHEMA}; {head}")

    def fill(self, rows: Iterator[Row], checkpoint: str) -> None:
        """Under the lock: make the log exactly these rows."""
        self._run("DELETE FROM {0}.events", is_bulk=True)
        self._copy(rows)
        self._run("UPDATE {0}.head SET checkpoint = %b, closed_by = NULL", (checkpoint.encode(),))

    def close_log(self, replica: str) -> None:
        self._run("UPDATE {0}.head SET closed_by = %s", (replica,))

    def empty(self) -> None:
        """Under the lock. The head stays, to tell the other replicas why."""
        self._run("TRUNCATE {0}.events, {0}.reports", is_bulk=True)

    def post(self, replica: str, report: bytes) -> None:
        """Under the lock."""
        put = """INSERT INTO {0}.reports VALUES (%s, %b)
            ON CONFLICT (replica) DO UPDATE SET report = excluded.report"""
        self._run(
            f"WITH one AS ({put}) UPDATE {{0}}.head SET has_reports = true", (replica, report)
        )

    def withdraw(self, replica: str) -> None:
        self._first("DELETE FROM {0}.reports WHERE replica = %s", (replica,))

    def clear_reports(self) -> None:
        self._run("UPDATE {0}.head SET has_reports = false")

    def reports(self) -> list[bytes]:
        query = f"SELECT report FROM {{0}}.reports ORDER BY replica LIMIT {_MOST_REPORTS}"
        return [report for (report,) in self._first(query)]

    def _head_in(self, cursor: psycopg.Cursor[Any]) -> LogHead:
        cursor.nextset()
        rows = cursor.fetchall()
        if len(rows) != 1 or not isinstance(rows[0][1], bytes):
            raise refused("Its signed head is missing")
        layout, checkpoint, *others = rows[0]
        if layout != _LAYOUT:
            raise LogUnavailable(f"the shared log at {self.place} needs a later Tallybook")
        return LogHead(checkpoint.decode(errors="replace"), *others)

    def _copy(self, rows: Iterable[Row]) -> None:
        statement = f"COPY {self._schema}.events FROM STDIN (FORMAT BINARY)"
        with self._talking(is_bulk=True) as connection, connection.cursor().copy(statement) as copy:
            copy.set_types(["int8", *["bytea"] * 5])
            for row in rows:
                copy.write_row(row)

    def _in_transaction(self) -> bool:
        idle = pq.TransactionStatus.IDLE
        return self._connection is not None and self._connection.pgconn.transaction_status != idle

    def _first(self, query: str, values: Sequence[Any] | None = None) -> psycopg.Cursor[Any]:
        """A statement that may be repeated, since an idle connection may have died unnoticed."""
        if self._connection is not None and not self._in_transaction():
            try:
                return self._run(query, values)
            except LogUnavailable as cause:
                if not isinstance(cause.__cause__, psycopg.OperationalError):
                    raise
        return self._run(query, values)

    def _run(
        self, query: str, values: Sequence[Any] | None = None, *, is_bulk: bool = False
    ) -> psycopg.Cursor[Any]:
        with self._talking(is_bulk=is_bulk) as connection:
            return connection.execute(query.format(self._schema), values, binary=bool(values))

    @contextmanager
    def _talking(self, *, is_bulk: bool) -> Iterator[_Connection]:
        try:
            if self._connection is None:
                self._connection = _Connection.connect(autocommit=True, **self._settings)
                self._connection.execute(_SESSION)
            self._connection.seconds = _BULK_SECONDS if is_bulk else _ANSWER_SECONDS
            yield self._connection
        except errors.LockNotAvailable:
            raise Busy(
                "Another host has kept the shared log busy. Nothing was written. "
                "Try again when its batch or import has ended."
            ) from None
        except errors.UniqueViolation:
            self.close()
            raise refused("It has rows beyond its signed head") from None
        except psycopg.Error as cause:
            self.close()
            raise LogUnavailable(self._explained(cause)) from cause

    def _explained(self, cause: psycopg.Error) -> str:
        if isinstance(cause, errors.UndefinedTable | errors.InvalidSchemaName):
            return f"there is no shared log at {self.place}"
        said = (str(cause).strip().splitlines() or ["no answer"])[0]
        return f"the shared log at {self.place} cannot be used ({said[:300]})"
