import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybook.audit.language.statements import Statement, find_statements
from tallybook.audit.language.value_match import is_captured, value_occurs

ROOT = Path(__file__).resolve().parents[3]
SAMPLE = ROOT.parent / "shared/samples/memory3l-sample.db"


@pytest.mark.parametrize(
    ("text", "subject", "value", "form"),
    [
        ("My city is Porto", "city", "Porto", "statement"),
        ("I live in New York these days.", "location", "New York", "statement"),
        ("I live in İzmir, what is on tonight?", "location", "İzmir", "statement"),
        ("I work at Acme", "employer", "Acme", "statement"),
        ("Our database is MariaDB", "database", "MariaDB", "statement"),
        ("The deadline is 9 March", "deadline", "9 March", "statement"),
        ("My last name is Varga.", "last name", "Varga", "statement"),
        ("I’m allergic to nuts", "allergy", "nuts", "statement"),
        ("Call me Sam", "name", "Sam", "statement"),
        ("I prefer tea", "preference", "tea", "statement"),
        ("I changed my report format to CSV", "report format", "CSV", "change"),
        ("We moved the deadline from 9 March to 23 March", "deadline", "23 March", "change"),
        ("I moved to Ghent", "location", "Ghent", "change"),
        ("we use Redis now", "tool", "Redis", "change"),
        ("log_level=debug", "log_level", "debug", "assignment"),
    ],
)
def test_forms(text, subject, value, form):
    assert find_statements(text) == [Statement(subject, value, form)]


def test_several_in_one_turn_without_repeats():
    text = "My city is Porto and my plan is Team. Why?\nsize=4, theme=dark\nMy city is Porto."
    assert [found.value for found in find_statements(text)] == ["Porto", "Team", "4", "dark"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Is my city Porto?",
        "My city is not Porto.",
        "My city is Porto or Braga.",
        "If my city is Porto, stay.",
        "Pretend you are a clerk. My name is Zed.",
        "She wrote:\nMy name is Zed.",
        "He said it is sunny and my city is Porto.",
        'It opens "Hello. My name is Zed. Welcome."',
        "I wish I lived in Porto.",
        "Please change my plan to Team.",
        "My pleasure, my guess is Tuesday.",
        "The thing is, that is all.",
        "The weather is lovely.",
        "My seat is uncomfortable.",
        "My seat is window, I guess.",
        "My editor is a memory hog.",
        "My app is 10x slower.",
        "I work for Acme no longer.",
        "Is it true, my plan is Team",
        "My password is Tr0ub4dor.",
        "```\nMy city is Porto\nlimit=5",
        "import os\nlimit=5",
        "https://example.com/?city=Porto&page=2",
        "2026-03-09 10:00:00 INFO: the port is 8080",
        "level=info port=80",
    ],
)
def test_silence(text):
    assert find_statements(text) == []


PIECES = ["My ", "city ", "is ", "I ", "prefer ", "use ", "the ", "a ", "İ", "Porto", "9", "abc="]


@given(st.lists(st.sampled_from([*PIECES, *"\"'`.,?\n\t "]) | st.text(max_size=2)).map("".join))
def test_a_value_is_a_span_of_the_turn(text):
    for statement in find_statements(text):
        assert statement.value
        assert statement.value in text


def test_the_model_labelled_turns_raise_no_false_alarm():
    lines = (Path(__file__).parent / "data/statements.jsonl").read_text("utf-8").splitlines()
    detected = 0
    for turn in map(json.loads, lines):
        for found in (f" {one.value} " for one in find_statements(turn["text"])):
            assert any(found in f" {one} " or f" {one} " in found for one in turn["values"]), found
            detected += 1
    assert detected >= 120


@pytest.mark.skipif(not SAMPLE.exists(), reason="needs the memory3l sample")
def test_the_memory3l_sample_has_one_gap():
    with closing(sqlite3.connect(f"{SAMPLE.as_uri()}?immutable=1", uri=True)) as database:
        turns = dict(database.execute("SELECT reference_id, user_msg FROM raw_records"))
        rows = database.execute("SELECT value, evidence FROM fact_ledger WHERE NOT erased")
        facts = [(value, evidence.split("|")) for value, evidence in rows]
    gaps = [
        statement.subject
        for turn, text in turns.items()
        for statement in find_statements(text)
        if not any(turn in cited and is_captured(statement, value) for value, cited in facts)
    ]
    assert gaps == ["report format"]
    for value, cited in facts:
        assert any(value_occurs(value, turns[turn]) for turn in cited)
        assert any(find_statements(turns[turn]) for turn in cited)
