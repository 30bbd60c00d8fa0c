import logging
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import tallybook
from support import codes, sql, verify
from support.ledgers import copy_file, edit_body, faulty_writer
from tallybook.ledger import transaction
from tallybook.ledger.base import clock
from tallybook.ledger.kinds.base import Body


def keys(book):
    return [fact.key for fact in book.current().items]


def write(book, key):
    return book.record_fact(key=key, value=1, sources=["x"])


def test_read_only_never_creates_or_changes(healthy, tmp_path, home):
    with pytest.raises(tallybook.NotFound, match="no ledger"):
        tallybook.open(tmp_path / "absent" / "x.db", read_only=True)
    assert not (tmp_path / "absent").exists()
    before = healthy.path.read_bytes()
    with tallybook.open(healthy.path, read_only=True) as book:
        book.verify()
        with pytest.raises(tallybook.Conflict, match="read-only"):
            write(book, "a")
    assert healthy.path.read_bytes() == before


@pytest.mark.parametrize("read_only", [True, False])
def test_other_files_are_refused_and_left_alone(tmp_path, read_only):
    sql(tmp_path / "other.db", "CREATE TABLE t (x)")
    (tmp_path / "notes.txt").write_text("not a database, but long enough to have a header " * 9)
    for path in (tmp_path / "other.db", tmp_path / "notes.txt"):
        before = path.read_bytes()
        with pytest.raises(tallybook.InvalidInput, match="not a Tallybook ledger"):
            tallybook.open(path, read_only=read_only)
        assert path.read_bytes() == before
    with pytest.raises(tallybook.InvalidInput, match="folder"):
        tallybook.open(tmp_path, read_only=read_only)


def test_a_later_format_is_refused(healthy):
    sql(healthy.path, "PRAGMA user_version = 2")
    with pytest.raises(tallybook.InvalidInput, match="Upgrade"):
        tallybook.open(healthy.path)


def test_awkward_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with tallybook.open("~/new dir/ü?#%20.db") as book:
        write(book, "a")
    assert verify(tmp_path / "new dir" / "ü?#%20.db").verdict == "pass"


def test_files_are_private_and_stock_sqlite_can_read_but_not_edit(healthy, home):
    for path in (healthy.path, home / "witness.db", *(home / "keys").iterdir()):
        assert path.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(healthy.path)) as db:
        assert "Ghent" in str(db.execute("SELECT body FROM bodies").fetchall())
        headers = str(db.execute("SELECT kind, tag, links, origin FROM events").fetchall())
        assert not any(text in headers for text in ("Ghent", "city", "ana'", "'e1'"))
        for statement in ("UPDATE events SET kind = 'x'", "DELETE FROM events"):
            with pytest.raises(sqlite3.IntegrityError, match="immutable"):
                db.execute(statement)


@pytest.mark.parametrize("flush_every", [1, 3, 2000])
def test_batches_are_all_or_nothing_at_every_depth(book, monkeypatch, flush_every):
    monkeypatch.setattr(transaction, "_FLUSH_EVENTS", flush_every)
    with pytest.raises(UnicodeDecodeError), book.batch():
        lost = write(book, "lost")
        b"\xff".decode()
    with book.batch():
        write(book, "a")
        with pytest.raises(KeyError), book.batch():
            write(book, "inner")
            write(book, "a")
            assert keys(book) == ["a", "inner"]
            raise KeyError
        with pytest.raises(tallybook.InvalidInput):
            facts = [{"key": "b", "value": 1}, {"key": "c", "value": float("nan")}]
            book.record_turn(episode="e", text="half", facts=facts)
        turn = book.record_turn(episode="e", role="tool", text="it is 1")
        book.record_fact(key="inner", value=1, evidence=[turn.id])
    assert keys(book) == ["a", "inner"]
    assert len({event.recorded_at for event in book.events().items[1:]}) == 1
    assert book.verify().verdict == "pass"
    with pytest.raises(tallybook.NotFound):
        book.explain(id=lost.id)


def test_erase_and_rebuild_are_refused_in_a_batch(book):
    with book.batch():
        for attempt in (lambda: book.erase(key="a"), book.rebuild):
            with pytest.raises(tallybook.Conflict, match="inside a batch"):
                attempt()


def test_threads_share_a_book_without_joining_each_others_batches(book):
    def work(number):
        if number % 2:
            return write(book, f"k{number}")
        with pytest.raises(KeyError), book.batch():
            write(book, f"dropped{number}")
            raise KeyError

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(80)))
    assert sorted(keys(book)) == sorted(f"k{n}" for n in range(1, 80, 2))


def test_processes_create_and_write_one_file(path):
    code = """import sys, tallybook
with tallybook.open(sys.argv[1]) as book:
    for n in range(25):
        book.record_fact(key="shared", value=f"{sys.argv[2]}/{n}", sources=["x"])
        book.current()"""
    writers = [subprocess.Popen([sys.executable, "-c", code, path, str(n)]) for n in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    with tallybook.open(path) as book:
        assert len({fact.value for fact in book.history(key="shared").items}) == 100
        report = book.verify()
    assert (report.verdict, report.events) == ("pass", 101)


def test_a_clock_that_steps_back_hides_nothing(book, monkeypatch):
    first = write(book, "a")
    monkeypatch.setattr(clock, "now", lambda: 5)
    second = write(book, "a")
    assert second.recorded_at > first.recorded_at
    assert [fact.id for fact in book.current().items] == [second.id]
    assert [one.code for check in book.verify().checks for one in check.findings] == [
        "dated_in_future"
    ]
    monkeypatch.setattr(clock, "now", lambda: time.time_ns() // 1_000)
    assert book.verify().verdict == "pass"


def test_a_host_and_a_container_take_turns(healthy, tmp_path, monkeypatch, home):
    def write_from(folder):
        monkeypatch.setenv("TALLYBOOK_HOME", str(folder))
        with tallybook.open(healthy.path) as book:
            write(book, folder.name)

    write_from(tmp_path / "container")
    with pytest.raises(tallybook.IntegrityError, match="tallybook adopt"):
        write_from(home)
    with tallybook.open(healthy.path) as book:
        assert len(book.adopt().keys) == 2
    for folder in (home, tmp_path / "container", home):
        write_from(folder)
        assert verify(healthy.path).verdict == "pass"


def test_a_lost_home_is_a_recorded_takeover(healthy, home):
    shutil.rmtree(home)
    assert codes(verify(healthy.path)) == {"unanchored"}
    assert not home.exists()
    with tallybook.open(healthy.path) as book:
        write(book, "a")
        assert book.events(kind="key").total == 1
        assert book.verify().verdict == "pass"


def test_the_first_write_at_a_new_path_checks_the_whole_chain(healthy, tmp_path):
    copy = copy_file(healthy.path, tmp_path / "copy.db")
    edit_body(copy, healthy.porto.seq, "Porto", "Oslo")
    with tallybook.open(copy) as book:
        for attempt in (lambda: write(book, "a"), book.adopt):
            with pytest.raises(tallybook.IntegrityError, match="chain is broken"):
                attempt()


def test_a_broken_witness_warns_and_the_write_stands(healthy, home, caplog):
    (home / "witness.db").unlink()
    (home / "witness.db").mkdir()
    with caplog.at_level(logging.WARNING), tallybook.open(healthy.path) as book:
        write(book, "a")
        assert keys(book) == ["a"]
    assert "witness" in caplog.text


def test_creating_where_a_ledger_is_gone_says_so(healthy, caplog):
    old_id = verify(healthy.path).ledger_id
    for name in os.listdir(healthy.path.parent):
        (healthy.path.parent / name).unlink()
    with tallybook.open(healthy.path) as book:
        assert book.events().items[0].details["abandoned"]["ledger_id"] == old_id
        assert book.verify().verdict == "pass"
    assert "is gone" in caplog.text


def test_an_unknown_kind_is_chain_checked_and_blocks_writes(healthy):
    class Future(Body, frozen=True):
        KIND = "from_the_future"

    with faulty_writer(healthy.path) as later_version:
        later_version.append(Future())
        later_version.db.execute("UPDATE projection_versions SET projections = 99")
    with tallybook.open(healthy.path) as book:
        assert book.current(user="ana").total == 3
        assert book.events(newest_first=True).items[0].kind == "from_the_future"
        assert codes(book.verify()) == {"projection_version"}
        with pytest.raises(tallybook.Conflict, match="Upgrade"):
            write(book, "a")


def test_every_event_is_proved_at_every_size(book, path):
    for size in range(2, 70):
        write(book, f"k{size}")
        with tallybook.open(path, read_only=True) as reader:
            assert len(reader.events(limit=100, newest_first=True).items) == size


def test_a_closed_book_says_so(book):
    book.close()
    with pytest.raises(tallybook.InvalidInput, match="closed"):
        book.current()
