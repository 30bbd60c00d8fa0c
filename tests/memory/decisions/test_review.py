import pytest

import tallybook
from support import raw_bytes, sql
from support.decisions import decide, due, state
from tallybook.ledger.transaction import Transaction

BOTH = ["PostgreSQL", "flat files"]


def test_a_changed_fact_reopens_its_alternative_on_both_time_axes(book, path):
    decision = decide(book, at="2026-01-01")
    before = state(book, "deployment", "single-user", valid_from="2026-01-02")
    assert due(book) == []
    fact = state(book, "deployment", "multi-user", valid_from="2026-02-01")
    stored = raw_bytes(path)
    with tallybook.open(path, read_only=True) as reader:
        (item,) = reader.review(project="default").items
        assert (item.decision_id, item.alternatives) == (decision.id, ["PostgreSQL"])
        assert [(one.id, one.value) for one in item.breaches] == [(fact.id, "multi-user")]
        assert due(reader, known_at=before.seq) == []
        assert due(reader, known_at=before.seq, as_of="2026-03-01") == []
        assert due(reader, as_of="2026-01-31") == []
        assert due(reader, as_of="2026-02-01") == [(decision.id, ["PostgreSQL"])]
        assert reader.review(as_of="2025-12-31").examined == 0
    assert raw_bytes(path) == stored
    assert book.verify().verdict == "pass"


@pytest.mark.parametrize("ending", ["missing", "expired", "retracted", "erased"])
def test_a_fact_that_does_not_hold_is_unknown(book, ending):
    decide(book, {"key": "deployment", "operator": "not_equals", "value": "x"})
    if ending != "missing":
        state(book, "deployment", "older", valid_from="2019-01-01")
        valid_to = "2020-02-01" if ending == "expired" else None
        fact = state(book, "deployment", "newer", valid_from="2020-01-01", valid_to=valid_to)
        if ending == "retracted":
            book.retract(id=fact.id)
        if ending == "erased":
            book.erase(ids=[fact.id])
    review = book.review()
    assert review.items == []
    assert [(one.alternative, one.verdict) for one in review.unknowns] == [
        ("PostgreSQL", "unknown")
    ]


@pytest.mark.parametrize(
    "rule",
    [
        {"key": "k", "operator": "matches", "value": 1},
        {"key": "k", "operator": "equals"},
        {"key": "", "value": 1},
        {"key": "k", "value": 1, "oprator": "gte"},
        {"key": "k", "value": float("nan")},
        {"key": "k", "operator": "gte", "value": "many"},
        {"key": "k", "operator": "gte", "value": True},
        {"key": "k", "operator": "gte", "value": 1, "unit": "kg"},
        {"key": "k", "operator": "gte", "value": "5%", "unit": "ms"},
        {"key": "k", "operator": "between", "value": [3, 1]},
        {"key": "k", "operator": "between", "value": [1]},
        {"key": "k", "operator": "between", "value": [1, "2026-01-01"]},
        {"key": "k", "operator": "in", "value": "abc"},
        {"key": "k", "operator": "in", "value": []},
        {"key": "k", "operator": "contains", "value": 1, "unit": "s"},
        "k => 5",
        "k >=",
        "k > many",
        " ",
    ],
    ids=str,
)
def test_a_bad_rule_is_refused_and_nothing_is_written(book, rule):
    size = book.events().total
    with pytest.raises(tallybook.InvalidInput, match="reopen_when"):
        decide(book, rule)
    with pytest.raises(tallybook.InvalidInput, match="reusable_when"):
        book.record_attempt(approach="x", result="failed", reusable_when=[rule])
    assert book.events().total == size


def test_rules_in_short_form_and_in_words(book):
    decision = decide(book, "p95 > 200ms", {"key": "n", "operator": ">=", "value": 5}, "we hire")
    rules = decision.alternatives[0].reopen_when
    assert [(one.operator, one.value) for one in rules[:2]] == [
        ("greater_than", "200ms"),
        ("gte", 5),
    ]
    assert book.review().unknowns_total == 3
    assert due(book, changed_facts=["we hire"]) == [(decision.id, ["PostgreSQL"])]
    assert state(book, "p95", "0.3s").reopened[0].reason == "p95 greater_than 200ms (it is 0.3s)"


def test_supplied_facts_override_stored_ones_and_are_never_acknowledged(book):
    decision = decide(book)
    state(book, "deployment", "multi-user")
    assert due(book, facts={"deployment": "single-user"}) == []
    book.update_decision(id=decision.id, acknowledge=True)
    (item,) = book.review(facts={"deployment": "multi-user"}).items
    assert item.breaches[0].id is None


def test_scope_is_a_filter_and_rules_see_their_own_scope_and_broader_ones(book):
    shared, anas, bos = decide(book), decide(book, user="ana"), decide(book, user="bo")
    elsewhere = decide(book, project="other")
    assert [
        one.decision_id for one in state(book, "deployment", "multi-user", user="ana").reopened
    ] == [anas.id]
    assert due(book) == due(book, user="ana") == [(anas.id, ["PostgreSQL"])]
    state(book, "deployment", "single-user", user="bo")
    assert [one.decision_id for one in state(book, "deployment", "multi-user").reopened] == [
        shared.id
    ]
    assert [one for one, _ in due(book)] == [shared.id, anas.id]
    assert bos.id not in dict(due(book, all_projects=True))
    assert due(book, project="other") == []
    state(book, "deployment", "multi-user", project="other")
    assert elsewhere.id in dict(due(book, all_projects=True))


def test_a_date_or_a_failed_outcome_makes_every_alternative_due(book):
    dated, failed = decide(book, at="2020-01-01", review_after="2020-06-01"), decide(book)
    book.update_decision(id=failed.id, outcome="failed")
    assert dated.stale
    assert due(book) == [(dated.id, BOTH), (failed.id, BOTH)]
    assert due(book, as_of="2020-05-31") == []
    assert [one.id for one in book.decisions(status="stale").items] == [dated.id]
    assert not book.update_decision(id=dated.id, acknowledge=True).stale
    book.update_decision(id=failed.id, acknowledge=True)
    assert due(book) == []
    book.update_decision(id=dated.id, review_after="2021-01-01")
    book.update_decision(id=failed.id, outcome="failed")
    assert due(book) == [(dated.id, BOTH), (failed.id, BOTH)]


@pytest.mark.parametrize("closing", ["abandoned", "archived", "superseded", "retracted"])
def test_a_closed_decision_is_not_due(book, closing):
    decision = decide(book)
    if closing == "retracted":
        book.retract(id=decision.id)
    elif closing == "superseded":
        book.update_decision(id=decision.id, superseded_by=decide(book, "other = 1").id)
    else:
        book.update_decision(id=decision.id, status=closing)
    assert state(book, "deployment", "multi-user").reopened == []
    assert due(book) == []


def test_an_acknowledgement_answers_one_breach_only(book):
    decision = decide(book, "users > 100")
    first = state(book, "users", 150)
    book.update_decision(id=decision.id, acknowledge=True, actor="ana")
    review = book.review()
    assert (review.items, review.acknowledged) == ([], 1)
    assert book.review(include_acknowledged=True).items[0].breaches[0].acknowledged
    assert due(book, known_at=first.seq) != []
    assert state(book, "users", 150).reopened == []
    assert due(book) == []
    assert len(state(book, "users", 200).reopened) == 1
    with pytest.raises(tallybook.Conflict, match="review"):
        book.update_decision(id=decision.id, breaches=[first.id])
    book.update_decision(id=decision.id, acknowledge=True)
    state(book, "users", 5)
    with pytest.raises(tallybook.Conflict, match="nothing to acknowledge"):
        book.update_decision(id=decision.id, acknowledge=True)
    state(book, "users", 200)
    assert due(book) == [(decision.id, ["PostgreSQL"])]


def test_one_of_two_breaches_can_be_acknowledged(book):
    decision = decide(book, "a = 1", "b = 1")
    first, second = state(book, "a", 1), state(book, "b", 1)
    book.update_decision(id=decision.id, breaches=[first.id])
    assert [one.id for one in book.review().items[0].breaches] == [second.id]


def test_an_acknowledgement_holds_no_value_and_goes_with_its_fact(book, path):
    decision = decide(book, {"key": "host", "operator": "not_equals", "value": "localhost"})
    fact = state(book, "host", "zebra-quartz")
    book.update_decision(id=decision.id, acknowledge=True)
    (event,) = book.events(kind="acknowledgement").items
    body = sql(path, "SELECT body FROM bodies WHERE seq = ?", event.seq)[0][0]
    assert body == f'{{"about":"{decision.id}","breaches":["{fact.id}"]}}'
    book.erase(ids=[fact.id])
    assert book.explain(id=event.id).state == "erased"
    assert b"zebra" not in raw_bytes(path)
    assert len(state(book, "host", "zebra-quartz").reopened) == 1
    assert book.verify().verdict == "pass"


def test_a_fact_answers_only_with_what_it_has_just_reopened(book):
    decision = decide(book, "users > 100", at="2020-01-01")
    assert state(book, "users", 50).reopened == []
    assert state(book, "users", 500, valid_from="2021-01-01").reopened == []
    assert state(book, "users", 500, valid_from="2999-01-01").reopened == []
    fact = state(book, "users", 150, idempotency_key="once")
    assert [(one.decision_id, one.alternatives) for one in fact.reopened] == [
        (decision.id, ["PostgreSQL"])
    ]
    assert state(book, "users", 160).reopened == []
    assert state(book, "users", 150, idempotency_key="once").reopened == fact.reopened


def test_facts_in_a_turn_or_a_batch_reopen_decisions(book):
    with book.batch():
        first = decide(book)
        assert state(book, "deployment", "multi-user").reopened[0].decision_id == first.id
    second = decide(book, "users > 100")
    facts = [{"key": "city", "value": "Porto"}, {"key": "users", "value": 150}]
    turn = book.record_turn(episode="e", text="We have 150 users in Porto", facts=facts)
    assert [one.decision_id for one in turn.reopened] == [second.id]


def test_a_fact_that_no_rule_names_does_not_flush_its_batch(book, monkeypatch):
    decide(book)
    flushes, flush = [], Transaction.flush
    monkeypatch.setattr(Transaction, "flush", lambda self: (flushes.append(1), flush(self)))
    with book.batch():
        for number in range(20):
            state(book, f"key{number % 3}", number)
        assert flushes == []


def test_a_weaker_source_can_call_for_review_but_not_rule_it_out(book):
    decide(book)
    strong = state(book, "deployment", "multi-user", source_class="human_confirmed")
    weak = state(book, "deployment", "single-user")
    assert weak.conflict.id == book.current().items[0].conflict.id == strong.id
    review = book.review()
    assert review.items == []
    assert strong.id in review.unknowns[0].why
    strong = state(book, "deployment", "single-user", source_class="human_confirmed")
    assert book.review().unknowns == []
    assert strong.id in state(book, "deployment", "multi-user").reopened[0].reason


def test_both_lists_are_paged(book):
    made = [decide(book, "a = 1", "b = 1", "c = 1").id for _ in range(3)]
    state(book, "a", 1)
    pages = [book.review(limit=2, offset=offset) for offset in (0, 2, 4)]
    assert [one.decision_id for part in pages for one in part.items] == made
    assert [(len(part.unknowns), part.next_offset) for part in pages] == [(2, 2), (2, 4), (2, None)]


def test_a_link_moved_to_another_decision_is_refused(book, path):
    first, second = decide(book), decide(book)
    book.update_decision(id=first.id, status="archived")
    sql(path, "UPDATE links SET target = ? WHERE type = 'about'", second.seq)
    with pytest.raises(tallybook.IntegrityError):
        book.review()


@pytest.mark.parametrize("rule", ["a = 5 and b = 6", "a = x OR y", "a != 'x' && b != 'y'"])
def test_joined_conditions_are_refused(book, rule):
    with pytest.raises(tallybook.InvalidInput, match="several conditions"):
        book.record_attempt(approach="x", result="failed", reusable_when=[rule])


@pytest.mark.parametrize(
    ("rule", "value"),
    [('a = "R and D"', "R and D"), ("a = 'x or y'", "x or y"), ("a = True", True)],
)
def test_the_value_of_a_rule_in_text(book, rule, value):
    book.record_attempt(approach="x", result="failed", reusable_when=[rule])
    assert book.attempts(facts={"a": value}).items[0].reusable


def test_an_empty_query_lists_every_attempt(book):
    book.record_attempt(approach="x", result="failed")
    assert book.attempts(query="").total == 1
