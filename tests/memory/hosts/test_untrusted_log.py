"""The database is not trusted, and may be down."""

import os
import signal

import pytest

import tallybook
from support import codes
from tallybook.ledger.base import staleness
from tallybook.ledger.shared import replica as replica_module
from tallybook.ledger.shared.rows import LogUnavailable, rows_in

log_module = pytest.importorskip("tallybook.ledger.shared.postgres", exc_type=ImportError)

EDITS = {
    "content": "UPDATE {}.events SET body = '\\x7b7d' WHERE seq = %s",
    "header": """UPDATE {}.events SET header = set_byte(header, 9, get_byte(header, 9) # 1)
        WHERE seq = %s""",
    "garbage": "UPDATE {}.events SET header = '\\xff' WHERE seq = %s",
    "hash": "UPDATE {}.events SET hash = commitment WHERE seq = %s",
    "emptied": "UPDATE {}.events SET body = NULL, salt = NULL WHERE seq = %s",
    "dropped": "DELETE FROM {}.events WHERE seq = %s",
}


def overwrite_log_with(team, book):
    with book._store.read() as snapshot:
        rows, note = list(rows_in(snapshot.db)), snapshot.head.checkpoint.note
    log = log_module.Log(**team.place)
    log.lock(0)
    log.fill(iter(rows), note)
    log.commit()
    log.close()


def copy_of_a(team, home):
    """A single file with the same history, which can then go its own way."""
    host = team.host(home)
    host.path = team.folder / "copy.db"
    team.a.backup(file=host.path)
    copy = host.open()
    copy.unshare(force=True)
    return copy


def assert_refuses(book, match="shared log is refused"):
    for use in (book.memories, lambda: book.remember(text="On top")):
        with pytest.raises(tallybook.IntegrityError, match=match):
            use()
    assert "shared_log_refused" in codes(book.verify())


@pytest.mark.causes("shared_log_refused")
@pytest.mark.causes("shared_log_differs")
@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_row_is_refused_by_every_replica(team, edit):
    b = team.writer("b")
    size = b.checkpoint().events
    changed = team.a.remember(text="True")
    team.a.remember(text="Later")
    team.sql(EDITS[edit], changed.seq)
    assert_refuses(b)
    assert b.verify().events == size
    with pytest.raises(tallybook.IntegrityError):
        team.host("c").join()
    assert not team.host("c").path.exists()
    report = team.a.verify()
    found = [(one.code, one.ids) for check in report.checks for one in check.findings]
    assert (report.verdict, found) == ("fail", [("shared_log_differs", [changed.id])])

    team.a.share(**team.place)
    assert b.memories().total == 2
    assert (codes(team.a.verify()), codes(b.verify())) == (set(), set())
    assert sorted(one.name for one in b.replicas().replicas) == ["a", "b"]


@pytest.mark.parametrize(
    "edit", ["DELETE FROM {}.head", "UPDATE {}.head SET checkpoint = '\\xff00'"]
)
def test_a_broken_head_is_refused(team, edit):
    team.sql(edit)
    assert_refuses(team.a)


def test_a_row_beyond_the_head_is_never_read(team):
    team.sql(
        "INSERT INTO {0}.events SELECT 3, header, hash, hash, salt, body FROM {0}.events LIMIT 1"
    )
    assert team.reader("b").checkpoint() == team.before
    with pytest.raises(tallybook.IntegrityError, match="beyond"):
        team.a.remember(text="Third")


def test_a_log_that_was_rolled_back_is_refused_and_can_be_mended(team):
    b = team.writer("b")
    earlier = b.checkpoint()
    b.remember(text="Acknowledged")
    assert team.a.memories().total == 1
    team.sql("DELETE FROM {}.events WHERE seq > %s", earlier.events)
    team.sql("UPDATE {}.head SET checkpoint = %s", earlier.text.encode())
    for book in (team.a, b):
        assert_refuses(book, "already seen")
    b.share(**team.place)
    assert team.a.memories().total == 1


def test_a_lost_log_is_written_afresh(team):
    b = team.writer("b")
    team.sql("DROP SCHEMA {} CASCADE")
    team.a.share(**team.place)
    b.remember(text="Back")
    assert team.a.memories().total == 1


@pytest.mark.parametrize("longer_by", [0, 2])
def test_a_fork_under_a_good_key_is_refused(team, longer_by):
    b, fork = team.writer("b"), copy_of_a(team, "a")
    team.a.remember(text="The real one")
    assert b.checkpoint().events == fork.checkpoint().events
    for number in range(longer_by):
        fork.remember(text=f"Fork {number}")
    overwrite_log_with(team, fork)
    for book in (team.a, b):
        assert_refuses(book)
    with pytest.raises(tallybook.Conflict, match="drop that schema"):
        team.a.share(**team.place)


def test_the_database_cannot_add_a_key_of_its_own(team):
    b, forged = team.writer("b"), copy_of_a(team, "stranger")
    forged.remember(text="Forged")
    overwrite_log_with(team, forged)
    for book in (team.a, b):
        assert_refuses(book, "no host has enrolled")
    with pytest.raises(tallybook.IntegrityError, match="did not endorse"):
        team.host("c").join(key=team.shared.key)


def test_erased_content_that_is_put_back_is_reported_and_not_kept(team):
    ((salt, body),) = team.sql("SELECT salt, body FROM {}.events WHERE seq = 2")
    team.a.erase(ids=[team.fact.id])
    team.sql("UPDATE {}.events SET salt = %s, body = %s WHERE seq = 2", salt, body)
    b = team.reader("b")
    assert b.current().items == []
    assert codes(b.verify(probe=["Ghent"])) == {"shared_log_differs"}


@pytest.mark.causes("shared_log_unchecked")
def test_in_an_outage_writes_fail_and_reads_say_how_old_they_are(team, caplog):
    b = team.writer("b")
    last = b.replicas().current_as_of
    team.postgres.crash()
    with pytest.raises(tallybook.Error, match="Nothing was written: the shared log"):
        b.remember(text="Lost")
    with staleness.listening() as heard:
        assert b.current(key="city").items[0].value == "Ghent"
    assert heard[0].message in caplog.text
    status = team.host("b").open(read_only=True).replicas()
    assert status.current_as_of <= last
    assert "This replica is as of" in status.stale_because
    assert (b.verify().verdict, codes(b.verify())) == ("warn", {"shared_log_unchecked"})

    team.postgres.start()
    team.a.remember(text="Back")
    assert [one.text for one in b.memories().items] == ["Back"]
    assert b.replicas().stale_because is None


def test_a_replica_whose_disk_is_full_answers_with_its_age(team):
    b = team.reader("b")
    with b._store.connection() as db:
        db.pragma("max_page_count", 1)
    team.a.remember(text="Long " * 20_000)
    assert b.memories().total == 0
    assert "free space" in b.replicas().stale_because


def test_a_connection_that_has_frozen_is_given_up(team, monkeypatch):
    monkeypatch.setattr(log_module, "_ANSWER_SECONDS", 0.2)
    backend = team.a._store.replica.log()._connection.info.backend_pid
    os.kill(backend, signal.SIGSTOP)
    try:
        team.a.remember(text="Through a new one")
    finally:
        os.kill(backend, signal.SIGCONT)
    assert team.reader("b").memories().total == 1


@pytest.mark.parametrize("fate", ["kept", "dropped", "unknown"])
def test_a_commit_whose_answer_is_lost(team, monkeypatch, fate):
    commit = log_module.Log.commit

    def lose_the_answer(log):
        if fate != "dropped":
            commit(log)
        log.close()
        if fate == "unknown":
            team.postgres.crash()
        raise LogUnavailable("the connection broke")

    with monkeypatch.context() as patch:
        patch.setattr(log_module.Log, "commit", lose_the_answer)
        if fate == "unknown":
            patch.setattr(replica_module, "ASK_AGAIN_SECONDS", 0.2)
        if fate == "kept":
            team.a.remember(text="Once", idempotency_key="k")
        else:
            message = "may or may not" if fate == "unknown" else "Nothing was written"
            with pytest.raises(tallybook.Error, match=message):
                team.a.remember(text="Once", idempotency_key="k")
    team.postgres.start()
    assert team.a.memories().total == (fate != "dropped")
    team.a.remember(text="Once", idempotency_key="k")
    assert team.a.memories().total == 1
