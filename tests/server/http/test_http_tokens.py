"""What named tokens may do, over the HTTP API and MCP."""

import json
from contextlib import contextmanager

import httpx2
import pytest

import tallybook
from support import check, sql
from support.ledgers import edit_body
from support.serving import Served, failure, serving
from tallybook.ledger.base import clock
from tallybook.server.core.access import SERVED
from tallybook.server.http.app import ROUTES

ROLES = ("reader", "writer", "auditor", "officer")


@pytest.fixture
def server(book, path):
    with serving(path, allow_write=True, allow_erase=True) as served:
        yield served


@contextmanager
def holding(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    with httpx2.Client(base_url=server.url, headers=headers, trust_env=False) as http:
        yield Served(server.listener, http)


@pytest.fixture
def client(book, server):
    opened = []

    def make(name, role, **more):
        made = book.create_token(name=name, role=role, **more)
        opened.append(holding(server, made.token))
        served = opened[-1].__enter__()
        served.id = made.id
        return served

    yield make
    for one in opened:
        one.__exit__(None, None, None)


def mcp(client, method, **params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    accept = {"Accept": "application/json, text/event-stream"}
    return client.http.post("/mcp", json=request, headers=accept).json()


def tool(client, tool, /, **arguments):
    return mcp(client, "tools/call", name=tool, arguments=arguments)["result"]


def warning(book):
    return check(book.verify(), "provenance").findings[0].id


def test_a_tokens_name_is_the_actor_whatever_the_caller_says(book, server, client):
    ana, start = client("ana", "writer"), book.checkpoint().events
    ana.call("record_turn", role="user", text="Hi", reply="Hello", episode="e", actor="bo")
    assert not tool(ana, "remember", text="Likes tea", actor="bo").get("isError")
    ana.call("record_entity", name="Acme", observations=["Sells anvils"], aliases=["AC"])
    calls = [{"operation": "record_fact", "arguments": {"key": "k", "value": 1, "actor": "bo"}}]
    ana.call("batch", calls=[*calls, {"operation": "retract", "arguments": {"id": "$0"}}])
    written = [one for one in book.events(limit=100).items if one.seq > start]
    assert len(written) == 8
    assert {(one.actor, one.token_id) for one in written} == {("ana", ana.id)}
    assert failure(ana.post("remember", text="x", token_id="r1-00000000"))[0] == 400
    claimed = server.call("remember", text="Likes coffee", actor="ana")
    assert (claimed["actor"], claimed["token_id"]) == ("ana", None)
    changes = {one.text: one.token_id for one in book.diff(since=start).items}
    assert (changes["Likes tea"], changes["Likes coffee"]) == (ana.id, None)


def actors_in(reply):
    if isinstance(reply, dict):
        if reply.get("actor"):
            yield reply["actor"], reply.get("token_id")
        reply = [*reply.values()]
    for part in reply if isinstance(reply, list) else ():
        yield from actors_in(part)


def test_every_list_that_names_an_actor_says_that_it_was_authenticated(book, client):
    ana, noor, desk = client("ana", "writer"), client("noor", "auditor"), client("desk", "officer")
    ana.call("record_fact", key="limit", value=9000, user="kim")
    noor.call("dismiss", finding=warning(book), reason="Seen")
    decision = ana.call("record_decision", title="Cache", chosen="SQLite", sources=["a call"])
    ana.call("update_decision", id=decision["id"], status="planned")
    desk.call("erase", ids=[ana.call("remember", text="Likes tea")["id"]])
    desk.call("hold", user="kim", reason="suit-4")
    desk.call("set_retention", days=30)
    known = {("ana", ana.id), ("noor", noor.id), ("desk", desk.id)}
    lists = ("audit", "events", "tombstones", "erasures", "holds", "retention_rules")
    asked = {name: {} for name in lists} | {"decision_history": {"id": decision["id"]}}
    for name, arguments in asked.items():
        named = {*actors_in(noor.call(name, **arguments))}
        assert named and named <= known, name
    assert "'noor' (authenticated)" in book.verify().render("text")


def test_a_reinforcement_has_the_tokens_id(book, client):
    ana = client("ana", "writer")
    ana.call("reinforce", ids=[book.remember(text="Tea").id])
    assert book.events(kind="reinforcement").items[0].token_id == ana.id


def test_a_retry_by_a_token_writes_nothing(client):
    ana = client("ana", "writer")
    ids = {ana.call("record_fact", key="k", value=1, idempotency_key="m")["id"] for _ in range(2)}
    assert len(ids) == 1


def test_a_file_cannot_bring_authentication_along_but_a_redaction_keeps_it(book, client, tmp_path):
    ana = client("ana", "writer")
    said = ana.call("remember", text="The code is 9931 today")
    client("desk", "officer").call("redact", id=said["id"], text="9931")
    [kept] = book.memories().items
    assert (kept.actor, kept.token_id) == ("ana", ana.id)
    book.export(file=tmp_path / "state.json", format="json")
    state = json.loads((tmp_path / "state.json").read_text())
    state["memories"][0]["token_id"] = ana.id
    (tmp_path / "state.json").write_text(json.dumps(state))
    with tallybook.open(tmp_path / "other.db") as other:
        other.import_file(path=tmp_path / "state.json")
        assert [(one.actor, one.token_id) for one in other.memories().items] == [("ana", None)]


def test_each_role_may_do_its_own_work_and_no_other(client):
    """A call that is let in fails, harmlessly, on its unknown argument."""
    allowed = {}
    for role in ROLES:
        one = client(role, role)
        statuses = {name: one.post(name, unknown=1).status_code for name in SERVED}
        assert set(statuses.values()) == {400, 403, 404}
        allowed[role] = {name for name, status in statuses.items() if status == 400}
    reading = allowed["reader"]
    assert {"current", "recall", "context", "prove"} < reading
    assert {SERVED[name].effect for name in reading} == {"read"}
    assert allowed["auditor"] - reading == {"audit", "audit_summary", "dismiss", "subject"}
    assert allowed["officer"] - reading == {
        *("subject", "hold", "release_hold", "erase", "redact", "set_retention", "apply_retention")
    }
    assert {"remember", "retract", "batch"} < allowed["writer"]
    assert allowed["writer"] & (allowed["auditor"] | allowed["officer"]) == reading
    assert not {"rebuild", "create_token", "revoke_token", "tokens"} & set().union(
        *allowed.values()
    )


def test_a_batch_and_mcp_keep_to_the_role(book, client):
    ana, desk = client("ana", "writer"), client("desk", "officer")
    ana.call("remember", text="Tea", user="u")
    hold = {"operation": "hold", "arguments": {"user": "u", "reason": "x"}}
    assert failure(ana.post("batch", calls=[hold])) == (403, "OutOfScope")
    for one, name in ((ana, "erase"), (ana, "open_viewer"), (desk, "remember")):
        refused = tool(one, name, **({} if name == "open_viewer" else {"text": "Tea"}))
        assert refused["isError"] and "token" in refused["content"][0]["text"]
        assert name not in {tool["name"] for tool in mcp(one, "tools/list")["result"]["tools"]}
    assert {"hold", "erase"} < {one["name"] for one in mcp(desk, "tools/list")["result"]["tools"]}
    assert (book.memories(user="u").total, book.holds().total) == (1, 0)


def test_the_servers_flags_limit_every_role(book, path):
    token = book.create_token(name="ana", role="writer").token
    with serving(path) as server, holding(server, token) as ana:
        assert failure(ana.post("remember", text="Tea")) == (403, "Forbidden")


def test_a_scope_holds_on_every_route(book, client):
    theirs = book.remember(text="Zebra secret of bo", user="bo", project="shop")
    book.record_entity(name="Zebra", user="bo", project="shop")
    book.remember(text="Zebra of another project", user="ana")
    ana = client("phone", "writer", user="ana", project="shop")
    mine = ana.call("remember", text="Likes secret tea")
    assert (mine["user"], mine["project"]) == ("ana", "shop")
    assert ana.call("recall", query="secret")["total"] == 1
    for wider in ({"user": "bo"}, {"project": "default"}, {"all_scopes": True}):
        assert failure(ana.post("recall", query="secret", **wider)) == (403, "OutOfScope")
    unknown = theirs.id[:-8] + "00000000"
    hidden, absent = (ana.post("explain", id=one) for one in (theirs.id, unknown))
    assert hidden.text.replace(theirs.id, unknown) == absent.text
    assert failure(ana.post("retract", id=theirs.id))[0] == 404
    replies = {name: ana.post(name) for name in SERVED}
    assert [name for name, reply in replies.items() if reply.status_code >= 500] == []
    answers = [reply.text for reply in replies.values()]
    answers += [
        str(tool(ana, "recall", query="secret")),
        str(mcp(ana, "resources/read", uri="tallybook://context")),
        str(mcp(ana, "prompts/get", name="context", arguments={"query": "secret"})),
    ]
    assert all("secret tea" in one for one in answers[-3:])
    statuses = {}
    for method, route in ROUTES:
        if "{" not in route and route != "/mcp":
            response = ana.http.request(method, route)
            statuses[route] = response.status_code
            answers.append(response.text)
    assert [one for one in answers if "Zebra" in one] == []
    assert {route for route, status in statuses.items() if status == 200} == {
        *("/", "/health", "/openapi.json", "/about", "/pulse", "/sources", "/graph.html")
    }


def test_scoped_officers_and_auditors_keep_to_their_scope(book, client):
    book.remember(text="Tea", user="bo")
    book.record_fact(key="city", value="Ghent", user="ana")
    auditor, officer = (client(role, role, user="ana") for role in ("auditor", "officer"))
    auditor.call("dismiss", finding=warning(book), reason="Known")
    assert failure(officer.post("subject", user="bo")) == (403, "OutOfScope")
    officer.call("erase", text="Tea")
    officer.call("erase", key="city")
    assert (book.memories(user="bo").total, book.current(user="ana").total) == (1, 0)


def test_a_token_ends_at_once(book, server, client, tmp_path, monkeypatch):
    ana, brief = client("ana", "reader"), client("brief", "reader", expires="1 hour")
    book.backup(file=tmp_path / "copy.db")
    ana.call("current")
    book.revoke_token(name="ana")
    assert "revoked" in ana.post("current").text
    book.restore(file=tmp_path / "copy.db")
    assert failure(ana.post("current")) == (401, "Unauthorized")
    assert ana.http.post("/mcp", json={}).status_code == 401
    brief.call("current")
    later = clock.now() + clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    assert "expired" in brief.post("current").text
    with holding(server, "tbk_" + "0" * 64) as nobody:
        assert failure(nobody.post("current")) == (401, "Unauthorized")


@pytest.mark.parametrize("edit", ["role", "revocation"])
def test_an_edit_of_the_file_gives_a_token_no_more(book, path, edit):
    made = book.create_token(name="ana", role="reader")
    book.revoke_token(name="ana")
    book.remember(text="Tea")
    seq = int(made.id[1:].split("-")[0])
    if edit == "role":
        edit_body(path, seq, "reader", "writer")
    else:
        sql(path, "DELETE FROM events WHERE seq = ?", seq + 1)
    with serving(path, allow_write=True) as server, holding(server, made.token) as ana:
        response = ana.post("current")
        assert failure(response) == (409, "IntegrityError")
        assert path.name not in response.text


def test_nobody_dismisses_a_warning_on_their_own_record(book, client):
    client("ana", "writer").call("record_fact", key="city", value="Ghent")
    finding = warning(book)
    assert (
        failure(client("Ana", "auditor").post("dismiss", finding=finding, reason="Mine"))[0] == 403
    )
    with pytest.raises(tallybook.Conflict, match="somebody else"):
        book.dismiss(finding=finding, reason="Mine", actor="ana")
    assert not tool(client("cy", "auditor"), "dismiss", finding=finding, reason="Ok").get("isError")
    report = book.verify()
    assert report.verdict == "pass"


def test_reports_tell_an_authenticated_officer_from_a_claimed_one(book, client):
    desk = client("desk", "officer")
    first, second = (book.remember(text=text).id for text in ("Tea", "Coffee"))
    held = desk.call("hold", ids=[first], reason="case-1", actor="bo")
    assert (held["actor"], held["token_id"]) == ("desk", desk.id)
    desk.call("release_hold", id=held["id"])
    desk.call("erase", ids=[first])
    book.erase(ids=[second], actor="desk")
    expected = [("desk", None), ("desk", desk.id)]
    assert [(one.actor, one.token_id) for one in book.erasures().items] == expected
    assert [(one.actor, one.receipt.token_id) for one in book.erasures().items] == expected
    report = book.verify()
    assert {(one.actor, one.token_id) for one in report.overview.erasures} == {*expected}
    page = report.render("html")
    assert (page.count("Claimed</span>"), page.count("Authenticated</span>")) == (1, 1)


@pytest.mark.parametrize("mask", [False, True])
def test_access_requests_and_exports_are_recorded_even_when_read_only(book, path, mask):
    said = book.remember(text="Likes tea", user="ines.costa")
    made = book.create_token(name="desk", role="officer")
    with serving(path, mask=mask) as server, holding(server, made.token) as desk:
        server.call("subject", user="ines.costa")
        assert desk.call("subject", user="ines.costa")["total"] == 1
        assert failure(desk.http.post("/graph.html", json={"unknown": 1}))[0] == 400
        assert desk.http.post("/graph.html").status_code == 200
    request, export = (one for one in book.events(actor="desk").items if one.kind != "note")
    assert (request.kind, request.details["ids"]) == ("access_request", (said.id,))
    assert (export.kind, export.details["masked"]) == ("export", mask)
    book.erase(user="ines.costa")
    assert export.id in [one.id for one in book.erasures().items[0].receipt.copies]
    assert book.verify(probe=["ines.costa"]).verdict == "pass"


def test_what_cannot_be_recorded_is_not_given(book, path, monkeypatch, tmp_path):
    book.remember(text="Likes tea", user="ines")
    token = book.create_token(name="desk", role="officer").token
    size = book.checkpoint().events
    monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "another home"))
    with serving(path) as server, holding(server, token) as desk:
        assert failure(desk.post("subject", user="ines")) == (409, "Conflict")
    assert book.checkpoint().events == size


def test_what_a_token_was_shown_is_recorded_in_its_name(book, path):
    book.remember(text="Likes tea", user="ana", project="shop")
    made = book.create_token(name="phone", role="reader", user="ana", project="shop")
    with serving(path, allow_write=True, record_shown=True) as server:
        with holding(server, made.token) as phone:
            phone.call("recall", query="tea")
        [shown] = server.call("events", kind="shown")["items"]
    assert (shown["actor"], shown["token_id"], shown["user"]) == ("phone", made.id, "ana")


def test_a_missing_ledger_is_not_blamed_on_the_token(book, path, client):
    ana = client("ana", "writer")
    book.close()
    path.rename(path.with_name("away.db"))
    assert "ledger is missing" in ana.post("remember", text="Tea").text
    path.with_name("away.db").rename(path)
    assert ana.call("remember", text="Tea")["actor"] == "ana"
