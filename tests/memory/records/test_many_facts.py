"""`record_facts` stores what as many calls of `record_fact` would, and refuses what they would."""

import random
from datetime import UTC, datetime

import msgspec
import pytest

import tallybook

RULE = {"key": "price", "operator": "greater_than", "value": 10}


def stored(book):
    varying = ("id", "recorded_at", "valid_from", "ended_at", "evidence")
    return [
        {name: value for name, value in msgspec.to_builtins(one).items() if name not in varying}
        for key in sorted({one.key for one in book.current(user="ana", limit=1000).items})
        for one in book.history(key=key, user="ana").items
    ]


def test_it_stores_what_single_calls_would(tmp_path):
    rng = random.Random(1)
    keys = [f"key {n}" for n in range(40)] + ["a\0b", "a", "é", "1", "1.0", "'; --"]
    options = {"episode": "e2", "confidence": 0.9, "sources": ["x"], "valid_from": "2020-01-01"}
    facts = [
        {"key": rng.choice(keys), "value": rng.choice(["v", 1, True, None, {"a": [1.5]}])}
        | dict(rng.sample(sorted(options.items()), rng.randrange(3)))
        for _ in range(700)
    ]
    shared = {"user": "ana", "episode": "e1", "actor": "loader"}
    with tallybook.open(tmp_path / "a.db") as bulk, tallybook.open(tmp_path / "b.db") as single:
        for part in (facts[:100], facts[100:]):
            ids = bulk.record_facts(facts=part, **shared).ids
            assert [bulk.explain(id=one).record.key for one in ids] == [f["key"] for f in part]
            with single.batch():
                for fact in part:
                    single.record_fact(**shared | fact)
        assert stored(bulk) == stored(single)
        assert bulk.verify(only=["chain", "replay", "conservation"]).verdict == "pass"


def test_a_key_keeps_its_history_when_a_long_call_is_written_out_in_parts(book):
    book.record_fact(key="k7", value="first")
    book.record_facts(facts=[{"key": f"k{n % 1900}", "value": n} for n in range(4100)])
    assert [one.value for one in book.history(key="k7").items] == ["first", 7, 1907, 3807]
    assert book.current().total == 1900


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"key": "", "value": 1}, r"facts\[1\].key"),
        ({"key": "k"}, "value"),
        ({"key": "k", "value": 1, "user": "bo"}, "no field `user`"),
        ({"key": "k", "value": float("nan")}, r"facts\[1\].*NaN"),
        ({"key": "k", "value": "\ud800"}, "surrogate"),
        ({"key": "k", "value": 1, "valid_to": "2001-01-01"}, r"facts\[1\].*valid_to"),
        ({"key": "k", "value": 1, "evidence": ["r99-00000000"]}, r"facts\[1\].*no record"),
    ],
)
def test_one_bad_fact_writes_nothing(book, bad, message):
    with book.batch():
        with pytest.raises(tallybook.Error, match=message):
            book.record_facts(facts=[{"key": "good", "value": 1}, bad])
        book.record_fact(key="good", value=2)
    assert [one.value for one in book.history(key="good").items] == [2]


def test_each_fact_may_have_its_own_evidence_and_time(book):
    turn, todo = book.record_turn(episode="e", text="I live in Ghent"), book.record_todo(text="x")
    start = datetime(2020, 1, 1, tzinfo=UTC)
    facts = [
        {"key": "a", "value": 1, "valid_from": start},
        {"key": "b", "value": 2, "evidence": [todo.key]},
    ]
    book.record_facts(facts=facts, evidence=[turn.id])
    a, b = book.current().items
    assert (a.evidence, a.episode, a.valid_from) == ([turn.id], "e", start)
    assert b.evidence == [todo.id]
    assert book.record_facts(facts=[]).ids == []


def test_a_retry_writes_nothing_and_must_be_the_same_call(book):
    facts = [{"key": f"k{n}", "value": n} for n in range(3)]
    first = book.record_facts(facts=facts[:2], idempotency_key="load")
    assert book.record_facts(facts=facts[:2], idempotency_key="load") == first
    for other in (facts, facts[:1], facts[1:], []):
        with pytest.raises(tallybook.Conflict, match="idempotency key"):
            book.record_facts(facts=other, idempotency_key="load")
    assert book.current().total == 2


def test_it_reports_reopened_decisions_conflicts_and_a_missing_user(book):
    option = {"label": "Buy", "reason_rejected": "Dear", "reopen_when": [RULE]}
    decision = book.record_decision(title="Tools", chosen="Build", alternatives=[option])
    book.record_fact(key="city", value="Ghent", source_class="human_confirmed")
    book.record_turn(episode="chat", text="Hello", user="ana")
    facts = [{"key": "price", "value": 11}, {"key": "city", "value": "Rome", "episode": "chat"}]
    done = book.record_facts(facts=facts)
    assert [one.decision_id for one in done.reopened] == [decision.id]
    assert done.conflicts == done.ids[1:]
    assert ["belongs to user 'ana'" in one for one in done.warnings] == [True]


def test_a_scoped_book_writes_in_its_scope_and_cannot_cite_beyond_it(book):
    theirs, ana = book.remember(text="Likes tea", user="bo"), book.scoped(user="ana")
    ana.record_facts(facts=[{"key": "city", "value": "Ghent"}])
    assert [one.user for one in book.current(all_scopes=True).items] == ["ana"]
    with pytest.raises(tallybook.NotFound):
        ana.record_facts(facts=[{"key": "k", "value": 1, "evidence": [theirs.id]}])
