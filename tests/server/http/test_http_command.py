"""`tallybook serve` and `open_viewer`, as real processes."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs

import httpx2
import pytest
from mcp import Client, StdioServerParameters

from support import TALLYBOOK, cli

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and a shell script")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def browser(tmp_path, monkeypatch):
    """A noisy browser that hands its address to whoever reads the pipe."""
    pipe, script = tmp_path / "opened", tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho noise\nprintf %s "$1" > "{pipe}"\n')
    script.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(script))
    monkeypatch.delenv("TALLYBOOK_TOKEN", raising=False)
    return pipe


@contextmanager
def started(path, *flags, program=(TALLYBOOK,)):
    command = [*program, "serve", "--db", str(path), "--port", "0", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def parts(url):
    base, _, fragment = url.partition("/#/")
    view, _, query = fragment.partition("?")
    return base, view, {name: values[0] for name, values in parse_qs(query).items()}


def post(base, token, operation, **arguments):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.post(f"{base}/api/{operation}", json=arguments, headers=headers, trust_env=False)


def test_it_prints_its_address_opens_the_browser_and_stops_quietly(book, browser):
    os.mkfifo(browser)
    with started(book.file) as process:
        url = process.stdout.readline().split()[1]
        assert browser.read_text() == url
        base, view, given = parts(url)
        assert base.startswith("http://127.0.0.1:") and view == "audit"
        assert post(base, given["token"], "audit").json()["verdict"] == "pass"
        assert post(base, given["token"], "remember", text="x").status_code == 403
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "noise" not in output and "Traceback" not in errors


def test_a_chosen_token_is_used_and_never_printed(book, browser, monkeypatch):
    monkeypatch.setenv("TALLYBOOK_TOKEN", "chosen-token")
    with started(book.file, "--no-browser", "--allow-write", "--json") as process:
        printed = "".join(iter(process.stdout.readline, "}\n")) + "}"
        base = json.loads(printed)["url"]
        assert post(base, "chosen-token", "remember", text="x").status_code == 200
        process.terminate()
        assert "chosen-token" not in printed + "".join(process.communicate(timeout=60))
    assert not browser.exists()


def test_ctrl_c_does_not_wait_for_an_audit(book, browser):
    code = """import time, tallybook.audit.engine, tallybook.cli.main
tallybook.audit.engine.run = lambda *_: print("auditing", flush=True) or time.sleep(600)
tallybook.cli.main.main()"""
    program = (sys.executable, "-P", "-c", code)
    with started(book.file, "--no-browser", program=program) as process:
        base, _, given = parts(process.stdout.readline().split()[1])
        connection = http.client.HTTPConnection(base.removeprefix("http://"))
        connection.request(
            "POST", "/api/audit", headers={"Authorization": f"Bearer {given['token']}"}
        )
        assert "auditing\n" in iter(process.stdout.readline, "")
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        connection.close()


def test_the_mcp_server_ends_with_its_input_though_a_viewer_is_open(book, browser):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "open_viewer"}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([TALLYBOOK, "mcp", "--db", book.file], **pipes) as process:
        try:
            for message in messages:
                print(json.dumps(message | {"jsonrpc": "2.0"}), file=process.stdin, flush=True)
            _, reply = (json.loads(process.stdout.readline()) for _ in range(2))
            base, _, given = parts(reply["result"]["structuredContent"]["url"])
            assert post(base, given["token"], "audit").status_code == 200
            assert process.communicate(timeout=60)[0] == ""
        finally:
            process.kill()


def test_a_port_in_use_is_an_error(book, browser):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("serve", "--db", book.file, "--port", port)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"Port {port} is in use" in result.stderr and not browser.exists()


@pytest.mark.parametrize(
    ("content", "flags", "token", "cause"),
    [
        (None, [], "", "no ledger"),
        ("not a ledger, but a note that is long enough to be read", [], "", "not a"),
        (None, ["--mask", "--allow-write"], "", "--mask is read-only"),
        (None, ["--allow-write"], "two words", "TALLYBOOK_TOKEN"),
    ],
)
def test_it_refuses_to_start(path, browser, monkeypatch, content, flags, token, cause):
    monkeypatch.setenv("TALLYBOOK_TOKEN", token)
    if content:
        path.write_text(content)
    result = cli("serve", "--db", path, "--port", 0, *flags)
    assert result.returncode == 2 and cause in result.stderr
    assert path.exists() == bool(content)


@pytest.mark.anyio
async def test_open_viewer_starts_one_read_only_viewer(book, browser):
    fact = book.record_fact(key="city", value="Ghent")
    server = StdioServerParameters(
        command=TALLYBOOK,
        args=["mcp", "--db", str(book.file), "--allow-write"],
        env={name: os.environ[name] for name in ("TALLYBOOK_HOME", "BROWSER")},
    )
    async with Client(server) as client:
        assert "open_viewer" in {tool.name for tool in (await client.list_tools()).tools}
        for wrong in ({"id": "r9-00000000"}, {"as_of": "soon"}, {"colour": "red"}):
            assert (await client.call_tool("open_viewer", wrong)).is_error
        assert not browser.exists()
        opened = (await client.call_tool("open_viewer", {"id": fact.id})).structured_content
        assert opened["opened"] and browser.read_text() == opened["url"]
        base, view, given = parts(opened["url"])
        assert (view, given["record"]) == ("graph", fact.id)
        assert post(base, given["token"], "current").json()["items"][0]["value"] == "Ghent"
        assert post(base, given["token"], "remember", text="x").status_code == 403
        assert post(base, "wrong", "current").status_code == 401
        asked = await client.call_tool("open_viewer", {"question": "tea & #cake?", "id": None})
        expected = {"q": "tea & #cake?", "token": given["token"]}
        assert parts(asked.structured_content["url"]) == (base, "graph", expected)
