"""Seeded random histories, held against a model that is simple enough to be plainly right."""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pytest

import tallybook

SCOPES = [{}, {"user": "u"}, {"user": "v"}, {"agent": "a"}, {"user": "u", "run": "r"}]
KEYS = ["a", "b", "c"]
YEARS = [datetime(year, 1, 1, tzinfo=UTC) for year in (2001, 2002, 2003, 2004, 2005, 2900)]


@dataclass
class Version:
    id: str
    seq: int
    scope: dict
    key: str
    value: int
    start: datetime
    end: datetime | None
    # Versions replace each other only within one slot. A wholly erased slot is never used again.
    slot: object
    turn: str | None
    retractions: list = field(default_factory=list)
    erased: bool = False


@dataclass
class Item:
    """A decision, an entity or a relation. They all live in the project's own scope."""

    id: str
    seq: int
    about: tuple
    ended: int | None = None

    def holds(self, known):
        return self.seq <= known and (self.ended is None or self.ended > known)


class History:
    def __init__(self, path, seed):
        self.path, self.rng = path, random.Random(seed)
        self.book = tallybook.open(path)
        self.versions = []
        self.commits = []
        self.decisions, self.entities, self.relations = [], [], []

    def surviving(self):
        return [one for one in self.versions if not one.erased]

    def size(self):
        return self.book.store_info().events

    def write_fact(self):
        rng, book = self.rng, self.book
        scope, key, value = rng.choice(SCOPES), rng.choice(KEYS), 1000 + len(self.versions)
        start = rng.choice([None, None, *YEARS])
        end = rng.choice([None, None, *(year for year in YEARS if start and year > start)])
        turn = (
            book.record_turn(episode="e", text=f"{key}={value}", **scope).id
            if rng.random() < 0.5
            else None
        )
        fact = book.record_fact(
            key=key,
            value=value,
            valid_from=start,
            valid_to=end,
            evidence=[turn] if turn else [],
            **scope,
        )
        twins = (one.slot for one in self.surviving() if (one.scope, one.key) == (scope, key))
        slot = next(twins, object())
        start = start or fact.recorded_at
        self.versions.append(Version(fact.id, fact.seq, scope, key, value, start, end, slot, turn))

    def write_batch(self):
        before, fails = len(self.versions), self.rng.random() < 0.3
        try:
            with self.book.batch():
                for _ in range(4):
                    self.write_fact()
                if fails:
                    raise KeyError
        except KeyError:
            del self.versions[before:]

    def retract(self):
        if self.surviving():
            version, at = self.rng.choice(self.surviving()), self.rng.choice([None, *YEARS])
            before = self.size()
            self.book.retract(id=version.id, at=at)
            if self.size() > before:
                event = self.book.events(newest_first=True, limit=1).items[0]
                version.retractions.append((event.seq, at or event.recorded_at))

    def erase(self):
        if not self.surviving():
            return
        chosen = self.rng.choice(self.surviving())
        selectors, matches = self.rng.choice(
            [
                ({"ids": [chosen.id]}, lambda one: one is chosen),
                ({"ids": [chosen.turn or chosen.id]}, lambda one: one is chosen),
                ({"text": str(chosen.value)}, lambda one: one is chosen),
                ({"user": "v"}, lambda one: one.scope.get("user") == "v"),
                (
                    {"user": "u", "key": "a"},
                    lambda one: (one.scope.get("user"), one.key) == ("u", "a"),
                ),
            ]
        )
        expected = [one for one in self.surviving() if matches(one)]
        result = self.book.erase(**selectors)
        assert {item.id for item in result.items if item.kind == "fact"} == {
            one.id for one in expected
        }
        for one in expected:
            one.erased = True

    def decide(self):
        key, least = self.rng.choice(KEYS), 1000 + self.rng.randrange(30)
        rule = {"key": key, "operator": "gte", "value": least + 0.5}
        alternatives = [{"label": "other", "reopen_when": [rule]}]
        made = self.book.record_decision(title="t", chosen="c", alternatives=alternatives)
        self.decisions.append(Item(made.id, made.seq, (key, least)))

    def close_decision(self):
        if still_open := [one for one in self.decisions if one.ended is None]:
            decision = self.rng.choice(still_open)
            if self.rng.random() < 0.5:
                self.book.update_decision(id=decision.id, status="abandoned")
                decision.ended = self.size()
            else:
                self.book.erase(ids=[decision.id])
                self.decisions.remove(decision)

    def grow_graph(self):
        entity = self.book.record_entity(name=f"node {self.size()}", observations=["seen"])
        for other in self.rng.sample(self.entities, min(2, len(self.entities))):
            relation = self.book.link(subject=entity.id, type="knows", object=other.id)
            self.relations.append(Item(relation.id, relation.seq, (entity.id, other.id)))
        self.entities.append(Item(entity.id, entity.seq, ()))

    def prune_graph(self):
        if linked := [one for one in self.relations if one.ended is None]:
            relation = self.rng.choice(linked)
            subject, target = relation.about
            if self.rng.random() < 0.5:
                self.book.unlink(subject=subject, object=target)
                relation.ended = self.size()
            else:
                self.book.erase(ids=[target])
                self.entities = [one for one in self.entities if one.id != target]
                self.relations = [one for one in self.relations if target not in one.about]

    def compare_decisions_and_graph(self):
        known, now = self.rng.choice(self.commits), datetime.now(UTC)
        facts = [one for one in self.surviving() if not one.scope and one.seq <= known]
        values = {one.key: one.value for one in facts if self.holds(one, now, known)}
        due = {
            one.id
            for one in self.decisions
            if one.holds(known) and values.get(one.about[0], 0) > one.about[1]
        }
        assert {
            item.decision_id for item in self.book.review(as_of=now, known_at=known).items
        } == due
        for entity in (one for one in self.entities if one.holds(known)):
            found = self.book.neighbors(node=entity.id, known_at=known).items
            expected = {
                one.id for one in self.relations if one.holds(known) and entity.id in one.about
            }
            assert {step.relation.id for step in found} == expected

    def reopen(self):
        self.book.close()
        self.book = tallybook.open(self.path)

    def rebuild(self):
        self.book.rebuild()

    def holds(self, version, at, known):
        begun = [
            one
            for one in self.versions
            if one.slot is version.slot and one.seq <= known and one.start <= at
        ]
        return (
            version is max(begun, key=lambda one: (one.start, one.seq), default=None)
            and (version.end is None or version.end > at)
            and not any(seq <= known and since <= at for seq, since in version.retractions)
        )

    def compare(self):
        rng, reader = self.rng, self.rng.choice([*SCOPES, {"user": "u", "agent": "a", "run": "r"}])
        as_of, known = (
            rng.choice([None, *YEARS]),
            rng.choice([self.commits[-1], rng.choice(self.commits)]),
        )
        when = (
            {"as_of": as_of}
            if known == self.commits[-1]
            else {"as_of": as_of or datetime.now(UTC), "known_at": known}
        )
        visible = [
            one
            for one in self.surviving()
            if one.scope.items() <= reader.items() and one.seq <= known
        ]
        holding = [
            one for one in visible if self.holds(one, when["as_of"] or datetime.now(UTC), known)
        ]
        holding.sort(key=lambda one: [name in one.scope for name in ("run", "user", "agent")])
        expected = {one.key: one.value for one in holding}
        page = self.book.current(**reader, **when)
        assert [(fact.key, fact.value) for fact in page.items] == sorted(expected.items())
        assert page.total == len(expected)
        key = rng.choice(KEYS)
        assert [fact.value for fact in self.book.current(key=key, **reader, **when).items] == [
            value for name, value in expected.items() if name == key
        ]
        versions = sorted(
            (one for one in visible if one.key == key), key=lambda one: (one.start, one.seq)
        )
        history = self.book.history(key=key, known_at=known, **reader)
        assert [fact.id for fact in history.items] == [one.id for one in versions]

    def steps(self):
        return [self.write_fact] * 5 + [
            self.write_batch,
            self.retract,
            self.retract,
            self.erase,
            self.decide,
            self.close_decision,
            self.grow_graph,
            self.grow_graph,
            self.prune_graph,
            self.reopen,
            self.rebuild,
        ]


@pytest.mark.parametrize("seed", range(10))
def test_the_ledger_agrees_with_the_model(path, seed):
    history = History(path, seed)
    for step in range(72):
        history.rng.choice(history.steps())()
        history.commits.append(history.size())
        for _ in range(3):
            history.compare()
        history.compare_decisions_and_graph()
        if step % 6 == 5:
            assert history.book.verify().verdict != "fail"
    history.book.close()
