"""Through the real hook."""

import json
import os
import shlex
import sys
import time

import pytest

import tallybook
from support import cli

DAYS = {
    "monday": ["Use SQLite, run on port 8080 and deploy to Fly.io. Never push to main."],
    "tuesday": [
        "Switch to Postgres",
        "8080 clashes with the proxy, make it 9000",
        "We're leaving Fly, move to Render",
    ],
}
# It changes a key only if the request shows it, as a model would.
MODEL = """
import json, sys
request = json.load(sys.stdin)
known = {fact["value"]: fact["key"] for fact in request["facts"]}
answer = {"facts": [], "memories": []}
for turn in request["turns"]:
    cited = {"evidence": [turn["id"]]}
    for key, old, new in [("db", "SQLite", "Postgres"), ("p", "8080", "9000"), ("h", "Fly.io", "Render")]:
        if new in turn["text"]:
            answer["facts"].append({"key": known[old], "value": new, **cited})
        elif old in turn["text"]:
            known[old] = key
            answer["facts"].append({"key": key, "value": old, **cited})
    if "Never" in turn["text"]:
        answer["memories"].append({"text": "Never push to main", "type": "instruction", **cited})
print(json.dumps(answer))
"""  # noqa: E501


def hook(path, day, prompt=None, **options):
    name = "UserPromptSubmit" if prompt else "SessionStart"
    event = {"hook_event_name": name, "session_id": day, "prompt": prompt}
    reply = json.loads(cli("hook", "--db", path, input=json.dumps(event), **options).stdout or "{}")
    assert "systemMessage" not in reply
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize("has_model", [False, True])
def test_the_third_day_gets_the_new_values_and_the_rule(path, tmp_path, has_model):
    if has_model:
        (script := tmp_path / "model.py").write_text(MODEL)
        cli(
            "extract",
            "--db",
            path,
            "--command",
            shlex.join([sys.executable, str(script)]),
            "--save",
        )
    # A cloned project may hold a package of the same name, which must never be imported.
    (tmp_path / "tallybook.py").write_text("raise SystemExit(1)")
    for day, prompts in DAYS.items():
        for prompt in prompts:
            hook(path, day, prompt, cwd=tmp_path)
    with tallybook.open(path, read_only=True) as book:
        deadline = time.monotonic() + 60
        while book.store_info().unextracted_turns and time.monotonic() < deadline:
            time.sleep(0.05)
        assert {fact.value for fact in book.current().items} == {"Postgres", "9000", "Render"}
        assert book.verify().verdict == "pass"
    given = hook(path, "wednesday", "Which database, port and host do we deploy with?")
    given += hook(path, "thursday")
    assert "Never push to main" in given
    for old, new in (("SQLite", "Postgres"), (" 8080", "9000"), ("Fly.io", "Render")):
        assert new in given.partition(old)[0]


def test_the_agent_is_told_once_of_a_turn_that_the_rules_could_not_read(path):
    hook(path, "one", "Use SQLite. We agreed that Priya signs off each release.")
    with tallybook.open(path) as book:
        turn = book.events(kind="turn").items[0].id
        note = f'{turn} "We agreed that Priya signs off each release."'
        assert note in hook(path, "one", "Fix the failing import")
        assert note not in hook(path, "one", "Now fix the other import")
        assert note in hook(path, "two")
        book.remember(text="Priya signs off each release", evidence=[turn])
        assert note not in hook(path, "three")


def test_a_hook_reads_what_an_earlier_one_had_no_time_for(book, path):
    book.record_turn(episode="monday", text="Use port 8080")
    hook(path, "tuesday", "8080 clashes with the proxy, make it 9000")
    assert [one.value for one in book.history(key="port").items] == ["8080", "9000"]


def test_an_extractors_own_hooks_do_nothing(path):
    hook(path, "inner", "Use SQLite", env=os.environ | {"TALLYBOOK_EXTRACTING": "1"})
    assert not path.exists()
