"""Running operations for remote clients, whatever the transport."""

import asyncio
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import apsw

from ... import running, scoping
from ...lanes import Lane, Lanes, lane_of
from ...ledger.base import caller
from ...ledger.base.errors import Conflict, InvalidInput, OutOfScope
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...ledger.kinds.showings import ShownBody
from ...ledger.kinds.tokens import AccessRequestBody
from ...ledger.sqlite import file, wal
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...memory.core.operation import REQUIRED, Effect, Operation
from ...opening import is_missing, read_empty, run_once
from ...pool import BookPool
from ...shapes import Shape, parse_json, shape_of
from . import roles
from .access import SERVED, Access
from .batch import BATCH, batch_operation
from .gate import Gate
from .group_commit import GroupCommit
from .settling import Settler
from .shown_recorder import Given, Recorder

T = TypeVar("T")

STOPPING_SIGNALS = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGINT", "SIGHUP")]
_FIRST_QUESTIONS = ("context", "recall", "current", "history", "review", "attempts")
_SHOWING = ("context", "recall")
_READ_SHOWINGS = ("explain", "impact", "subject", "events")
# Recalled together: the first few hits, as far as they have this share of the best one's score.
_MOST_TOGETHER, _NEARLY = 5, 0.5
_MOST_IDS_RECORDED = 100
# They search the whole ledger before they take the write lock, so writes go on beside them.
_ERASING = ("erase", "apply_retention")
_ERASE_SELECTORS = ("key", "text", "episode", "user", "agent", "run")


class Service:
    """One ledger, what clients may do to it, and the project they mean when they name none."""

    is_masked = False

    def __init__(self, path: Path, access: Access, project: str = DEFAULT_PROJECT) -> None:
        self.path = path
        self.access = access
        self.project = project
        self.books = BookPool(path, read_only=access.read_only)
        self.gate = Gate(path)
        # The file that is known to be a ledger, which saves asking SQLite on every call.
        self._opened: tuple[int, int] | None = None
        self._has_had_ledger = not is_missing(path)
        # Held during a write, so that `stop` can let that one finish and keep the next out.
        self._writing, self._erasing = threading.RLock(), threading.RLock()
        self._lanes = Lanes()
        self._together = GroupCommit(self._lanes, self._shared_turn)
        self._settler = Settler(file.resolve(path))
        self._batch = batch_operation(self._admitted)
        self._recorder = (
            Recorder(path) if access.record_shown or access.reinforce_recalled else None
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._lanes.close()
        if self._recorder:
            self._recorder.close()
        self.gate.close()
        self._settler.close()
        self.books.close()

    @property
    def ledger_name(self) -> str:
        return self.path.name

    async def call(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        """`run`, on a worker thread."""
        work = partial(self.run, operation, arguments)
        if operation.effect == "write" and (operation.runs_on is Transaction or operation is BATCH):
            with self._as_client():
                started = self._together.start(partial(self._while_admitted, work))
            return await asyncio.wrap_future(started)
        if operation.name in _ERASING:
            # It must still come after the writes that were sent before it.
            await self.in_worker("write", lambda: None)
            return await self.in_worker("erase", work)
        return await self.in_worker(lane_of(operation), work)

    async def in_worker(self, lane: Lane, work: Callable[[], T]) -> T:
        """Blocking work in one of the lanes."""
        if lane == "write":
            self._together.cut()
        with self._as_client():
            return await self._lanes.run(lane, partial(self._while_admitted, work))

    def _as_client(self) -> AbstractContextManager[None]:
        return caller.acting_as(self.client()._replace(speaks_for_people=self.access.allow_review))

    def _while_admitted(self, work: Callable[[], T]) -> T:
        if token := caller.current().token:
            self.gate.require_still_active(token)
        return work()

    def client(self) -> caller.Caller:
        """Who is calling, confined to this server's bounds as well as to its own."""
        client, within = caller.current(), self.access.within
        if self.access.token:
            client = client._replace(token=self.access.token)
        if within is None:
            return client
        return client._replace(within=scoping.narrowed(client.within, **within.fixed()))

    def offers(self, name: str, effect: Effect, *, is_everyday: bool) -> bool:
        """Whether to list a tool to this caller. A named token is shown what it can use."""
        client = self.client()
        if client.token is None:
            return is_everyday
        if client.within and name in SERVED and not scoping.allows(client.within, SERVED[name]):
            return False
        if roles.refusal(client.token.role, name, effect):
            return False
        return is_everyday or roles.is_duty(client.token.role, name, effect)

    def gave(
        self, operation: Operation, arguments: dict[str, Any], result: Any, most: int | None = None
    ) -> None:
        """A transport is handing this result to a client, with at `most` so many of its hits."""
        if self._recorder is None or operation.name not in _SHOWING:
            return
        asked = {"project": self.project} | _as_meant(operation, arguments)
        if within := self.client().within:
            asked |= within.fixed()
        reader: dict[str, Any] = {
            name: asked.get(name) for name in ("project", "user", "agent", "run")
        }
        together = []
        if operation.name == "context":
            ids, reader["episode"] = result.ids, asked.get("episode")
        else:
            hits = result.items[:most]
            ids = [hit.id for hit in hits]
            is_ordinary = not any(map(asked.get, ("offset", "as_of", "known_at", "include_past")))
            if self.access.reinforce_recalled and is_ordinary and asked.get("query"):
                first = [hit for hit in hits[:_MOST_TOGETHER] if not within or within.owns(hit)]
                together = [hit.id for hit in first if hit.score >= _NEARLY * first[0].score]
        # That nothing was shown is worth knowing too, but is no reason to create a ledger.
        if self._opened is not None and (self.access.record_shown or together):
            shown = ShownBody(ids=ids, read=operation.name, **reader)
            self._recorder.add(Given(shown if self.access.record_shown else None, together))

    def run(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        """Run an operation on arguments as a client sent them, and give its typed result."""
        with caller.acting_as(self.client()):
            arguments = self._admitted(operation, arguments)
            result = self._in_turn(self._batch if operation is BATCH else operation, arguments)
            if operation.name == "subject" and caller.current().token:
                ids = tuple(one.record.id for one in result.items[:_MOST_IDS_RECORDED])
                self.gate.record(AccessRequestBody(records=result.total, ids=ids))
            return result

    def _admitted(self, operation: Operation, arguments: dict[str, Any]) -> dict[str, Any]:
        """For each call, and for each write of a batch."""
        if refusal := self.access.refusal(operation.name, operation.effect, local=operation.local):
            raise Conflict(refusal)
        arguments = _as_meant(operation, arguments)
        if token := caller.current().token:
            if refusal := roles.refusal(token.role, operation.name, operation.effect):
                raise OutOfScope(refusal)
            # What is stored gets the name in any case. Operations also check it, and reply with it.
            if operation.effect != "read" and "actor" in operation.parameters:
                arguments["actor"] = token.name
        if "project" not in arguments and _takes_default_project(operation, arguments):
            within = caller.current().within
            arguments["project"] = (within and within.project) or self.project
        return arguments

    def _in_turn(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        if store := self._together.store:
            return running.run(store, operation, arguments)
        if self._recorder and (operation.effect != "read" or operation.name in _READ_SHOWINGS):
            self._recorder.settle(behind_writers=operation.effect != "read")
        if operation.effect == "read":
            return self._run(operation, arguments)
        with self._erasing if operation.name in _ERASING else self._writing:
            result = self._run(operation, arguments)
            self._has_had_ledger = self._has_had_ledger or not is_missing(self.path)
            if self._has_had_ledger and not self.access.read_only:
                self._settler.nudge()
            return result

    @contextmanager
    def _shared_turn(self) -> Iterator[Store | None]:
        if self._opened is None or self._opened != file.identity(self.path):
            yield None
            return
        if self._recorder:
            self._recorder.settle(behind_writers=True)
        with self._writing, self.books.borrow() as book:
            yield book._store
            self._settler.nudge()

    def stop(self, seconds: float) -> None:
        """For a process that is about to end: leave all that was written in the ledger's file."""
        deadline = time.monotonic() + seconds
        for lock in (self._writing, self._erasing):
            lock.acquire(timeout=max(0, deadline - time.monotonic()))
        self._settler.close()
        self.gate.close()
        self.books.close()
        if not self.access.read_only:
            # The last connection to close removes the WAL. If a call still runs, it is left empty.
            with (
                suppress(apsw.Error),
                closing(file.connect_writable(self.path, create=False)) as db,
            ):
                wal.truncate(db, seconds)

    def _run(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        identity = file.identity(self.path)
        if (identity is None or identity != self._opened) and is_missing(self.path):
            if self._has_had_ledger:
                self._settler.settle()
                raise Conflict(
                    f"The ledger {self.ledger_name} was moved or deleted while this server ran. "
                    "Nothing was written. Put it back, or start the server again with --db."
                )
            # An agent that may write starts by asking what it remembers, before its first write.
            if self.access.allow_write and operation.name in _FIRST_QUESTIONS:
                return read_empty(self.path, operation, arguments)
            result = run_once(self.path, operation, arguments)
            if operation.effect == "write":
                self.books.extraction.nudge()
            return result
        with self.books.borrow() as book:
            self._opened, self._has_had_ledger = identity, True
            return running.run(book._store, operation, arguments)


def is_scoped_by_project(operation: Operation) -> bool:
    """False for one that covers every project unless it is narrowed."""
    project = operation.parameters.get("project")
    return project is not None and project.default == DEFAULT_PROJECT


def _takes_default_project(operation: Operation, arguments: dict[str, Any]) -> bool:
    if operation.name != "erase":
        return is_scoped_by_project(operation)
    # A project is itself a selector: added to a call that has none, it would erase the project.
    has_selector = any(name in arguments for name in _ERASE_SELECTORS)
    return has_selector and "ids" not in arguments and not arguments.get("all_projects")


def _as_meant(operation: Operation, arguments: dict[str, Any]) -> dict[str, Any]:
    """Clients send null for what they leave out, and JSON inside strings."""
    meant = {}
    for name, value in arguments.items():
        if parameter := operation.parameters.get(name):
            shape = shape_of(parameter.annotation)
            if value is None and parameter.default is not REQUIRED and "any" not in shape.kinds:
                continue
            value = _unquoted(name, shape, value)
        meant[name] = value
    return meant


def _unquoted(name: str, shape: Shape, value: Any) -> Any:
    if isinstance(value, str) and not shape.kinds & {"text", "any"}:
        # Text that is not JSON is left for validation to refuse. So is "null": as None it would
        # drop a selector, and widen an erasure.
        with suppress(InvalidInput):
            parsed = parse_json("", value, name)
            value = value if parsed is None else parsed
    if isinstance(value, list) and shape.item and shape.item.kinds != {"text"}:
        return [_unquoted(name, shape.item, item) for item in value]
    return value
