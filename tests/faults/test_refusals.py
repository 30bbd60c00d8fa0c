"""A vast request is refused before it is built, with its real cause. A large good one is not."""

import json
import subprocess
import tracemalloc

import pytest

import tallybook
from support import TALLYBOOK, cli
from support.serving import serving
from tallybook.ledger.base import oversize
from tallybook.ledger.snapshot import Snapshot
from tallybook.memory.extraction.contract import ModelFailed, read_answer
from tallybook.shapes import parse_json

LISTS = "[" + "[]," * 1_000_000 + "[]]"
FACT = f'{{"key": "k", "value": {LISTS}}}'
DEEP = '{"key": "k", "value": ' + "[" * 300 + "]" * 300 + "}"
LARGE = "`value` is larger than 1 MiB"
TOO_DEEP = "`value` is nested deeper than 64"


def tool_call(number, arguments):
    params = f'{{"name": "record_fact", "arguments": {arguments}}}'
    return f'{{"jsonrpc": "2.0", "id": {number}, "method": "tools/call", "params": {params}}}'


@pytest.fixture
def small_records(monkeypatch):
    """A thousandth of each limit, so that many shapes can be tried."""
    monkeypatch.setattr(oversize, "MAX_BODY_BYTES", 1_000)
    monkeypatch.setattr(oversize, "_MANY_VALUES", 200)
    monkeypatch.setattr(oversize, "_MOST_STRAYS", 10)


def unparsed(arguments):
    oversize.check_unparsed(json.dumps(arguments).encode())


@pytest.mark.parametrize("check", [oversize.check_request, unparsed])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"value": [[]] * 400}, LARGE),
        ({"value": ["a"] * 400}, LARGE),
        ({"value": [[0] * 30] * 30}, LARGE),
        ({"evidence": ["r1"] * 400}, "`evidence` is larger"),
        ({"tags": [[]] * 400}, "`tags` is larger"),
        ({"tags": [*map(str, range(2_000))]}, "`tags` is larger"),
        ({"metadata": {"a": [0] * 2_000}}, "`metadata` is larger"),
        ({"facts": [{}] * 400}, "wrong shape"),
        ({"facts": ["a"] * 400}, "wrong shape"),
        ({"facts": [dict.fromkeys(map(str, range(400)))]}, "thousands of fields"),
        ({"calls": [{"arguments": {"key": "k", "value": [0] * 600}}]}, LARGE),
    ],
)
def test_what_no_operation_could_take_is_refused(small_records, check, arguments, cause):
    with pytest.raises(tallybook.InvalidInput, match=cause):
        check(arguments)


@pytest.mark.parametrize(
    "value", [[0] * 499, [[]] * 333, ["a"] * 249, [[0]] * 249, [{"a": 0}] * 124, [{}] * 333]
)
def test_a_request_may_hold_many_values_that_each_just_fit(small_records, value):
    assert 990 < len(json.dumps(value, separators=(",", ":"))) <= 1_000
    facts = [{"key": "k", "value": value}] * 20
    calls = [{"operation": "record_turn", "arguments": {"facts": facts, "tags": ["a"] * 2_000}}]
    asked = {"metadata": {"a": [0] * 900}, "facts": {"calls": [[]] * 900}}
    for arguments in ({"calls": calls}, asked, {"params": {"arguments": {"calls": calls}}}):
        oversize.check_request(arguments)
        assert parse_json("It", json.dumps(arguments)) == arguments


def test_the_lists_are_never_built():
    tracemalloc.start()
    try:
        with pytest.raises(tallybook.InvalidInput, match=LARGE):
            parse_json("It", FACT)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 48 * LISTS.count("[")


def test_over_http_and_its_mcp(book):
    with serving(book.file, allow_write=True) as served:
        headers = {"Content-Type": "application/json"}
        for arguments, cause in (FACT, LARGE), (DEEP, TOO_DEEP):
            plain = served.http.post("/api/record_fact", content=arguments)
            assert (plain.status_code, cause in plain.json()["error"]["message"]) == (400, True)
            answer = served.http.post("/mcp", content=tool_call(7, arguments), headers=headers)
            assert (answer.json()["id"], cause in answer.json()["error"]["message"]) == (7, True)
        facts = [{"key": key, "value": [0] * 300_000} for key in "ab"]
        calls = [{"operation": "record_facts", "arguments": {"facts": facts}}]
        assert len(served.tool("batch", calls=calls)["results"][0]["ids"]) == 2


def test_over_stdio(path):
    done = subprocess.run(
        [TALLYBOOK, "mcp", "--db", path, "--allow-write"],
        input=f"{tool_call(1, FACT)}\n{tool_call(2, DEEP)}\n".encode(),
        capture_output=True,
        timeout=120,
    )
    causes = {one["id"]: one["error"] for one in map(json.loads, done.stdout.splitlines())}
    assert LARGE in causes[1]["message"] and TOO_DEEP in causes[2]["message"]


def test_a_repeated_id_is_looked_up_once(book, monkeypatch):
    turn, asked, by_id = book.record_turn(episode="e", text="Hello.").id, [], Snapshot.by_id
    monkeypatch.setattr(Snapshot, "by_id", lambda *given: asked.append(1) or by_id(*given))
    with pytest.raises(tallybook.InvalidInput, match="100,000 records"):
        book.record_summary(text="t", covers=[turn] * 100_000)
    assert len(book.remember(text="t", evidence=[turn] * 1_000).evidence) == 1_000
    assert len(asked) == 2
    for operation in book.erase, book.hold:
        with pytest.raises(tallybook.InvalidInput, match="not a record id"):
            operation(ids=[turn] * 1_000 + ["nope"], reason="case-1")
    assert len(asked) < 20


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LISTS, "not a hook event"),
        (FACT, "no `hook_event_name`"),
        ("[" * 100_000, "nested too deeply"),
        (" " * (17 << 20), "over 16 MiB"),
    ],
    ids=range(4),
)
def test_the_hook_names_the_cause(path, text, cause):
    done = cli("hook", "--db", path, input=text)
    assert done.returncode == 0 and cause in json.loads(done.stdout)["systemMessage"]


def test_the_hook_passes_over_a_vast_field(book):
    event = f'{{"hook_event_name": "UserPromptSubmit", "prompt": "Hello there", "x": {LISTS}}}'
    assert "systemMessage" not in cli("hook", "--db", book.file, input=event).stdout
    assert book.recall(query="hello", kinds=["turn"]).items[0].text == "Hello there"


@pytest.mark.parametrize("layout", ["{}\n{}\n", "[{}, {}]", "[\n  {},\n  {}\n]"])
def test_an_import_can_skip_a_vast_fact(book, tmp_path, layout):
    (file := tmp_path / "facts.json").write_text(layout.format(FACT, '{"key": "a", "value": 1}'))
    with pytest.raises(tallybook.InvalidInput, match=LARGE):
        book.import_file(path=file)
    book.import_file(path=file, skip_invalid=True)
    assert [fact.key for fact in book.current().items] == ["a"]


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_vast_cell_is_not_blamed_on_its_quotation_marks(book, tmp_path, quote):
    (file := tmp_path / "facts.csv").write_text(f"key,value\nk,{quote}{'x' * (17 << 20)}{quote}\n")
    with pytest.raises(tallybook.InvalidInput, match="a cell over 16 MiB"):
        book.import_file(path=file)


def test_bad_questions_are_no_import(book, tmp_path):
    (file := tmp_path / "deep.json").write_text("[" * 100_000)
    done = cli("coverage", "--questions", file, "--db", book.file)
    assert "nested too deeply" in done.stderr and "import" not in done.stderr


@pytest.mark.parametrize(
    "answer", [f'{{"facts": {LISTS}}}', {"facts": [[]] * 20_000}], ids=range(2)
)
def test_a_model_cannot_answer_without_end(answer):
    with pytest.raises(ModelFailed, match=r"longer than|more than"):
        read_answer(answer)
