"""A large ledger's replay runs in a second process. The report is the same as without it."""

import os
import sys
from contextlib import closing

import pytest
from msgspec.structs import replace

import tallybook
from support import codes, sql, verify
from support.tampering import FAULTS
from tallybook.audit import engine
from tallybook.audit.evidence import replay_process
from tallybook.audit.evidence.examination import Options, examining


@pytest.fixture
def as_if_large(monkeypatch):
    return lambda: monkeypatch.setattr(replay_process, "is_worthwhile", lambda events: True)


def audit(path, home):
    """The report, and whether it rests on the second process."""
    with examining(path, home, Options()) as exam:
        return replace(engine.report_on(exam), checked_at=None), exam.mode == "confirmed"


def test_a_healthy_ledger_with_warnings_gets_the_same_report(healthy, home, as_if_large):
    with tallybook.open(healthy.path) as book:
        book.record_turn(episode="e1", user="ana", text="My city is Ghent. My editor is Helix.")
        book.record_fact(key="shoe", value="42", user="ana")
    alone, is_confirmed = audit(healthy.path, home)
    assert codes(alone) == {"uncaptured_statement", "unsupported_claim"}
    assert not is_confirmed
    as_if_large()
    assert audit(healthy.path, home) == (alone, True)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_tampered_ledger_gets_the_same_report(healthy, home, as_if_large, fault):
    FAULTS[fault][0](healthy)
    alone, _ = audit(healthy.path, home)
    as_if_large()
    assert alone.verdict == "fail"
    assert audit(healthy.path, home)[0] == alone


def test_its_pass_of_another_snapshot_is_not_used(healthy, home, as_if_large, monkeypatch):
    begins_at = replay_process.ReplayProcess.begins_at

    def tampering_once_it_has_begun(process, checkpoint):
        has_begun = begins_at(process, checkpoint)
        sql(healthy.path, "DELETE FROM links WHERE seq = ?", healthy.ghent.seq)
        return has_begun

    monkeypatch.setattr(replay_process.ReplayProcess, "begins_at", tampering_once_it_has_begun)
    as_if_large()
    assert not audit(healthy.path, home)[1]


def test_its_pass_of_a_later_snapshot_is_not_used(healthy, home, as_if_large, monkeypatch):
    begins_at = replay_process.ReplayProcess.begins_at

    def mending_before_it_begins(process, checkpoint):
        sql(healthy.path, "DELETE FROM pins WHERE seq = ?", healthy.ghent.seq)
        return begins_at(process, checkpoint)

    sql(healthy.path, "INSERT INTO pins VALUES (?)", healthy.ghent.seq)
    monkeypatch.setattr(replay_process.ReplayProcess, "begins_at", mending_before_it_begins)
    as_if_large()
    assert "projection_differs" in codes(verify(healthy.path))


def test_a_killed_process_is_no_pass_and_no_alarm(healthy, home, as_if_large, monkeypatch):
    monkeypatch.setattr(
        replay_process,
        "_PROGRAM",
        f"""
from tallybook.audit.checks.replay import Replay
Replay.finish = lambda check: __import__("os").abort()
{replay_process._PROGRAM}""",
    )
    as_if_large()
    report, is_confirmed = audit(healthy.path, home)
    assert (report.verdict, is_confirmed) == ("pass", False)
    FAULTS["link deleted"][0](healthy)
    assert codes(audit(healthy.path, home)[0]) == {"projection_missing"}


@pytest.mark.parametrize("program", ["missing", "true"])
def test_it_does_without_a_python_to_start(healthy, home, as_if_large, monkeypatch, program):
    monkeypatch.setattr(sys, "executable", program)
    as_if_large()
    report, is_confirmed = audit(healthy.path, home)
    assert (report.verdict, is_confirmed) == ("pass", False)


def test_the_working_folder_supplies_no_code(healthy, home, as_if_large, monkeypatch, tmp_path):
    (tmp_path / "json.py").write_text("open('ran', 'w').close()")
    monkeypatch.chdir(tmp_path)
    as_if_large()
    assert audit(healthy.path, home)[1]
    assert not (tmp_path / "ran").exists()


def test_it_ends_with_its_parent(healthy, home, monkeypatch):
    monkeypatch.setattr(
        replay_process,
        "_PROGRAM",
        f"""
from tallybook.audit.checks.replay import Replay
Replay.finish = lambda check: __import__("time").sleep(600)
{replay_process._PROGRAM}""",
    )
    with tallybook.open(healthy.path) as book:
        checkpoint = book.checkpoint().text
    with closing(replay_process.ReplayProcess(healthy.path, home)) as process:
        assert process.begins_at(checkpoint)
        process._input.close()
        assert process._process.wait(60) == 1


def test_it_is_for_large_ledgers_under_a_real_python(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: {0, 1}, raising=False)
    assert replay_process.is_worthwhile(replay_process.MIN_EVENTS)
    assert not replay_process.is_worthwhile(replay_process.MIN_EVENTS - 1)
    monkeypatch.setattr(sys, "executable", "/usr/bin/uwsgi")
    assert not replay_process.is_worthwhile(replay_process.MIN_EVENTS)
