"""Score stories that last several days, told through the real hook in a new ledger each.

    python scripts/measure_stories.py STORIES.json [flags of `tallybook extract`]

The file is a list of {"name", "days": [[prompt, ...], ...], "ask", "changes": [{"old", "new"}],
"rules": [text]}. On a last day the hook gets a session's start and then `ask`. A change holds if
what the hook gave has the new value, and the old one only after it. A rule holds if it is pinned.
With flags, that extractor is saved first, and each day ends by waiting for it.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import tallybook


def _tallybook(*arguments: str, given: str = "") -> str:
    program = [sys.executable, "-m", "tallybook", *arguments]
    return subprocess.run(program, input=given, capture_output=True, text=True, check=False).stdout


def _hook(name: str, day: int, **more: str) -> str:
    event = {"hook_event_name": name, "session_id": f"day-{day}", **more}
    reply = json.loads(_tallybook("hook", given=json.dumps(event)) or "{}")
    if "systemMessage" in reply:
        print(f"    {reply['systemMessage']}")
    return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))


def _place(value: object, text: str) -> float:
    """Record ids and times are left out, since a number may occur in one by chance."""
    text = re.sub(r"r\d+-[0-9a-f]{8}|\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d\S*)?", "", text)
    found = re.search(rf"(?<!\w){re.escape(str(value))}(?!\w)", text, re.IGNORECASE)
    return found.start() if found else float("inf")


def score(story: dict[str, Any], ledger: Path, extractor: list[str]) -> dict[str, list[bool]]:
    if extractor:
        _tallybook("extract", *extractor, "--save")
    for day, prompts in enumerate(story["days"], 1):
        for prompt in prompts:
            _hook("UserPromptSubmit", day, prompt=prompt)
        if extractor:
            _tallybook("extract")
    with tallybook.open(ledger, read_only=True) as book:
        facts = {fact.key: fact.value for fact in book.current().items}
        pinned = " ".join(one.text for one in book.memories().items if one.pinned)
    last = len(story["days"]) + 1
    given = _hook("SessionStart", last, source="startup")
    given += _hook("UserPromptSubmit", last, prompt=story["ask"])
    print(f"{story['name']}: {facts}")
    values = " | ".join(map(str, facts.values()))
    changes, rules = story.get("changes", ()), story.get("rules", ())
    return {
        "new value given first": [
            _place(c["new"], given) < _place(c["old"], given) for c in changes
        ],
        "new value is a fact, and the old is not": [
            _place(c["new"], values) < _place(c["old"], values) == float("inf") for c in changes
        ],
        "rule pinned and given": [
            rule.lower() in pinned.lower() and rule.lower() in given.lower() for rule in rules
        ],
    }


def main(file: str, *extractor: str) -> None:
    held: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    for story in json.loads(Path(file).read_bytes()):
        with tempfile.TemporaryDirectory() as folder:
            ledger = Path(folder, "story.db")
            os.environ.update(TALLYBOOK_HOME=f"{folder}/home", TALLYBOOK_DB=str(ledger))
            results = score(story, ledger, [*extractor])
        whole = [*results["new value given first"], *results["rule pinned and given"]]
        for measure, passes in (results | {"whole story": [all(whole)]}).items():
            held[measure] += sum(passes)
            tried[measure] += len(passes)
            if not all(passes):
                print(f"    missed: {measure} {passes}")
    for measure, count in tried.items():
        print(f"{held[measure]} of {count}: {measure}")


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
