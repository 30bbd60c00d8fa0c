"""Independent time, against OpenSSL's authority."""

import json
import random
import subprocess
import sys
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import msgspec
import pytest

import tallybook
from support import ROOT, check, cli, codes, sql
from support.authority import Authority, authority, openssl
from tallybook.ledger.base import clock
from tallybook.ledger.crypto import stamps
from tallybook.ledger.kinds.timestamps import TimestampBody


@pytest.fixture
def tsa(tmp_path):
    with authority(tmp_path / "tsa") as running:
        yield running


def write(book, value="Ghent"):
    return book.record_fact(key="city", value=value, sources=["a form"])


def write_with_clock_off(book, days):
    wrong = clock.now() + days * clock.DAY
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "now", lambda: wrong)
        return write(book, "Porto")


def checked(book, record, root):
    return tallybook.check_proof(proof=book.prove(id=record.id), key=book.key().key, tsa_root=root)


def independently(path, root):
    sql(path, "PRAGMA wal_checkpoint")
    script = [sys.executable, ROOT / "scripts/verify_ledger.py", path, "--tsa-root", root]
    done = subprocess.run(script, capture_output=True, text=True)
    return done.stdout + done.stderr


def body_of(book, stamp):
    with book._store.read() as snapshot:
        return snapshot.by_id(stamp.id).body


def test_a_stamp_shows_by_when_events_existed(book, path, tsa, tmp_path):
    fact = write(book)
    made = json.loads(cli("timestamp", "--url", tsa.url, "--db", path, "--json").stdout)
    later = write(book, "Porto")
    report = book.verify(tsa_root=tsa.root)
    assert (report.verdict, report.timestamp.events, made["events"]) == ("pass", 2, 2)
    assert report.timestamp.authority == "CN=Test signer"
    assert timedelta(0) < report.timestamp.existed_by - fact.recorded_at < timedelta(minutes=1)
    for form in ("text", "html"):
        assert "The first 2 of 4 events existed by" in report.render(form)
    for narrowed in ({"only": ["anchor"]}, {"project": "default"}):
        assert book.verify(tsa_root=tsa.root, **narrowed).timestamp == report.timestamp
    assert "the first 2 existed by" in independently(path, tsa.root)

    (tmp_path / "proof.json").write_text(book.prove(id=fact.id).to_json())
    asked = ("check-proof", tmp_path / "proof.json", "--key", book.key().key)
    assert "existed by" in cli(*asked, "--tsa-root", tsa.root).stdout
    assert checked(book, fact, tsa.root).existed_by == report.timestamp.existed_by
    with pytest.raises(tallybook.IntegrityError, match="no timestamp"):
        checked(book, later, tsa.root)
    book.timestamp(url=tsa.url)
    assert checked(book, later, tsa.root).existed_by > later.recorded_at


def test_without_a_root_no_time_is_claimed(book, tsa):
    fact = write(book)
    assert not book.timestamp(url=tsa.url).verified
    report = book.verify()
    assert (report.verdict, report.timestamp) == ("pass", None)
    assert "not checked" in check(report, "anchor").notes[0]
    assert checked(book, fact, None).existed_by is None
    with pytest.raises(tallybook.InvalidInput, match="anchor"):
        book.verify(tsa_root=tsa.root, only=["chain"])
    with pytest.raises(tallybook.InvalidInput, match="PEM"):
        book.verify(tsa_root=tsa.folder / "serial")


def test_only_a_hash_leaves_and_openssl_can_check_the_answer(book, tsa):
    write(book)
    head = book.checkpoint()
    text = head.text.partition("\n\n")[0] + "\n"
    stamp = book.timestamp(url=tsa.url.replace("//", "//ana:s%40cret@"), tsa_root=tsa.root)
    [(headers, query)] = tsa.requests
    assert sha256(text.encode()).digest() in query
    assert len(query) < 80
    assert b64decode(headers["Authorization"].removeprefix("Basic ")) == b"ana:s@cret"
    (tsa.folder / "head").write_text(text)
    (tsa.folder / "answer").write_bytes(body_of(book, stamp).response)
    words = ("ts", "-verify", "-data", "head", "-in", "answer", "-CAfile", "root.pem")
    assert b"OK" in openssl(tsa.folder, *words)


@pytest.mark.causes("dated_after_timestamp")
def test_an_event_dated_after_its_stamp_fails(book, path, tsa):
    honest = write(book)
    ahead = write_with_clock_off(book, 2)
    book.timestamp(url=tsa.url)
    report = book.verify(tsa_root=tsa.root)
    assert (report.verdict, report.timestamp) == ("fail", None)
    assert check(report, "anchor").findings[0].ids == [ahead.id]
    assert checked(book, honest, tsa.root).existed_by
    with pytest.raises(tallybook.IntegrityError, match="contradicts"):
        checked(book, ahead, tsa.root)
    assert "fail: event 3 is dated after" in independently(path, tsa.root)


@pytest.mark.causes("dated_before_timestamp")
def test_an_event_backdated_past_a_stamp_fails(book, path, tsa):
    turn = book.record_turn(role="user", text="Hello", episode="e1")
    book.timestamp(url=tsa.url)
    behind = write_with_clock_off(book, -30)
    book.timestamp(url=tsa.url)
    for narrowed in ({}, {"episode": turn.episode}):
        [finding] = check(book.verify(tsa_root=tsa.root, **narrowed), "anchor").findings
        assert (finding.code, finding.ids) == ("dated_before_timestamp", [behind.id])
    with pytest.raises(tallybook.IntegrityError, match="contradicts"):
        checked(book, behind, tsa.root)
    assert "fail: event 4 is dated before" in independently(path, tsa.root)


def test_a_wrong_clock_is_said_at_once(path, tsa, monkeypatch):
    past = clock.from_datetime(datetime(2020, 1, 1, tzinfo=UTC))
    monkeypatch.setattr(clock, "now", lambda: past)
    with tallybook.open(path) as book:
        assert "Put the clock right" in book.timestamp(url=tsa.url).warnings[0]
        assert codes(book.verify(tsa_root=tsa.root), "anchor") == {"dated_before_timestamp"}


@pytest.mark.causes("timestamp_not_verified")
def test_another_authority_counts_only_with_its_root(book, path, tsa, tmp_path):
    other, fact = Authority(tmp_path / "other"), write(book)
    with pytest.raises(tallybook.Error, match="does not verify"):
        book.timestamp(url=tsa.url, tsa_root=other.root)
    book.timestamp(url=tsa.url)
    assert book.verify(tsa_root=other.root).verdict == "fail"
    assert independently(path, other.root).startswith("fail")
    with pytest.raises(tallybook.IntegrityError):
        checked(book, fact, other.root)
    both = tmp_path / "both.pem"
    both.write_text(other.root.read_text() + tsa.root.read_text(), "utf-8-sig", newline="\r\n")
    assert book.verify(tsa_root=both).verdict == "pass"


@pytest.mark.parametrize("with_root", [False, True])
def test_an_old_stamp_cannot_be_stretched_over_later_events(book, path, tsa, with_root):
    old = body_of(book, book.timestamp(url=tsa.url))
    fact = write(book)
    with book._store.write() as transaction:
        root = transaction.head.checkpoint.root if with_root else old.root
        transaction.append(TimestampBody(size=fact.seq, root=root, response=old.response))
    assert codes(book.verify(tsa_root=tsa.root), "anchor") == {"timestamp_not_verified"}
    assert independently(path, tsa.root).startswith("fail")
    with pytest.raises(tallybook.IntegrityError):
        checked(book, fact, tsa.root)


def test_a_proof_cannot_borrow_a_stamp_from_another_history(book, tsa):
    fact = write(book)
    book.timestamp(url=tsa.url)
    proof = book.prove(id=fact.id)
    forged = msgspec.structs.replace(proof.timestamps[0], path=[bytes(32)])
    with pytest.raises(tallybook.IntegrityError, match="stamped head"):
        tallybook.check_proof(
            proof=msgspec.structs.replace(proof, timestamps=[forged]), key=book.key().key
        )


def test_receipts_and_kept_checkpoints_are_dated_too(book, tsa):
    fact, kept = write(book), book.checkpoint().text
    book.erase(ids=[fact.id])
    stamp = book.timestamp(url=tsa.url)
    for proof in (book.prove(id=book.erasures().items[0].id), book.prove(since=kept)):
        proved = tallybook.check_proof(proof=proof, key=book.key().key, tsa_root=tsa.root)
        assert proved.existed_by == stamp.existed_by


@pytest.mark.causes("not_timestamped")
def test_a_root_with_no_stamp_is_no_pass(book, tsa):
    assert book.verify(tsa_root=tsa.root).verdict == "warn"


@pytest.mark.causes("timestamp_erased")
def test_an_erased_stamp_is_no_pass(book, tsa):
    book.erase(ids=[book.timestamp(url=tsa.url).id])
    assert (book.verify().verdict, book.verify(tsa_root=tsa.root).verdict) == ("pass", "warn")


def test_stamps_last_through_a_rebuild_a_restore_and_an_export(book, tsa, tmp_path):
    fact, stamp = write(book), book.timestamp(url=tsa.url)
    book.backup(file=tmp_path / "copy.db")
    book.timestamp(url=tsa.url)
    book.rebuild()
    book.restore(file=tmp_path / "copy.db")
    assert book.verify(tsa_root=tsa.root).timestamp.id == stamp.id
    book.export(file=tmp_path / "all.jsonl")
    assert cli("import-file", tmp_path / "all.jsonl", "--db", tmp_path / "new.db").returncode == 0
    with tallybook.open(tmp_path / "new.db", read_only=True) as copy:
        assert checked(copy, fact, tsa.root).existed_by == stamp.existed_by


def test_a_bad_answer_is_not_recorded(book, tsa):
    replayed = tsa.stamp(stamps.request_for("another head").as_bytes())
    refused = tsa.stamp(b"not a request")
    for answer, said in [
        ((200, replayed), "another request"),
        ((200, refused), "refusal"),
        ((200, b"<html>Sign in</html>"), "not an RFC 3161"),
        ((200, b""), "not an RFC 3161"),
        ((302, b""), "302"),
        ((503, b""), "503"),
    ]:
        tsa.answer = lambda query, answer=answer: answer
        with pytest.raises(tallybook.Error, match=said) as raised:
            book.timestamp(url=tsa.url.replace("//", "//ana:secret@"))
        assert "secret" not in str(raised.value)
    for url in ("file:///nowhere", "127.0.0.1", "http://", "http://127.0.0.1:port"):
        with pytest.raises(tallybook.InvalidInput):
            book.timestamp(url=url)
    assert book.checkpoint().events == 1


def test_a_damaged_stamp_never_gives_another_time(tsa):
    response = tsa.stamp(stamps.request_for("head").as_bytes())
    roots, dice = stamps.roots_in(tsa.root.read_text()), random.Random(1)
    true, refused = stamps.verified(response, "head", roots), 0
    for place in range(len(response)):
        damaged = bytearray(response)
        damaged[place] ^= 1 << dice.randrange(8)
        try:
            assert stamps.verified(bytes(damaged), "head", roots) == true, b64encode(damaged)
        except stamps.BadStamp:
            refused += 1
    assert refused > len(response) * 0.9
