import random
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

import pytest

import tallybook
from support.decisions import state
from tallybook.ledger.transaction import Transaction
from tallybook.projections.tables.trust import RANKS


def test_min_trust_filters_before_the_page_is_cut(book):
    old = state(book, "a", 1, valid_from=datetime.now(UTC) - timedelta(days=60))
    state(book, "b", 1, confidence=0.4)
    fresh = state(book, "c", 1)
    assert (old.trust, fresh.trust) == (0.25, 1)
    assert [one.trust for one in book.current().items] == pytest.approx([0.25, 0.4, 1], abs=1e-3)
    trusted = book.current(min_trust=0.5, limit=1)
    assert ([one.key for one in trusted.items], trusted.total) == (["c"], 1)
    assert book.current(min_trust=0.45, half_life_days=60).total == 2


@pytest.mark.parametrize("strength", ["source_class", "confidence", "confirmation"])
def test_a_weaker_fact_shows_what_it_contradicts(book, strength):
    source_class = "human_confirmed" if strength == "source_class" else "agent_claimed"
    strong = state(book, "city", "Porto", source_class=source_class)
    if strength == "confirmation":
        book.confirm(id=strong.id, source_class="human_confirmed")
    weak = state(book, "city", "Lyon", confidence=0.5 if strength == "confidence" else 1)
    (current,) = book.current().items
    assert weak.conflict == current.conflict
    assert (current.conflict.id, current.conflict.value) == (strong.id, "Porto")
    book.erase(ids=[strong.id])
    assert book.current().items[0].conflict is None
    assert book.verify().verdict == "pass"


@pytest.mark.parametrize("seed", range(8))
def test_a_batch_gives_the_answers_that_single_writes_give(tmp_path, seed):
    def answers(book, together):
        rng, facts = random.Random(seed), []
        for _ in range(6):
            with together():
                for value in range(15):
                    source_class = rng.choice([*RANKS, *["agent_claimed"] * 12])
                    if facts and rng.random() < 0.1:
                        book.confirm(id=facts[-1].id, source_class="human_confirmed")
                    claim = {"source_class": source_class, "user": rng.choice([None, "ana", "bo"])}
                    confidence = rng.choice([1, 1, 1, 1, 0.8, 0.5])
                    facts.append(
                        state(book, rng.choice("abcdef"), value, confidence=confidence, **claim)
                    )
                    if together is nullcontext:
                        (held,) = book.current(key=facts[-1].key, user=claim["user"]).items
                        is_first = not any(
                            (one.key, one.user) == (held.key, held.user) for one in facts[:-1]
                        )
                        assert is_first or held.conflict == facts[-1].conflict
        return [(one.trust, one.conflict and one.conflict.value) for one in facts]

    with tallybook.open(tmp_path / "one.db") as one, tallybook.open(tmp_path / "all.db") as batched:
        alone = answers(one, nullcontext)
        assert answers(batched, batched.batch) == alone
    assert any(conflict is not None for _, conflict in alone)


def test_updates_that_nothing_contradicts_stay_waiting_in_their_batch(book, monkeypatch):
    book.confirm(id=state(book, "plan", "Pro").id, source_class="human_confirmed")
    state(book, "city", "Porto", source_class="human_confirmed", user="bo")
    with book.batch(), monkeypatch.context() as patch:
        patch.setattr(Transaction, "flush", lambda self: pytest.fail("The batch was written out."))
        for value in range(3):
            assert state(book, "city", value, user="ana").conflict is None
            assert state(book, "port", value, source_class="tool_observed").conflict is None
