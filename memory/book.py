"""`Book`: the front to every operation. Their logic lives in the files of their subjects."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Self

from ..ledger.store import Store
from ..projections.catalog import Projector
from . import (
    context,
    event_log,
    explanation,
    facts,
    inventory,
    maintenance,
    memories,
    recall,
    retraction,
    summaries,
    temporal,
    turns,
    verification,
)
from .erasure import erase
from .erasure.completion import finish_in_passing
from .method import HasStore, method
from .operation import _DECLARED, Operation


class _CallerFailed(Exception):
    """Carries a batch's own exception past the code that explains SQLite's."""


class Book(HasStore):
    """An open ledger. Threads may share one; each process opens its own."""

    def __init__(
        self, path: str | os.PathLike[str], *, read_only: bool = False, create: bool = True
    ) -> None:
        self._store = Store(path, Projector(), read_only=read_only, create=create)
        finish_in_passing(self._store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tallybook.Book {self.path}>"

    @property
    def path(self) -> Path:
        return self._store.path

    def close(self) -> None:
        self._store.close()

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Many writes, one commit, all or nothing. Other threads and writers wait for it."""
        with self._store.lock:
            failure = None
            try:
                with self._store.write() as transaction:
                    try:
                        yield
                    except Exception as cause:
                        failure = cause
                        raise _CallerFailed from None
            except _CallerFailed:
                pass
            if failure is not None:
                raise failure
            if transaction.controls.unfinished:
                finish_in_passing(self._store)

    record_turn = method(turns.record_turn)
    record_fact = method(facts.record_fact)
    record_summary = method(summaries.record_summary)
    remember = method(memories.remember)
    retract = method(retraction.retract)

    current = method(facts.current)
    history = method(facts.history)
    temporal = method(temporal.temporal)
    memories = method(memories.memories)
    recall = method(recall.recall)
    context = method(context.context)
    explain = method(explanation.explain)
    evidence = method(explanation.evidence)
    content = method(explanation.content)

    store_info = method(inventory.store_info)
    list_episodes = method(inventory.list_episodes)
    tombstones = method(inventory.tombstones)
    events = method(event_log.events)

    verify = method(verification.verify)
    audit = method(verification.audit)
    audit_summary = method(verification.audit_summary)
    dismiss = method(verification.dismiss)

    erase = method(erase.erase)
    rebuild = method(maintenance.rebuild)
    adopt = method(maintenance.adopt)


for _source in sorted(Path(__file__).parent.rglob("*.py")):
    if "\n@operation(" in _source.read_text("utf-8"):
        _parts = _source.relative_to(Path(__file__).parent).with_suffix("").parts
        import_module(".".join((__package__, *_parts)))
for _function in _DECLARED:
    if not hasattr(Book, _function.__name__):
        setattr(Book, _function.__name__, method(_function))

OPERATIONS: dict[str, Operation] = {
    name: member.operation
    for owner in Book.__mro__
    for name, member in vars(owner).items()
    if hasattr(member, "operation")
}


def open(path: str | os.PathLike[str], *, read_only: bool = False) -> Book:
    """Open the ledger at `path`, or create it. `read_only` never creates or changes one."""
    return Book(path, read_only=read_only)
