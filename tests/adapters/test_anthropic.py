import asyncio
import json
import random
import re

import anthropic
import httpx2
import pytest
from anthropic.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

import tallybook
from tallybook.adapters.anthropic import AsyncTallybookMemoryTool, TallybookMemoryTool

PATHS = ["a", "ab", "d", "d/a", "d/e/f", "d/.hidden", "./d//a", "é %_", "a/x", ""]
TEXTS = ["", "one", "one\ntwo\n", "one one\r\nthree", "\n\n", "1\n2\n3\ntwo\n5\n6\n7", "é" * 800]
# The SDK words these as errors of the file system.
OWN_WORDS = "memory: "


@pytest.fixture
def tool(book):
    return TallybookMemoryTool(book)


def create(path, text="text"):
    return {"command": "create", "path": f"/memories/{path}", "file_text": text}


def rename(old, new):
    return {"command": "rename", "old_path": f"/memories/{old}", "new_path": f"/memories/{new}"}


def random_command(rng):
    path, text = rng.choice(PATHS), rng.choice(TEXTS)
    at = {"path": f"/memories/{path}"}
    lines = rng.choice([None, [2, 3], [0, -1], [3, 99], [4, 2]])
    commands = [
        create(path, text),
        {"command": "view", **at, "view_range": lines},
        {"command": "str_replace", **at, "old_str": rng.choice(TEXTS[1:5]), "new_str": text},
        {"command": "insert", **at, "insert_line": rng.randint(-1, 3), "insert_text": text},
        {"command": "delete", **at},
        rename(path, rng.choice(PATHS)),
    ]
    return rng.choices(commands, [3, 4, 3, 2, 1, 2])[0]


def outcome(tool, command):
    try:
        reply = tool.call(command)
    except ToolError as refusal:
        return False, str(refusal)
    # A folder's own size depends on the disk.
    return True, re.sub(r"(?m)^\S+\t(?=.*/$)|(?<=items:\n)\S+", "", reply)


def test_random_commands_agree_with_the_sdks_files(book, tool, tmp_path):
    rng, theirs, done = random.Random(5), BetaLocalFilesystemMemoryTool(str(tmp_path)), set()
    for _ in range(700):
        command = random_command(rng)
        (worked, reply), expected = outcome(tool, command), outcome(theirs, command)
        assert worked == expected[0], (command, reply, expected)
        assert reply == expected[1] or expected[1].startswith(OWN_WORDS), command
        done.add((command["command"], worked))
        for folder in sorted(theirs.memory_root.rglob("*"), reverse=True):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
    assert len(done) == 12
    assert book.verify().verdict == "pass"


def test_history_follows_edits_renames_and_deletes(tool):
    tool.call(create("d/a", "one"))
    tool.call({"command": "str_replace", "path": "/memories/d/a", "old_str": "one", "new_str": "2"})
    tool.call(rename("d", "e"))
    tool.call(create("d/a", "another file"))
    assert tool.clear_all_memory() == "All memory cleared"
    assert [(one.key, one.text, one.state) for one in tool.history("/memories/e/a")] == [
        ("/memories/d/a", "one", "superseded"),
        ("/memories/d/a", "2", "retracted"),
        ("/memories/e/a", "2", "retracted"),
    ]
    assert tool.call({"command": "view", "path": "/memories"}).endswith("\n0B\t/memories")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (create("../outside"), "must start with /memories"),
        (create("x") | {"path": "/memoriesX"}, "must start with /memories"),
        (create("two\nlines"), "one line"),
        (create("x" * 1000), "1,000"),
        (create("x", "x" * (2**20 + 1)), "1 MiB"),
        (create("x", "\ud83d"), "surrogate"),
        (create("\ud83d"), "surrogate"),
        (create("x", None), "file_text"),
        (create("d/a/x"), "is a file"),
        (rename("d", "d/e"), "inside itself"),
        (rename("d", "x" * 987), "1,000"),
        ({"command": "view", "path": "/memories/d/a", "view_range": [1]}, "view_range"),
        ({"command": "delete", "path": "/memories/"}, "cannot be deleted"),
        ({"command": "append", "path": "/memories/d/a"}, "append"),
        ({}, "command"),
    ],
)
def test_a_bad_command_is_explained_and_changes_nothing(book, tool, command, reason):
    tool.call(create("d/a"))
    tool.call(create("d/longer"))
    size = book.store_info().events
    with pytest.raises(ToolError, match=reason):
        tool.call(command)
    assert book.store_info().events == size


def test_the_async_tool_runner_edits_files_and_is_told_of_refusals(path):
    script = [create("a", "tea"), create("a"), {"command": "view", "path": "/memories/a"}]
    requests = []

    def model(request):
        requests.append(json.loads(request.content))
        use = {"type": "tool_use", "id": f"use{len(requests)}", "name": "memory"}
        content = [use | {"input": script.pop(0)}] if script else []
        reason = "tool_use" if content else "end_turn"
        return httpx2.Response(
            200, json={"role": "assistant", "content": content, "stop_reason": reason, "usage": {}}
        )

    async def run():
        http = httpx2.AsyncClient(transport=httpx2.MockTransport(model))
        client = anthropic.AsyncAnthropic(
            api_key="-", base_url="http://127.0.0.1", http_client=http
        )
        async with tallybook.open_async(path) as book:
            tool = AsyncTallybookMemoryTool(book.scoped(user="ana"))
            messages = [{"role": "user", "content": "I like tea."}]
            await client.beta.messages.tool_runner(
                model="scripted", max_tokens=9, messages=messages, tools=[tool]
            ).until_done()
            return await tool.history("/memories/a")

    assert [(file.user, file.text) for file in asyncio.run(run())] == [("ana", "tea")]
    assert requests[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    results = [message["content"][0] for message in requests[-1]["messages"][2::2]]
    assert [one.get("is_error", False) for one in results] == [False, True, False]
    assert results[2]["content"].endswith("1\ttea")
