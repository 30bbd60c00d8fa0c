"""The HTTP API, over a real socket."""

import http.client
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jsonschema
import msgspec
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import tallybook
from support import raw_bytes, sql
from support.serving import failure, serving
from tallybook.audit import engine
from tallybook.ledger.base.limits import MAX_REQUEST_BYTES
from tallybook.operations import OPERATIONS
from tallybook.server.core import access

LOCAL = [name for name, one in OPERATIONS.items() if one.local]
SERVED = {name: one for name, one in access.SERVED.items() if not one.local}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def fact(path):
    with tallybook.open(path) as book:
        turn = book.record_turn(episode="e1", text="My city is 東京")
        return book.record_fact(key="city", value="東京", evidence=[turn.id])


@pytest.fixture
def server(path, fact):
    with serving(path) as served:
        yield served


def test_reads_answer_as_python_does_and_as_the_document_says(path, fact, server):
    before = raw_bytes(path)
    paths = server.http.get("/openapi.json").json()["paths"]
    calls = {
        "current": {},
        "history": {"key": "city"},
        "explain": {"id": fact.id},
        "versions": {"id": fact.id},
        "events": {"limit": 2, "offset": 1},
    }
    with tallybook.open(path, read_only=True) as book:
        for name, arguments in calls.items():
            reply = server.call(name, **arguments)
            expected = json.loads(msgspec.json.encode(getattr(book, name)(**arguments)))
            assert re.sub(r"'trust': [\d.]+", "", str(reply)) == re.sub(
                r"'trust': [\d.]+", "", str(expected)
            )
            described = paths[f"/api/{name}"]["post"]
            takes, gives = described["requestBody"], described["responses"]["200"]
            jsonschema.validate(arguments, takes["content"]["application/json"]["schema"])
            jsonschema.validate(reply, gives["content"]["application/json"]["schema"])
    assert server.call("audit")["verdict"] == "pass"
    assert raw_bytes(path) == before


@pytest.mark.parametrize(
    ("rights", "effects"),
    [
        ({}, {"read"}),
        ({"allow_write": True}, {"read", "write"}),
        ({"allow_erase": True}, {"read", "destroy"}),
    ],
)
def test_each_flag_opens_exactly_its_operations(path, fact, rights, effects):
    with serving(path, **rights) as server:
        listed = {one for one in server.http.get("/openapi.json").json()["paths"] if "/api/" in one}
        assert listed == {f"/api/{name}" for name, one in SERVED.items() if one.effect in effects}
        for name, operation in SERVED.items():
            expected = (400, "InvalidInput") if operation.effect in effects else (403, "Forbidden")
            assert failure(server.post(name, no_such_argument=1)) == expected, name
        assert {failure(server.post(name)) for name in LOCAL} == {(404, "NotFound")}


def test_writing_and_erasing(path):
    with serving(path, allow_write=True, allow_erase=True) as server:
        assert server.post("current").json()["items"] == []
        assert failure(server.post("events")) == (404, "NotFound")
        assert not path.exists()
        assert not path.exists()
        first = server.call("record_fact", key="locker", value="zq4417", idempotency_key="k")
        clash = server.post("record_fact", key="locker", value="other", idempotency_key="k")
        assert failure(clash) == (409, "Conflict")
        server.call("erase", ids=[first["id"]], reason="case-1")
        assert server.call("current")["items"] == []
        assert server.call("audit")["verdict"] == "pass"
        assert b"zq4417" not in raw_bytes(path)


def test_half_an_emoji_over_mcp_is_replaced(path):
    call = b'{"name": "remember", "arguments": {"text": "cut \\ud83d"}}'
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": %b}' % call
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    with serving(path, allow_write=True) as server:
        server.http.post("/mcp", content=body, headers=headers)
        assert server.call("memories")["items"][0]["text"] == "cut ?"


def test_every_route_with_data_needs_the_token(server):
    routes = [f"/api/{name}" for name in OPERATIONS]
    routes += ["/mcp", "/metrics", "/about", "/graph.html", "/receipt.html", "/unknown"]
    with httpx2.Client(base_url=server.url, trust_env=False) as anonymous:
        assert {failure(anonymous.post(route)) for route in routes} == {(401, "Unauthorized")}
        for wrong in ("Bearer", "Bearer é", f"Bearer {server.token}x", f"Basic {server.token}"):
            response = anonymous.get("/metrics", headers={"Authorization": wrong.encode()})
            assert failure(response) == (401, "Unauthorized")
            assert response.headers["WWW-Authenticate"] == "Bearer"
        assert anonymous.get("/health").json() == {"status": "ok"}
        for route in ("/", "/static/main.js", "/openapi.json"):
            response = anonymous.get(route)
            assert response.status_code == 200
            assert server.token not in response.text and "book.db" not in response.text


def test_only_local_hosts_and_this_origin_are_answered(server):
    def status(route, **headers):
        return server.http.request("GET", route, headers=headers).status_code

    for route in ("/", "/health", "/about", "/mcp"):
        for host in ("rebound.test", "localhost.rebound.test", "127.0.0.1.test:80", ""):
            assert status(route, Host=host) == 403
        for origin in ("http://other.test", "null", "http://127.0.0.1:1", ""):
            assert status(route, Origin=origin) == 403
    assert status("/about", Origin=server.url) == 200
    assert status("/about", Host="localhost:9000", Origin="http://localhost:9000") == 200


@pytest.mark.parametrize("route", ["/", "/static/main.js", "/about", "/static/none.js"])
def test_replies_are_never_cached_or_framed(server, route):
    headers = server.http.get(route).headers
    assert headers["Cache-Control"] == "no-store"
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in headers


def test_bad_requests_get_json_errors(server):
    bodies = [b"{", b"[]", b"null", b"\xff", b"[" * 100_000, b'{"limit": NaN}', b'{"limit": 0}']
    bodies += [rb'{"key": "\ud800"}', b'{"as_of": "soon"}', b'{"limit": 1e999}']
    for body in bodies:
        assert failure(server.http.post("/api/current", content=body)) == (400, "InvalidInput")
    assert failure(server.http.post("/api/current?key=city")) == (400, "InvalidInput")
    assert failure(server.post("explain", id="r99-00000000")) == (404, "NotFound")
    assert "`current`" in server.post("curent").json()["error"]["message"]
    assert failure(server.http.get("/static/%2e%2e/service.py")) == (404, "NotFound")
    assert failure(server.http.get("/nowhere")) == (404, "NotFound")
    response = server.http.get("/api/current")
    assert (failure(response), response.headers["Allow"]) == ((405, "WrongMethod"), "POST")
    for body in (b"", b"\xef\xbb\xbf{}\r\n"):
        assert server.http.post("/api/current", content=body).json()["total"] == 1


@pytest.mark.parametrize("route", ["/api/current", "/mcp"])
def test_a_request_over_the_limit_is_refused(server, route):
    chunks = (b" " * (1 << 20) for _ in range(17))
    assert failure(server.http.post(route, content=chunks)) == (413, "TooLarge")
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    announced = {"Content-Length": str(MAX_REQUEST_BYTES + 1), **server.http.headers}
    connection.request("POST", route, headers=announced)
    assert connection.getresponse().status == 413
    connection.close()
    assert server.http.post("/api/current", content=b" " * MAX_REQUEST_BYTES).status_code == 200


def test_a_changed_record_is_refused_and_the_audit_names_it(path, fact, server):
    assert server.call("current")["total"] == 1
    sql(path, "UPDATE bodies SET body = replace(body, '東京', 'Oslo') WHERE seq = ?", fact.seq)
    assert failure(server.post("current")) == (409, "IntegrityError")
    assert fact.id in server.call("audit")["checks"][0]["findings"][0]["ids"]


def test_running_audits_hold_up_nothing_else(path, fact, monkeypatch):
    running, release, run = threading.Semaphore(0), threading.Event(), engine.run

    def held(*arguments):
        running.release()
        release.wait(20)
        return run(*arguments)

    monkeypatch.setattr(engine, "run", held)
    with serving(path, allow_write=True) as server, ThreadPoolExecutor(6) as threads:
        audits = [threads.submit(server.call, "audit") for _ in range(6)]
        try:
            assert running.acquire(timeout=60) and running.acquire(timeout=60)
            server.call("remember", text="Prefers tea")
            assert server.call("current")["total"] == 1
            assert server.http.get("/metrics").status_code == 200
            assert server.http.post("/graph.html").status_code == 200
            assert not any(audit.done() for audit in audits)
        finally:
            release.set()
        assert {audit.result()["verdict"] for audit in audits} == {"pass"}


def test_metrics(path, server):
    server.call("current")
    server.post("current", limit=0)
    server.post("a-private-word")
    text = server.http.get("/metrics").text
    lines = (line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
    samples = {name: float(value) for name, value in lines}
    assert samples['tallybook_http_requests_total{route="/api/current",status="200"}'] == 1
    assert samples['tallybook_http_requests_total{route="/api/current",status="400"}'] == 1
    assert samples['tallybook_http_request_seconds_bucket{le="+Inf",route="/api/current"}'] == 2
    assert samples['tallybook_http_request_seconds_bucket{le="60",route="/api/current"}'] == 2
    assert samples['tallybook_records{kind="fact"}'] == samples["tallybook_ledger_readable"] == 1
    assert samples["tallybook_events"] == 3
    assert "private" not in text
    sql(path, "DELETE FROM events WHERE seq = 3")
    text = server.http.get("/metrics").text
    assert "tallybook_ledger_readable 0" in text and "tallybook_events" not in text


@pytest.mark.anyio
@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["stateless", "handshake"])
async def test_two_agents_share_one_ledger_over_mcp(path, options):
    with serving(path, allow_write=True) as server:
        async with (
            httpx2.AsyncClient(headers=server.http.headers, trust_env=False) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as one,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as two,
        ):
            await one.call_tool("record_fact", {"key": "city", "value": "Ghent"})
            seen = await two.call_tool("current", {})
            assert seen.structured_content["items"][0]["value"] == "Ghent"
            assert "erase" not in {tool.name for tool in (await two.list_tools()).tools}
            assert (await two.call_tool("erase", {"key": "city"})).is_error


def test_mcp_refuses_another_content_type_in_json(book, path):
    with serving(path) as server:
        assert failure(server.http.post("/mcp", content="{}")) == (400, "InvalidInput")
