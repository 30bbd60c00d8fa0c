"""One decision reopens itself, with each step in a new process."""

import json
import os

import anyio
import pytest
from mcp import Client, StdioServerParameters

from support import TALLYBOOK, cli
from support.decisions import POSTGRES, decide


def over_cli(path, operation, **arguments):
    flags = [
        word
        for name, value in arguments.items()
        for word in (
            f"--{name.replace('_', '-')}",
            value if isinstance(value, str) else json.dumps(value),
        )
    ]
    done = cli(operation.replace("_", "-"), *flags, "--db", path, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def over_mcp(path, operation, **arguments):
    async def call():
        server = StdioServerParameters(
            command=TALLYBOOK,
            args=["mcp", "--db", str(path), "--allow-write"],
            env={"TALLYBOOK_HOME": os.environ["TALLYBOOK_HOME"]},
        )
        async with Client(server) as client:
            return await client.call_tool(operation, arguments)

    result = anyio.run(call)
    assert not result.is_error, result.content[0].text
    return result.structured_content


@pytest.mark.parametrize(("step", "verify"), [(over_cli, "verify"), (over_mcp, "audit")])
def test_postgresql_is_reopened_when_the_deployment_changes(path, step, verify):
    shop = {"project": "shop"}
    deployment = {"key": "deployment", "sources": ["ops.md"], **shop}
    decision = step(
        path, "record_decision", title="Storage", chosen="SQLite", alternatives=[POSTGRES], **shop
    )
    earlier = step(path, "record_fact", value="single-user", **deployment)
    assert step(path, "review", **shop)["items"] == []
    changed = step(path, "record_fact", value="multi-user", **deployment)
    (item,) = step(path, "review", **shop)["items"]
    assert (item["decision_id"], item["alternatives"]) == (decision["id"], ["PostgreSQL"])
    assert changed["reopened"] == [item]
    assert step(path, "review", known_at=earlier["recorded_at"], **shop)["items"] == []
    assert step(path, verify)["verdict"] == "pass"
    shown = cli("review", "--project", "shop", "--db", path).stdout
    assert "Reconsider: PostgreSQL\n  Because deployment equals multi-user" in shown


def test_lists_are_one_row_each_in_the_terminal(book, path):
    book.update_decision(id=decide(book, review_after="2020-01-01").id, outcome="mixed")
    book.record_attempt(approach="WAL\non NFS", result="failed", reusable_when=["disk = local"])
    _, decision = cli("decisions", "--db", path).stdout.splitlines()
    assert decision.endswith("SQLite  PostgreSQL, flat files  proposed (stale)  0.45        mixed")
    _, attempt = cli("attempts", "nfs", "--db", path).stdout.splitlines()
    assert attempt.endswith("disk equals local (unknown)")
