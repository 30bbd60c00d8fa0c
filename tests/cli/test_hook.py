import json
import subprocess

import pytest

import tallybook
from support import cli, raw_bytes
from support.ledgers import edit_body


def hook(path, name, *arguments, **event):
    given = json.dumps({"hook_event_name": name, "session_id": "s1", **event})
    result = cli("hook", "--db", path, *arguments, input=given)
    assert result.returncode == 0
    return json.loads(result.stdout or "{}")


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
    line = config["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "Hi"}
    subprocess.run(line, shell=True, input=json.dumps(event), text=True, check=True)
    assert turns(path) == [("s1", "user", "Hi")]
    assert "alwaysApply" in cli("mcp-config", "cursor", "--memory", "--db", path).stderr


@pytest.mark.parametrize("arguments", [["--user"], ["--json=1"], ["--budget", "lots"]])
def test_a_usage_error_does_not_block_the_prompt(path, arguments):
    assert "--help" in hook(path, "UserPromptSubmit", *arguments, prompt="Hi")["systemMessage"]
