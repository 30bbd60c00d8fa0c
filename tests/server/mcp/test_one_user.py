"""`tallybook mcp --user`, as a real process with a real client."""

import asyncio
import os
import subprocess
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client

import tallybook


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


def test_an_empty_name_starts_no_server(path):
    tallybook.open(path).close()
    command = [sys.executable, "-m", "tallybook", "mcp", "--db", str(path), "--user", ""]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert ended.returncode == 2 and "`user` is not a valid name" in ended.stderr
