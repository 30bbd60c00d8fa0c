"""An erasure reads the ledger without the write lock, and misses nothing written meanwhile."""

from contextlib import closing

import apsw
import pytest

import tallybook
from tallybook.ledger import scan, scrubbing
from tallybook.ledger.sqlite import file, residue
from tallybook.memory.erasure import procedure


@pytest.fixture
def other(book, monkeypatch):
    """A second writer, which fails at once if it would have to wait."""
    monkeypatch.setattr(procedure, "_REHEARSE_FROM_EVENTS", 0)
    with tallybook.open(book.file) as other:
        with other._store.connection() as db:
            file.wait_when_busy(db, 0)
        yield other


def after(monkeypatch, module, name, action):
    """Run `action` once, when the function first returns."""
    function = getattr(module, name)

    def followed(*arguments):
        monkeypatch.setattr(module, name, function)
        result = function(*arguments)
        action()
        return result

    monkeypatch.setattr(module, name, followed)


def on_disk(book):
    """Through SQLite, since closing the file would drop its locks."""
    with book._store.connection() as db:
        return b"".join(one.data for one in (*residue.file_pages(db), *residue.wal_pages(db)))


@pytest.mark.parametrize("selector", [{"user": "ana"}, {"text": "zqsecret", "user": "ana"}])
def test_what_is_written_after_the_search_is_erased_or_reported(book, other, monkeypatch, selector):
    first, late = book.record_fact(key="code", value="zqsecret", user="ana"), []

    def write():
        late.append(other.remember(text="zqsecret again", user="ana").id)
        late.append(other.record_summary(text="Codes", covers=[turn.id], carries=[first.id]).id)
        late.append(other.remember(text="Someone said zqsecret").id)

    turn = book.record_turn(episode="e", text="Hello")
    after(monkeypatch, procedure, "_rehearsed", write)
    done = book.erase(**selector)
    assert [one.id for one in done.items] == [first.id, *late[:2]]
    assert (done.status, done.mentions) == ("finished", late[2:])


def test_a_hold_placed_after_the_search_is_kept(book, other, monkeypatch):
    book.record_fact(key="code", value="zqsecret", user="ana")
    after(monkeypatch, procedure, "_rehearsed", lambda: other.hold(user="ana", reason="case 1"))
    assert book.erase(user="ana").status == "blocked"


def test_under_the_lock_only_new_events_are_searched(book, other, monkeypatch):
    book.record_fact(key="code", value="zqsecret")
    starts, proved = [], scan.proved_bodies
    monkeypatch.setattr(scan, "proved_bodies", lambda s, n: starts.append(n) or proved(s, n))
    after(monkeypatch, procedure, "_rehearsed", lambda: other.remember(text="Likes tea"))
    assert book.erase(text="zqsecret").total == 1
    assert starts == [1, 3]


def test_a_record_hidden_after_the_search_is_still_noticed(book, other, monkeypatch):
    hidden = book.record_fact(key="code", value="zqsecret")

    def edit():
        with closing(file.connect_writable(book.file, create=False)) as db:
            db.execute("UPDATE bodies SET body = '{}' WHERE seq = ?", (hidden.seq,))

    after(monkeypatch, procedure, "_rehearsed", edit)
    with pytest.raises(tallybook.IntegrityError):
        book.erase(text="zqsecret")


def test_others_write_while_the_bytes_are_checked(book, other, monkeypatch):
    book.record_fact(key="code", value="zqsecret")
    checks, check = [], residue.unused_space_holds_text

    def beside_a_writer(db):
        checks.append(db)
        other.record_facts(facts=[{"key": f"k{n}", "value": n} for n in range(500)])
        with other._store.connection() as writer:
            writer.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_PASSIVE)
        return check(db)

    monkeypatch.setattr(residue, "unused_space_holds_text", beside_a_writer)
    assert book.erase(key="code").status == "finished"
    # The writer did not try to finish the erasure itself.
    assert len(checks) == 1
    assert b"zqsecret" not in on_disk(book)
    assert book.current().total == 500


def test_text_that_another_program_left_in_a_page_is_still_removed(book):
    fact = book.record_fact(key="code", value="zqsecret")
    with closing(apsw.Connection(str(book.file))) as db:
        db.pragma("secure_delete", "OFF")
        db.execute("INSERT INTO origins VALUES ('a copy of zqsecret', 99)")
        db.execute("DELETE FROM origins WHERE seq = 99")
    assert book.erase(ids=[fact.id]).status == "finished"
    assert b"zqsecret" not in on_disk(book)


def test_a_held_record_that_cites_it_after_the_search_protects_it(book, other, monkeypatch):
    turn = book.record_turn(episode="e", text="My code is zqsecret", user="ana")
    book.record_fact(key="code", value="unknown")
    book.hold(key="code", reason="case 1")

    def cite():
        other.record_fact(key="code", value="zqsecret", evidence=[turn.id])

    after(monkeypatch, procedure, "_rehearsed", cite)
    done = book.erase(user="ana")
    assert (done.status, done.outstanding[0].id) == ("blocked", turn.id)


def test_no_receipt_rests_on_a_file_that_was_replaced_meanwhile(book, other, monkeypatch, tmp_path):
    fact = book.record_fact(key="code", value="zqsecret")

    def restore():
        other.backup(file=tmp_path / "copy.db")
        other.restore(file=tmp_path / "copy.db")

    # The restore then gives up its own wait for the erasure's turn at once.
    monkeypatch.setattr("tallybook.memory.erasure.completion.finish.__defaults__", (0,))
    after(monkeypatch, scrubbing, "_survey", restore)
    done = book.erase(ids=[fact.id])
    assert (done.status, done.receipt) == ("unfinished", None)
    assert "replaced" in done.unfinished_because
    assert book.erase(ids=[fact.id]).status == "finished"
