from support.decisions import decide, state


def test_explain_shows_what_was_known_and_what_became_of_it(book):
    keys = ("kept", "restated", "changed", "retracted", "erased", "deployment", "cited")
    state(book, "changed", "outdated before the decision")
    state(book, "private", "of a narrower scope", user="ana")
    book.erase(ids=[state(book, "gone", "erased before the decision").id])
    facts = {key: state(book, key, f"first {key}") for key in keys}
    decision = decide(book, evidence=[facts["cited"].id])
    state(book, "later", "learned afterwards", valid_from="2000-01-01")
    state(book, "restated", "first restated")
    newer = state(book, "changed", "second")
    book.retract(id=facts["retracted"].id)
    book.erase(ids=[facts["erased"].id])
    knew = book.explain(id=decision.id).knew
    assert [(one.id, one.role, one.since) for one in knew.items] == [
        (facts["deployment"].id, "rule", "unchanged"),
        (facts["cited"].id, "evidence", "unchanged"),
        *((facts[key].id, "background", key) for key in keys[1:5]),
        (facts["kept"].id, "background", "unchanged"),
    ]
    changed, erased = knew.items[3], knew.items[5]
    assert (changed.value, changed.now_id, changed.now_value) == (
        "first changed",
        newer.id,
        "second",
    )
    assert (erased.key, erased.value, knew.no_longer_current) == (None, None, 4)
    then = book.explain(id=decision.id, known_at=decision.seq).knew
    assert {one.since for one in then.items} == {"unchanged", "erased"}
    assert book.explain(id=decision.id, limit=2, offset=2).knew.items == knew.items[2:4]
    assert book.explain(id=newer.id).knew is None


def test_impact_follows_evidence_rules_and_summaries(book):
    fact = state(book, "deployment", "single-user")
    ruled = decide(book)
    derived = book.record_fact(key="writers", value=1, evidence=[fact.id])
    citing = book.record_decision(title="Locks", chosen="none", evidence=[derived.id])
    attempt = book.record_attempt(approach="x", result="failed", decision=citing.id)
    retry = book.record_attempt(approach="y", result="failed", reusable_when=["deployment = a"])
    backed = book.record_decision(title="Cache", chosen="none")
    outcome = book.update_decision(id=backed.id, outcome="mixed", evidence=[fact.id]).outcome
    turn = book.record_turn(episode="e", text="hello")
    summary = book.record_summary(episode="e", text="1", covers=[turn.id], carries=[derived.id])
    decide(book, project="other")
    state(book, "deployment", "multi-user")
    decide(book)
    impact = book.impact(id=fact.id)
    assert {one.id: (one.depth, one.through, one.rests_on) for one in impact.items} == {
        ruled.id: (1, "rule", fact.id),
        retry.id: (1, "rule", fact.id),
        derived.id: (1, "evidence", fact.id),
        outcome.id: (1, "evidence", fact.id),
        citing.id: (2, "evidence", derived.id),
        summary.id: (2, "summary", derived.id),
        backed.id: (2, "confidence", outcome.id),
        attempt.id: (3, "attempt", citing.id),
    }
    assert impact.counts["decision"] == 3
    assert [one.id for one in book.impact(id=fact.id, known_at=ruled.seq).items] == [ruled.id]
    book.erase(ids=[derived.id])
    assert book.impact(id=fact.id).total == 4
