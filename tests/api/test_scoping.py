"""Every operation, present and future, called by one user of a ledger that also holds another's.

Each call is made on two ledgers that differ only in whether the other user ever wrote. Equal
answers mean that no text, id, count or error message gives anything away.
"""

import os
import random
import re
from contextlib import nullcontext, suppress
from itertools import count
from unittest import mock

import msgspec
import pytest

import tallybook
from tallybook import scoping
from tallybook.ledger.base import caller, clock
from tallybook.ledger.base.bounds import Bounds
from tallybook.ledger.kinds import BODIES
from tallybook.ledger.kinds.base import Scoped
from tallybook.memory.core.operation import REQUIRED
from tallybook.operations import OPERATIONS

SECRET = "zanzibar"
START = 1_780_000_000 * 10**9
RECORD_ID = re.compile(r"r\d+-[0-9a-f]{8}")
HARMLESS = {"evidence", "agent", "idempotency_key"}
RULES = [{"key": "city", "operator": "equals", "value": "Ghent"}]


def fill(book, word, scope, shared=None):
    """Every kind of record, under the names that the other users have too."""
    own = {"actor": word, **scope}
    cited = {"evidence": [shared["fact"]] if shared else [], "sources": [word], **own}
    turn = book.record_turn(
        episode="e1", text=f"My pet is {word}. My tea is {word}.", idempotency_key=word, **cited
    )
    book.record_turn(episode=f"{word} talk", text=f"I live in {word}. I need tea.", **own)
    book.extract()
    book.record_fact(key="city", value=f"old {word}", source_class="human_confirmed", **cited)
    fact = book.record_fact(key="city", value=word, episode="e1", **cited)
    book.record_fact(key=f"city {word}", value=word, **own)
    summary = book.record_summary(text=f"tea {word}", covers=[turn.id], carries=[fact.id], **own)
    memory = book.remember(text=f"Prefers tea {word}", key="drink", tags=["tea", word], **cited)
    book.remember(text=f"Prefers tea {word}.", type="instruction", **own)
    book.reinforce(ids=[memory.id, fact.id])
    book.retract(id=book.record_fact(key="seat", value=word, **own).id, reason=word)
    option = {"label": word, "reason_rejected": word, "reopen_when": RULES}
    decision = book.record_decision(
        title=f"tea {word}", chosen=word, alternatives=[option], episode="e1", **cited
    )
    tried = shared["decision"] if shared else decision.id
    book.record_attempt(approach=f"tea {word}", result="failed", decision=tried, **own)
    book.record_shown(ids=[fact.id, tried, *cited["evidence"]], episode="e1", **own)
    book.record_fact(key="city", value="Ghent", **own)
    for change in (
        {"acknowledge": True},
        {"status": "in_progress"},
        {"new_evidence": "supports"},
        {"review_after": "2020-01-01"},
        {"outcome": "failed", "lessons": [word]},
    ):
        book.update_decision(id=decision.id, reason=word, **change)
    for name in ("Acme", word, f"{word} Ltd"):
        book.record_entity(name=name, observations=[f"tea {word}"], **own)
    ada = book.record_entity(name="Ada", aliases=[f"A {word}"], properties={word: word}, **own)
    book.record_entity(name="Ada", type=word, **own)
    book.link(subject="Ada", type=word, object="Acme", **own)
    book.record_entity(name=f"{word} Inc", **own)
    book.link(subject="Ada", type="knows", object=word, **own)
    book.merge(entity=f"{word} Ltd", into=word, reason=word, **own)
    book.confirm(id=memory.id, note=word)
    todo = book.record_todo(text=f"tea {word}", due="2026-01-01", **own)
    book.record_todo(text=word, parent=todo.key, **own)
    book.record_todo(text=word, list=word, **own)
    book.update_todo(id=todo.key, comment=word)
    if shared:
        book.record_todo(text=word, parent=shared["todo"], **own)
        book.record_todo(text=word, list="common", blocked_by=[shared["todo"]], **own)
    book.record_reminder(text=word, keywords=["tea"], **own)
    uncited = book.record_fact(key="uncited", value=word, **scope)
    book.dismiss(finding=f"unsupported_claim:{uncited.id}", reason=word)
    book.erase(ids=[book.remember(text="gone", **own).id], reason=word)
    made = {"fact": fact, "decision": decision, "summary": summary, "entity": ada}
    return {name: one.id for name, one in made.items()} | {"todo": todo.key}


def opened(path):
    """Each in its own home, since the two ledgers have one id."""
    with mock.patch.dict(os.environ, TALLYBOOK_HOME=str(path.with_suffix(".home"))):
        return tallybook.open(path)


def write_ledger(path, other=None):
    with (
        mock.patch.object(os, "urandom", random.Random(0).randbytes),
        mock.patch("time.time_ns", count(START, 10**6).__next__),
        opened(path) as book,
    ):
        shared = fill(book, "common", {})
        fill(book, "annecy", {"user": "ana"}, shared)
        size = book.store_info().events
        if other:
            user = other["user"]
            fill(book, SECRET, other, shared)
            book.remember(text=f"tea {SECRET}", user="bo", project=SECRET)
            book.release_hold(id=book.hold(user=user, reason=SECRET).id)
    return size


class World:
    def __init__(self, folder, other):
        self.paths = [folder / "crowded.db", folder / "alone.db"]
        self.size = write_ledger(self.paths[0], other)
        write_ledger(self.paths[1])
        with opened(self.paths[0]) as book:
            self.events = book.events(limit=1000).items
        self.others = [one for one in self.events if one.seq > self.size]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"), {"user": "bo"})


@pytest.fixture
def books(world, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: START // 1000 + clock.DAY)
    with opened(world.paths[0]) as crowded, opened(world.paths[1]) as alone:
        yield crowded, alone


def samples(world):
    """The values to try for each argument. The first of each makes a call that can work."""
    # One of each kind and owner, and all that the others have linked to.
    few = {(one.kind, one.user, one.state): one.id for one in world.events}
    linked = [cited for one in world.others for cited in one.evidence]
    ids = [*dict.fromkeys([*few.values(), *linked])]
    keys = [*dict.fromkeys(one.key for one in world.others if one.kind == "todo"), "TODO-1"]
    names = ["Ada", "Acme", "annecy", "annecy Inc", SECRET[:-1], *ids[::3]]
    both = [True, False]
    return {
        "id": ids + keys,
        **dict.fromkeys(("record", "decision", "parent", "superseded_by"), ids[::2] + keys),
        **{
            name: [[one] for one in ids[::2] + keys]
            for name in ("ids", "evidence", "covers", "carries", "blocked_by")
        },
        **dict.fromkeys(("name", "node", "entity", "start", "subject"), names),
        **dict.fromkeys(("end", "object", "into"), names[1:]),
        **dict.fromkeys(("text", "query", "title", "chosen", "approach"), ("tea", SECRET[:-1])),
        **dict.fromkeys(("include_past", "include_acknowledged", "all_projects"), both),
        "key": ["city", "drink", f"city {SECRET[:-1]}"],
        "finding": [f"unsupported_claim:{one}" for one in ids],
        "reason": ["tea"],
        "value": ["Ghent"],
        "facts": [[{"key": "city", "value": "Ghent"}]],
        "type": ["knows"],
        "result": ["failed"],
        "status": ["done", "abandoned"],
        "comment": ["tea"],
        "list": ["common", SECRET[:-1]],
        "episode": ["e1", "annecy talk"],
        "new_to": ["e1"],
        "keywords": [["tea"]],
        "questions": [["tea", "city"]],
        "observations": [["tea"]],
        "since": [1],
        "known_at": [world.size],
        "as_of": ["2100-01-01"],
        "min_trust": [0.1],
        "kind": ["note", "fact", "erasure"],
        "idempotency_key": [SECRET],
        "user": ["bo"],
        "agent": ["a"],
        "all_scopes": [True],
    }


def calls(operation, values):
    """A plain call, and then each value of each argument in turn."""
    parameters = operation.parameters
    needed = [name for name, one in parameters.items() if one.default is REQUIRED]
    plain = {name: values[name][0] for name in needed}
    plain |= {
        "record_reminder": {"keywords": ["tea"]},
        "update_decision": {"status": "abandoned"},
        "retract": {"id": values["id"][0]},
        "erase": {"user": "ana"},
        "update_todo": {"comment": "tea"},
        "merge": {"entity": "annecy Inc", "into": "annecy"},
    }.get(operation.name, {})
    yield plain
    for name in parameters:
        # To `graph`, `evidence` is a switch.
        for value in [True] if parameters[name].default is False else values.get(name, ()):
            yield plain | {name: value}


class Undone(Exception):
    pass


def answer(book, name, arguments, then=lambda: None):
    """What the call gives, as text. Whatever it wrote is undone."""
    reply = None
    # These cannot run in a batch. test_scoped_book.py erases for real.
    is_alone = name in ("audit", "audit_summary", "erase")
    arguments = arguments | {"dry_run": True} if name == "erase" else arguments
    with suppress(Undone), nullcontext() if is_alone else book.batch():
        size = book.events(limit=1).total
        try:
            reply = msgspec.to_builtins(getattr(book.scoped(user="ana"), name)(**arguments))
        except tallybook.IntegrityError:
            raise
        except tallybook.Error as cause:
            reply = f"{type(cause).__name__}: {cause}"
        if book.events(limit=1).total != size:
            then()
        raise Undone
    return reply


def comparable(reply, size):
    """Without the numbers that all users draw from: seqs, and those of new to-dos."""
    text = msgspec.json.format(msgspec.json.encode(reply).decode(), indent=1)
    text = RECORD_ID.sub(lambda m: m[0] if int(m[0][1:-9]) <= size else "new", text)
    text = re.sub(r'"(seq|until_seq|head|known_at)": \d+', "", text)
    # An audit goes through the whole ledger, and says how long that is.
    text = re.sub(r'"(events|examined|path|checkpoint|covers)": .*', "", text)
    return re.sub(r"([A-Z]+)-\d+", r"\1", text).splitlines()


def test_the_other_user_has_every_kind_of_record(world):
    scoped = {kind for kind, body in BODIES.items() if issubclass(body, Scoped)}
    # Only a verifier writes an attestation, and it holds no text of the user's.
    assert scoped - {one.kind for one in world.others if one.user == "bo"} <= {"attestation"}


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_answer_depends_on_another_users_records(name, world, books):
    operation = OPERATIONS[name]
    if not scoping.allows(Bounds(user="ana"), operation):
        assert answer(books[0], name, {}).startswith("OutOfScope")
        return
    theirs, worked = {one.id for one in world.others}, 0
    for arguments in calls(operation, samples(world)):
        crowded, alone = (answer(book, name, arguments) for book in books)
        worked += not isinstance(crowded, str)
        assert SECRET not in str(crowded).lower(), arguments
        assert theirs & set(RECORD_ID.findall(str(crowded))) <= set(
            RECORD_ID.findall(str(arguments))
        ), arguments
        assert comparable(crowded, world.size) == comparable(alone, world.size), arguments
    assert worked, "No call got past its arguments. Add to `samples`."


def as_others_see_it(book):
    asked = ["current", "memories", "decisions", "todos", "reminders", "entities", "graph"]
    seen = [getattr(book, name)(user=user) for name in asked for user in (None, "bo")]
    return [*seen, book.context(user="bo", query="tea"), book.recall(user="bo", query="tea")]


@pytest.mark.parametrize("name", [name for name, one in OPERATIONS.items() if one.effect != "read"])
def test_no_write_changes_what_others_see(name, world, books):
    book, operation = books[0], OPERATIONS[name]
    before, tried = as_others_see_it(book), set()

    def unchanged():
        assert as_others_see_it(book) == before, arguments

    allowed = scoping.allows(Bounds(user="ana"), operation)
    # Whom a write touches depends on the records that it names, and not on what it cites.
    for arguments in calls(operation, samples(world)) if allowed else [{}]:
        if str(arguments) not in tried and not HARMLESS & arguments.keys():
            tried.add(str(arguments))
            answer(book, name, arguments, then=unchanged)


def test_a_server_confines_a_call_by_naming_its_caller(books):
    with caller.acting_as(caller.Caller("http", within=Bounds(user="ana"))):
        assert books[0].current(key="city").items[0].user == "ana"
        with pytest.raises(tallybook.OutOfScope):
            books[0].scoped(user="bo").current()
        with pytest.raises(tallybook.OutOfScope):
            books[0].store_info()
