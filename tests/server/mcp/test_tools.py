"""Schemas, arguments, reply sizes and lanes, for every operation that there is."""

import json
import threading

import anyio
import jsonschema
import msgspec
import pytest

import tallybook
from tallybook import running
from tallybook.operations import OPERATIONS
from tallybook.server.core import replies
from tallybook.server.core.access import Access
from tallybook.server.core.service import Service
from tallybook.server.mcp.tools import tool_of

SERVED = [name for name, one in OPERATIONS.items() if not one.local]


@pytest.fixture
def service(path):
    with Service(path, Access(allow_write=True, allow_erase=True), "atlas") as opened:
        yield opened


def call(service, name, **arguments):
    tool = tool_of(service, OPERATIONS[name])
    reply = anyio.run(tool.call, arguments)
    jsonschema.validate(reply, tool.output_schema)
    return reply


def is_typed(schema):
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    return bool(schema.keys() & {"type", "anyOf", "enum"}) and all(map(is_typed, children))


@pytest.mark.parametrize("name", SERVED)
def test_schemas_are_plain_and_complete(service, name):
    tool = tool_of(service, OPERATIONS[name])
    for schema in (tool.input_schema, tool.output_schema):
        jsonschema.Draft202012Validator.check_schema(json.loads(json.dumps(schema)))
        assert schema["type"] == "object"
        assert not schema.keys() & {"oneOf", "anyOf", "allOf"}
        assert '"$ref"' not in json.dumps(schema)
    assert tool.input_schema["properties"].keys() == OPERATIONS[name].parameters.keys()
    assert is_typed(tool.input_schema) and tool.description


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_read_only_service_runs_only_served_reads(path, name):
    operation = OPERATIONS[name]
    is_served = operation.effect == "read" and not operation.local
    with pytest.raises(tallybook.NotFound if is_served else tallybook.Conflict):
        Service(path, Access()).run(operation, {})
    assert not path.exists()


def test_arguments_are_read_as_clients_mean_them(service):
    facts = '[{"key": "pin", "value": "[1]"}]'
    call(service, "record_turn", episode="e", text="[1]", facts=facts, project=None, role=None)
    call(service, "record_fact", key="nothing", value=None, confidence="0.5")
    found = call(service, "current", limit="5", all_scopes="true")["items"]
    assert [(one["value"], one["project"]) for one in found] == [(None, "atlas"), ("[1]", "atlas")]
    with pytest.raises(tallybook.InvalidInput, match="tags"):
        call(service, "remember", text="x", tags="[not json")


def test_the_default_project_scopes_an_erasure_but_never_selects_one(service, book):
    mine = book.record_fact(key="k", value=1, project="atlas")
    other = book.record_fact(key="k", value=2)
    for nothing in ({}, {"reason": "tidy"}, {"key": None}, {"ids": "null"}):
        with pytest.raises(tallybook.InvalidInput):
            call(service, "erase", **nothing)
    assert call(service, "events", kind=None)["total"] >= 2
    assert [one["id"] for one in call(service, "erase", key="k")["items"]] == [mine.id]
    assert [one["id"] for one in call(service, "erase", ids=[other.id])["items"]] == [other.id]


@pytest.mark.parametrize(("count", "value"), [(100, 1), (20, "記" * 900)])
def test_a_reply_is_measured_in_bytes_with_its_nulls(service, book, count, value):
    with book.batch():
        for n in range(count):
            book.record_fact(key=f"k{n}", value=value, project="atlas")
    reply = call(service, "current")
    assert reply["cut"] and len(msgspec.json.encode(reply)) <= replies.MAX_REPLY_BYTES


def test_cut_pages_continue_without_gaps(service, book):
    with book.batch():
        for n in range(60):
            value = ["word " * 50] * 50 if n % 2 else "word " * 2000
            book.record_fact(key=f"k{n:02}", value=value, project="atlas")
    keys, offset = [], 0
    while offset is not None:
        reply = call(service, "current", offset=offset)
        assert len(msgspec.json.encode(reply)) <= replies.MAX_REPLY_BYTES
        assert reply["cut"] and reply["items"][0]["value"].endswith("characters]")
        keys += [one["key"] for one in reply["items"]]
        offset = reply["next_offset"]
    assert keys == [f"k{n:02}" for n in range(60)]


def test_what_must_be_whole_is_never_cut():
    long = "x" * 100_000
    assert replies.fitted("context", {"text": long}) == {"text": long}
    assert replies.fitted("prove", {"path": [long]}) == {"path": [long]}
    reply = replies.fitted("audit", {"checkpoint": long, "metadata": {"proof": long}})
    assert reply["checkpoint"] == long and len(reply["metadata"]["proof"]) < 1000
    assert "ids" in replies.fitted("erase", {"ids": ["r1-00000000"] * 9000})["cut"][0]


def test_audits_and_writes_that_wait_do_not_hold_up_a_lookup(service, book, monkeypatch):
    released = threading.Event()

    def slow_but_for_lookups(store, operation, arguments, run=running.run):
        return (
            run(store, operation, arguments) if operation.name == "current" else released.wait(60)
        )

    monkeypatch.setattr(running, "run", slow_but_for_lookups)

    async def scenario():
        async with anyio.create_task_group() as tasks:
            for name in ("audit", "remember") * 10:
                tasks.start_soon(service.call, OPERATIONS[name], {})
            await anyio.wait_all_tasks_blocked()
            try:
                with anyio.fail_after(30):
                    return await service.call(OPERATIONS["current"], {})
            finally:
                released.set()

    assert anyio.run(scenario).total == 0
