"""Over the command line, the hook and MCP, with each step in a new process."""

import json
import os
from datetime import date, timedelta

import anyio
import pytest
from mcp import Client, StdioServerParameters

from support import TALLYBOOK, cli


def over_the_command_line(path, name, **arguments):
    flags = [
        f"--{flag}={value if isinstance(value, str) else json.dumps(value)}"
        for flag, value in arguments.items()
    ]
    result = cli(name.replace("_", "-"), "--db", path, "--json", *flags)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def over_mcp(path, name, **arguments):
    writes = name in ("record_todo", "update_todo", "record_reminder", "retract")
    server = StdioServerParameters(
        command=TALLYBOOK,
        args=["mcp", "--db", str(path), *["--allow-write"] * writes],
        env={"TALLYBOOK_HOME": os.environ["TALLYBOOK_HOME"]},
    )

    async def call():
        async with Client(server) as client:
            assert name in {tool.name for tool in (await client.list_tools()).tools}
            return await client.call_tool(name, arguments)

    result = anyio.run(call)
    assert not result.is_error, result.content
    return result.structured_content


@pytest.mark.parametrize("call", [over_the_command_line, over_mcp])
def test_a_weekly_todo_and_a_keyword_reminder(call, path):
    first = call(path, "record_todo", text="Water the ferns", due="friday", recurrence="weekly")
    call(path, "update_todo", id=first["key"], status="done")
    (following,) = call(path, "todos")["items"]
    assert date.fromisoformat(following["due"]) == date.fromisoformat(first["due"]) + timedelta(7)

    reminder = call(path, "record_reminder", text="Rotate the keys", keywords=["deploy"])
    assert call(path, "context", query="Let us deploy")["ids"][0] == reminder["id"]
    call(path, "retract", id=reminder["id"])
    assert "Rotate" not in call(path, "context", query="Let us deploy")["text"]
    assert call(path, "audit" if call is over_mcp else "verify")["verdict"] == "pass"


def test_the_hook_gives_a_reminder_until_it_is_dismissed(book, path):
    def given(name, session, prompt=""):
        event = {"hook_event_name": name, "session_id": session, "prompt": prompt}
        return cli("hook", "--db", path, input=json.dumps(event)).stdout

    reminder = book.record_reminder(text="Rotate the keys", keywords=["deploy"])
    book.record_todo(text="Water the ferns")
    assert "Rotate" not in given("UserPromptSubmit", "s1", "Is the deployment healthy?")
    assert "Rotate" in given("UserPromptSubmit", "s1", "Then deploy")
    assert "Rotate" in given("UserPromptSubmit", "s1", "Thanks")
    start = given("SessionStart", "s2")
    assert 0 < start.index("Rotate") < start.index("Water the ferns")
    book.retract(id=reminder.id)
    assert "Rotate" not in given("UserPromptSubmit", "s2", "Now deploy again")


def test_the_views_and_the_machines_time_zone(book, path):
    zone = os.environ | {"TZ": "Asia/Tokyo"}
    made = cli("record-todo", "Move \x1b[31m", "--due", "2020-03-06 5pm", "--db", path, env=zone)
    assert "Fri 2020-03-06 17:00 OVERDUE (Asia/Tokyo)" in made.stdout
    book.record_todo(text="Pack", parent="TODO-1", priority="urgent", list="Home")
    listed = cli("todos", "--db", path).stdout
    assert [line.split()[0] for line in listed.splitlines()[:3]] == ["KEY", "TODO-1", "HOME-1"]
    assert "· Pack" in listed
    assert "In all: 2 todo. 1 overdue, 0 due today." in listed
    assert "\x1b" not in listed + made.stdout
