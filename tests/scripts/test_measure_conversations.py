"""The script that measures the audit and recall on other people's conversations."""

import json
import subprocess
import sys

import pytest

from support import ROOT, shared


def run(*arguments):
    command = [sys.executable, ROOT / "scripts/measure_conversations.py", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_it_counts_what_verify_and_recall_return(tmp_path):
    texts = ["I sold my old sailing boat to Noor on Friday.", "Lovely to hear from you!"]
    turns = [
        {"speaker": speaker, "dia_id": f"D1:{number}", "text": text}
        for number, (speaker, text) in enumerate(zip(["Ana", "Ben"], texts, strict=True), 1)
    ]
    noted = {"Ana": [["Ana sold her boat to Noor on Friday.", "D1:1"]]}
    sample = {
        "conversation": {"session_1": turns, "session_1_date_time": "1:56 pm on 8 May, 2023"},
        "observation": {"session_1_observation": noted},
        "qa": [{"question": "Who bought the boat?", "evidence": ["D1:1"], "category": 4}],
    }
    (tmp_path / "all.json").write_text(json.dumps([sample]))
    rows = run(tmp_path).stdout.splitlines()
    assert "| memories warned of: true citation | 0% (0/1) | 0% (0/1) |" in rows
    for case in ("citation swapped", "name changed", "date changed", "negated", "wrong speaker"):
        assert f"| memories warned of: {case} | 100% (1/1) | 100% (1/1) |" in rows
    assert "| recall@5: no model | 1.00 | 1.00 |" in rows


@pytest.mark.parametrize("content", ["{broken", "{}", "[1]"])
def test_another_kind_of_file_is_named(tmp_path, content):
    (tmp_path / "notes.json").write_text(content)
    result = run(tmp_path)
    assert result.returncode == 1 and "notes.json" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_published_figures_are_the_measured_ones():
    page = (ROOT / "docs/measurements.md").read_text("utf-8")
    rows = run(shared("conversations")).stdout.splitlines()
    assert len(rows) > 10
    assert [row for row in rows[2:] if row not in page and not row.startswith("| recall@")] == []
