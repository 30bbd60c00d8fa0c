"""From one file to several hosts, and back."""

import shutil
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fault_harness.postgres import PASSWORD

import tallybook
from support import cli, codes, raw_bytes, sql
from tallybook.ledger.base import clock


def city(book):
    return book.current(key="city").items[0].value


def test_sharing_and_joining_keep_the_root(team):
    b = team.reader("b")
    assert team.shared.checkpoint == team.before.text
    assert team.a.checkpoint() == b.checkpoint() == team.before
    assert (team.a.verify().verdict, b.verify().verdict) == ("pass", "pass")
    assert [one.name for one in sorted(b.replicas().replicas, key=lambda r: r.name)] == ["a", "b"]


def test_a_ledger_of_every_sort_of_record_arrives_whole(postgres, healthy, tmp_path, monkeypatch):
    monkeypatch.setattr("tallybook.ledger.shared.postgres.PAGE_ROWS", 3)
    place = {"url": postgres.url, "schema": "whole"}
    with tallybook.open(healthy.path) as book:
        book.remember(text="Nul \0, quote ', brace {0}, percent %s, \\x41 and 🙂")
        book.erase(ids=[healthy.memory.id])
        book.share(**place)
        monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "other"))
        joined = tallybook.join(tmp_path / "b.db", **place)
        assert "believed" in joined.warnings[0]
    for table in ("events", "bodies", "tree", "head"):
        query = f"SELECT * FROM {table}"
        assert sql(tmp_path / "b.db", query) == sql(healthy.path, query)


def test_a_write_is_seen_by_the_next_read_on_any_host(team):
    b, c = team.writer("b"), team.reader("c", read_only=True)
    for writer, value in ((b, "Porto"), (team.a, "Oslo"), (b, "Riga")):
        writer.record_fact(key="city", value=value, sources=["a form"])
        assert [city(book) for book in (team.a, b, c)] == [value] * 3
    b.remember(text="Unseen so far")
    assert c.verify().checkpoint == b.checkpoint().text


def test_a_host_writes_only_once_it_is_enrolled(team):
    b = team.reader("b")
    with pytest.raises(tallybook.Conflict, match="request-key"):
        b.remember(text="Too soon")
    for refused in (b.rotate_key, b.unshare, lambda: b.share(**team.place)):
        with pytest.raises(tallybook.Conflict):
            refused()
    assert team.a.checkpoint() == team.before
    assert b.rebuild().differences == {}
    team.a.enrol_key(key=b.request_key().key)
    b.rotate_key()
    written = b.remember(text="Now")
    assert [one.id for one in team.a.memories().items] == [written.id]


def test_books_that_were_open_before_the_sharing_follow_it(postgres, path, tmp_path):
    place = {"url": postgres.url, "schema": "already_open"}
    with tallybook.open(path) as writer, tallybook.open(path, read_only=True) as reader:
        writer.remember(text="Before")
        assert reader.memories().total == 1
        with tallybook.open(path) as third:
            third.share(**place)
        writer.remember(text="After")
        tallybook.join(tmp_path / "b.db", **place)
        with tallybook.open(tmp_path / "b.db") as b:
            b.remember(text="Elsewhere")
            assert reader.memories().total == 3
        with tallybook.open(path) as third:
            third.unshare()
        postgres.crash()
        writer.remember(text="Alone again")
        assert reader.memories().total == 4


def test_a_failed_batch_reaches_no_host(team):
    b = team.writer("b")
    with pytest.raises(ZeroDivisionError), b.batch():
        b.remember(text="Dropped")
        _ = 1 / 0
    with team.a.batch():
        for number in range(3):
            team.a.remember(text=f"Kept {number}")
    assert sorted(one.text for one in b.memories().items) == ["Kept 0", "Kept 1", "Kept 2"]


def test_reads_do_not_wait_for_another_hosts_batch_and_writes_do(team):
    b, started, done = team.writer("b"), threading.Event(), threading.Event()

    def long_batch():
        with team.a.batch():
            team.a.record_fact(key="city", value="Porto")
            started.set()
            done.wait(30)

    with ThreadPoolExecutor() as pool:
        pool.submit(long_batch)
        started.wait(30)
        try:
            assert city(b) == "Ghent"
            with pytest.raises(tallybook.Conflict, match="busy"), b._store.write(wait_seconds=0):
                pass
            waiting = pool.submit(b.record_fact, key="city", value="Oslo")
        finally:
            done.set()
        waiting.result()
    assert [one.value for one in team.a.history(key="city").items].count("Porto") == 1
    assert city(team.a) == "Oslo"


def test_a_retry_on_another_host_writes_nothing(team):
    first = team.writer("b").remember(text="Once", idempotency_key="k")
    assert team.a.remember(text="Once", idempotency_key="k").id == first.id


def test_commits_are_dated_by_the_databases_clock(team, monkeypatch):
    real = clock.now
    monkeypatch.setattr(clock, "now", lambda: real() + 200 * clock.SECOND)
    written = team.a.remember(text="From a fast host")
    assert clock.from_datetime(written.recorded_at) <= real() + clock.SECOND
    monkeypatch.setattr(clock, "now", lambda: real() + clock.DAY)
    with pytest.raises(tallybook.Conflict, match="clock"):
        team.a.remember(text="From tomorrow")


def test_the_password_is_only_in_the_home(team):
    b = team.writer("b")
    b.erase(ids=[team.fact.id])
    assert PASSWORD.encode() not in raw_bytes(team.a.file) + raw_bytes(b.file)
    assert PASSWORD not in repr((team.shared, b.replicas(), b.erasures(), b.verify()))
    (entry,) = (team.host("b").home / "replicas").iterdir()
    assert stat.S_IMODE(entry.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "url",
    [
        "mysql://team:secret@/db",
        "password=secret",
        "postgresql://team:secret%zz@/db",
        "postgresql://team:x@secret@/db",
        "postgresql://team:secret/x@/db",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(postgres, book, url, monkeypatch):
    monkeypatch.setattr("psycopg.Connection.connect", lambda **_: pytest.fail("it connected"))
    with pytest.raises(tallybook.InvalidInput, match="not a PostgreSQL URL") as refusal:
        book.share(url=url)
    assert "secret" not in str(refusal.value)


def test_mistakes_leave_everything_as_it_was(team, book):
    b = team.host("b")
    with pytest.raises(tallybook.Conflict, match="another ledger"):
        book.share(**team.place)
    with pytest.raises(tallybook.Error, match="password authentication failed"):
        book.share(url=team.postgres.url.replace(PASSWORD, "wrong"))
    with pytest.raises(tallybook.InvalidInput, match="schema"):
        book.share(url=team.postgres.url, schema='x"; DROP SCHEMA public; --')
    with pytest.raises(tallybook.Conflict, match="already has a shared log"):
        team.a.share(url=team.postgres.url, schema="second")
    with pytest.raises(tallybook.Error, match="no shared log"):
        b.join(schema="nothing")
    with pytest.raises(tallybook.InvalidInput, match="another ledger"):
        b.join(key=book.key().key)
    with pytest.raises(tallybook.Conflict, match="another ledger"):
        tallybook.join(book.file, **team.place)
    with pytest.raises(tallybook.Conflict, match="not shared"):
        book.unshare()
    assert not b.path.exists()
    assert book.replicas().log is None
    assert [one.name for one in team.a.replicas().replicas] == ["a"]


def test_history_is_not_rewound_on_a_replica(team, tmp_path):
    backup = team.a.backup(file=tmp_path / "copy.backup")
    for rewind in (team.a.adopt, lambda: team.a.restore(file=backup.path)):
        with pytest.raises(tallybook.Conflict, match="unshare"):
            rewind()
    with team.host("a").at_home():
        tallybook.restore_to(tmp_path / "single.db", file=backup.path)
        with tallybook.open(tmp_path / "single.db") as single:
            single.record_fact(key="city", value="Oslo")
    assert city(team.a) == "Ghent"


def test_a_copy_of_a_replica_cannot_write_until_it_joins(team, caplog):
    b = team.host("b")
    b.path.parent.mkdir()
    team.a.backup(file=b.path)
    team.a.record_fact(key="city", value="Oslo")
    copy = b.open()
    with pytest.raises(tallybook.Error, match="tallybook join"):
        copy.remember(text="A fork")
    assert city(copy) == "Ghent"
    assert "This replica is as of" in caplog.text
    b.join()
    assert city(copy) == "Oslo"
    assert len({one.id for one in copy.replicas().replicas}) == 2


def test_a_moved_replica_stays_the_same_one(team):
    book, b = team.reader("b"), team.host("b")
    before = book.replicas().this_replica
    book.close()
    b.path = shutil.move(b.path, b.path.with_name("moved.db"))
    b.join()
    assert b.open().replicas().this_replica == before


def test_a_replica_that_lost_its_last_commits_takes_them_again(team):
    b = team.writer("b")
    b.close()
    earlier = b.file.read_bytes()
    with team.host("b").open() as again:
        again.record_fact(key="city", value="Oslo", sources=["a form"])
    b.file.write_bytes(earlier)
    assert city(team.host("b").open()) == "Oslo"


def test_the_way_back(team):
    b = team.writer("b")
    b.record_fact(key="city", value="Oslo", sources=["a form"])
    team.a.unshare(reason="One host is enough")
    assert team.sql("SELECT * FROM {}.events") == []
    with pytest.raises(tallybook.Error, match="back into one file"):
        b.remember(text="Too late")
    with pytest.raises(tallybook.Error, match="back into one file"):
        b.unshare()
    with pytest.raises(tallybook.Conflict, match="back into one file"):
        b.share(**team.place)
    team.a.remember(text="Alone")
    assert (city(team.a), codes(team.a.verify())) == ("Oslo", set())
    assert list((team.host("a").home / "replicas").iterdir()) == []
    team.a.share(**team.place)
    b.remember(text="Together again")
    assert team.a.memories().total == 2


def test_the_way_back_when_the_database_is_lost(team):
    b = team.reader("b")
    team.postgres.crash()
    with pytest.raises(tallybook.Error, match="force"):
        b.unshare()
    b.unshare(force=True)
    b.remember(text="Alone")
    assert b.verify().verdict == "pass"


def test_a_single_file_loads_nothing_of_this(path):
    code = f"""import sys, tallybook
book = tallybook.open({str(path)!r}); book.remember(text="x"); book.memories()
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"psycopg", "tallybook.ledger.shared"}.intersection(loaded)


def test_without_the_extra_the_error_names_it(book, tmp_path, monkeypatch):
    (tmp_path / "psycopg.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = cli("share", f"postgresql:///db?host={tmp_path}", "--db", book.file)
    assert (result.returncode, "tallybook[postgres]" in result.stderr) == (2, True)


def test_a_replicas_backup_is_made_and_checked_without_a_warning(team, tmp_path, caplog):
    backup = team.a.backup(file=tmp_path / "monday.db")
    team.a.backups(verify=backup.path)
    assert caplog.messages == []
