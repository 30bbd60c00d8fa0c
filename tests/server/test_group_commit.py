"""Writes that reach a server together share a commit, and nothing else."""

import asyncio
import shutil
import threading
import time

import apsw
import pytest

import tallybook
from tallybook.ledger.base import caller
from tallybook.ledger.base.bounds import Bounds
from tallybook.ledger.store import Store
from tallybook.server.core import group_commit
from tallybook.server.core.access import SERVED, Access
from tallybook.server.core.service import Service


@pytest.fixture
def service(book, monkeypatch):
    monkeypatch.setattr(group_commit, "_MOST_SECONDS", 60)
    with Service(book.file, Access(allow_write=True, allow_erase=True)) as service:
        service.run(SERVED["current"], {})
        yield service


def at_once(service, calls, meanwhile=lambda tasks: None):
    """Each call is (operation, arguments, caller). All are waiting before the first begins."""

    async def send(name, arguments, client=None):
        with caller.acting_as(client or caller.Caller("http")):
            return await service.call(SERVED[name], arguments)

    async def scenario():
        released = threading.Event()
        service._lanes.start("write", released.wait)
        tasks = [asyncio.create_task(send(*call)) for call in calls]
        await asyncio.sleep(0)
        meanwhile(tasks)
        await asyncio.sleep(0.01)
        released.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    return asyncio.run(scenario())


def fact(key, client=None, **more):
    return "record_fact", {"key": key, "value": 1, **more}, client


def keys(book):
    return [one.key for one in book.current(all_scopes=True).items]


def test_each_call_keeps_its_own_caller_scope_and_hints(service, book):
    ana, bo = (caller.Caller(via, within=Bounds(user=via)) for via in ("http", "mcp"))
    sure = {"source_class": "tool_observed"}
    calls = [fact("timezone", ana, **sure), fact("timeZone", bo, **sure), fact("time_zone", ana)]
    done = at_once(service, [*calls, fact("x", ana, user="mcp")])
    assert len({one.recorded_at for one in done[:3]}) == 1
    assert [(one.user, one.via) for one in done[:2]] == [("http", "http"), ("mcp", "mcp")]
    assert [[like.key for like in one.similar] for one in done[:3]] == [[], [], ["timezone"]]
    assert isinstance(done[3], tallybook.OutOfScope)


def test_a_call_that_fails_half_way_takes_only_its_own_writes(service, book):
    half = [{"operation": "record_fact", "arguments": {"key": "lost", "value": 1}}]
    half += [{"operation": "current"}]
    bad_turn = {"episode": "e", "text": "t", "facts": [{"key": "k", "value": 1, "valid_to": "x"}]}
    calls = [fact("a"), ("batch", {"calls": half}), fact("b"), ("record_turn", bad_turn), fact("c")]
    done = at_once(service, calls)
    assert [isinstance(one, tallybook.InvalidInput) for one in done] == [0, 1, 0, 1, 0]
    assert (keys(book), book.store_info().events) == (["a", "b", "c"], 4)
    assert book.verify(only=["chain", "replay"]).verdict == "pass"


def test_a_call_that_fills_the_disk_does_not_fail_the_others(service, book):
    with service.books.borrow() as served, served._store.connection() as db:
        db.pragma("max_page_count", db.pragma("page_count") + 20)
    done = at_once(service, [fact("a"), fact("large", value="x" * 500_000), fact("b")])
    assert [isinstance(one, tallybook.Error) for one in done] == [False, True, False]
    assert [one.id for one in book.current().items] == [done[0].id, done[2].id]


def test_nothing_is_acknowledged_or_repeated_if_the_commit_fails(service, book, monkeypatch):
    commits = []

    def failing(store, db, transaction):
        commits.append(transaction.size)
        raise apsw.IOError("the disk failed")

    monkeypatch.setattr(Store, "_commit", failing)
    done = at_once(service, [fact("a"), fact("b")])
    assert ["the disk failed" in str(one) for one in done] == [True, True]
    assert (commits, keys(book)) == ([3], [])


def test_a_cancelled_call_is_not_written(service, book):
    at_once(service, [fact("a"), fact("b"), fact("c")], lambda tasks: tasks[1].cancel())
    assert keys(book) == ["a", "c"]


def test_an_erasure_comes_after_the_writes_that_were_sent_before_it(service, book):
    done = at_once(service, [fact("a"), fact("b"), ("erase", {"key": "b"})])
    assert (done[2].status, keys(book)) == ("finished", ["a"])


def test_the_main_file_is_whole_soon_after_the_last_write(service, book, tmp_path):
    at_once(service, [fact("a"), fact("b")])
    deadline = time.monotonic() + 30
    while service._settler._due and time.monotonic() < deadline:
        time.sleep(0.01)
    with service._settler._lock, tallybook.open(shutil.copy(book.file, tmp_path / "c.db")) as copy:
        assert keys(copy) == ["a", "b"]


def test_many_facts_in_a_batch_can_cite_its_earlier_calls(service, book):
    facts = [{"key": "city", "value": "Ghent", "evidence": ["$0"]}]
    calls = [
        {"operation": "record_turn", "arguments": {"episode": "e", "text": "I live in Ghent"}},
        {"operation": "record_facts", "arguments": {"facts": facts}},
    ]
    turn, drawn = service.run(SERVED["batch"], {"calls": calls}).results
    assert [([one.id], one.evidence) for one in book.current().items] == [
        (drawn["ids"], [turn["id"]])
    ]
