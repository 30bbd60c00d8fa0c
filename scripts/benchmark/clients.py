"""Many clients writing to one server, beside one client alone."""

import json
import os
import re
import secrets
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import tallybook

from .settings import Settings
from .startup import TALLYBOOK
from .tables import Comparison
from .timing import medians, require
from .workload import statements

_CLIENTS = 16
_WRITES_EACH = 25


def measure(settings: Settings) -> Iterator[Comparison]:
    path, token = settings.scratch / "clients.db", secrets.token_hex(32)
    samples, writes = settings.samples(10), _CLIENTS * (_WRITES_EACH if settings.repeats else 1)
    said = statements(0, 2 * writes * (samples + 1))
    bodies = [json.dumps({"key": s.key, "value": s.value, "episode": s.episode}) for s in said]
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    tallybook.open(path).close()

    def write(count: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for _ in range(count):
                connection.request("POST", "/api/record_fact", bodies.pop().encode(), headers)
                response = connection.getresponse()
                require(response.status == 200 and response.read(), "the server to take a write")

    with _serving(path, token) as port, ThreadPoolExecutor(_CLIENTS) as pool:
        seconds = medians(
            {
                "many": lambda _: [*pool.map(write, [writes // _CLIENTS] * _CLIENTS)],
                "one": lambda _: write(writes),
            },
            samples,
        )
    with tallybook.open(path, read_only=True) as book:
        kept = book.store_info().records["fact"]
    require(kept == 2 * writes * (samples + 1), "every client's facts in the ledger")
    yield Comparison(
        work=f"{writes} `record_fact` over HTTP, from {_CLIENTS} clients at once",
        ours=seconds["many"],
        peer="the same from one client",
        theirs=seconds["one"],
        speed=3,
    )


@contextmanager
def _serving(path: Path, token: str) -> Iterator[int]:
    """The port of a server in a process of its own."""
    flags = ["--db", str(path), "--port", "0", "--allow-write", "--no-browser"]
    with subprocess.Popen(
        [TALLYBOOK, "serve", *flags],
        env=os.environ | {"TALLYBOOK_TOKEN": token},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        try:
            found = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in server.stdout or ())
            port = next((int(one[1]) for one in found if one), 0)
            require(port, "`tallybook serve` to print its address")
            yield port
        finally:
            server.terminate()
            server.communicate()
