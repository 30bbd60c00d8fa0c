"""One write under a clock that is five years fast, and the clock right again."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

import tallybook
from support import cli, codes

YEAR = 365


@contextmanager
def clock_ahead(days):
    real = time.time_ns
    with mock.patch("time.time_ns", lambda: real() + days * 86_400 * 10**9):
        yield


def in_days(days):
    return datetime.now(UTC) + timedelta(days)


def fact(book, key, value, **options):
    return book.record_fact(key=key, value=value, sources=["form"], **options)


def values(book, **options):
    return {one.key: one.value for one in book.current(**options).items}


def misdate(book):
    with clock_ahead(5 * YEAR):
        return book.remember(text="Prefers tea")


def test_retention_follows_the_real_time(book):
    book.record_turn(episode="e", text="hello there")
    book.set_retention(kind="turn", days=90)
    misdate(book)
    book.record_turn(episode="e", text="hello again")
    assert book.apply_retention().counts == {}
    with clock_ahead(91):
        assert book.apply_retention().counts == {"turn": 2}


def test_a_slow_clock_does_not_age_a_record(book):
    book.set_retention(days=90)
    with clock_ahead(-2 * YEAR):
        book.record_turn(episode="e", text="hello there")
    assert book.apply_retention().counts == {}


def test_a_bulk_write_after_a_misdated_one_files_each_name_once(book):
    misdate(book)
    rows = [{"key": key, "value": n} for n, key in enumerate(["seat", "meal", "meal", "seat"])]
    book.record_facts(facts=rows, user="new")
    assert values(book, user="new") == {"seat": 3, "meal": 2}
    assert book.verify(only=["conservation"]).verdict == "pass"


@pytest.mark.parametrize("then", ["reopen", "rebuild", "restore"])
def test_reads_expiry_and_review_follow_the_real_time(path, tmp_path, then):
    with tallybook.open(path) as book:
        fact(book, "offer", 5, valid_to=in_days(30))
        fact(book, "plan", "gold", valid_from=in_days(60))
        book.record_decision(title="Storage", chosen="SQLite", review_after=in_days(90))
        book.backup(file=tmp_path / "saved")
        misdate(book)
    with tallybook.open(path) as book:
        {"reopen": int, "rebuild": book.rebuild}.get(
            then, lambda: book.restore(file=tmp_path / "saved")
        )()
        new = fact(book, "city", "Porto", valid_to=in_days(7))
        assert abs(new.valid_from - in_days(0)) < timedelta(minutes=1)
        assert values(book) == values(book, as_of=in_days(1)) == {"offer": 5, "city": "Porto"}
        assert values(book, known_at=new.seq) == values(book, known_at=in_days(0)) == values(book)
        assert values(book, as_of=in_days(-1)) == {}
        assert book.review().total == 0
        with clock_ahead(91):
            assert values(book) == {"plan": "gold"}
            assert book.review().total == 1
        assert codes(book.verify()) == {"dated_in_future"}


def test_what_was_misdated_is_read_and_can_be_changed(book):
    fact(book, "city", "Porto", valid_to=in_days(30))
    gone = fact(book, "pet", "cat")
    with clock_ahead(5 * YEAR):
        fact(book, "city", "Ghent")
        book.retract(id=gone.id)
        decision = book.record_decision(title="Storage", chosen="SQLite")
        book.update_decision(id=decision.id, status="in_progress")
    assert values(book) == values(book, as_of=in_days(1)) == {"city": "Ghent"}
    assert [hit.text for hit in book.recall(query="city pet").items] == ["city = Ghent"]
    newest = fact(book, "city", "Oslo", idempotency_key="k")
    assert fact(book, "city", "Oslo", idempotency_key="k").id == newest.id
    assert book.update_decision(id=decision.id, status="executed").status == "executed"
    assert values(book) == {"city": "Oslo"}
    assert codes(book.verify()) == {"dated_in_future"}
    with clock_ahead(6 * YEAR):
        assert values(book) == {"city": "Oslo"}
        assert book.verify().verdict == "pass"


def test_an_erasure_and_a_hold_bear_the_real_date(book):
    memory = misdate(book)
    assert book.hold(ids=[fact(book, "a", 1).id], reason="suit").placed_at < in_days(1)
    book.erase(ids=[memory.id])
    (erasure,) = book.erasures().items
    assert max(erasure.erased_at, erasure.receipt.completed_at) < in_days(1)


@pytest.mark.causes("dated_in_future")
def test_verify_and_doctor_warn(book, path):
    assert "future" not in cli("doctor", "--db", path).stdout
    memory = misdate(book)
    (finding,) = book.verify(only=["chain"]).checks[0].findings
    assert (finding.code, finding.severity, finding.ids) == ("dated_in_future", "warn", [memory.id])
    assert "dated in the future" in cli("doctor", "--db", path).stdout
