"""The standard streams of a server, each on a thread of its own so that neither blocks the loop.

Borrowing a pooled thread for each read, write and flush costs more than most operations do.
"""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import BinaryIO

from ...ledger.base.limits import MAX_REQUEST_BYTES

EDGE_BYTES = 1024


async def input_lines() -> AsyncIterator[tuple[bytes, bool]]:
    """Each line and whether it is whole. Of one over the limit, only its two ends are kept."""
    loop, taken = asyncio.get_running_loop(), threading.Semaphore(0)
    lines: asyncio.Queue[tuple[bytes, bool] | OSError] = asyncio.Queue()
    # A read still waiting at exit would hold the lock of sys.stdin's own buffer.
    stdin = os.fdopen(sys.stdin.fileno(), "rb", closefd=False)

    def read() -> None:
        # The loop may have closed while a read was waiting.
        with suppress(RuntimeError):
            try:
                while (line := _read_line(stdin))[0]:
                    loop.call_soon_threadsafe(lines.put_nowait, line)
                    taken.acquire()
                loop.call_soon_threadsafe(lines.put_nowait, line)
            except OSError as cause:
                loop.call_soon_threadsafe(lines.put_nowait, cause)

    threading.Thread(target=read, name="stdin", daemon=True).start()
    while not isinstance(line := await lines.get(), OSError):
        if not line[0]:
            return
        yield line
        taken.release()
    raise line


def _read_line(stdin: BinaryIO) -> tuple[bytes, bool]:
    line = stdin.readline(MAX_REQUEST_BYTES + 1)
    if len(line) <= MAX_REQUEST_BYTES or line.endswith(b"\n"):
        return line, True
    start, end = line[:EDGE_BYTES], line[-EDGE_BYTES:]
    while not end.endswith(b"\n") and (more := stdin.readline(1 << 20)):
        end = (end + more)[-EDGE_BYTES:]
    return start + end, False


class Output:
    """As much of an asynchronous text file as the SDK writes to."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._waiting: SimpleQueue[bytes | None] = SimpleQueue()
        self._failure: OSError | None = None
        self._thread = threading.Thread(target=self._drain, name="stdout", daemon=True)
        self._thread.start()

    async def write(self, text: str) -> None:
        if self._failure:
            raise self._failure
        self._waiting.put(text.encode())

    async def flush(self) -> None:
        """Nothing is held back, so there is nothing to wait for."""

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()
        if self._failure:
            raise self._failure

    def _drain(self) -> None:
        try:
            with os.fdopen(self._descriptor, "wb", closefd=False) as file:
                for data in iter(self._waiting.get, None):
                    file.write(data)
                    file.flush()
        except OSError as cause:
            self._failure = cause


@contextmanager
def private_output() -> Iterator[Output]:
    """Meanwhile, whatever else is printed goes to stderr, where it cannot break a message."""
    public = sys.stdout.fileno()
    private = os.dup(public)
    if sys.stderr:
        os.dup2(sys.stderr.fileno(), public)
    output = Output(private)
    try:
        yield output
    finally:
        try:
            output.close()
        finally:
            sys.stdout.flush()
            os.dup2(private, public)
            os.close(private)
