import pytest

import tallybook
from support import raw_bytes
from support.decisions import decide, due, state

WAYS = {
    "proposed": ([], "planned in_progress abandoned archived"),
    "planned": (["planned"], "in_progress abandoned archived"),
    "in_progress": (["in_progress"], "executed failed abandoned archived"),
    "executed": (["in_progress", "executed"], "validated failed reconsidered archived"),
    "validated": (["in_progress", "executed", "validated"], "reconsidered archived"),
    "failed": (["in_progress", "failed"], "reconsidered abandoned archived"),
    "reconsidered": (
        ["in_progress", "failed", "reconsidered"],
        "planned in_progress abandoned archived",
    ),
    "abandoned": (["abandoned"], "archived"),
    "archived": (["archived"], ""),
}


def standing(book, decision, **options):
    return book.explain(id=decision.id, **options).record


@pytest.mark.parametrize("start", WAYS)
def test_only_legal_transitions_are_accepted(book, start):
    way, legal = WAYS[start]
    accepted = set()
    with book.batch():
        for target in [*WAYS, "stale", "superseded", "done"]:
            decision = decide(book)
            for status in way:
                book.update_decision(id=decision.id, status=status)
            try:
                accepted.add(book.update_decision(id=decision.id, status=target).status)
            except (tallybook.Conflict, tallybook.InvalidInput):
                assert standing(book, decision).status == start
    assert accepted == {start, *legal.split()}


def test_a_stale_decision_can_be_reconsidered(book):
    decision = decide(book, review_after="2020-01-01")
    updated = book.update_decision(id=decision.id, status="Reconsidered", review_after="2999-01-01")
    assert (updated.status, updated.stale) == ("reconsidered", False)


def test_each_change_has_its_own_actor_and_time(book):
    decision = decide(book, actor="architect", at="2026-01-01")
    book.update_decision(id=decision.id, status=" In-Progress", actor="builder", at="2026-02-01")
    book.update_decision(id=decision.id, status="in_progress", actor="nobody")
    book.update_decision(id=decision.id, outcome="successful", actor="tester", at="2026-03-01")
    decide(book, actor="builder")
    history = [("decision", "architect"), ("decision_status", "builder"), ("outcome", "tester")]
    assert [(one.kind, one.actor) for one in book.events(record=decision.id).items] == history
    assert [(one.kind, one.actor) for one in book.decision_history(id=decision.id).items] == history
    assert [one.kind for one in book.events(actor="builder").items] == [
        "decision_status",
        "decision",
    ]
    (change,) = book.events(actor="builder", record=decision.id).items
    assert book.events(kind="decision", since=change.recorded_at).total == 1
    assert book.events(record=decision.id, until=change.recorded_at).total == 2
    assert standing(book, decision, as_of="2026-01-15").status == "proposed"
    assert standing(book, decision, as_of="2026-02-15").outcome is None
    assert standing(book, decision, known_at=decision.seq).status == "proposed"
    for at in ("2025-01-01", "2026-01-20", "2999-01-01"):
        with pytest.raises(tallybook.InvalidInput, match="`at`"):
            book.update_decision(id=decision.id, status="executed", at=at)


def test_outcomes_and_evidence_move_confidence(book):
    decision = decide(book)

    def confidence(**change):
        return book.update_decision(id=decision.id, **change).confidence

    assert confidence(outcome="successful", source_class="production_verified") == 0.7
    assert confidence(outcome="mixed", source_class="tool_observed") == 0.43
    load_test = {"evidence_key": "load", "reason": "load test", "source_class": "human_confirmed"}
    assert confidence(new_evidence="supports", **load_test) == 0.6
    assert confidence(new_evidence="supports", **load_test) == 0.6
    with pytest.raises(tallybook.Conflict):
        confidence(new_evidence="contradicts", **load_test)
    assert confidence(new_evidence="contradicts", reason="a slow query") == 0.5
    assert confidence(outcome="unknown") == 0.57
    deltas = [one.delta for one in book.decision_history(id=decision.id).items]
    assert deltas == [0, 0.2, -0.27, 0.17, -0.1, 0.07]
    assert standing(book, decision).initial_confidence == 0.5


def test_confidence_is_clamped_once(book):
    decision = decide(book, confidence=1)
    assert book.update_decision(id=decision.id, outcome="successful").confidence == 1
    assert (
        book.update_decision(id=decision.id, new_evidence="contradicts", reason="x").confidence == 1
    )


def test_supersession(book):
    old, new, closed = decide(book), decide(book), decide(book)
    book.update_decision(id=closed.id, status="abandoned")
    for wrong in (old, closed, decide(book, project="other"), state(book, "k", 1)):
        with pytest.raises((tallybook.Conflict, tallybook.InvalidInput)):
            book.update_decision(id=old.id, superseded_by=wrong.id)
    for _ in range(2):
        updated = book.update_decision(id=old.id, superseded_by=new.id)
    assert (updated.status, updated.superseded_by) == ("superseded", new.id)
    assert book.decision_history(id=old.id).total == 2
    assert book.explain(id=old.id).replaced_by.id == new.id
    assert standing(book, new).supersedes == [old.id]
    with pytest.raises(tallybook.Conflict):
        book.update_decision(id=new.id, superseded_by=old.id)
    book.erase(ids=[new.id])
    explained = book.explain(id=old.id)
    assert (explained.record.status, explained.replaced_by.state) == ("superseded", "erased")
    assert book.verify().verdict == "pass"


def test_erasing_a_change_brings_nothing_older_back(book, path):
    decision = decide(book)
    book.update_decision(id=decision.id, outcome="failed")
    book.update_decision(id=decision.id, status="planned", outcome="successful", actor="Zebulon")
    book.update_decision(id=decision.id, new_evidence="supports", reason="Zebulon says so")
    assert book.erase(text="Zebulon").total == 3
    now = standing(book, decision)
    assert (now.status, now.outcome.state, now.confidence) == ("planned", "erased", 0.5)
    assert due(book) == []
    assert b"Zebulon" not in raw_bytes(path)
    assert book.verify().verdict == "pass"


def test_a_decision_is_erased_with_its_changes_and_its_rule_keys(book, path):
    decision = decide(book, "quokka_count > 1", idempotency_key="d")
    change = {"id": decision.id, "outcome": "failed", "lessons": ["wombat"], "idempotency_key": "u"}
    book.update_decision(**change)
    attempt = book.record_attempt(approach="WAL", result="failed", decision=decision.id)
    assert book.erase(text="reopen_when", dry_run=True).total == 0
    book.erase(text="quokka_count")
    assert not any(word in raw_bytes(path) for word in (b"quokka", b"wombat", b"PostgreSQL"))
    assert decide(book, "quokka_count > 1", idempotency_key="d").state == "erased"
    assert book.update_decision(**change).state == "erased"
    assert book.decision_history(id=decision.id).items == []
    assert [one.id for one in book.attempts().items] == [attempt.id]
    assert book.verify().verdict == "pass"


def test_a_retried_update_writes_nothing(book):
    decision = decide(book)
    state(book, "deployment", "multi-user")
    change = {"id": decision.id, "status": "planned", "acknowledge": True, "idempotency_key": "k"}
    book.update_decision(**change)
    book.update_decision(id=decision.id, status="in_progress")
    size = book.events().total
    assert book.update_decision(**change).status == "in_progress"
    for other in (
        {"status": None},
        {"outcome": "failed"},
        {"status": "archived"},
        {"id": decision.id, "actor": "x"},
    ):
        with pytest.raises(tallybook.Conflict, match="idempotency"):
            book.update_decision(**change | other)
    assert book.events().total == size


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"lessons": ["x"], "status": "planned"},
        {"new_evidence": "supports"},
        {"evidence_key": "k", "status": "planned"},
        {"outcome": "successful", "status": "validated"},
        {"status": "planned", "review_after": "soon"},
        {"status": "planned", "evidence": ["r99-00000000"]},
    ],
    ids=str,
)
def test_a_bad_update_writes_none_of_its_parts(book, change):
    decision = decide(book)
    with pytest.raises(tallybook.Error):
        book.update_decision(id=decision.id, **change)
    assert book.decision_history(id=decision.id).total == 1


def test_decisions_and_lessons_are_found_again(book):
    storage, queue = decide(book), book.record_decision(title="Queue", chosen="Redis")
    outcome = book.update_decision(id=queue.id, outcome="mixed", lessons=["evictions"]).outcome
    assert [one.id for one in book.decisions().items] == [queue.id, storage.id]
    assert [one.id for one in book.decisions(query="postgresql").items] == [storage.id]
    assert book.recall(query="PostgreSQL").items[0].id == storage.id
    assert book.recall(query="evictions").items[0].id == outcome.id


def test_a_failed_attempt_is_found_with_its_rules_judged(book):
    failed = book.record_attempt(
        approach="Enable WAL on the NFS share",
        result="failed",
        lesson="WAL needs shared memory",
        reusable_when=["disk = local", "writers <= 1"],
    )
    fine = book.record_attempt(approach="Use WAL locally", result="succeeded", observed="No error")

    def found(**options):
        (attempt,) = book.attempts(
            query="enabling WAL", result="failed", agent="b", **options
        ).items
        return attempt

    assert (found().id, found().lesson) == (failed.id, "WAL needs shared memory")
    earlier = state(book, "disk", "local")
    assert [one.verdict for one in found().conditions] == ["true", "unknown"]
    assert not found().reusable
    assert found(facts={"writers": 1}).reusable
    state(book, "writers", 1)
    assert found().reusable
    assert not found(known_at=earlier.seq).reusable
    state(book, "writers", 4, source_class="human_confirmed")
    state(book, "writers", 1)
    assert not found().reusable
    assert not fine.reusable
    assert book.attempts(query='kafka" OR *').items == []
