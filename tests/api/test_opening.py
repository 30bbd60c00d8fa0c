from contextlib import closing

import apsw
import pytest

import tallybook
from tallybook.opening import is_missing, run_once
from tallybook.operations import OPERATIONS
from tallybook.server.core.access import Access
from tallybook.server.core.service import Service


@pytest.fixture
def being_created(path):
    """As another process leaves the file between switching to WAL and its first commit."""
    path.parent.mkdir(exist_ok=True)
    with closing(apsw.Connection(str(path))) as db:
        db.pragma("journal_mode", "WAL")
        assert path.stat().st_size > 0
        yield path


def test_a_second_first_writer_is_not_told_that_there_is_no_ledger(being_created):
    assert is_missing(being_created)
    assert run_once(being_created, OPERATIONS["remember"], {"text": "tea"}).text == "tea"
    assert not is_missing(being_created)


def test_a_server_writes_to_a_file_that_is_being_created(being_created):
    with Service(being_created, Access(allow_write=True)) as service:
        with pytest.raises(tallybook.NotFound, match="no ledger"):
            service.run(OPERATIONS["memories"], {})
        service.run(OPERATIONS["remember"], {"text": "tea"})
        assert service.run(OPERATIONS["memories"], {}).total == 1


def test_a_server_whose_ledger_was_deleted_starts_no_new_one(book, path):
    book.close()
    with Service(path, Access(allow_write=True)) as service:
        service.run(OPERATIONS["remember"], {"text": "tea"})
        for file in path.parent.glob(f"{path.name}*"):
            file.unlink()
        with pytest.raises(tallybook.Conflict, match="moved or deleted"):
            service.run(OPERATIONS["remember"], {"text": "coffee"})
    assert not path.exists()


def test_another_file_is_neither_missing_nor_changed(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("Not a ledger. " * 20)
    assert not is_missing(notes)
    with pytest.raises(tallybook.InvalidInput, match="not a Tallybook ledger"):
        run_once(notes, OPERATIONS["remember"], {"text": "tea"})
    assert notes.read_text() == "Not a ledger. " * 20
