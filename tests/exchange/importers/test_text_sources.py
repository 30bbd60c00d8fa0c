"""Tables, JSON, transcripts and notes, as people save them."""

import json

import pytest

import tallybook
from support import cli
from tallybook.ledger.base import clock
from tallybook.text import decoding
from tallybook.text.times import AmbiguousDate, read_time

CSV = 'key,value,user,valid_from\nlocker,007,zoë,2026-03-04\ncafé,"crème\nbrûlée",zoë,2026-01-25\n'
ROWS = [
    {"key": "locker", "value": "007", "user": "zoë", "valid_from": "2026-03-04"},
    {"key": "café", "value": "crème\nbrûlée", "user": "zoë", "valid_from": "2026-01-25"},
]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]
SAVED_AS = {
    "clean": CSV,
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CSV.encode("utf-16-be"),
    "windows-1252": CSV.encode("cp1252"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no final newline": CSV.rstrip(),
    "blank rows": "\n" + CSV.replace("04\n", "04\n\n,,,\n"),
    "semicolons": "sep=;\n" + CSV.replace(",", ";"),
    "title": "Text\nExported on 1 March,,\n\n" + CSV,
    "header case": CSV.replace("key,value,user,valid_from", "KEY,Value,User ID,Valid From"),
    "padded": CSV.replace(",", ", "),
    "day first": CSV.replace("2026-03-04", "04/03/2026").replace("2026-01-25", "25/01/2026"),
    "month first": CSV.replace("2026-03-04", "3/4/2026").replace("2026-01-25", "1/25/2026"),
    "fenced table": f"```csv\n{CSV}```\n",
    "fenced list": f"```json\n{json.dumps(ROWS, indent=2)}\n```",
    "lines": "\n".join(LINES),
    "two on a line": "".join(LINES),
    "list": json.dumps(ROWS, indent=2),
    "list of lines": "[" + ",\n".join(LINES) + "\n]",
    "wrapped lines": '{"version": 1,\n"facts": [\n' + ",\n".join(LINES) + "]}",
    "wrapped": json.dumps({"facts": ROWS}, indent=1).encode("utf-16"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_same_facts(book, saved, form):
    book.import_file(path=saved("export.txt", SAVED_AS[form]))
    facts = book.current(user="zoë").items
    assert [(one.key, one.value, str(one.valid_from.date())) for one in facts] == [
        ("café", "crème\nbrûlée", "2026-01-25"),
        ("locker", "007", "2026-03-04"),
    ]


def test_an_ambiguous_date_names_the_flag_that_settles_it(book, saved):
    source = saved("f.csv", "key,value,date\na,1,03/04/2026\n")
    with pytest.raises(tallybook.InvalidInput, match=r"line 2: 03/04/2026 .*--date-order"):
        book.import_file(path=source, skip_invalid=True)
    book.import_file(path=source, date_order="dmy")
    assert book.current().items[0].valid_from.month == 4


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026-03-04 09:30:00+01:00", "2026-03-04T08:30:00Z"),
        ("2026-03-04 09:30:00 UTC", "2026-03-04T09:30:00Z"),
        ("2026/3/4", "2026-03-04T00:00:00Z"),
        ("March 4th, 2026 at 12:05 am", "2026-03-04T00:05:00Z"),
        ("4-Mar-26", "2026-03-04T00:00:00Z"),
        ("Wed, 04 Mar 2026 09:30:00 -0500", "2026-03-04T14:30:00Z"),
        ("3/25/2026 5:07 PM", "2026-03-25T17:07:00Z"),
        ("25.03.2026 17:07", "2026-03-25T17:07:00Z"),
        ("2026年3月4日", "2026-03-04T00:00:00Z"),
        ("20260304", "2026-03-04T00:00:00Z"),
        ("20260304093000", "2026-03-04T09:30:00Z"),
        (1772616600, "2026-03-04T09:30:00Z"),
        ("1772616600250", "2026-03-04T09:30:00.250000Z"),
    ],
)
def test_spellings_of_a_time(written, meant):
    assert clock.to_text(read_time(written)) == meant


@pytest.mark.parametrize("written", ["46082", "2026", "31/02/2026", "4 Ju 2026", "9:30", True])
def test_what_is_no_time(written):
    with pytest.raises(tallybook.InvalidInput):
        read_time(written)


def test_a_short_year_could_stand_first():
    with pytest.raises(AmbiguousDate):
        read_time("26/03/01")


@pytest.mark.parametrize(
    ("value", "encoding"), [("Москва", "cp1251"), ("café", "mac_roman"), ("東京", "shift_jis")]
)
def test_another_code_page_is_asked_for(book, saved, value, encoding):
    source = saved("f.csv", f"key,value\na,{value}\n".encode(encoding))
    with pytest.raises(tallybook.InvalidInput, match=r"line 2.*--encoding"):
        book.import_file(path=source)
    book.import_file(path=source, encoding=encoding)
    assert book.current().items[0].value == value


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "header row"),
        ("key,value,Value\n", "2 `value` columns"),
        ("key,value\na,1,5\n", "line 2: it has 3 cells"),
        ('key,value\na,"open\nb,2\n', "line 2: a quoted cell is never closed"),
        ('[\n{"key": "a", "value": 1}\n{"key": "b"', "line 3"),
        ('{"city": "Porto"}', "neither facts"),
        (b"PK\3\4\0\0\0\0", "Save the sheet as CSV"),
    ],
)
def test_what_cannot_be_read_says_why(book, saved, content, message):
    with pytest.raises(tallybook.InvalidInput, match=message):
        book.import_file(path=saved("f", content))


def test_a_note_has_a_size_limit_and_a_list_has_none(book, saved, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_DOCUMENT_BYTES", 150)
    with pytest.raises(tallybook.InvalidInput, match="is a document"):
        book.import_file(path=saved("n.md", "a line\n" * 30))
    assert book.import_file(path=saved("f.json", SAVED_AS["list"])).imported == 2
    assert book.import_file(path=saved("f.jsonl", SAVED_AS["lines"])).already_present == 2


def test_memories_keep_their_other_columns(book, saved):
    source = saved("m.csv", 'Text,Tags,Type,Shelf,Source\nPrefers tea,"a, b",preference,007,crm\n')
    book.import_file(path=source, project="p", user="ana")
    (memory,) = book.memories(project="p", user="ana").items
    assert (memory.tags, memory.type) == (["a", "b"], "preference")
    assert (memory.metadata, memory.sources[0]) == ({"Shelf": "007"}, "crm")


def test_a_column_that_a_fact_cannot_hold_is_reported(book, saved):
    report = book.import_file(path=saved("f.csv", "key,value,colour\na,1,red\n"))
    assert "'colour'" in report.notes[0]


def test_a_row_with_too_few_cells_is_reported(book, saved):
    report = book.import_file(path=saved("f.csv", "key,user,value,date\ncity,Porto,2026-01-15\n"))
    assert "Line 2 is the first with too few cells (3 of 4)" in report.notes[0]


def turns(book):
    records = (book.explain(id=one.id).record for one in book.events(kind="turn").items)
    return [(one.episode, one.role, one.text) for one in sorted(records, key=lambda one: one.seq)]


def test_a_transcript_with_content_blocks(book, saved):
    call = {"type": "tool_use", "name": "weather", "input": {"city": "Ghent"}}
    result = {"type": "tool_result", "content": [{"type": "text", "text": "My sky is grey"}]}
    picture = {"type": "image", "source": {"data": "AAAA"}}
    messages = [
        {"role": "Human", "content": [{"type": "text", "text": "left\u2028right"}, picture]},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": None},
    ]
    lines = [{"type": "summary", "summary": "x"}]
    lines += [{"type": "message", "sessionId": "s1", "message": one} for one in messages]
    content = "\n".join(json.dumps(one, ensure_ascii=False) for one in lines)
    report = book.import_file(path=saved("s1.jsonl", content))
    assert turns(book) == [
        ("s1", "user", "left\u2028right"),
        ("s1", "assistant", '[tool call] weather {"city": "Ghent"}'),
        ("s1", "tool", "My sky is grey"),
    ]
    assert report.skipped == 2 and "'image'" in report.notes[0]
    assert book.import_file(path=saved("moved/s2.jsonl", content)).id is None


def test_each_conversation_is_an_episode(book, saved):
    hello = [{"role": "user", "content": "Hello"}]
    lines = [{"messages": hello}, {"messages": hello}, {"id": "c3", "messages": hello}]
    content = "\n".join(map(json.dumps, lines))
    book.import_file(path=saved("log.jsonl", content))
    assert [episode for episode, _, _ in turns(book)] == ["log", "log #2", "c3"]
    assert book.import_file(path=saved("renamed.jsonl", content)).id is None


@pytest.fixture
def vault(saved):
    saved("vault/.obsidian/hidden.md", "settings")
    saved("vault/people/Zoë.md", "---\naliases: [Z]\n---\n".encode("utf-16"))
    saved("vault/Plain.md", "---\nA rule, and prose\n---\n[Home](Home.md)\n")
    note = (
        "---\r\ntags: [ops, '#tide']\r\ncode: 007\r\nok: NO\r\ncreated: 2026-03-04\r\n---\r\n"
        "# Home\r\n[[z|she]] [[zoë#Bio]] [[Nowhere]] ![[a.png]] #todo #1 `[[Plain]] #code`\r\n"
    )
    return saved("vault/Home.md", note).parent


def test_a_vault(book, vault):
    report = book.import_file(path=vault)
    assert report.counts == {"memory": 3, "relation": 2}
    assert [one.reason.split(";")[0] for one in report.skips.items] == [
        "there is no note 'Nowhere'"
    ]
    (home,) = book.memories(key="Home").items
    assert home.tags == ["ops", "tide", "todo"] and home.text.startswith("# Home\n")
    assert home.metadata == {"code": "007", "ok": "NO", "created": "2026-03-04"}
    assert str(home.valid_from.date()) == "2026-03-04"
    assert book.memories(key="Plain").items[0].text.startswith("---\nA rule")
    assert book.neighbors(node=home.id).total == 2 and book.verify().verdict == "pass"


def test_an_edited_note_supersedes_its_earlier_text(book, vault):
    book.import_file(path=vault)
    (vault / "Plain.md").write_text("Rewritten")
    assert book.import_file(path=vault).counts == {"memory": 1}
    assert book.memories(key="Plain").items[0].text == "Rewritten"


def test_an_erased_note_does_not_return_under_another_name(book, vault):
    book.import_file(path=vault)
    book.erase(key="Plain")
    assert book.import_file(path=vault).imported == 0
    (vault / "Plain.md").rename(vault / "Renamed.md")
    with pytest.raises(tallybook.Conflict):
        book.import_file(path=vault)


def test_a_link_out_of_the_vault_is_not_followed(book, vault, saved):
    (vault / "Outside.md").symlink_to(saved("private.md", "private"))
    assert "Outside.md" in [one.place for one in book.import_file(path=vault).skips.items]


def test_a_vault_with_templates_and_aliases_on_one_line(book, saved):
    template = "---\ncreated: {{date}}\n---\n# {{title}}"
    saved("v/Templates/Daily.md", template)
    saved("v/Home.md", "---\naliases: Start, Index\ntags: [two words]\n---\nHello")
    report = book.import_file(path=saved("v/Other.md", "[[Index]]").parent)
    assert report.counts == {"memory": 3, "relation": 1}
    assert book.memories(key="Templates/Daily").items[0].text == template
    assert book.memories(key="Home").items[0].tags == ["two words"]


def test_a_repeated_yaml_key_is_never_dropped(book, saved):
    note = saved("v/a.md", "---\ntallybook_id: new\ntags: a\ntags: b\n---\nHello")
    mapping = saved("m.yaml", "entities: [{table: a, id: id}]\n\n\nentities: [{table: b, id: id}]")
    with pytest.raises(tallybook.InvalidInput, match=r"line 4: 'entities' is there twice"):
        book.import_file(path=mapping)
    with pytest.raises(tallybook.Conflict, match="line 4: 'tags' is there twice"):
        book.markdown_sync(folder=note.parent)
    assert "line 4: 'tags' is there twice" in book.import_file(path=note).notes[0]
    assert "tags: a\ntags: b" in book.memories().items[0].text


@pytest.mark.parametrize("format", ["csv", "json", "markdown"])
def test_an_export_does_not_bring_back_what_was_erased_since(book, tmp_path, format):
    secret, copy = book.remember(text="Locker 4417"), tmp_path / "copy"
    if format == "markdown":
        book.markdown_sync(folder=copy)
    else:
        book.export(file=copy, format=format)
    book.erase(ids=[secret.id])
    (skip,) = book.import_file(path=copy).skips.items
    assert secret.id in skip.reason and not book.memories().items


def test_bad_front_matter_names_its_note_and_line(book, vault):
    (vault / "Bad.md").write_text("---\na: 1\nb: c: d\n---\n")
    notes = book.import_file(path=vault).notes
    assert any("Bad.md" in note and "line 3" in note for note in notes)
    assert book.memories(key="Bad").items[0].metadata == {"a": "1"}


@pytest.mark.parametrize("format", ["csv", "json"])
def test_exported_state_comes_back_as_it_was(book, tmp_path, format):
    values = {"a": "=1+1", "b": 7, "c": "007", "d": None, "e": {"x": [1]}, "f": "", "g": "'-x"}
    for key, value in values.items():
        book.record_fact(key=key, value=value, sources=["form"])
    book.remember(text="- tea, black", tags=["a, b"], metadata={"n": 1})
    book.record_entity(name="Ana")
    exported = tmp_path / f"state.{format}"
    options = "--format", format, "--kinds", "fact,memory,entity"
    assert cli("export", exported, *options, "--db", book.file).returncode == 0
    with tallybook.open(tmp_path / "other.db") as other:
        assert other.import_file(path=exported).skipped == 1
        assert {one.key: one.value for one in other.current().items} == values
        (memory,) = other.memories().items
        assert (memory.text, memory.tags, memory.metadata) == ("- tea, black", ["a, b"], {"n": 1})
