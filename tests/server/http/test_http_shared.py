"""A team's server as a real process: --host, TLS, --proxy and stamps. It binds only loopback."""

import json
import os
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx2
import pytest

from support import TALLYBOOK, cli
from support.authority import authority, certificate

OTHER = "127.0.0.2"
PROXY = "https://memory.example.com"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="127.0.0.2 is loopback on Linux")


@contextmanager
def started(path, *flags):
    command = [TALLYBOOK, "serve", "--db", path, "--port", "0", "--no-browser", "--json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            printed = b""
            while not printed.endswith(b"}\n"):
                printed += process.stdout.readline() or pytest.fail(process.stderr.read().decode())
            yield json.loads(printed), process
        finally:
            process.kill()


def status(url, token, trusting=True, **headers):
    headers["Authorization"] = f"Bearer {token}"
    with httpx2.Client(verify=trusting, trust_env=False) as http:
        return http.post(f"{url}/api/current", headers=headers).status_code


@pytest.fixture
def tls(tmp_path):
    return ("--cert", certificate(tmp_path, "site", "serving"), "--key", tmp_path / "site.key")


@pytest.fixture
def token(book, monkeypatch):
    monkeypatch.setenv("TALLYBOOK_TOKEN", "the-single-one")
    return book.create_token(name="ana", role="reader").token


@on_linux
def test_another_address_has_tls_and_only_named_tokens(path, tls, token):
    with started(path, "--host", OTHER, *tls) as (served, _):
        url, trusting = served["url"], ssl.create_default_context(cafile=tls[1])
        assert (url.rpartition(":")[0], served["token"]) == (f"https://{OTHER}", None)
        assert status(url, token, trusting, Origin=url) == 200
        assert status(url, "the-single-one", trusting) == 401
        assert status(url, token, trusting, Origin="https://elsewhere.example") == 403
        with pytest.raises(httpx2.TransportError):
            status(url.replace("https", "http"), token)


@pytest.mark.parametrize("host", ["127.0.0.1", pytest.param(OTHER, marks=on_linux)])
def test_behind_a_proxy_it_takes_only_named_tokens(path, token, host):
    with started(path, "--host", host, "--proxy", PROXY) as (served, _):
        url = served["url"]
        assert served["mcp"] == f"{PROXY}/mcp"
        assert status(url, token, Host="memory.example.com", Origin=PROXY) == 200
        assert status(url, token, Origin=PROXY) == 200
        assert status(url, token, Origin=url) == 403
        assert status(url, "the-single-one") == 401


def test_what_would_be_open_or_in_the_clear_does_not_start(book, path, tls, tmp_path):
    def refusal(*flags):
        done = cli("serve", "--db", path, "--port", "0", "--no-browser", *flags)
        assert done.returncode == 2
        return done.stderr

    book.revoke_token(name=book.create_token(name="old", role="reader").id)
    assert "create-token" in refusal("--host", OTHER, *tls)
    book.create_token(name="ana", role="reader")
    assert "in the clear" in refusal("--host", OTHER)
    assert "both" in refusal("--host", OTHER, *tls[:2])
    assert "TLS" in refusal("--host", OTHER, "--proxy", "http://memory.example.com")
    certificate(tmp_path, "another", "serving")
    assert "its own unencrypted key" in refusal(*tls[:3], tmp_path / "another.key")


def test_a_named_token_in_the_environment_does_not_open_everything(book, path, monkeypatch):
    token = book.create_token(name="ana", role="reader").token
    monkeypatch.setenv("TALLYBOOK_TOKEN", token)
    with started(path) as (served, _):
        assert (status(served["url"], token), status(served["url"], served["token"])) == (200, 200)
        book.revoke_token(name="ana")
        assert status(served["url"], token) == 401


def test_on_stdio_a_named_token_names_scopes_and_ends_the_session(book, path):
    made = book.create_token(name="ana", role="writer", user="u1", project="shop")
    command = [TALLYBOOK, "mcp", "--db", path, "--allow-write", "--allow-erase"]
    options = {"env": os.environ | {"TALLYBOOK_TOKEN": made.token}, "text": True}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, **options) as server:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        about = {"name": "test", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        assert not ask("tools/call", name="remember", arguments={"text": "Tea"}).get("isError")
        assert ask("tools/call", name="erase", arguments={"text": "Tea"})["isError"]
        book.revoke_token(name="ana")
        assert "revoked" in str(ask("tools/call", name="recall", arguments={"query": "Tea"}))
    [memory] = book.memories(user="u1", project="shop").items
    assert (memory.actor, memory.token_id, memory.user) == ("ana", made.id, "u1")
    again = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, **options)
    assert (again.returncode, "revoked" in again.stderr) == (2, True)


def test_a_server_stamps_what_is_new_and_outlasts_a_failure(book, path, tmp_path):
    def wait_for_stamps(count):
        deadline = time.monotonic() + 60
        while book.events(kind="timestamp").total < count:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with authority(tmp_path / "tsa") as tsa:
        tsa.answer = lambda query: (200 if tsa.requests[1:] else 503, tsa.stamp(query))
        flags = ("--timestamp-url", tsa.url, "--timestamp-every", "1", "--tsa-root", tsa.root)
        with started(path, *flags) as (_, process):
            assert b"503" in process.stderr.readline()
            wait_for_stamps(1)
            time.sleep(1.3)
            assert len(tsa.requests) == 2
            memory = book.remember(text="Tea")
            wait_for_stamps(2)
    assert book.verify(tsa_root=tsa.root).timestamp.events == memory.seq
