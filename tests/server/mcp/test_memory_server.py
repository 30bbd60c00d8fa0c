"""`--tools memory-server`, alone and beside the official server."""

import json
import os
import shutil
import subprocess

import anyio
import pytest
from mcp import Client, StdioServerParameters

import tallybook
from support import TALLYBOOK, sql, verify

pytestmark = pytest.mark.anyio
PACKAGE = "@modelcontextprotocol/server-memory"
GRAPH_URI = "memory://knowledge-graph"


def entity(name, *observations, type="person"):
    return {"name": name, "entityType": type, "observations": [*observations]}


def relation(subject, type, target):
    return {"from": subject, "to": target, "relationType": type}


def deletion(name, *observations):
    return {"entityName": name, "observations": [*observations]}


ODD = 'two\nlines\u2028 "quoted" 🙂'
WORKS, KNOWS = relation("Ada", "works_at", "東京"), relation("Bo", "knows", "Ada")
CALLS = [
    ("read_graph", {}),
    ("create_entities", {"entities": [entity("Ada", "likes tea", ODD), entity("Bo", "C++")]}),
    (
        "create_entities",
        {"entities": [entity("Ada", "lost"), entity("東京", "ЗВІТИ", type="city")]},
    ),
    ("create_entities", {"entities": [entity("ada") | {"type": "entity"}]}),
    ("create_entities", {"entities": [{"name": "No type"}]}),
    ("create_relations", {"relations": [WORKS, KNOWS, relation("Bo", "is", "Bo")]}),
    ("create_relations", {"relations": [WORKS, relation("Ada", "knows", "Bo")]}),
    ("add_observations", {"observations": [{"entityName": "Bo", "contents": ["C++", "rows"]}]}),
    (
        "add_observations",
        {"observations": [{"entityName": n, "contents": ["x"]} for n in ("Bo", "Cy")]},
    ),
    ("read_graph", {}),
    *(
        ("search_nodes", {"query": q})
        for q in ("TEA", "звіти", "c++", "", "city", "🙂", "🙁", "京")
    ),
    ("open_nodes", {"names": ["東京", "Bo", "Cy"]}),
    (
        "delete_observations",
        {"deletions": [deletion("Ada", "likes tea", "no"), deletion("Cy", "x")]},
    ),
    ("delete_relations", {"relations": [KNOWS, relation("Cy", "knows", "Ada")]}),
    ("read_graph", {}),
    ("add_observations", {"observations": [{"entityName": "Ada", "contents": ["likes tea"]}]}),
    ("create_relations", {"relations": [KNOWS]}),
    ("read_graph", {}),
    ("delete_entities", {"entityNames": ["Ada", "Cy"]}),
    ("create_entities", {"entities": [entity("Ada", "anew")]}),
    ("read_graph", {}),
]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def official(tmp_path):
    if not (npm := shutil.which("npm")):
        pytest.skip("npm is needed to install the official memory server")
    command = [npm, "install", "--prefix", tmp_path, "--ignore-scripts", "--no-audit", "--no-fund"]
    done = subprocess.run([*command, f"{PACKAGE}@2026.8.31"], capture_output=True, timeout=300)
    if done.returncode:
        pytest.skip(f"npm could not install {PACKAGE}: {done.stderr[-200:]!r}")
    program = tmp_path / "node_modules" / PACKAGE / "dist" / "index.js"
    store = {"MEMORY_FILE_PATH": str(tmp_path / "memory.jsonl")}
    return Client(
        StdioServerParameters(command="node", args=[str(program)], env=store), mode="legacy"
    )


def ours(path, *flags):
    arguments = ["mcp", "--db", str(path), "--tools", "memory-server", *flags]
    home = {"TALLYBOOK_HOME": os.environ["TALLYBOOK_HOME"]}
    return Client(StdioServerParameters(command=TALLYBOOK, args=arguments, env=home))


def outline(schema):
    parts = {name: outline(part) for name, part in schema.get("properties", {}).items()}
    items = outline(schema["items"]) if "items" in schema else None
    return schema["type"], sorted(schema.get("required", [])), parts, items


async def transcript(client):
    tools = (await client.list_tools()).tools
    seen = [[(one.name, outline(one.input_schema), outline(one.output_schema)) for one in tools]]
    for name, arguments in CALLS:
        result = await client.call_tool(name, arguments)
        if result.is_error:
            seen.append((name, "error"))
        elif name.startswith("delete"):
            seen.append((name, result.structured_content | {"message": "..."}))
        else:
            seen.append((name, result.structured_content, result.content[0].text))
    return [*seen, (await client.read_resource(GRAPH_URI)).contents[0].text]


async def test_it_answers_as_the_official_server_does(path, official):
    async with official as client:
        expected = await transcript(client)
    async with ours(path, "--allow-write") as client:
        assert await transcript(client) == expected
    assert sum(one[1] == "error" for one in expected[1:-1]) == 2
    assert verify(path).verdict == "pass"


async def test_what_differs(path):
    async with ours(path, "--allow-write", "--project", "p") as client:
        await client.call_tool("create_entities", {"entities": [entity("Ada", "café")]})
        again = await client.call_tool("create_entities", {"entities": [entity("Ada", "new")]})
        assert "add_observations" in again.content[1].text
        broken = [relation("Ada", "is", "Ada"), relation("Ada", "knows", "Nobody")]
        assert (await client.call_tool("create_relations", {"relations": broken})).is_error
        found = await client.call_tool("search_nodes", {"query": "CAFE"})
        assert found.structured_content == {"entities": [entity("Ada", "café")], "relations": []}
        gone = await client.call_tool("delete_entities", {"entityNames": ["Ada", "Cy"]})
        assert gone.content[0].text.startswith("Retracted 1 of 2 entities. 1 did not exist.")
    with tallybook.open(path, read_only=True) as book:
        assert book.entities(project="p").total == 0
        assert book.entities(project="p", known_at=3).items[0].observations[0].content == "café"


async def test_without_allow_write_it_only_reads(path):
    async with ours(path) as client:
        names = [one.name for one in (await client.list_tools()).tools]
        assert names == ["read_graph", "search_nodes", "open_nodes"]
        refused = await client.call_tool("create_entities", {"entities": [entity("Ada")]})
        assert refused.is_error and "--allow-write" in refused.content[0].text
        graph = (await client.read_resource(GRAPH_URI)).contents[0].text
        assert json.loads(graph) == {"entities": [], "relations": []}
    assert not path.exists()


async def test_two_servers_with_calls_in_flight_lose_nothing(path):
    async def create(client, name):
        result = await client.call_tool("create_entities", {"entities": [entity(name)]})
        assert not result.is_error, result.content[0].text

    async with ours(path, "--allow-write") as first, ours(path, "--allow-write") as second:
        async with anyio.create_task_group() as group:
            for number in range(40):
                group.start_soon(create, (first, second)[number % 2], f"e{number}")
        graph = await first.call_tool("read_graph", {})
    assert len(graph.structured_content["entities"]) == 40


async def test_a_write_joins_a_ledger_that_another_server_has_begun_to_create(path):
    sql(path, "PRAGMA journal_mode = WAL")
    async with ours(path, "--allow-write") as client:
        result = await client.call_tool("create_entities", {"entities": [entity("Ada")]})
    assert not result.is_error, result.content[0].text
