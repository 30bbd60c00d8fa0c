"""A damaged source is refused with a message or imported soundly. It never crashes."""

import json
import os
import random
from contextlib import suppress

import apsw
import pytest

import tallybook
from support import sql

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "20"))
PIECES = [*'"\\,;\t\n\r[]{}:#|-0 &*!', "\0", "\ufeff", "é", "---\n", "[[", "\\ud800", "1e999"]
ODD = [None, True, -1, 0, 1e308, 10**30, "", " ", "x" * 1001, "\ud800", "03/04/2026", "9999-12-31"]
ODD += [[], {}, [None], [[]], [{}], {"": None}, {"type": []}, "superseded", "merged", "a|b", "[1]"]
BLOCKS = [{"type": "text", "text": "Hi"}, {"type": "tool_result", "content": [{"text": "x"}]}]
CALLS = [{"type": "function", "function": {"name": "f", "arguments": "{}"}}]
TEXTS = {
    "f.csv": 'key,value,date,confidence\na,"1, 2",25/03/2026 9:30 pm,90%\nb,é,2026-03-01,1\n',
    "m.tsv": 'text\ttags\tmetadata\tsince\nTea\t["a"]\t{"b": 1}\tMarch 4, 2026\n',
    "n.md": "---\ntags: [a, b]\naliases: &x [m]\nc: *x\ndate: 2026-03-04\n---\n[[n]] [[m|a]] #c\n",
    "f.json": json.dumps(
        [
            {"key": "a", "value": [1], "scope": {"user": "u"}, "date": 1772616600, "source": "s"},
            {"text": "t", "tags": ["a"], "metadata": {"b": 1}, "expires": "2999-01-01"},
        ],
        indent=1,
    ),
    "c.json": json.dumps(
        {
            "id": 1,
            "system": "s",
            "messages": [{"role": "user", "content": BLOCKS, "tool_calls": CALLS}],
        }
    ),
}
SAMPLES = ["mcp-memory-sample.jsonl", "shadowgraph-data.json"]


def survives(book, source, **options):
    with suppress(tallybook.InvalidInput, tallybook.Conflict):
        report = book.import_file(path=source, skip_invalid=True, **options)
        assert report.read == report.imported + report.already_present + report.skipped


def with_odd_value(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.93:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = with_odd_value(value[key], chance)
        return value
    return json.loads(json.dumps(chance.choice(ODD)))


@pytest.mark.parametrize("name", [*TEXTS, SAMPLES[0]])
def test_damaged_bytes(book, saved, sample, name):
    chance = random.Random(name)
    original = TEXTS[name].encode() if name in TEXTS else sample(name).read_bytes()
    for _ in range(ROUNDS):
        data = bytearray(original)
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(data) + 1)
            piece = chance.choice([chance.choice(PIECES).encode(), chance.randbytes(1), b""])
            data[start : start + chance.choice([0, 1, 9])] = piece
        survives(book, saved(name, bytes(data)))
    assert book.verify().verdict != "fail"


@pytest.mark.parametrize("name", ["f.json", "c.json", *SAMPLES])
def test_odd_json_values(book, saved, sample, name):
    chance, text = random.Random(name), TEXTS.get(name) or sample(name).read_text("utf-8")
    for number in range(ROUNDS):
        value = json.loads("[" + text.replace("\n", ",") + "]" if name.endswith("l") else text)
        for _ in range(chance.randint(1, 6 if name == SAMPLES[1] else 2)):
            value = with_odd_value(value, chance)
        survives(book, saved(name, json.dumps(value)), project=str(number % 5))
    assert book.verify().verdict != "fail"


@pytest.mark.parametrize(
    ("name", "tables"),
    [
        (
            "memory3l-sample.db",
            "raw_records active_summaries archived_summaries fact_ledger index_entries",
        ),
        ("graph-memory-sample.sqlite", "Nodes Edges Decision_Ledger Session_Logs"),
    ],
)
def test_odd_cells(tmp_path, sample, name, tables):
    chance = random.Random(name)
    for number in range(ROUNDS // 10):
        source = sample(name)
        for _ in range(20):
            table = chance.choice(tables.split())
            column = chance.choice(sql(source, f"PRAGMA table_info({table})"))[1]
            odd = chance.choice(
                [None, -1, 1e308, "", "x", "a|b", b"\xff", "[]", '{"conflicts": [1]}']
            )
            with suppress(apsw.ConstraintError, apsw.MismatchError, apsw.SQLError):
                query = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                sql(source, query, odd, chance.randint(1, 12))
        with tallybook.open(tmp_path / f"{number}.db") as book:
            survives(book, source)
            assert book.verify().verdict != "fail"
