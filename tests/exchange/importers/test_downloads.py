"""ZIPs, folders, several files at once, and exports too large to hold."""

import json
import zipfile

import pytest

import tallybook
from support import cli
from support.chats import chatgpt, entry, lines, texts
from tallybook.exchange.reading import folders
from tallybook.text import decoding, json_stream, json_text

EXPORT = {
    "conversations-000.json": json.dumps([chatgpt(1)]),
    "conversations-001.json": json.dumps([chatgpt(2)]).encode("utf-16"),
    "user.json": '{"id": "user-1"}',
    "pictures/a.png": "x",
}


def zipped(file, contents, around=""):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(around + name, content)
    return file


@pytest.mark.parametrize("around", ["", "export/"])
def test_a_zip_and_its_folder_are_the_same(book, saved, tmp_path, around):
    contents = EXPORT | {"notes/Zoë.md": "[[Bo]]", "Bo.md": "Hello"}
    report = book.import_file(path=zipped(tmp_path / "download", contents, around))
    assert report.counts == {"turn": 4, "memory": 2, "relation": 1}
    assert "left out: user.json, pictures/a.png." in report.notes[0]
    for name, content in contents.items():
        saved(f"unpacked/{name}", content)
    assert book.import_file(path=tmp_path / "unpacked").already_present == 7


def test_several_files_are_one_commit(path, saved):
    good, bad = saved("a.json", EXPORT["conversations-000.json"]), saved("b.csv", "key,value\nk\n")
    assert "b.csv, line 2" in cli("import", good, bad, "--db", path).stderr and not path.exists()
    done = cli("import", good, bad, "--skip-invalid", "--db", path)
    assert "3 read from chat, csv = 2 imported" in done.stdout and "b.csv, line 2" in done.stdout


def test_a_project_folder_gives_sessions_and_notes(book, saved):
    saved("p/memory/MEMORY.md", "Uses pnpm")
    saved("p/s/subagents/agent-1.jsonl", lines(entry(2, "assistant", "Found", isSidechain=True)))
    saved("p/broken.json", '[\n{"a": }]')
    report = book.import_file(path=saved("p/s.jsonl", lines(entry(1, "user", "Hi"))).parent)
    assert report.counts == {"turn": 2, "memory": 1}
    assert "broken.json could not be read" in report.notes[0]


def test_zips_that_are_refused(book, tmp_path, monkeypatch):
    file = zipped(tmp_path / "e.zip", EXPORT)
    whole = file.read_bytes()
    for data, cause in ((whole[:-30], "cut short"), (whole[:60] + b"\xff" * 9 + whole[69:], "ZIP")):
        file.write_bytes(data)
        with pytest.raises(tallybook.InvalidInput, match=cause):
            book.import_file(path=file)
    with pytest.raises(tallybook.InvalidInput, match="Save the sheet as CSV"):
        book.import_file(path=zipped(file, {"[Content_Types].xml": ""}))
    monkeypatch.setattr(folders, "MAX_UNPACKED_BYTES", 500)
    with pytest.raises(tallybook.InvalidInput, match="unpacks to more"):
        book.import_file(path=zipped(file, EXPORT))
    assert book.verify().events == 1


@pytest.fixture
def streaming(monkeypatch):
    monkeypatch.setattr(decoding, "MAX_DOCUMENT_BYTES", 2_000)
    monkeypatch.setattr(decoding, "_CHUNK_BYTES", 37)
    monkeypatch.setattr(json_text, "_PIECE_CHARS", 37)
    monkeypatch.setattr(json_stream, "MAX_VALUE_CHARS", 3_000)
    monkeypatch.setattr(json_stream, "MAX_TEXT_CHARS", 1_000)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_large_export_is_streamed(book, saved, streaming, indent, is_wrapped):
    said = ["é😀" * 9 + "\\ud83d", "\ude00 cut \ud83d"]
    talks = [chatgpt(number, *said, size=10**30, share=0.5) for number in range(12)]
    document = json.dumps({"conversations": talks} if is_wrapped else talks, indent=indent)
    book.import_file(path=saved("c.json", document))
    assert texts(book) == [said[0], "? cut ?"] * 12


@pytest.mark.parametrize(
    ("end", "cause"),
    [
        (', {"id": ', "not valid JSON"),
        (f", {json.dumps(['x' * 500] * 8)}]", "one value"),
        (", " + json.dumps('say "x" ' * 200) + "]", "one text"),
    ],
)
def test_a_large_export_that_cannot_be_read(book, saved, streaming, end, cause):
    document = json.dumps([chatgpt(number) for number in range(30)])[:-1] + end
    with pytest.raises(tallybook.InvalidInput, match=f"after element 30: .*{cause}"):
        book.import_file(path=saved("c.json", document))
    assert texts(book) == []
