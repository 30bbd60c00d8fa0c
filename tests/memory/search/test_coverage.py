import json

import pytest

import tallybook
from support import cli
from tallybook.memory.search.questions import read_questions


@pytest.fixture
def stocked(book):
    book.record_fact(key="locker", value="4417")
    book.record_fact(key="city", value="Porto")
    book.record_fact(key="city", value="Ghent")
    book.remember(text="Bikes go in the cellar.")
    return book


def test_misses_and_unreached_records(stocked):
    result = stocked.coverage(
        questions=[
            {"question": "Which locker?", "expected": [["4417", "4418"], "LOCKER"]},
            {"question": "Which locker?", "expected": ["441"]},
            {"question": "Which city?", "expected": ["Porto"]},
            "city",
            "zeppelin",
        ]
    )
    assert (result.questions, result.answered, result.not_judged) == (5, 1, 1)
    assert [miss.missing for miss in result.misses.items] == [["441"], ["Porto"], []]
    assert [one.text for one in result.unreached.items] == ["Bikes go in the cellar."]
    assert {kind: (one.reached, one.total) for kind, one in result.reach.items()} == {
        "fact": (2, 2),
        "memory": (0, 1),
    }
    assert sorted(result.hits.values()) == [2, 2]


def test_a_probe_finds_a_record_that_its_own_key_does_not_reach(stocked):
    hidden = stocked.record_fact(key="???", value=1)
    result = stocked.coverage(probe="fact")
    assert (result.answered, [miss.missing for miss in result.misses.items]) == (2, [[hidden.id]])
    for arguments in ({}, {"probe": "turn"}):
        with pytest.raises(tallybook.InvalidInput):
            stocked.coverage(**arguments)


@pytest.mark.parametrize(
    "data",
    [
        b'[{"question": "Caf\xc3\xa9, which?", "expected": "007"}]',
        b'{"questions": [{"Query": "Caf\xc3\xa9, which?", "answer": ["007"]}]}',
        b'\xef\xbb\xbf{"q": "Caf\xc3\xa9, which?", "expected": [["007"]]}\r\n\r\n',
        b'question,expected\n"Caf\xc3\xa9, which?",007',
        b"My questions\r\n\r\nQuestion;Answer\r\nCaf\xe9, which?;007\r\n;\r\n",
        "question\texpected\nCafé, which?\t007\n".encode("utf-16"),
    ],
)
def test_question_files(tmp_path, data):
    (tmp_path / "q").write_bytes(data)
    assert read_questions(tmp_path / "q") == [{"question": "Café, which?", "expected": [["007"]]}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no questions"),
        ('[{"text": "x"}]', "line 1: there is no question"),
        ('{"q": "a"}\n{"q": \n{"q": "b"}', "line 2"),
        ("q,expected\na, b,c", "line 2"),
    ],
)
def test_a_bad_file_names_the_place(tmp_path, text, cause):
    (tmp_path / "q").write_text(text)
    with pytest.raises(tallybook.InvalidInput, match=cause):
        read_questions(tmp_path / "q")


def test_the_command(stocked, tmp_path):
    (tmp_path / "q.txt").write_text("Which locker, again?\n\nzeppelin\n")
    arguments = ("coverage", "--db", stocked.file, "--questions", tmp_path / "q.txt")
    assert json.loads(cli(*arguments, "--json").stdout)["misses"]["total"] == 1
    assert "cellar" in cli(*arguments).stdout.split("Never reached")[1]


def test_a_table_with_no_question_column_is_not_read_as_lines(tmp_path):
    file = tmp_path / "q.csv"
    file.write_text("prompt,expected\nWhich locker?,4417\n")
    with pytest.raises(tallybook.InvalidInput, match="none named `question`"):
        read_questions(file)


def test_a_markdown_fence_is_no_question(tmp_path):
    file = tmp_path / "q.csv"
    file.write_text("```csv\nquestion\nWhich locker?\n```\n")
    assert [one["question"] for one in read_questions(file)] == ["Which locker?"]


def test_an_answer_from_a_turn_that_no_longer_holds_is_a_miss(book):
    said = "I live in Porto and my dog is Rex."
    turn = book.record_turn(episode="e1", text=said, facts=[{"key": "city", "value": "Porto"}])
    questions = [
        {"question": "What is my dog called?", "expected": ["Rex"]},
        "Which dog?",
        {"question": "Where do I live?", "expected": ["Porto"]},
    ]
    assert book.coverage(questions=questions).answered == 2
    book.record_fact(key="city", value="Ghent")
    found = book.coverage(questions=questions, with_hits=True)
    assert [(one.question, one.verdict, one.outdated) for one in found.asked.items] == [
        ("Where do I live?", "missed", ["Porto"]),
        ("Which dog?", "not_judged", []),
        ("What is my dog called?", "answered", []),
    ]
    (hit,) = found.asked.items[1].hits
    assert (hit.id, hit.label, hit.outdated) == (turn.id, said, True)
    assert [miss.missing for miss in found.misses.items] == [["Porto"]]
