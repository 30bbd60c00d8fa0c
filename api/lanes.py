"""Worker threads for callers on an event loop: the async book, and the servers."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Literal, TypeVar

from .ledger.store import Store
from .memory.core.operation import Operation

T = TypeVar("T")
Lane = Literal["lookup", "audit", "write", "erase"]

# Each lane has its own threads, so that neither audits nor queued writes hold up a lookup.
_THREADS: dict[Lane, int] = {"lookup": 4, "audit": 2, "write": 1, "erase": 1}


def lane_of(operation: Operation) -> Lane:
    if operation.effect != "read":
        return "write"
    return "audit" if operation.runs_on is Store and operation.name != "store_info" else "lookup"


class Lanes:
    """Cancelled work never starts, or else runs to its end. It is never stopped half way."""

    def __init__(self) -> None:
        self._pools = {
            lane: ThreadPoolExecutor(count, f"tallybook-{lane}") for lane, count in _THREADS.items()
        }

    def start(self, lane: Lane, work: Callable[[], T]) -> Future[T]:
        """The work sees the caller's context variables."""
        return self._pools[lane].submit(copy_context().run, work)

    async def run(self, lane: Lane, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.start(lane, work))

    def close(self) -> None:
        """Blocks until all that was started has ended."""
        for pool in self._pools.values():
            pool.shutdown()
