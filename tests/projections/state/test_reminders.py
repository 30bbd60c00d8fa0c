from random import Random

import pytest

import tallybook
from tallybook.ledger.base import clock
from tallybook.projections.state import reminders

HOUR = clock.DAY // 24
KEYS = ["load", "users", "price"]


@pytest.mark.parametrize("seed", range(4))
def test_a_book_that_keeps_its_verdicts_gives_the_context_of_a_new_one(
    book, path, monkeypatch, seed
):
    random, now = Random(seed), [clock.now()]
    monkeypatch.setattr(clock, "now", lambda: now[0])
    monkeypatch.setattr(reminders, "_MANY_DECISIONS", 1)
    facts, decisions = [], []

    def maybe_in(fewest, most):
        return random.choice([None, clock.to_text(now[0] + random.randint(fewest, most) * HOUR)])

    def fact():
        recorded = book.record_fact(
            key=random.choice(KEYS),
            value=random.choice([1, 500]),
            valid_from=maybe_in(-2, 3),
            valid_to=maybe_in(4, 8),
            user=random.choice([None, "ana"]),
            source_class=random.choice(["agent_claimed", "human_confirmed"]),
        )
        facts.append(recorded.id)

    def decision():
        rule = {"key": random.choice(KEYS), "operator": "gte", "value": 100}
        recorded = book.record_decision(
            title=f"Choice {len(decisions)}",
            chosen="sqlite",
            alternatives=[{"label": "postgres", "reopen_when": [rule]}],
            review_after=maybe_in(1, 40),
            user=random.choice([None, "ana"]),
        )
        decisions.append(recorded.id)

    def wait():
        now[0] += HOUR

    def attempt():
        book.record_attempt(approach="retry", result=random.choice(["failed", "succeeded"]))

    def abandon():
        if decisions:
            book.update_decision(id=decisions.pop(0), status="abandoned")

    def undone():
        with pytest.raises(KeyError), book.batch():
            book.record_fact(key=random.choice(KEYS), value=500)
            book.context(user="ana")
            raise KeyError

    steps = [fact, fact, fact, decision, decision, wait, wait, wait, wait, attempt, abandon, undone]
    counts = set()
    for _ in range(100):
        random.choice(steps)()
        with tallybook.open(path, read_only=True) as fresh:
            expected = fresh.context(user="ana", budget=20_000)
        assert book.context(user="ana", budget=20_000) == expected
        counts.add(expected.text.count("; reconsider"))
    assert len(counts) > 2
