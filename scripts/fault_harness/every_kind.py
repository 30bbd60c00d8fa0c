"""A ledger that holds every kind of event, and every answer that it gives."""

import os
import random
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any
from unittest import mock

import msgspec

import tallybook
from tallybook.ledger.base import clock
from tallybook.ledger.kinds import BODIES
from tallybook.ledger.kinds.replicas import ReplicaBody
from tallybook.ledger.kinds.timestamps import TimestampBody
from tallybook.ledger.kinds.tokens import AccessRequestBody
from tallybook.memory.core.operation import REQUIRED
from tallybook.memory.proofs.verifiers import create_verifier_key
from tallybook.operations import OPERATIONS
from tallybook.projections.tables import vectors

from .trial import Site, require, require_no_alarm

_START_NANOSECONDS = 1_780_000_000 * 10**9
# Enough words for the search index to span pages, so that its page keys matter.
_GLOSSARY = [f"w{number * 7919:x}x" for number in range(1200)]
_SEEN = {"all_projects": True, "all_scopes": True}
# They check rather than answer, or they read the home or the file's size.
_NOT_ANSWERS = {"verify", "audit", "audit_summary", "store_info", "erasure_list", "replicas"}

Question = tuple[str, dict[str, Any]]


def write(site: Site) -> None:
    """The same salts and times on every run, so that a seed names the same byte."""
    with (
        mock.patch.object(os, "urandom", random.Random(0).randbytes),
        mock.patch("time.time_ns", count(_START_NANOSECONDS, 10**6).__next__),
        tallybook.open(site.path) as book,
    ):
        book.backup(file=site.folder / "empty.backup")
        book.restore(file=site.folder / "empty.backup")
        _records(book)
        _decisions(book)
        _graph(book)
        _todos(book)
        _controls(book, site)
        _vectors(book)
        kinds = {event.kind for event in book.events(limit=1000).items}
    require(kinds == BODIES.keys(), f"the ledger lacks these kinds: {BODIES.keys() - kinds}")
    require_no_alarm(site.path)


def _records(book: tallybook.Book) -> None:
    for city, since in (("Porto", "2025-01-01"), ("Ghent", "2026-01-01")):
        turn = book.record_turn(episode="e1", text=f"My city is {city}.", user="ana")
        cited = {"evidence": [turn.id], "user": "ana"}
        fact = book.record_fact(key="city", value=city, valid_from=since, **cited)
    book.extract()
    book.record_summary(text="She lives in Ghent.", covers=[turn.id], carries=[fact.id], user="ana")
    memory = book.remember(text="Prefers tea", tags=["drinks"], user="ana")
    book.remember(text="Is allergic to nuts", pinned=True, user="ana")
    book.reinforce(ids=[memory.id])
    book.record_shown(ids=[fact.id, memory.id], episode="e1", user="ana")
    book.remember(text=" ".join(_GLOSSARY), project="other")
    book.retract(id=book.record_fact(key="seat", value="aisle", sources=["a form"]).id)
    book.record_fact(key="offer", value=5, valid_to="2126-01-01", source_class="human_confirmed")
    book.erase(ids=[book.remember(text="Her locker is 4417", user="bo").id], reason="case-17")
    book.record_fact(key="uncited", value=True)
    (warning,) = (one for check in book.verify().checks for one in check.findings)
    book.dismiss(finding=warning.id, reason="Known")


def _decisions(book: tallybook.Book) -> None:
    single = book.record_fact(key="users", value="one", sources=["ops.md"])
    reopen_when = [{"key": "users", "operator": "equals", "value": "many"}]
    decision = book.record_decision(
        title="Storage",
        chosen="SQLite",
        evidence=[single.id],
        alternatives=[{"label": "Server", "reason_rejected": "cost", "reopen_when": reopen_when}],
    )
    book.record_attempt(approach="WAL on a share", result="failed", decision=decision.id)
    book.record_fact(key="users", value="many", sources=["ops.md"])
    update = partial(book.update_decision, id=decision.id)
    update(acknowledge=True, reason="Two at most")
    update(status="in_progress")
    update(new_evidence="supports", reason="A load test")
    update(review_after="2126-01-01")
    update(outcome="successful", lessons=["It was enough"])


def _graph(book: tallybook.Book) -> None:
    book.record_entity(name="Acme", type="company")
    ada = book.record_entity(name="Ada", observations=["Rows"], aliases=["Countess"])
    book.record_entity(name="Ada", type="person", aliases=["AL"], properties={"age": 36})
    book.link(subject="Ada", type="works_at", object="Acme")
    book.record_entity(name="ACME Ltd", confidence=0.2)
    book.merge(entity="ACME Ltd", into="Acme")
    book.confirm(id=ada.id)


def _todos(book: tallybook.Book) -> None:
    weekly = {"due": "2026-06-01", "recurrence": "weekly", "time_zone": "Europe/Lisbon"}
    todo = book.record_todo(text="Water the ferns", list="Home", **weekly)
    book.record_todo(text="Fill the can", parent=todo.key)
    book.update_todo(id=todo.key, status="done", comment="The tall one too")
    book.record_reminder(text="Buy a kettle", keywords=["tea"])


def _controls(book: tallybook.Book, site: Site) -> None:
    key_file, source = site.folder / "verifier.pem", site.folder / "facts.csv"
    book.trust_verifier(name="build", key=create_verifier_key(key_file=key_file).key)
    book.attest(id=book.current(key="users").items[0].id, key_file=key_file)
    book.trust_verifier(name="old", key=create_verifier_key(key_file=site.folder / "old.pem").key)
    book.revoke_verifier(verifier="old")
    book.create_token(name="desk", role="officer", expires="2126-01-01")
    book.revoke_token(name=book.create_token(name="phone", role="writer", project="other").id)
    with book._store.write() as transaction:
        transaction.append(AccessRequestBody(records=0))
        # A real authority's answer would differ on every run. Only `tsa_root` reads it.
        head = transaction.head.checkpoint
        transaction.append(TimestampBody(size=head.size, root=head.root, response=b"unsigned"))
    book.release_hold(id=book.hold(user="ana", reason="case-18").id)
    book.hold(key="city", reason="case-19")
    book.set_retention(days=36_500, kind="turn")
    source.write_text("key,value\nplan,Starter\n")
    book.import_file(path=source)
    (code := site.folder / "code").mkdir()
    (code / "tiny.py").write_text("def greet(): pass\n")
    book.import_file(path=code, format="code")
    book.export(file=site.folder / "ledger.jsonl")
    with book._store.write() as transaction:
        transaction.db.execute("DELETE FROM tags")
    book.dismiss(finding=str(book.rebuild().finding), reason="A drill")
    book.export(file=site.folder / "gone.csv")
    (site.folder / "gone.csv").unlink()
    book.record_destruction(copy=str(site.folder / "gone.csv"))
    with book._store.write() as transaction:
        # As a shared ledger records it. Sharing this one would need a PostgreSQL server.
        transaction.append(ReplicaBody(replica="0" * 64, unshared=True))
    book.rotate_key()
    book.adopt(reason="A drill")


def _vectors(book: tallybook.Book) -> None:
    """Sealed as a model's would be. No model has this fingerprint, so none is ever loaded."""
    with book._store.write() as transaction:
        vectors.set_model(transaction.db, bytes(32))
        event = transaction.event(vectors.missing(transaction.db)[0])
        vectors.put(transaction.db, bytes(32), [(event, bytes(vectors.DIMENSIONS))])


def questions(book: tallybook.Book) -> Iterator[Question]:
    """Every reading operation, asked so as to reach every record."""
    events = book.events(limit=1000).items
    samples = {
        "id": [event.id for event in events],
        "key": ["city", "seat", "users"],
        "query": ["city Ghent", "tea", "Ada storage WAL", *_GLOSSARY[::100]],
        "since": [1],
        **{name: ["Ada"] for name in ("node", "entity", "start")},
        "end": ["Acme"],
    }
    for name, operation in OPERATIONS.items():
        needed = [one.name for one in operation.parameters.values() if one.default is REQUIRED]
        if operation.effect == "read" and name not in _NOT_ANSWERS and {*needed} <= {*samples}:
            wide = {flag: True for flag in _SEEN if flag in operation.parameters}
            for values in zip(*(samples[one] for one in needed), strict=True) if needed else [()]:
                yield name, wide | dict(zip(needed, values, strict=True))
    yield "current", {"user": "ana", "as_of": "2025-06-01"}
    yield "current", {"user": "ana", "known_at": len(events) // 2}
    yield "context", {"user": "ana", "episode": "e1", "query": "tea"}
    yield "recall", {"user": "ana", "query": "tea", "tags": ["drinks"]}
    yield "subject", {"user": "ana"}
    yield "erase", {"text": "Ghent", "dry_run": True}


def answers(site: Site, asked: list[Question]) -> list[Any]:
    """An error of Tallybook's is an answer. Any other is raised."""
    given: list[Any] = []
    with (
        mock.patch.object(clock, "now", lambda: _START_NANOSECONDS // 1000 + clock.DAY),
        tallybook.open(site.path, read_only=True) as book,
    ):
        for name, arguments in asked:
            try:
                given.append(msgspec.to_builtins(getattr(book, name)(**arguments)))
            except tallybook.Error as cause:
                given.append(type(cause))
    return given
