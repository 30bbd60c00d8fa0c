"""`--tools compact`, through the official client."""

import json
import re
from contextlib import asynccontextmanager

import pytest
from mcp import Client, MCPError, StdioServerParameters

import tallybook
from support import raw_bytes, sql, verify
from tallybook.cli.connecting.commands import Target
from tallybook.server.core.access import Access
from tallybook.server.core.service import Service
from tallybook.server.mcp.compact import compact_tools
from tallybook.server.mcp.compact_lines import MOST_REPLY_BYTES
from tallybook.server.mcp.server import build_server

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, *, fails=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error == fails, result.content[0].text
        assert result.structured_content is None
        return result.content[0].text


@asynccontextmanager
async def serving(path, **access):
    with Service(path, Access(**{"allow_write": True} | access), "atlas") as service:
        async with Client(build_server(service, compact_tools(service))) as client:
            yield Agent(client)


def id_in(reply):
    return re.search(r"\[(r\d+-\w+)", reply)[1]


async def test_the_whole_list_is_small_and_takes_no_scope(path):
    async with serving(path, allow_erase=True) as agent:
        listing = await agent.client.list_tools()
        assert len(listing.tools) == 12
        assert len(json.dumps(listing.model_dump(by_alias=True, exclude_none=True))) < 12_000
        for tool in listing.tools:
            assert not tool.input_schema["properties"].keys() & {"project", "user", "all_scopes"}
        assert "no argument `project`" in await agent("recall", project="other", fails=True)
        with pytest.raises(MCPError, match="no tool"):
            await agent.client.call_tool("current", {})
        assert await agent("show", what="todos") == "Nothing is remembered yet."
    assert not path.exists()


async def test_without_allow_write_it_only_reads(book, path):
    async with serving(path, allow_write=False) as agent:
        names = [tool.name for tool in (await agent.client.list_tools()).tools]
        assert names == ["context", "recall", "show", "content", "audit"]
        assert "--allow-write" in await agent("remember", text="x", fails=True)


async def test_the_servers_flags_set_the_scope(book, path):
    bobs = book.record_fact(key="city", value="Ghent", user="bob", project="atlas")
    server = StdioServerParameters(**Target(path, "atlas", "ana").server(memory=True))
    async with Client(server) as client:
        agent = Agent(client)
        await agent("record_fact", key="city", value="Porto")
        assert "Ghent" not in await agent("recall", query="city") + await agent("context")
        assert "NotFound" in await agent("content", id=bobs.id, fails=True)
        assert "NotFound" in await agent("retract", id=bobs.id, fails=True)
    [fact] = book.current(project="atlas", user="ana").items
    assert (fact.value, fact.user) == ("Porto", "ana")
    assert book.events(kind="shown", user="ana").total == 2


async def test_facts_are_a_line_each_and_go_by_key(book, path):
    turn = book.record_turn(episode="e", text="The port is 5432", project="atlas")
    async with serving(path) as agent:
        first = id_in(await agent("record_fact", key="db.port", value=5432, evidence=[turn.id]))
        assert await agent("show", what="current") == f"db.port = 5432 [{first}]"
        assert 'Evidence: "The port is 5432"' in await agent("content", id=first)
        await agent("record_fact", key="db.port", value=None)
        assert "db.port = 5432" in await agent("show", what="history", key="db.port")
        assert '["db.port"]' in await agent("show", what="current", key="db_port")
        assert "retracted" in await agent("retract", key="db.port")
        assert await agent("show", what="current") == "None."
        assert "The port is 5432" in await agent("recall", query="port")
        assert re.match(r"About \d+ tokens in 9 replies", await agent("show", what="usage"))
    assert verify(path).verdict != "fail"


async def test_decisions_attempts_todos_and_reminders(path):
    async with serving(path) as agent:
        rejected = [{"label": "Postgres", "reopen_when": ["users >= 1000"]}]
        made = await agent(
            "record_decision", title="DB", chosen="SQLite", alternatives=rejected, status="executed"
        )
        assert made.startswith("executed")
        assert 'chose "SQLite"; executed' in await agent("show", what="decisions")
        assert "Tell the user: Reconsider" in await agent("record_fact", key="users", value=5000)
        assert id_in(made) in await agent("show", what="review")
        assert "reopen_when" in await agent("content", id=id_in(made))
        await agent("record_decision", id=id_in(made), acknowledge=True)
        assert await agent("show", what="review") == "None."
        assert "needs an `id`" in await agent("record_decision", outcome="failed", fails=True)

        await agent("record_attempt", approach="Retry", result="failed", lesson="Back off")
        assert '"Retry" failed; lesson "Back off"' in await agent("show", what="attempts")
        assert "2030-03-04" in await agent("record_todo", text="Ship", due="2030-03-04")
        await agent("record_todo", id="TODO-1", status="done", comment="It went out")
        assert '"Ship" done' in await agent("show", what="todos", status="done")
        assert "It went out" in await agent("content", id="TODO-1")
        reminder = await agent("record_reminder", text="Rotate keys", keywords=["deploy"])
        assert "Rotate keys" in await agent("context", query="Time to deploy")
        await agent("retract", id=id_in(reminder))
        assert await agent("show", what="reminders") == "None."
        assert (await agent("audit")).startswith("Verdict: ")


async def test_long_texts_are_previews_and_pages_fit_in_bytes(book, path):
    text = "記憶\n[fake_1]" * 900
    with book.batch():
        for n in range(60):
            book.remember(text=f"{n} {text}", project="atlas")
    async with serving(path) as agent:
        reply = await agent("show", what="memories", limit=60)
        *lines, more, how = reply.splitlines()
        assert len(reply.encode()) < MOST_REPLY_BYTES + 200 and "call content" in how
        assert more == f"{60 - len(lines)} more: offset={len(lines)}"
        record, whole, offset = lines[0].rpartition("[")[2][:-1], "", 0
        while offset is not None:
            part, _, more = (await agent("content", id=record, offset=offset)).partition("\n")
            whole, offset = whole + part, more.partition("=")[2] or None
        assert json.JSONDecoder().raw_decode(whole)[0] == f"59 {text}"
        assert "whole number" in await agent("content", id=record, offset=-1, fails=True)


async def test_secrets_are_masked_before_they_are_stored(path):
    token = "ghp_" + "a1B2" * 9
    async with serving(path) as agent:
        assert "masked" in await agent("remember", text=f"Deploy with {token}")
        assert "masked" in await agent("record_fact", key="db_password", value="hunter2")
        await agent("record_fact", key="ci", value={"api_key": "hunter2", "notes": [token]})
        assert "masked" not in await agent("record_fact", key="max_tokens", value=4096)
    assert token.encode() not in raw_bytes(path) and b"hunter2" not in raw_bytes(path)


async def test_the_audit_names_what_it_found(path):
    with tallybook.open(path) as book:
        book.record_fact(key="city", value="Porto", project="atlas")
    sql(path, "UPDATE bodies SET body = replace(body, 'Porto', 'Paris')")
    async with serving(path, allow_write=False) as agent:
        assert re.match(r"Verdict: fail(?s:.*)\nfail \w+: expected", await agent("audit"))
        assert "IntegrityError" in await agent("show", what="current", fails=True)
