import json
import subprocess
import tomllib

import pytest

import tallybook
from support import cli, raw_bytes
from support.ledgers import edit_body
from tallybook.server.hooks.hook import Hook


def hook(path, name, *arguments, **event):
    given = json.dumps({"hook_event_name": name, "session_id": "s1", **event})
    result = cli("hook", "--db", path, *arguments, input=given)
    assert result.returncode == 0
    return json.loads(result.stdout or "{}")


def served(path, name, **event):
    """The same without a process."""
    reply, event = {}, {"hook_event_name": name, "session_id": "s1", **event}
    Hook(path, "default", None, 1000).serve(event, reply.update)
    return reply


def turns(path):
    with tallybook.open(path, read_only=True) as book:
        return [(one.episode, one.role, one.text) for one in book.events(kind="turn").items]


def test_a_conversation_is_recorded_and_comes_back_in_the_next(path):
    assert hook(path, "SessionStart") == {}
    assert not path.exists()
    hook(path, "UserPromptSubmit", prompt="The staging host is heron-2 \ud800")
    assert hook(path, "Stop", last_assistant_message="Noted.") == {}
    assert turns(path) == [
        ("s1", "user", "The staging host is heron-2 ?"),
        ("s1", "assistant", "Noted."),
    ]
    for name in ("SessionStart", "UserPromptSubmit"):
        output = hook(path, name, session_id=name, prompt="Which staging host?")[
            "hookSpecificOutput"
        ]
        assert output["hookEventName"] == name
        assert "heron-2" in output["additionalContext"]


def test_secrets_are_masked_before_they_are_stored(path):
    token = "ghp_" + "a1B2c3" * 6
    hook(path, "UserPromptSubmit", prompt=f"use {token} to push")
    assert "to push" in turns(path)[0][2]
    assert token.encode() not in raw_bytes(path)


def test_the_answer_is_read_from_the_transcript_when_it_is_not_given(path, tmp_path):
    entries = [
        {"message": {"role": "user", "content": "Go on"}},
        {"message": {"role": "assistant", "content": [{"type": "text", "text": "Done."}]}},
        {"type": "summary"},
    ]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, entries)))
    hook(path, "Stop", transcript_path=str(tmp_path / "t.jsonl"))
    assert turns(path) == [("s1", "assistant", "Done.")]


def test_the_ledger_is_found_from_the_events_folder(tmp_path):
    cli("init", cwd=tmp_path)
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "Hi", "cwd": str(tmp_path)}
    cli("hook", input=json.dumps(event))
    assert turns(tmp_path / ".tallybook" / "ledger.db") == [("claude-code", "user", "Hi")]


@pytest.mark.parametrize(
    ("arguments", "given"), [((), ""), ((), "[1]"), (("--nope",), "{}"), (("--budget", "x"), "{}")]
)
def test_bad_input_never_fails_the_prompt(path, arguments, given):
    result = cli("hook", "--db", path, *arguments, input=given)
    assert result.returncode == 0
    assert "systemMessage" in json.loads(result.stdout)


def test_a_tampered_ledger_is_reported_and_not_served(healthy):
    edit_body(healthy.path, healthy.ghent.seq, "Ghent", "Oslo")
    reply = hook(healthy.path, "SessionStart", "--user", "ana")
    assert list(reply) == ["systemMessage"]
    assert "tallybook verify" in reply["systemMessage"]


def test_a_busy_ledger_still_gives_context(book):
    book.remember(text="The staging host is heron-2")
    with book.batch():
        reply = hook(book.file, "UserPromptSubmit", prompt="staging host?")
    assert "heron-2" in reply["hookSpecificOutput"]["additionalContext"]
    assert "busy" in reply["systemMessage"]


def test_the_printed_set_up_runs(tmp_path):
    path = tmp_path / "it's a $book.db"
    config = json.loads(cli("mcp-config", "claude-code", "--memory", "--db", path).stdout)
    assert list(config["hooks"]) == ["SessionStart", "UserPromptSubmit", "Stop"]
    handler = config["hooks"]["UserPromptSubmit"][0]["hooks"][0]
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "Hi"}
    command = [handler["command"], *handler["args"]]
    subprocess.run(command, input=json.dumps(event), text=True, check=True, env={})
    assert turns(path) == [("s1", "user", "Hi")]
    assert "alwaysApply" in cli("mcp-config", "cursor", "--memory", "--db", path).stderr


@pytest.mark.parametrize("arguments", [["--user"], ["--json=1"], ["--budget", "lots"]])
def test_a_usage_error_does_not_block_the_prompt(path, arguments):
    assert "--help" in hook(path, "UserPromptSubmit", *arguments, prompt="Hi")["systemMessage"]


def given(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_a_prompt_gets_only_what_is_relevant_and_new_until_a_compaction(book):
    book.remember(text="The staging host is heron-2")

    def ask(prompt):
        return given(served(book.file, "UserPromptSubmit", prompt=prompt))

    assert ask("yes") == ask("Write a haiku about autumn") == ""
    assert "heron-2" in ask("Which staging host?")
    assert ask("And the staging host for the haiku?") == ""
    assert "heron-2" not in given(served(book.file, "SessionStart", source="resume"))
    assert "heron-2" in given(served(book.file, "SessionStart", source="compact"))
    assert "heron-2" not in ask("Which staging host?")


def test_what_a_client_wrote_is_not_recorded_as_the_users(path):
    served(path, "UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    served(path, "UserPromptSubmit", prompt="Search the logs", agent_id="helper")
    served(path, "UserPromptSubmit", prompt="<system-reminder>Be brief</system-reminder>\nHi")
    assert turns(path) == [("s1", "user", "Hi")]


def claude_code_entry(role, text):
    content = [{"type": "text", "text": text}] if text else [{"type": "tool_result"}]
    return {"type": role, "message": {"role": role, "content": content}, "pad": "x" * 300_000}


def codex_entry(role, text):
    message = {"type": "message", "role": role, "content": [{"type": "output_text", "text": text}]}
    return {"type": "response_item", "payload": message if text else {"type": "function_call"}}


@pytest.mark.parametrize(
    ("entry", "interruption"),
    [(claude_code_entry, "[Request interrupted by user]"), (codex_entry, "<turn_aborted>")],
)
def test_text_before_a_tool_call_is_kept_once(path, tmp_path, entry, interruption):
    def after(said, name, **event):
        with (tmp_path / "t.jsonl").open("a") as transcript:
            transcript.writelines(json.dumps(entry(*one)) + "\n" for one in said)
        served(path, name, transcript_path=str(tmp_path / "t.jsonl"), **event)

    said = [("assistant", "Earlier."), ("user", "Why?"), ("assistant", "A lock."), ("user", "")]
    after([*said, ("assistant", "Removing it.")], "Stop", last_assistant_message="Fixed.")
    after([("assistant", "Fixed.")], "Stop", last_assistant_message="Fixed.")
    said = [("user", "More"), ("assistant", "Half way."), ("user", interruption)]
    after(said, "UserPromptSubmit", prompt="Wait")
    assert [text for *_, text in turns(path)] == [
        "A lock.\n\nRemoving it.",
        "Fixed.",
        "Half way.",
        "Wait",
    ]


@pytest.mark.parametrize(
    ("client", "common", "asked", "answered", "field"),
    [
        ("codex", {"turn_id": "t"}, "UserPromptSubmit", "Stop", "last_assistant_message"),
        ("gemini", {}, "BeforeAgent", "AfterAgent", "prompt_response"),
        (
            "cursor",
            {"cursor_version": "3.20.1"},
            "beforeSubmitPrompt",
            "afterAgentResponse",
            "text",
        ),
    ],
)
def test_each_clients_printed_set_up_runs(book, client, common, asked, answered, field):
    book.remember(text="The staging host is heron-2")
    printed = cli("mcp-config", client, "--memory", "--db", book.file).stdout
    hooks = (tomllib.loads if client == "codex" else json.loads)(printed)["hooks"]

    def run(name, **event):
        [handler] = hooks[name] if client == "cursor" else hooks[name][0]["hooks"]
        assert handler["timeout"] == (15_000 if client == "gemini" else 15)
        event |= common | {"conversation_id" if client == "cursor" else "session_id": "c"}
        # Cursor on Windows begins with a byte order mark.
        sent = json.dumps({"hook_event_name": name, **event}).encode("utf-8-sig")
        return json.loads(
            subprocess.check_output(handler["command"], shell=True, input=sent) or "{}"
        )

    reply = run(asked, prompt="Which staging host?")
    assert "heron-2" in (reply["additional_context"] if client == "cursor" else given(reply))
    assert run(answered, **{field: "That one."}) == {}
    recorded = [(one.episode, one.actor, one.role) for one in book.events(kind="turn").items]
    assert recorded == [("c", client, "user"), ("c", client, "assistant")]


def test_cursor_with_two_set_ups_records_once_and_an_old_one_is_given_nothing(book):
    book.remember(text="The staging host is heron-2")
    for _ in range(2):
        assert served(book.file, "beforeSubmitPrompt", prompt="Host?", cursor_version="2.4") == {}
    assert len(turns(book.file)) == 1
    assert not book.events(kind="shown").total


def test_only_a_manual_compression_by_gemini_is_a_compaction(book):
    book.remember(text="The staging host is heron-2")
    assert served(book.file, "BeforeAgent", prompt="Which host?")
    for trigger, is_given_again in [("auto", False), ("manual", True)]:
        served(book.file, "PreCompress", trigger=trigger)
        assert bool(served(book.file, "BeforeAgent", prompt="Which host?")) == is_given_again


def test_an_unknown_event_is_reported_once(path):
    assert "'PreToolUse'" in hook(path, "PreToolUse")["systemMessage"]
    assert hook(path, "PreToolUse") == {}
    assert not path.exists()
