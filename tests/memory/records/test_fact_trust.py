from datetime import UTC, datetime, timedelta

import pytest

from support.decisions import state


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
