import asyncio
import inspect
import random
import threading
from contextlib import suppress
from functools import wraps

import pytest

import tallybook
from tallybook.ledger.sqlite import file
from tallybook.operations import OPERATIONS


def on_a_loop(test):
    @wraps(test)
    def run(**fixtures):
        asyncio.run(asyncio.wait_for(test(**fixtures), 60))

    return run


async def keys(book):
    return [fact.key for fact in (await book.current(limit=1000)).items]


@pytest.mark.parametrize("kind", [tallybook.AsyncBook, tallybook.AsyncScopedBook])
def test_it_has_every_operation_with_the_same_signature(kind):
    for name in OPERATIONS:
        method = getattr(kind, name)
        assert inspect.iscoroutinefunction(method)
        assert inspect.signature(method) == inspect.signature(getattr(tallybook.Book, name))


@on_a_loop
async def test_opening_and_closing(path):
    with pytest.raises(tallybook.NotFound):
        await tallybook.open_async(path, read_only=True)
    book = await tallybook.open_async(path)
    with pytest.raises(tallybook.InvalidInput, match="keyword"):
        await book.remember("tea")
    await book.record_fact(key="a", value=1)
    await book.close()
    await book.close()
    with pytest.raises(tallybook.InvalidInput, match="closed"):
        await book.current()
    assert not path.with_name("book.db-wal").exists()
    async with tallybook.open_async(path, read_only=True) as reader:
        assert await keys(reader) == ["a"]
        with pytest.raises(tallybook.Conflict, match="read-only"):
            async with reader.batch():
                pass


@on_a_loop
async def test_another_tasks_write_waits_and_survives_a_failed_batch(path):
    async with tallybook.open_async(path) as book:
        opened, has_read = asyncio.Event(), asyncio.Event()

        async def other():
            await opened.wait()
            seen = await keys(book)
            has_read.set()
            await book.record_fact(key="b", value=1)
            return seen

        task = asyncio.create_task(other())
        with pytest.raises(KeyError):
            async with book.batch():
                await book.record_fact(key="a", value=1)
                opened.set()
                await has_read.wait()
                assert await keys(book) == ["a"]
                assert not task.done()
                raise KeyError
        assert await task == []
        assert await keys(book) == ["b"]


@on_a_loop
async def test_a_failed_batch_has_let_go_when_its_error_arrives(path, book):
    async with tallybook.open_async(path) as waited:
        with suppress(KeyError):
            async with waited.batch():
                raise KeyError
        book.record_fact(key="a", value=1)
        assert await keys(waited) == ["a"]


@on_a_loop
async def test_a_batch_is_one_commit_and_may_nest(path):
    async with tallybook.open_async(path) as book:
        ana = book.scoped(user="ana")
        async with book.batch():
            first = await book.record_fact(key="a", value=1)
            with suppress(KeyError):
                async with ana.batch():
                    await ana.record_fact(key="b", value=1)
                    raise KeyError
            last = await ana.run(lambda plain: plain.record_fact(key="c", value=1))
        assert (first.recorded_at, last.user) == (last.recorded_at, "ana")
        assert await keys(ana) == ["a", "c"]
        with pytest.raises(tallybook.OutOfScope):
            await ana.current(user="bo")


@on_a_loop
async def test_what_a_batch_would_wait_for_in_vain_is_refused(path, book, monkeypatch):
    async with tallybook.open_async(path) as waited:
        go, ended = asyncio.Event(), asyncio.Event()

        async def earlier():
            await go.wait()
            try:
                await waited.record_fact(key="b", value=1)
            finally:
                ended.set()

        task = asyncio.create_task(earlier())
        async with waited.batch():
            with pytest.raises(tallybook.Conflict, match="started inside a batch"):
                await asyncio.gather(waited.record_fact(key="b", value=1))
            with pytest.raises(tallybook.Conflict, match="A batch is open"):
                book.record_fact(key="b", value=1)
            with pytest.raises(tallybook.Conflict, match="A batch is open"):
                await asyncio.to_thread(book.record_fact, key="b", value=1)
            with pytest.raises(tallybook.Conflict, match="inside its own batch"):
                await waited.close()
            monkeypatch.setattr(file, "BUSY_SECONDS", 0.05)
            go.set()
            await ended.wait()
            with pytest.raises(tallybook.Conflict, match="stayed open"):
                await task
            await waited.record_fact(key="a", value=1)
        assert await keys(waited) == ["a"]


async def directly(task):
    await task


async def by_gather(task):
    await asyncio.gather(asyncio.sleep(0), directly(task))


async def by_wait(task):
    await asyncio.wait([task])
    task.result()


@pytest.mark.parametrize("how", [directly, by_gather, by_wait])
@pytest.mark.parametrize("on_thread", [False, True])
def test_a_write_that_a_batch_awaits_is_refused_before_any_time_limit(path, book, how, on_thread):
    async def main():
        async with tallybook.open_async(path) as waited, asyncio.timeout(30):
            go = asyncio.Event()

            async def write(key):
                await go.wait()
                if on_thread:
                    await asyncio.to_thread(book.record_fact, key=key, value=1)
                else:
                    await waited.record_fact(key=key, value=1)

            awaited, unrelated = (asyncio.create_task(write(key)) for key in "bc")
            async with waited.batch():
                go.set()
                with pytest.raises(tallybook.Conflict, match="write was not made"):
                    await how(awaited)
                await waited.record_fact(key="a", value=1)
            await unrelated
            assert await keys(waited) == ["a", "c"]

    asyncio.run(main())


@on_a_loop
async def test_the_loop_and_reads_go_on_while_a_write_is_stuck(path):
    async with tallybook.open_async(path) as book:
        free = threading.Event()
        stuck = asyncio.create_task(book.run(lambda plain: free.wait(30)))
        queued = asyncio.create_task(book.record_fact(key="cancelled", value=1))
        assert await keys(book) == []
        queued.cancel()
        await asyncio.wait([queued])
        free.set()
        assert await stuck
        await book.record_fact(key="a", value=1)
        assert await keys(book) == ["a"]


@on_a_loop
async def test_cancelling_at_random_loses_and_halves_nothing(path):
    chance, acknowledged = random.Random(16), set()
    async with tallybook.open_async(path) as book:

        async def pair(number):
            if number % 2:
                async with book.batch():
                    for half in "ab":
                        await book.record_fact(key=f"{number}{half}", value=1)
                        await asyncio.sleep(0.001)
            else:
                facts = [{"key": f"{number}{half}", "value": 1} for half in "ab"]
                await book.record_turn(episode="e", text="1", facts=facts)
            acknowledged.add(number)

        for start in range(0, 120, 4):
            tasks = [asyncio.create_task(pair(number)) for number in range(start, start + 4)]
            for task in chance.sample(tasks, 3):
                await asyncio.sleep(chance.choice([0, 0.001, 0.004]))
                task.cancel()
            ends = await asyncio.gather(*tasks, return_exceptions=True)
            assert not [end for end in ends if isinstance(end, Exception)]
    async with tallybook.open_async(path) as book:
        held = set(await keys(book))
        numbers = {int(key[:-1]) for key in held}
        assert held == {f"{number}{half}" for number in numbers for half in "ab"}
        assert acknowledged <= numbers < set(range(120))
        assert (await book.verify()).verdict != "fail"
