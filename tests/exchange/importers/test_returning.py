"""No import brings back what was erased."""

import shutil

import pytest

import tallybook
from support import raw_bytes

NAME = "Zenobia Krazniak"


@pytest.mark.parametrize("is_renamed", [False, True])
@pytest.mark.parametrize("restore", [None, "before the erasure", "after the erasure"])
@pytest.mark.parametrize("format", ["mcp-memory", "json", "csv", "graphml"])
def test_the_ledgers_own_export(book, path, tmp_path, format, restore, is_renamed):
    book.backup(file=tmp_path / "empty.backup")
    book.record_entity(name=NAME, observations=["born 1984-03-02"])
    book.record_fact(key="patient", value=NAME, sources=["form"])
    file = tmp_path / f"out.{format.replace('mcp-memory', 'jsonl')}"
    book.export(file=file, format=format)
    if restore == "before the erasure":
        book.restore(file=tmp_path / "empty.backup")
    book.erase(text=NAME, reason="c1")
    if restore == "after the erasure":
        book.restore(file=tmp_path / "empty.backup")
    if is_renamed:
        file = shutil.move(file, file.with_stem("other"))
    if format == "graphml":
        with pytest.raises(tallybook.InvalidInput, match="cannot be imported"):
            book.import_file(path=file)
    elif format == "mcp-memory" or restore == "before the erasure":
        with pytest.raises(tallybook.Conflict, match="own export"):
            book.import_file(path=file)
    else:
        assert book.import_file(path=file).imported == 0
    assert NAME.encode() not in raw_bytes(path)


def test_an_export_from_after_the_erasure_is_imported(book, tmp_path):
    book.record_entity(name=NAME)
    book.record_entity(name="Ada")
    book.erase(text=NAME)
    book.export(file=tmp_path / "g.jsonl", format="mcp-memory")
    assert book.import_file(path=tmp_path / "g.jsonl", project="other").imported == 1


@pytest.fixture
def source(book, tmp_path):
    """It was imported, one of its people was erased, and a restore dropped the import."""
    file = tmp_path / "people.csv"
    file.write_text(f"key,value,user\nname,Ada,a\nname,{NAME},z\nname,Bob,b\n")
    book.backup(file=tmp_path / "empty.backup")
    book.import_file(path=file)
    book.erase(user="z")
    book.restore(file=tmp_path / "empty.backup")
    return file


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_source_that_is_imported_again_after_a_restore(book, path, source, is_renamed):
    if is_renamed:
        source = shutil.move(source, source.with_stem("other"))
    with pytest.raises(tallybook.Conflict, match="same-places"):
        book.import_file(path=source)
    assert book.import_file(path=source, if_shifted="same-places").imported == 2
    assert book.import_file(path=source).imported == 0
    assert NAME.encode() not in raw_bytes(path)
    assert book.verify().verdict == "pass"


def test_the_user_may_say_that_a_source_is_clean(book, source):
    source.write_text("key,value,user\nname,Ada,a\nname,Bob,b\n")
    assert book.import_file(path=source, if_shifted="import-all").imported == 2
    source.write_text(source.read_text() + "name,Cy,c\n")
    assert book.import_file(path=source).imported == 1
