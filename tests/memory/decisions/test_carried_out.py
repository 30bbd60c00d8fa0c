def test_a_decision_that_is_carried_out_takes_one_call(book):
    made = {"title": "DB", "chosen": "SQLite", "status": "executed", "idempotency_key": "once"}
    decision = book.record_decision(at="2024-01-01", **made)
    assert decision.status == "executed"
    book.update_decision(id=decision.id, status="validated")
    assert book.record_decision(at="2024-01-01", **made).status == "validated"
    assert book.verify().verdict == "pass"
