"""A server that is signalled, or whose ledger goes away under it."""

import json
import shutil
import signal
import subprocess

import pytest

import tallybook
from support import TALLYBOOK

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="POSIX signals")

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def ask(server, method, **params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    print(json.dumps(request), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]


def remember(server, text):
    return ask(server, "tools/call", name="remember", arguments={"text": text})


def heed_signals():
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "folder" / "book.db"


@pytest.fixture
def server(ledger):
    command = [TALLYBOOK, "mcp", "--db", ledger, "--allow-write"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True, preexec_fn=heed_signals) as process:
        ask(process, "initialize", **HELLO)
        for number in range(5):
            assert not remember(process, f"note {number}").get("isError")
        yield process


def memories_in(path):
    with tallybook.open(path, read_only=True) as book:
        return book.memories().total


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_signal_leaves_one_whole_file(server, ledger, name):
    server.send_signal(number := getattr(signal, name))
    assert server.wait(60) == -number
    assert list(ledger.parent.iterdir()) == [ledger]
    assert memories_in(shutil.copy(ledger, ledger.with_name("copy.db"))) == 5


@pytest.mark.parametrize("moved", ["file", "folder"])
def test_a_write_to_a_ledger_that_has_gone_is_refused(server, ledger, tmp_path, moved):
    here = ledger if moved == "file" else ledger.parent
    there = here.rename(tmp_path / "elsewhere")
    reply = remember(server, "one more")
    assert reply["isError"]
    assert "moved or deleted" in reply["content"][0]["text"]
    assert not here.exists()
    whole = there if moved == "file" else there / ledger.name
    assert memories_in(shutil.copy(whole, tmp_path / "copy.db")) == 5
    there.rename(here)
    assert not remember(server, "one more").get("isError")
    assert memories_in(ledger) == 6
