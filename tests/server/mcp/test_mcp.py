"""The official client against a real `tallybook mcp` process."""

import json
import os
from contextlib import asynccontextmanager

import anyio
import jsonschema
import msgspec
import pytest
from mcp import Client, MCPError, StdioServerParameters

import tallybook
from support import TALLYBOOK, raw_bytes, sql
from tallybook.memory.core.operation import REQUIRED
from tallybook.operations import OPERATIONS

pytestmark = pytest.mark.anyio
SERVED = {name: one for name, one in OPERATIONS.items() if not one.local}
# The sample arguments suit these. Any other tool may refuse them, but only cleanly.
CORE = {"store_info", "list_episodes", "audit", "audit_summary", "current", "history", "explain"}
CORE |= {"evidence", "tombstones", "temporal", "events", "recall", "context", "content"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connect(path, *flags, **options):
    server = StdioServerParameters(
        command=TALLYBOOK,
        args=["mcp", "--db", str(path), *flags],
        env={"TALLYBOOK_HOME": os.environ["TALLYBOOK_HOME"], "LC_ALL": "C", "PYTHONUTF8": "0"},
    )
    async with Client(server, **options) as client:
        yield client


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def listed(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["stateless", "handshake"])
async def test_every_read_tool_answers_as_python_does_and_changes_nothing(path, options):
    with tallybook.open(path) as book:
        turn = book.record_turn(episode="e1", text="My city is 東京")
        fact = book.record_fact(key="city", value="東京", evidence=[turn.id])
        book.erase(ids=[book.remember(text="Prefers tea").id])
        expected = json.loads(msgspec.json.encode(book.current()))
    before = raw_bytes(path)
    samples = {"id": fact.id, "key": "city", "query": "city"}
    async with connect(path, **options) as client:
        tools = await listed(client)
        assert tools.keys() >= {name for name, one in SERVED.items() if one.effect == "read"}
        assert all(tool.annotations.read_only_hint for tool in tools.values())
        assert "read-only" in client.instructions
        for name in tools.keys() & SERVED.keys():
            parameters = SERVED[name].parameters.values()
            needed = [p.name for p in parameters if p.default is REQUIRED or p.name == "id"]
            result = await client.call_tool(name, {n: samples.get(n, fact.id) for n in needed})
            if result.is_error:
                assert name not in CORE and "unexpectedly" not in result.content[0].text, name
            else:
                jsonschema.validate(result.structured_content, tools[name].output_schema)
        assert await answer(client, "current") == expected
        assert (await answer(client, "audit"))["verdict"] == "pass"
        assert "--allow-write" in await refusal(client, "record_fact", key="a", value=1)
        assert "--allow-erase" in await refusal(client, "erase", key="city")
        assert "command line" in await refusal(client, "verify", expect="facts.json")
        with pytest.raises(MCPError, match="Did you mean `recall`") as unknown:
            await client.call_tool("recal", {})
        assert unknown.value.code == -32602
        assert "Did you mean `key`" in await refusal(client, "current", keys="city")
    assert raw_bytes(path) == before


async def test_it_starts_without_a_ledger_and_sees_what_others_do(path):
    async with connect(path) as client:
        assert "no ledger" in await refusal(client, "store_info")
        assert not path.exists()
        with tallybook.open(path) as book:
            for value in ("Lisbon", "Porto"):
                book.record_fact(key="city", value=value)
                assert (await answer(client, "current"))["items"][0]["value"] == value
        sql(path, "UPDATE bodies SET body = replace(body, 'Porto', 'Paris')")
        assert (await refusal(client, "current")).startswith("IntegrityError")
        assert (await answer(client, "audit"))["verdict"] == "fail"


async def test_fifty_parallel_writes_make_one_sound_ledger(path):
    async with connect(path, "--allow-write", "--project", "atlas") as client:
        tools = await listed(client)
        assert tools.keys() & SERVED.keys() == {
            name for name, one in SERVED.items() if one.workflow and one.effect != "destroy"
        }
        assert "valid_from" in await refusal(client, "remember", text="x", valid_from="soon")
        assert not path.exists()

        async def write_and_read(n):
            await answer(client, "record_fact", key=f"k{n}", value=n, sources='["a", "b"]')
            (fact,) = (await answer(client, "current", key=f"k{n}"))["items"]
            assert (fact["value"], fact["project"], fact["sources"]) == (n, "atlas", ["a", "b"])

        async with anyio.create_task_group() as tasks:
            for n in range(50):
                tasks.start_soon(write_and_read, n)
        assert (await answer(client, "current"))["total"] == 50
        assert (await answer(client, "audit"))["verdict"] == "pass"
        assert "--allow-erase" in await refusal(client, "erase", key="k1")


async def test_all_tools_with_erasing_and_long_replies(path):
    async with connect(path, "--allow-write", "--allow-erase", "--tools", "all") as client:
        tools = await listed(client)
        assert tools.keys() & OPERATIONS.keys() == SERVED.keys()
        assert tools["erase"].annotations.destructive_hint
        assert not tools["remember"].annotations.destructive_hint
        text = "long words " * 10_000
        memory = await answer(client, "remember", text=text)
        assert len(memory["text"]) < 10_000 and "`content`" in memory["cut"][0]
        whole = await answer(client, "content", id=memory["id"], limit=200_000)
        assert whole["text"] == text
        erasure = await answer(client, "erase", ids=json.dumps([memory["id"]]))
        assert erasure["status"] == "finished"


async def test_context_is_a_resource_and_a_prompt(healthy):
    async with connect(healthy.path) as client:
        (resource,) = (await client.list_resources()).resources
        read = await client.read_resource(f"{resource.uri}?user=ana&budget=900")
        prompt = await client.get_prompt("context", {"user": "ana", "budget": "900"})
        expected = await answer(client, "context", user="ana", budget=900)
        assert read.contents[0].text == prompt.messages[0].content.text == expected["text"]
        assert "Ghent" in expected["text"]
        with pytest.raises(MCPError, match="budget"):
            await client.get_prompt("context", {"budget": "lots"})


async def test_an_agent_that_may_write_can_ask_before_there_is_a_ledger(path):
    async with connect(path, "--allow-write") as client:
        assert (await answer(client, "context"))["text"] == ""
        assert (await answer(client, "recall", query="anything"))["total"] == 0
        assert "no ledger" in await refusal(client, "audit")
    assert not path.exists()
