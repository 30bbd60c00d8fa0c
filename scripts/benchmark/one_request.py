"""Send one request to a fresh process, and print what it cost and what was answered.

This runs as a small process of its own, because a child's peak memory starts from its parent's.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import IO, cast
from urllib.parse import urlsplit

_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}

# Sends a file, and gives the answer. With it comes the server's process id, if there is a server.
_Sender = tuple[Callable[[Path], bytes], int | None]


@contextmanager
def _command(command: list[str]) -> Iterator[_Sender]:
    def send(request: Path) -> bytes:
        with request.open("rb") as stdin:
            done = subprocess.run(command, stdin=stdin, capture_output=True)
        return done.stdout + done.stderr

    yield send, None


@contextmanager
def _stdio(command: list[str]) -> Iterator[_Sender]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        requests, answers = cast(IO[bytes], server.stdin), cast(IO[bytes], server.stdout)

        def ask(line: bytes) -> bytes:
            requests.write(line + b"\n")
            requests.flush()
            return answers.readline()

        hello = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": _HELLO}
        ask(json.dumps(hello).encode())
        requests.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        yield lambda request: ask(request.read_bytes()), server.pid


@contextmanager
def _http(command: list[str], route: str) -> Iterator[_Sender]:
    environment = {name: one for name, one in os.environ.items() if name != "TALLYBOOK_TOKEN"}
    command = [*command, "--port", "0", "--no-browser", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            announced = b""
            for line in cast(IO[bytes], server.stdout):
                if (announced := announced + line).rstrip().endswith(b"}"):
                    break
            address = json.loads(announced)
            headers = {
                "Authorization": f"Bearer {address['token']}",
                "Content-Type": "application/json",
                "Accept": "application/json, text/event-stream",
            }

            def send(request: Path) -> bytes:
                with closing(HTTPConnection(urlsplit(address["url"]).netloc)) as connection:
                    connection.request("POST", route, request.read_bytes(), headers)
                    return connection.getresponse().read()

            yield send, server.pid
        finally:
            server.terminate()


def _clock(cpu_time: bool, server: int | None) -> float:
    if cpu_time and server is None:
        return sum(os.times()[2:4])
    if cpu_time and (stat := Path(f"/proc/{server}/stat")).exists():
        ticks = stat.read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return time.perf_counter()


def main(cpu_time: str, way: str, request: str, *command: str) -> None:
    """`way` is `command`, `stdio`, or a route."""
    ways = {"command": _command, "stdio": _stdio}
    with ways[way]([*command]) if way in ways else _http([*command], way) as (send, server):
        began = _clock(cpu_time == "True", server)
        answer = send(Path(request))
        seconds = _clock(cpu_time == "True", server) - began
    unit = 1 if sys.platform == "darwin" else 1024
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6
    print(json.dumps([seconds, megabytes, answer[:2000].decode(errors="replace")]))


if __name__ == "__main__":
    main(*sys.argv[1:])
