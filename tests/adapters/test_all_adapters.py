"""What holds for every adapter."""

import asyncio
import subprocess
import sys
import threading

import apsw
import pytest

import tallybook
from support import ROOT
from support.ledgers import edit_body
from tallybook.adapters.anthropic import AsyncTallybookMemoryTool
from tallybook.adapters.langgraph import TallybookStore
from tallybook.adapters.openai_agents import TallybookSession


class InStore:
    def __init__(self, book):
        self.store = TallybookStore(book)

    async def write(self, text):
        await self.store.aput(("notes",), "k", {"text": text})

    async def read(self):
        return str([item.value for item in await self.store.asearch(("notes",))])

    async def delete(self):
        await self.store.adelete(("notes",), "k")


class InSession:
    def __init__(self, book):
        self.session = TallybookSession(book, "chat")

    async def write(self, text):
        call = {"type": "function_call", "call_id": "c", "name": "note", "arguments": text}
        output = {"type": "function_call_output", "call_id": "c", "output": "Saved"}
        await self.session.add_items([call, output])

    async def read(self):
        return str(await self.session.get_items())

    async def delete(self):
        await self.session.clear_session()


class InFile:
    def __init__(self, book):
        self.tool = AsyncTallybookMemoryTool(book)

    async def write(self, text):
        await self.tool.call({"command": "create", "path": "/memories/a", "file_text": text})

    async def read(self):
        return str([one.text for one in await self.tool.history("/memories/a") if not one.ended_at])

    async def delete(self):
        await self.tool.clear_all_memory()


each_adapter = pytest.mark.parametrize("adapter", [InStore, InSession, InFile])


@each_adapter
def test_a_delete_keeps_history_and_erasing_the_user_does_not(book, path, adapter):
    ana, bo = (adapter(book.scoped(user=user)) for user in ("ana", "bo"))
    asyncio.run(ana.write("Her sister is Marisol Quintero"))
    asyncio.run(bo.write("He rides a tandem"))
    asyncio.run(ana.delete())
    assert "Marisol" not in asyncio.run(ana.read()) + asyncio.run(bo.read())
    assert book.verify().verdict == "pass"
    for asked in ({"user": "ana"}, {"identifiers": ["Marisol Quintero"]}):
        report = book.subject(**asked)
        assert "Her sister is Marisol Quintero" in repr(report)
        assert "Her sister is" in report.render()
        assert "tandem" not in repr(report)
    assert book.erase(user="ana", reason="request").receipt
    assert book.verify(probe=["Marisol"]).verdict == "pass"
    assert b"Marisol" not in path.read_bytes()
    assert "tandem" in asyncio.run(bo.read())


@each_adapter
def test_an_edited_record_is_not_served(path, adapter):
    with tallybook.open(path) as book:
        asyncio.run(adapter(book).write("Pay 100"))
        edited = book.events(kind="turn" if adapter is InSession else "memory").items[0]
    edit_body(path, edited.seq, "Pay 100", "Pay 900")
    with tallybook.open(path) as book, pytest.raises(tallybook.IntegrityError):
        asyncio.run(adapter(book).read())


@each_adapter
@pytest.mark.parametrize("is_async", [False, True])
def test_the_loop_runs_on_while_a_write_waits_for_the_lock(book, path, adapter, is_async):
    async def run():
        async with tallybook.open_async(path) as async_book:
            one = adapter(async_book if is_async else book)
            other = apsw.Connection(str(path))
            other.execute("BEGIN IMMEDIATE")
            # If the loop were blocked, only this would end the wait.
            rescue = threading.Timer(20, other.close)
            rescue.start()
            write = asyncio.create_task(one.write("at last"))
            await asyncio.sleep(0.05)
            assert not write.done()
            rescue.cancel()
            other.close()
            await write
            assert "at last" in await one.read()

    asyncio.run(run())


@each_adapter
def test_a_write_in_a_batch_is_undone_with_it(path, adapter):
    async def run():
        async with tallybook.open_async(path) as book:
            one = adapter(book)
            with pytest.raises(ZeroDivisionError):
                async with book.batch():
                    await one.write("draft")
                    assert "draft" in await one.read()
                    raise ZeroDivisionError
            assert "draft" not in await one.read()

    asyncio.run(run())


@each_adapter
def test_a_path_in_place_of_a_book_is_explained(adapter):
    with pytest.raises(tallybook.InvalidInput, match="open book"):
        adapter("book.db")


@pytest.mark.parametrize(
    ("module", "framework"),
    [("langgraph", "langgraph"), ("openai_agents", "agents"), ("anthropic", "anthropic")],
)
def test_a_missing_framework_names_its_extra(module, framework):
    code = f"import sys; sys.modules[{framework!r}] = None; import tallybook.adapters.{module}"
    failure = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert f"tallybook[{module.replace('_', '-')}]" in failure


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("langgraph_store", "Bo's model was told: nothing"),
        ("openai_agents_session", "The model was sent 5 items"),
        ("anthropic_memory_tool", "superseded: Ana drinks tea."),
    ],
)
def test_the_example_runs(tmp_path, name, printed):
    command = [sys.executable, ROOT / "examples" / f"{name}.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr[-2000:]
    assert printed in result.stdout
    assert result.stdout.endswith("Audit: pass\n")
