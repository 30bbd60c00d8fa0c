"""`recall`, `context` and the hook on ledgers that are crowded with one thing, at N and 10 N."""

import json
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import tallybook
from tallybook import Book

from . import ledgers
from .settings import Settings
from .startup import TALLYBOOK
from .tables import Table, duration, figure, growth, met
from .timing import medians, require
from .workload import VOCABULARY, made_up_word, spread, statement, statements

_HUB = "Acme"
_MOST_GROWTH = 2


class _Crowd(NamedTuple):
    book: Book
    path: Path
    size: int


class _Shape(NamedTuple):
    """`share` is N, as a share of the smallest of `--sizes`."""

    name: str
    share: float
    fill: Callable[[Book, int], None]


def _person(number: int) -> str:
    return made_up_word(number * 7919, 4).title()


def _fill_hub(book: Book, count: int) -> None:
    book.record_entity(name=_HUB)
    for name in map(_person, range(count)):
        book.record_entity(name=name)
        book.link(subject=name, type="works_at", object=_HUB)


def _fill_changes(book: Book, count: int) -> None:
    for number, said in enumerate(statements(0, count)):
        change = f"Actually, switch the {said.key} to {said.value}."
        book.record_turn(episode=said.episode, text=said.text if number % 10 else change)


def _fill_decisions(book: Book, count: int) -> None:
    last = book.record_decision(title="Which server to use", chosen="the first")
    for said in statements(0, count):
        made = book.record_decision(title="Which server to use", chosen=said.value)
        book.update_decision(id=last.id, superseded_by=made.id)
        last = made


def _fill_standing(book: Book, count: int) -> None:
    for said in statements(0, count):
        book.record_decision(title=f"What to call {said.key}", chosen=said.value)


def _fill_todos(book: Book, count: int) -> None:
    for said in statements(0, count):
        book.update_todo(id=book.record_todo(text=said.text).key, status="done")
    book.record_todo(text="Renew the certificate")


def _recall_hub(crowd: _Crowd, n: int) -> None:
    hits = crowd.book.recall(query=f"Who works at {_HUB}?").items
    require(hits and all(_HUB in hit.text for hit in hits), "recall to find the relations")


def _recall_person(crowd: _Crowd, n: int) -> None:
    name = _person(spread(n, crowd.size))
    require(name in crowd.book.recall(query=name).items[0].text, "recall to find the person")


def _context_hub(crowd: _Crowd, n: int) -> None:
    text = crowd.book.context(query=f"Who works at {_HUB}?").text
    require(_HUB in text, "context to have the entity")


def _context_turns(crowd: _Crowd, n: int) -> None:
    said = statement(spread(n, crowd.size))
    text = crowd.book.context(query=f"What about {said.key} and the {VOCABULARY[n % 10]}?").text
    require(said.value in text, "context to have the answer")


def _hook(crowd: _Crowd, prompt: str, expected: str) -> None:
    """The hook records the prompt. Each has a user of its own, so no later call finds it."""
    name = uuid4().hex
    event = {"hook_event_name": "UserPromptSubmit", "session_id": name, "prompt": prompt}
    command = [TALLYBOOK, "hook", "--db", str(crowd.path), "--user", name]
    reply = subprocess.check_output(command, input=json.dumps(event), text=True)
    require(expected in reply and "systemMessage" not in reply, f"the hook to give {expected!r}")


def _hook_hub(crowd: _Crowd, n: int) -> None:
    _hook(crowd, f"Who works at {_HUB}?", f"works_at {_HUB}")


def _hook_last_decision(crowd: _Crowd, n: int) -> None:
    _hook(crowd, "Which server do we use?", statement(crowd.size - 1).value)


def _hook_one_decision(crowd: _Crowd, n: int) -> None:
    said = statement(spread(n, crowd.size))
    _hook(crowd, f"What did we call {said.key}?", said.value)


def _hook_todo(crowd: _Crowd, n: int) -> None:
    _hook(crowd, "What is left to do?", "Renew the certificate")


_HUBS = _Shape("links to one entity", 0.2, _fill_hub)
_CHANGES = _Shape("turns, every tenth a change", 0.1, _fill_changes)
_SUPERSEDED = _Shape("superseded decisions", 0.03, _fill_decisions)
_STANDING = _Shape("standing decisions", 0.03, _fill_standing)
_DONE = _Shape("done to-dos", 0.03, _fill_todos)
_HOOK = "The hook, whole process"
_WORK: list[tuple[str, _Shape, Callable[[_Crowd, int], None]]] = [
    ("`recall` of the entity", _HUBS, _recall_hub),
    ("`recall` of a neighbour", _HUBS, _recall_person),
    ("`context` on the entity", _HUBS, _context_hub),
    (_HOOK, _HUBS, _hook_hub),
    ("`context`, a question", _CHANGES, _context_turns),
    (_HOOK, _SUPERSEDED, _hook_last_decision),
    (_HOOK, _STANDING, _hook_one_decision),
    (_HOOK, _DONE, _hook_todo),
]


def _ledger(settings: Settings, shape: _Shape, count: int) -> Path:
    path = settings.folder / f"{shape.fill.__name__.removeprefix('_fill_')}-{count}.db"

    def fill(book: Book) -> None:
        with book.batch():
            shape.fill(book, count)

    return ledgers.filled(path, fill)


def measure(settings: Settings) -> Table:
    columns = ["Work", "N", "At N", "At 10 N", "Growth", "Target", "Met"]
    table = Table("Search in a crowded ledger", columns)
    for name, shape, work in _WORK:
        samples = settings.samples(5 if name == _HOOK else 20)
        few = round(settings.sizes[0] * shape.share)
        with ExitStack() as stack:
            rivals = {}
            for count in (few, 10 * few):
                path = _ledger(settings, shape, count)
                book = stack.enter_context(tallybook.open(path))
                rivals[count] = partial(work, _Crowd(book, path, count))
            seconds = [*medians(rivals, samples, settings.cpu_time).values()]
        table.add(
            name,
            f"{few:,} {shape.name}",
            *map(duration, seconds),
            f"{figure(growth(seconds))}x",
            f"{_MOST_GROWTH}x or less",
            met(growth(seconds) <= _MOST_GROWTH),
        )
    return table
