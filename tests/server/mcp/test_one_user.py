"""`tallybook mcp --user`, as a real process with a real client."""

import asyncio
import os
import subprocess
import sys

from mcp import Client, ClientSession, StdioServerParameters, stdio_client

import tallybook
from tallybook.ledger.base.bounds import Bounds
from tallybook.server.core.access import Access
from tallybook.server.core.service import Service
from tallybook.server.mcp.compact import compact_tools
from tallybook.server.mcp.server import build_server


def test_the_server_keeps_to_its_user(book):
    other = book.remember(text="Likes zanzibar tea", user="bo")
    shared = [book.remember(text=f"Tea {word}") for word in ("hot", "cold")]
    flags = ["--user", "ana", "--allow-write", "--record-shown", "--reinforce-recalled"]
    arguments = ["-m", "tallybook", "mcp", "--db", str(book.file), "--tools", "all", *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def talk():
        async with stdio_client(server) as pipes, ClientSession(*pipes) as client:
            await client.initialize()
            listed = {tool.name for tool in (await client.list_tools()).tools}
            assert {"recall", "batch", "audit"} <= listed
            assert not {"subject", "store_info", "open_viewer"} & listed
            own = (await client.call_tool("remember", {"text": "Green tea"})).structured_content
            found = (await client.call_tool("recall", {"query": "tea"})).structured_content
            assert {hit["id"] for hit in found["items"]} == {own["id"], *(s.id for s in shared)}
            for tool, asked in [
                ("recall", {"query": "tea", "user": "bo"}),
                ("recall", {"query": "tea", "all_scopes": "true"}),
                ("explain", {"id": other.id}),
                ("retract", {"id": shared[0].id}),
            ]:
                refused = await client.call_tool(tool, asked)
                assert refused.is_error and "zanzibar" not in str(refused)
            assert "zanzibar" not in str(await client.read_resource("tallybook://context"))

    asyncio.run(talk())
    written = book.events(offset=4).items
    assert {(one.kind, one.user) for one in written} == {("memory", "ana"), ("shown", "ana")}


def test_the_compact_tools_keep_to_it_too(book):
    other = book.record_fact(key="tea", value="zanzibar", user="bo")
    access = Access(allow_write=True, within=Bounds(user="ana"))

    async def talk(service):
        async with Client(build_server(service, compact_tools(service))) as client:
            for tool, asked in [
                ("record_fact", {"key": "tea", "value": "green"}),
                ("recall", {"query": "tea"}),
                ("show", {"what": "current"}),
                ("retract", {"key": "tea"}),
                ("audit", {}),
            ]:
                reply = await client.call_tool(tool, asked)
                assert not reply.is_error and "zanzibar" not in str(reply), reply
            assert (await client.call_tool("content", {"id": other.id})).is_error

    with Service(book.file, access) as service:
        asyncio.run(talk(service))
    assert book.explain(id=other.id).state == "live"


def test_an_empty_name_starts_no_server(path):
    tallybook.open(path).close()
    command = [sys.executable, "-m", "tallybook", "mcp", "--db", str(path), "--user", ""]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert ended.returncode == 2 and "`user` is not a valid name" in ended.stderr
