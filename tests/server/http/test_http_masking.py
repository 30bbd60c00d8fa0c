"""`--mask`: nothing masked is served, and no question shows whether it is there."""

import json
import re

import pytest

import tallybook
from support import sql
from support.serving import failure, serving
from tallybook.memory.core.operation import REQUIRED
from tallybook.memory.proofs.checking import check_proof
from tallybook.operations import OPERATIONS
from tallybook.projections.tables import vectors
from tallybook.shapes import shape_of

EMAIL, OTHER_EMAIL = "quilla@zorbex.example", "wendle@zorbex.example"
CARD, PASSWORD = "4111111111111111", "plugh9xyzzy"
# Each secret or part of one, and a text of the same shape that the ledger does not hold.
DECOYS = {
    EMAIL: "vratsa@mimbly.example",
    EMAIL.upper(): "VRATSA@MIMBLY.EXAMPLE",
    "quilla": "vratsa",
    "quilla@zorbex.exampl": "vratsa@mimbly.exampl",
    CARD: "5555555555554444",
    PASSWORD: "frotz7gnusto",
}
TRACES = re.compile("quilla|wendle|zorbex|41111111|plugh|xyzzy", re.IGNORECASE)
VARYING = re.compile(r'"(?:trust|checked_at|score|recency|activation|\w+_at)":[^,}]+')


def write_secrets(path):
    with tallybook.open(path) as book:
        scope = {"user": EMAIL, "actor": EMAIL}
        text = f"Write to {EMAIL}. My card is {CARD}. My password is {PASSWORD}."
        turn = book.record_turn(episode=EMAIL, text=text, author=EMAIL, **scope)
        book.record_fact(key="wifi password", value=PASSWORD, evidence=[turn.id], **scope)
        book.record_fact(key="card", value=int(CARD), sources=[f"mailto:{EMAIL}"])
        book.record_fact(key=EMAIL, value={"contact": [EMAIL]})
        book.record_fact(key=OTHER_EMAIL, value="other", user=OTHER_EMAIL)
        # A label is cut at 120 characters, which here is inside the secret.
        book.remember(text=f"{'word ' * 22}{CARD}", tags=[EMAIL], metadata={EMAIL: 1})
        book.remember(text="Prefers tea", project=EMAIL)
        book.record_summary(text=f"Gave {EMAIL}", covers=[turn.id], user=EMAIL)
        book.record_entity(name=EMAIL, aliases=[f"Q {EMAIL}"], observations=[f"Pays by {CARD}"])
        book.record_entity(name=OTHER_EMAIL, type=EMAIL)
        book.link(subject=EMAIL, type="knows", object=OTHER_EMAIL)
        rule = {"key": "card", "operator": "equals", "value": int(CARD)}
        alternatives = [{"label": EMAIL, "reopen_when": [rule]}]
        book.record_decision(title=f"Ask {EMAIL}", chosen="Call", alternatives=alternatives)
        book.record_attempt(approach=f"Charge {CARD}", result="failed")
        book.erase(ids=[book.remember(text="Gone for good").id], reason=f"By {EMAIL}", actor=EMAIL)
        return [event.id for event in book.events(limit=1000).items]


@pytest.fixture
def ids(path):
    return write_secrets(path)


@pytest.fixture
def server(path, ids):
    with serving(path, mask=True) as served:
        yield served


def served_operations(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    return [OPERATIONS[path.removeprefix("/api/")] for path in paths if "/api/" in path]


def broadest(operation, text):
    """Arguments with which an operation shows the most."""
    wide = {"all_scopes": True, "all_projects": True, "evidence": True}
    needed = [name for name, one in operation.parameters.items() if one.default is REQUIRED]
    given = {name: value for name, value in wide.items() if name in operation.parameters}
    return given | dict.fromkeys(needed, text)


def tool(server, name, arguments):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    message["params"] = {"name": name, "arguments": arguments}
    accept = {"Accept": "application/json, text/event-stream"}
    return server.http.post("/mcp", json=message, headers=accept)


def everything_served(server, ids, operations):
    for operation in operations:
        for text in ["masked", "card", *ids]:
            arguments = broadest(operation, text)
            if "id" in operation.parameters:
                arguments["id"] = text
            yield server.post(operation.name, **arguments)
            if text not in arguments.values():
                break
        yield tool(server, operation.name, broadest(operation, ids[1]))
    yield server.post("content", id=ids[1], offset=12, limit=12)
    yield server.http.post("/graph.html", json={"all_scopes": True, "all_projects": True})
    yield from (server.http.post("/receipt.html", json={"id": one}) for one in ids[-3:])
    yield from (server.http.get(route) for route in ("/metrics", "/about"))


def test_no_route_serves_what_is_masked(path, ids, server):
    operations = served_operations(server)
    replies = list(everything_served(server, ids, operations))
    assert [one.text[:300] for one in replies if TRACES.search(one.text)] == []
    assert [one.text for one in replies if one.status_code >= 500] == []
    assert not any("IntegrityError" in one.text for one in replies)
    assert sum("[masked " in one.text for one in replies) > 40
    with serving(path) as plain:
        assert TRACES.search(plain.post("events").text)


def telling_arguments(server, operations):
    """The (operation, argument) pairs that answer a secret and its decoy differently."""

    def reply(operation, name, text):
        is_list = "list" in shape_of(operation.parameters[name].annotation).kinds
        arguments = broadest(operation, "card") | {name: [text] if is_list else text}
        if name in ("user", "project"):
            arguments = {n: v for n, v in arguments.items() if not n.startswith("all_")}
        shown = VARYING.sub("", server.post(operation.name, **arguments).text).lower()
        # A reply may repeat the question.
        for word in re.findall(r"\w+", text.lower()):
            shown = shown.replace(word, "")
        return re.sub(r"\d+\.\d+", "", shown)

    scopes = {"agent", "run", "as_of", "known_at", "since", "until"}
    differing = set()
    for operation in operations:
        for name, parameter in operation.parameters.items():
            shape = shape_of(parameter.annotation)
            if "text" in (shape.item or shape).kinds and name not in scopes:
                differing |= {
                    (operation.name, name)
                    for secret, decoy in DECOYS.items()
                    if reply(operation, name, secret) != reply(operation, name, decoy)
                }
    return differing


def test_no_argument_shows_whether_a_masked_value_is_there(path, server):
    assert telling_arguments(server, served_operations(server)) == set()
    with serving(path) as plain:
        telling = telling_arguments(plain, [OPERATIONS["recall"], OPERATIONS["events"]])
    assert telling >= {("recall", "query"), ("events", "actor"), ("events", "user")}


def test_what_is_not_masked_can_still_be_searched(server):
    hits = server.call("recall", query="card password", all_scopes=True)["items"]
    expected = "Write to [masked email]. My card is [masked card]. My password is [masked secret]."
    assert expected in [hit["text"] for hit in hits]
    assert server.call("recall", query="quilla", all_scopes=True)["total"] == 0


def test_a_number_that_only_its_key_gives_away_is_masked(book, path):
    book.record_fact(key="ssn", value="987654321")
    book.record_fact(key="password for wifi", value=PASSWORD)
    with serving(path, mask=True) as server:
        texts = [event["text"] for event in server.call("events", kind="fact")["items"]]
        assert sorted(texts) == ["password for wifi = [masked secret]", "ssn = [masked ssn]"]
        assert server.call("recall", query="987654321")["total"] == 0


def test_masked_names_stay_apart_and_can_be_asked_for(server):
    facts = server.call("current", all_scopes=True)["items"]
    users = {fact["value"]: fact["user"] for fact in facts if fact["user"]}
    first, second = users["[masked secret]"], users["other"]
    assert first != second and first.startswith("[masked email]")
    assert server.call("current", user=first, key="wifi password")["total"] == 1
    assert server.call("events", actor=first)["total"] >= 2
    report = server.call("audit", user=first)
    assert report["verdict"] != "fail" and not TRACES.search(json.dumps(report))


def test_vectors_of_unmasked_text_are_not_used(path, ids):
    sql(path, "INSERT INTO search_model VALUES (1, ?)", bytes(32))
    with tallybook.open(path, read_only=True) as book, book._store.read() as snapshot:
        assert vectors.model(snapshot.db) is not None
    with serving(path, mask=True) as server:
        assert "off" in server.call("recall", query="card")["unavailable"]["meaning"]


def test_it_follows_writes_and_erasures(path, server):
    assert server.call("recall", query="kayak")["total"] == 0
    with tallybook.open(path) as book:
        memory = book.remember(text=f"The kayak belongs to {OTHER_EMAIL}")
        hit = server.call("recall", query="kayak")["items"][0]
        assert hit["text"] == "The kayak belongs to [masked email]"
        book.erase(ids=[memory.id])
    assert server.call("recall", query="kayak")["total"] == 0
    assert server.call("explain", id=memory.id)["state"] == "erased"


def test_a_changed_record_is_still_refused(path, ids, server):
    server.call("explain", id=ids[1])
    sql(path, "UPDATE bodies SET body = replace(body, 'Write', 'Speak') WHERE seq = 2")
    assert failure(server.post("explain", id=ids[1])) == (409, "IntegrityError")
    report = server.post("audit")
    assert report.json()["verdict"] == "fail" and not TRACES.search(report.text)


def test_a_proof_is_served_whole_or_not_at_all(ids, server):
    assert failure(server.post("prove", id=ids[1])) == (409, "Conflict")
    proof = server.post("prove", id=ids[1], header_only=True).text
    key = server.call("checkpoint")["key"]
    assert check_proof(proof=proof, key=key).record.id == ids[1]
