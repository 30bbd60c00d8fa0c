"""Eight processes and fifty MCP calls write at once, while others read, verify and erase."""

import os
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import anyio
from mcp import Client, StdioServerParameters

import tallybook

from . import workload
from .trial import Child, Scenario, Site, require, require_no_alarm

_WRITERS, _WRITES, _CALLS = 8, 25, 50
Send = Callable[[Any], None]


class Crowd(Scenario):
    runs = 5

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        workload.begin(site)
        self._go, self._stop = site.folder / "go", site.folder / "stop"

    def trial(self, seed: int) -> str:
        jobs = (self._read, self._verify, self._erase, self._maintain)
        others = [Child(partial(self._repeat, job)) for job in jobs]
        writers = [Child(partial(self._write, seed, number)) for number in range(_WRITERS)]
        try:
            written = anyio.run(self._call_in_parallel)
            written += [pair for writer in writers for pair in writer.messages()]
        finally:
            self._go.touch()
            self._stop.touch()
        for other in others:
            other.messages()
        with tallybook.open(self.site.path) as book:
            held = {fact.key: fact.id for fact in book.current(user="crowd", limit=1000).items}
        require(len(written) == _WRITERS * _WRITES + _CALLS, "some writes were not acknowledged")
        require(held == dict(written), f"lost or changed: {dict(written).items() - held.items()}")
        require_no_alarm(self.site.path)
        return "nothing lost, no fork, no error"

    def _wait(self) -> None:
        while not self._go.exists():
            time.sleep(0.01)

    def _write(self, seed: int, number: int, send: Send) -> None:
        """Some keep one book open, and some open it for each write, as the command line does."""
        dice = random.Random(seed * _WRITERS + number)
        self._wait()
        book = tallybook.open(self.site.path)
        for count in range(_WRITES):
            if number % 2:
                book.close()
                book = tallybook.open(self.site.path)
            key = f"writer{number}x{count}"
            send((key, book.record_fact(key=key, value=1, user="crowd", sources=["a test"]).id))
            require(book.current(key=key, user="crowd").total == 1, f"{key} cannot be read back")
            time.sleep(dice.uniform(0, 0.05))
        book.close()

    async def _call_in_parallel(self) -> list[tuple[str, str]]:
        server = StdioServerParameters(
            command=sys.executable,
            args=["-m", "tallybook", "mcp", "--db", str(self.site.path), "--allow-write"],
            env=dict(os.environ),
        )
        results = {}

        async def call(key: str) -> None:
            arguments = {"key": key, "value": 1, "user": "crowd", "sources": ["a test"]}
            results[key] = await client.call_tool("record_fact", arguments)

        async with Client(server) as client:
            await client.list_tools()
            self._go.touch()
            async with anyio.create_task_group() as calls:
                for number in range(_CALLS):
                    calls.start_soon(call, f"call{number}")
        for result in results.values():
            require(not result.is_error, f"an MCP call failed: {result.content}")
        return [(key, result.structured_content["id"]) for key, result in results.items()]

    def _repeat(self, job: Callable[[tallybook.Book], None], send: Send) -> None:
        self._wait()
        with tallybook.open(self.site.path, read_only=job in (self._read, self._verify)) as book:
            job(book)
            while not self._stop.exists():
                time.sleep(0.05)
                job(book)

    def _read(self, book: tallybook.Book) -> None:
        require(book.current(user="ana").total == 8, "a reader missed facts that never changed")
        book.recall(query="doomed writer0x0", all_scopes=True)
        book.context(user="doomed")

    def _verify(self, book: tallybook.Book) -> None:
        require_no_alarm(book.file, but=workload.UNFINISHED)

    def _erase(self, book: tallybook.Book) -> None:
        book.remember(text=f"doomed {os.urandom(8).hex()}", user="doomed")
        require(book.erase(user="doomed").total == 1, "an erasure missed its record")
        require(not book.memories(user="doomed").total, "an erased record was read")

    def _maintain(self, book: tallybook.Book) -> None:
        book.rebuild()
        book.rotate_key()
        book.backup(file=self.site.folder / f"{os.urandom(8).hex()}.backup")
        time.sleep(0.3)
