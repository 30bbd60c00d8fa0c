import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from contextlib import contextmanager

import apsw
import pytest

import tallybook
from support import cli, codes, raw_bytes, sql, verify
from support.ledgers import edit_body, remake_under_another_key
from tallybook.memory.backups import restore as restoring
from tallybook.memory.backups.restore import restore_to
from tallybook.memory.proofs.checking import check_proof

SECRET = "quokka-7731"


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "saved.db"


@pytest.fixture
def history(path, saved):
    """A backup that holds the secret, then its erasure and one more fact. Gives the key."""
    with tallybook.open(path) as book:
        book.record_fact(key="city", value="Porto")
        secret = book.record_fact(key="pin", value=SECRET)
        book.backup(file=saved)
        book.erase(ids=[secret.id], reason="case-1")
        book.record_fact(key="city", value="Ghent")
        return book.key().key


def values(path):
    with tallybook.open(path, read_only=True) as book:
        return {fact.key: fact.value for fact in book.current().items}


def lose(path):
    for leftover in path.parent.glob(f"{path.name}*"):
        leftover.unlink()


def is_healthy(path, **options):
    report = verify(path, **options)
    return report.verdict != "fail" and not codes(report, "anchor") | codes(report, "deletion")


@contextmanager
def another_home(monkeypatch, folder):
    with monkeypatch.context() as patch:
        patch.setenv("TALLYBOOK_HOME", str(folder))
        yield


def test_a_backup_is_one_private_verified_file(book, saved):
    book.remember(text="Prefers tea")
    made = book.backup(file=saved, reason="nightly")
    assert sql(saved, "PRAGMA journal_mode") == [("delete",)]
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert verify(saved, checkpoint=[book.checkpoint().text]).verdict == "pass"
    assert [one.name for one in saved.parent.glob("saved*")] == ["saved.db"]
    assert made.checkpoint == book.checkpoint().text
    assert book.restore(file=saved).dropped == 0


def test_a_backup_never_overwrites_and_a_refusal_records_nothing(book, path, saved, tmp_path):
    saved.write_text("mine")
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    before = book.checkpoint()
    for target in (saved, path, f"{path}-journal", tmp_path / "link", tmp_path / "no" / "b", "\0"):
        with pytest.raises((tallybook.Conflict, tallybook.InvalidInput)):
            book.backup(file=target)
    assert saved.read_text() == "mine"
    assert book.checkpoint() == before


def test_a_tampered_ledger_leaves_no_backup(book, path, saved):
    fact = book.record_fact(key="city", value="Porto")
    book.remember(text="Prefers tea")
    edit_body(path, fact.seq, "Porto", "Oslo")
    with pytest.raises(tallybook.IntegrityError, match="does not verify"):
        book.backup(file=saved)
    assert list(saved.parent.glob("saved*")) == []


def test_no_commit_is_lost_uncounted_while_a_writer_runs(book, path, saved):
    written, stop, started = [], threading.Event(), threading.Event()

    def write():
        with tallybook.open(path) as other:
            while not stop.is_set():
                written.append(other.remember(text=f"note {len(written)}").id)
                started.set()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        started.wait()
        book.backup(file=saved)
        done = book.restore(file=saved)
    finally:
        stop.set()
        writer.join()
    kept = sql(path, "SELECT count(*) FROM events WHERE kind = 'memory'")[0][0]
    assert kept + done.dropped == len(written)
    assert verify(path).verdict == "pass"


@pytest.mark.parametrize(
    "mishap", ["none", "lost", "emptied", "truncated", "overwritten", "headless", "started anew"]
)
def test_a_restore_erases_again_whatever_became_of_the_live_file(history, path, saved, mishap):
    size = verify(path).events
    if mishap in ("lost", "started anew"):
        lose(path)
    if mishap == "started anew":
        with tallybook.open(path) as book:
            book.remember(text="A fresh start")
    elif mishap in ("emptied", "truncated"):
        os.truncate(path, 0 if mishap == "emptied" else 9000)
    elif mishap == "overwritten":
        path.write_bytes(b"\x55" * 50_000)
    elif mishap == "headless":
        sql(path, "DELETE FROM head")
    done = restore_to(path, file=saved)
    assert (done.status, done.erased_again, done.unfinished_because) == ("restored", 1, None)
    assert done.dropped == (2 if mishap == "started anew" else size - done.backup_events)
    assert values(path) == {"city": "Porto"}
    assert SECRET.encode() not in raw_bytes(path)
    assert is_healthy(path, key=history)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert not [warning for warning in done.warnings if "unknown" in warning]


def test_an_open_book_follows_a_restore(history, path, saved):
    with tallybook.open(path) as writer, tallybook.open(path, read_only=True) as reader:
        assert reader.current(key="city").items[0].value == "Ghent"
        writer.remember(text="before")
        assert cli("restore", saved, "--yes", "--db", path).returncode == 0
        assert reader.current(key="city").items[0].value == "Porto"
        writer.remember(text="after")
    assert is_healthy(path)


def test_an_unfinished_erasure_is_applied_again(book, path, saved):
    secret = book.record_fact(key="pin", value=SECRET)
    book.backup(file=saved)
    sql(path, "CREATE TABLE theirs (x)")
    assert book.erase(ids=[secret.id]).status == "unfinished"
    assert book.restore(file=saved).erased_again == 1
    assert SECRET.encode() not in raw_bytes(path)


@pytest.mark.parametrize("is_lost", [False, True])
def test_what_was_written_and_erased_after_the_backup_stays_erased(path, saved, is_lost):
    write = {"key": "pin", "value": SECRET, "idempotency_key": "k", "valid_from": "2026-01-01"}
    with tallybook.open(path) as book:
        book.backup(file=saved)
        book.erase(ids=[book.record_fact(**write).id])
    if is_lost:
        lose(path)
    restore_to(path, file=saved)
    with tallybook.open(path) as book:
        assert book.record_fact(**write).state == "erased"
        assert book.tombstones().total == 1
    assert SECRET.encode() not in raw_bytes(path)
    assert verify(path).verdict == "pass"


@pytest.mark.causes("checkpoint_abandoned")
def test_a_later_checkpoint_names_the_restore_and_an_earlier_one_holds(book, saved):
    earlier = book.checkpoint().text
    book.backup(file=saved)
    book.rotate_key()
    later = book.checkpoint().text
    done = book.restore(file=saved)
    assert book.verify(checkpoint=[earlier]).verdict == "pass"
    (finding,) = book.verify(checkpoint=[later], only=["anchor"]).checks[0].findings
    assert (finding.code, finding.ids) == ("checkpoint_abandoned", [done.id])


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_retired_key_does_not_come_back(path, saved, is_lost):
    with tallybook.open(path) as book:
        first = book.key().key
        book.backup(file=saved)
        second, third = book.rotate_key().key, book.rotate_key().key
    if is_lost:
        lose(path)
    restore_to(path, file=saved)
    with tallybook.open(path) as book:
        assert (book.key().active, book.key().retired) == ([third], [first, second])
    assert all(is_healthy(path, key=key) for key in (first, second, third))


def test_a_preview_counts_what_would_be_carried(book, saved):
    book.remember(text="Prefers tea", user="ana")
    book.backup(file=saved)
    book.hold(user="ana", reason="suit-4")
    before = book.checkpoint()
    assert book.restore(file=saved, dry_run=True).carried == {"hold": 1}
    assert book.checkpoint() == before


def test_receipts_still_list_the_backups_that_a_restore_dropped(book, saved, tmp_path):
    secret = book.record_fact(key="pin", value=SECRET)
    book.backup(file=saved)
    book.backup(file=tmp_path / "later.db")
    book.restore(file=saved)
    proof = book.prove(id=book.erase(ids=[secret.id]).id)
    copies = check_proof(proof=proof, key=book.key().key).erasure.copies
    assert [(one.kind, os.path.basename(one.path)) for one in copies] == [
        ("backup", "saved.db"),
        ("backup", "later.db"),
        ("restore", "saved.db"),
    ]


def test_a_new_machine_needs_the_erasure_list(history, path, saved, tmp_path, monkeypatch):
    listed = tmp_path / "erasures.txt"
    with tallybook.open(path) as book:
        book.rotate_key()
        text = book.erasure_list().text
    assert SECRET not in text
    listed.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    with another_home(monkeypatch, tmp_path / "bare"):
        blind = restore_to(tmp_path / "blind.db", file=saved)
        assert (blind.dropped, blind.erased_again) == (None, 0)
        assert "erased records may come back" in blind.warnings[0]
    with another_home(monkeypatch, tmp_path / "told"):
        done = restore_to(tmp_path / "new.db", file=saved, erasures=listed, key=history)
        assert done.erased_again == 1
        assert SECRET.encode() not in raw_bytes(tmp_path / "new.db")
        assert is_healthy(tmp_path / "new.db")
        assert restore_to(tmp_path / "again.db", file=saved).erased_again == 1


@pytest.mark.parametrize("known_from", ["live file", "witness", "erasure list"])
def test_a_restore_keeps_the_warning_of_a_mention(path, saved, tmp_path, monkeypatch, known_from):
    with tallybook.open(path) as book:
        book.record_fact(key="locker", value="4417", sources=["form"])
        book.record_fact(key="pin", value=SECRET, sources=["form"])
        book.remember(text="Locker 4417 sticks.")
        mention = book.remember(text=f"The pin was {SECRET}.")
        book.erase(key="locker")
        book.dismiss(finding=deletion_findings(path)[0].id, reason="harmless")
        book.backup(file=saved)
        book.erase(key="pin")
        book.remember(text="Written after the backup.")
        (tmp_path / "list").write_text(book.erasure_list().text)
    if known_from != "live file":
        lose(path)
    if known_from != "witness":
        monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "new home"))
    restore_to(path, file=saved, erasures=tmp_path / "list" if "list" in known_from else None)
    assert [(one.code, one.ids) for one in deletion_findings(path)] == [
        ("mention_remains", [mention.id])
    ]


def deletion_findings(path):
    return verify(path, only=["deletion"]).checks[0].findings


def test_a_bad_erasure_list_changes_nothing(history, path, saved, tmp_path):
    with tallybook.open(path) as book, tallybook.open(tmp_path / "other.db") as other:
        text, before = book.erasure_list().text, book.checkpoint()
        edited = text.replace('"erased":[[3,', '"erased":[[2,')
        assert edited != text
        for bad in (edited, text[:-30], "", before.text, other.erasure_list().text):
            (tmp_path / "list").write_text(bad, "utf-8")
            with pytest.raises((tallybook.InvalidInput, tallybook.IntegrityError)):
                book.restore(file=saved, erasures=tmp_path / "list")
        assert book.checkpoint() == before


def test_a_foreign_table_cannot_carry_erased_content_back(history, path, saved):
    sql(saved, 'CREATE TABLE "a ""b" AS SELECT * FROM bodies')
    assert "is left out" in restore_to(path, file=saved).warnings[0]
    assert SECRET.encode() not in raw_bytes(path)
    assert is_healthy(path)


def another_ledger(saved):
    with tallybook.open(saved.with_name("other.db")) as other:
        saved.unlink()
        other.backup(file=saved)


BAD_BACKUPS = {
    "missing": (lambda saved: saved.unlink(), "no backup file"),
    "empty": (lambda saved: saved.write_bytes(b""), "is empty"),
    "text": (lambda saved: saved.write_text("hello"), "not a Tallybook ledger"),
    "truncated": (lambda saved: os.truncate(saved, 20_000), "does not verify"),
    "edited": (lambda saved: edit_body(saved, 2, "Porto", "Oslo"), "does not verify"),
    "body gone": (lambda s: sql(s, "DELETE FROM bodies WHERE seq = 2"), "does not verify"),
    "projection": (lambda s: sql(s, "DELETE FROM records WHERE seq = 2"), "does not verify"),
    "remade": (remake_under_another_key, "no key that this home accepts"),
    "another ledger": (another_ledger, "another ledger"),
}


@pytest.mark.parametrize("fault", BAD_BACKUPS)
def test_a_bad_backup_changes_nothing(history, path, saved, fault):
    spoil, message = BAD_BACKUPS[fault]
    spoil(saved)
    before = path.read_bytes()
    with pytest.raises(tallybook.Error, match=message):
        restore_to(path, file=saved)
    assert path.read_bytes() == before
    assert is_healthy(path)


def test_another_programs_file_and_a_read_only_book_are_not_replaced(history, path, saved):
    with tallybook.open(path, read_only=True) as book, pytest.raises(tallybook.Conflict):
        book.restore(file=saved)
    with pytest.raises(tallybook.InvalidInput, match="the ledger itself"):
        restore_to(path, file=path)
    lose(path)
    sql(path, "CREATE TABLE theirs (x)")
    with pytest.raises(tallybook.InvalidInput, match="not a Tallybook ledger"):
        restore_to(path, file=saved)
    assert sql(path, "SELECT name FROM sqlite_schema") == [("theirs",)]


def test_erasures_under_a_strangers_key_are_not_repeated(history, path, saved, monkeypatch):
    with another_home(monkeypatch, path.parent / "stranger"), tallybook.open(path) as book:
        book.erase(key="city")
    done = restore_to(path, file=saved)
    assert "has not accepted" in done.warnings[0]
    assert values(path) == {"city": "Porto"}
    assert is_healthy(path, key=history)


def test_a_failure_under_the_lock_leaves_the_ledger_writable(history, path, saved, monkeypatch):
    def full_disk(*arguments, **options):
        with pytest.raises(apsw.BusyError):
            sql(path, "BEGIN IMMEDIATE")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(restoring, "prepare", full_disk)
    with tallybook.open(path) as book:
        with pytest.raises(tallybook.Error, match="No space"):
            book.restore(file=saved)
        book.remember(text="Still here")
    assert values(path) == {"city": "Ghent"}


def test_a_failed_swap_leaves_an_unseen_ledger_readable(history, path, saved, monkeypatch):
    def full_disk(transfer):
        raise apsw.FullError("database or disk is full")

    monkeypatch.setenv("TALLYBOOK_HOME", str(path.parent / "second"))
    with tallybook.open(path) as book:
        book.remember(text="Under a key that the backup lacks")
    monkeypatch.setenv("TALLYBOOK_HOME", str(path.parent / "third"))
    monkeypatch.setattr(restoring.swap, "_finish", full_disk)
    with pytest.raises(tallybook.Error, match="disk is full"):
        restore_to(path, file=saved)
    assert values(path) == {"city": "Ghent"}


def test_another_writers_erasure_is_read_from_the_live_file(book, path, saved, monkeypatch):
    secret = book.record_fact(key="pin", value=SECRET)
    with another_home(monkeypatch, path.parent / "container"), tallybook.open(path) as other:
        book.enrol_key(key=other.request_key().key)
        book.backup(file=saved)
        other.erase(ids=[secret.id])
    assert book.restore(file=saved, dry_run=True).erased_again == 1
    book.close()
    lose(path)
    assert "another writer" in restore_to(path, file=saved, dry_run=True).warnings[0]
    assert not path.exists()


KILLED = """
import os, signal, sys
from tallybook.ledger.sqlite import swap
from tallybook.memory.backups import restore
module, name, when = {"restore": restore, "swap": swap}[sys.argv[1]], *sys.argv[2:4]
real = getattr(module, name)
def dying(*arguments, **options):
    if when == "after":
        real(*arguments, **options)
    os.kill(os.getpid(), signal.SIGKILL)
setattr(module, name, dying)
restore.restore_to(sys.argv[4], file=sys.argv[5])
"""


@pytest.mark.parametrize(
    ("moment", "city"),
    [
        ("restore prepare after", "Ghent"),
        ("swap _finish before", "Ghent"),
        ("swap _finish after", "Porto"),
        ("restore _settle before", "Porto"),
    ],
)
def test_a_kill_leaves_the_old_ledger_or_the_new(history, path, saved, tmp_path, moment, city):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-c", KILLED, *moment.split(), path, saved]
    killed = subprocess.run(command, env=os.environ | {"TMPDIR": str(scratch)})
    assert killed.returncode == -signal.SIGKILL
    assert SECRET.encode() not in raw_bytes(path)
    assert list(scratch.iterdir()) == []
    assert values(path) == {"city": city}
    assert verify(path).verdict != "fail"
    with tallybook.open(path) as book:
        book.remember(text="Carrying on")
    assert is_healthy(path)


def test_the_replaced_file_cannot_be_put_back_unnoticed(history, path, saved, tmp_path):
    shutil.copyfile(path, tmp_path / "old.db")
    restore_to(path, file=saved)
    lose(path)
    shutil.copyfile(tmp_path / "old.db", path)
    assert verify(path).verdict == "fail"


def test_the_command_asks_first(history, path, saved):
    declined = cli("restore", saved, "--db", path, input="n\n")
    assert (declined.returncode, values(path)) == (1, {"city": "Ghent"})
    assert "Later events to drop: 4" in declined.stderr
    assert cli("restore", saved, "--db", path, input="y\n").returncode == 0
    assert values(path) == {"city": "Porto"}
