"""A batch belongs to its caller: nobody else's acknowledged write goes down with it."""

import asyncio
import queue
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial

import pytest

import tallybook
from tallybook import batches


def keys(book):
    return [fact.key for fact in book.current().items]


def test_another_task_cannot_write_in_it_and_reads_only_what_is_committed(book):
    book.record_fact(key="before", value=1)

    async def owner(opened, tried):
        with suppress(KeyError), book.batch():
            book.record_fact(key="a", value=1)
            opened.set()
            await tried.wait()
            assert keys(book) == ["a", "before"]
            raise KeyError

    async def other(opened, tried):
        await opened.wait()
        try:
            with pytest.raises(tallybook.Conflict, match="This write was not made"):
                book.record_fact(key="b", value=1)
            with pytest.raises(tallybook.Conflict), book.batch():
                pass
            assert keys(book) == ["before"]
        finally:
            tried.set()

    async def both():
        events = asyncio.Event(), asyncio.Event()
        await asyncio.gather(owner(*events), other(*events))

    asyncio.run(both())
    book.record_fact(key="b", value=1)
    assert keys(book) == ["b", "before"]


def test_a_loop_that_runs_wholly_inside_it_is_its_own(book):
    async def write():
        book.record_fact(key="a", value=1)

    with book.batch():
        asyncio.run(write())
    assert keys(book) == ["a"]


def by_result(work):
    with ThreadPoolExecutor() as pool:
        pool.submit(work).result()


def by_wait(work):
    with ThreadPoolExecutor() as pool:
        wait([job := pool.submit(work)])
    job.result()


def by_thread(work, how="join"):
    raised = queue.Queue()

    def attempt():
        try:
            raised.put(work())
        except tallybook.Error as cause:
            raised.put(cause)

    (thread := threading.Thread(target=attempt)).start()
    if how == "join":
        thread.join()
    raise raised.get()


@pytest.mark.parametrize("own_book", [False, True])
@pytest.mark.parametrize("send", [by_result, by_wait, by_thread, partial(by_thread, how="queue")])
def test_a_write_that_it_waits_for_on_another_thread_is_refused(book, send, own_book, monkeypatch):
    if isinstance(send, partial):
        monkeypatch.setattr(batches, "_MOST_PARKED_SECONDS", 0.1)
    with tallybook.open(book.file) as second, book.batch():
        book.record_fact(key="a", value=1)
        with pytest.raises(tallybook.Conflict, match="A batch is open"):
            send(partial((second if own_book else book).record_fact, key="b", value=1))
    assert keys(book) == ["a"]


def test_a_write_that_its_task_awaits_on_a_thread_is_refused(book):
    write = partial(book.record_fact, key="b", value=1)

    async def main():
        with book.batch():
            with pytest.raises(tallybook.Conflict):
                await asyncio.to_thread(write)
            with pytest.raises(tallybook.Conflict):
                await asyncio.get_running_loop().run_in_executor(None, write)

    asyncio.run(main())
    assert keys(book) == []


def test_an_unrelated_thread_waits_and_outlives_its_failure(book):
    with ThreadPoolExecutor() as pool:
        with suppress(KeyError), book.batch():
            book.record_fact(key="a", value=1)
            job = pool.submit(book.record_fact, key="b", value=1)
            # Waiting for some other job is no reason to refuse this one.
            pool.submit(threading.Event().wait, 0.1).result()
            assert not job.done()
            raise KeyError
        job.result()
    assert keys(book) == ["b"]
