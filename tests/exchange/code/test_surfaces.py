"""A rename reaches the worklist, with each step in a new process."""

import json
import os

import anyio
import pytest
from mcp import Client, StdioServerParameters

from support import TALLYBOOK, cli
from support.code import SHOP, edit, plant


def by_command(path, operation, **arguments):
    flags = []
    for name, value in arguments.items():
        flags += [f"--{name}", *(value if isinstance(value, list) else [value])]
    done = cli(operation.replace("_", "-"), *flags, "--db", path, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def by_tool(path, operation, **arguments):
    async def call():
        server = StdioServerParameters(
            command=TALLYBOOK,
            args=["mcp", "--db", str(path), "--allow-write", "--tools", "all"],
            env={"TALLYBOOK_HOME": os.environ["TALLYBOOK_HOME"]},
        )
        async with Client(server) as client:
            return await client.call_tool(operation, arguments)

    result = anyio.run(call)
    assert not result.is_error, result.content[0].text
    return result.structured_content


@pytest.mark.parametrize("call", [by_command, by_tool])
def test_a_decision_that_cited_a_renamed_function_is_on_the_worklist(path, tmp_path, call):
    root = plant(tmp_path / "tree", SHOP)
    assert cli("import", root, "--format", "code", "--db", path).returncode == 0
    callers = call(path, "neighbors", node="tax", direction="in", types=["CALLS"])
    assert [step["node"]["label"] for step in callers["items"]] == ["shop/prices.py::total"]
    cited = [callers["start"]["id"]]
    decision = call(path, "record_decision", title="Rates", chosen="One rate", evidence=cited)
    edit(root / "shop/prices.py", "tax", "levy")
    assert cli("import", root, "--format", "code", "--db", path).returncode == 0
    worklist = call(path, "worklist")
    (task,) = worklist["moved_on"]["items"]
    assert [node["id"] for node in task["nodes"]] == [decision["id"], *cited]
    assert f"cites `shop/prices.py::tax` ({cited[0]}), which is gone" in worklist["markdown"]
    assert call(path, "verify" if call is by_command else "audit")["verdict"] != "fail"
