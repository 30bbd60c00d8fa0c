"""What a scoped handle does. test_scoping.py tries every operation for leaks."""

import sqlite3
from contextlib import closing, nullcontext, suppress

import msgspec
import pytest

import tallybook
from tallybook import OutOfScope


@pytest.fixture
def ana(book):
    return book.scoped(user="ana")


def test_it_writes_in_its_scope_and_reads_what_is_shared(book, ana):
    shared = book.record_fact(key="plan", value="free")
    book.record_fact(key="city", value="Porto", user="bo")
    assert [fact.value for fact in ana.current().items] == ["free"]
    own = ana.record_fact(key="plan", value="pro", evidence=[shared.id], user="ana")
    assert own.user == "ana"
    assert [fact.value for fact in ana.current(user=None).items] == ["pro"]
    assert [fact.value for fact in book.current().items] == ["free"]
    assert not hasattr(ana, "close")


@pytest.mark.parametrize("facts", [None, {"evidence": "r99-00000000"}])
def test_the_facts_of_a_review_are_values_and_name_no_records(ana, facts):
    assert ana.review(facts=facts).total == ana.attempts(facts=facts).total == 0


@pytest.mark.parametrize("name", [None, "", 7, "x" * 5000, "\ud800"])
def test_a_missing_or_bad_name_opens_nothing(book, name):
    with pytest.raises(tallybook.InvalidInput):
        book.scoped(user=name)


def test_a_handle_can_only_be_narrowed(book, ana):
    run = ana.scoped(project="shop", run="1")
    fact = run.record_fact(key="step", value=1, agent="buyer")
    assert (fact.project, fact.user, fact.agent, fact.run) == ("shop", "ana", "buyer", "1")
    for wider in ({"project": "default"}, {"run": "2"}, {"all_projects": True}):
        with pytest.raises(OutOfScope):
            run.current(**wider)
    with pytest.raises(OutOfScope):
        ana.scoped(user="bo")
    # It cannot filter by run.
    with pytest.raises(OutOfScope):
        run.events()


def test_a_project_handle_reaches_every_user_there_and_nothing_else(book):
    elsewhere = book.remember(text="tea", project="other")
    shop = book.scoped(project="shop")
    own = shop.remember(text="tea", user="bo")
    assert [hit.id for hit in shop.recall(query="tea", all_scopes=True).items] == [own.id]
    with pytest.raises(tallybook.NotFound):
        shop.explain(id=elsewhere.id)


def test_shared_records_cannot_be_changed(book, ana):
    fact = book.record_fact(key="plan", value="free")
    summary = book.record_summary(text="All is well.")
    todo = book.record_todo(text="Ship")
    size = book.store_info().events
    for change in (
        lambda: ana.retract(id=fact.id),
        lambda: ana.confirm(id=fact.id),
        lambda: ana.reinforce(ids=[fact.id]),
        lambda: ana.erase(ids=[fact.id]),
        lambda: ana.record_summary(text="No.", covers=[summary.id]),
        lambda: ana.update_todo(id=todo.key, status="done"),
        lambda: ana.record_todo(text="Pack", parent=todo.key),
    ):
        with pytest.raises(OutOfScope, match="shared"):
            change()
        with book.batch(), suppress(tallybook.Conflict):
            change()
    assert book.store_info().events == size


def test_a_shared_record_does_not_show_the_turn_that_it_came_from(book, ana):
    turn = book.record_turn(episode="e", text="We close at 5. My pin is 4417.", user="bo")
    fact = book.record_fact(key="closes", value=5, evidence=[turn.id])
    (cited,) = ana.evidence(id=fact.id).items
    assert (cited.text, cited.user) == ("", None)


def test_users_do_not_share_idempotency_keys(book, ana):
    first = book.scoped(user="bo").remember(text="tea", idempotency_key="1")
    own = ana.remember(text="tea", idempotency_key="1")
    assert first.id != own.id == ana.remember(text="tea", idempotency_key="1").id


def test_an_erasure_takes_only_its_own_and_tells_nothing_of_others(book, ana):
    turn = ana.record_turn(episode="e", text="I bank at Triodos.")
    shared = book.record_fact(key="bank", value="Triodos", evidence=[turn.id])
    other = book.remember(text="I bank at Triodos.", user="bo")
    with pytest.raises(tallybook.InvalidInput, match="Say what to erase"):
        ana.erase()
    erasure = ana.erase(text="Triodos")
    assert (erasure.status, [one.id for one in erasure.items]) == ("finished", [turn.id])
    assert other.id not in str(erasure) and erasure.receipt is None
    assert [book.explain(id=one.id).state for one in (shared, other)] == ["live", "live"]
    assert book.prove(id=erasure.id).id == erasure.id


def test_a_hold_still_stops_an_erasure(book, ana):
    memory = ana.remember(text="tea")
    book.hold(user="ana", reason="case-1")
    erasure = ana.erase(user="ana")
    assert erasure.status == "blocked"
    assert [(one.id, one.because) for one in erasure.outstanding] == [(memory.id, "held")]


def test_an_audit_fails_on_anothers_damage_without_naming_it(book, ana):
    own = ana.record_fact(key="city", value="Ghent")
    other = book.remember(text="zanzibar", user="bo")
    book.remember(text="last")
    assert [one.ids for check in ana.audit().checks for one in check.findings] == [[own.id]]
    with closing(sqlite3.connect(book.file)) as db, db:
        for (trigger,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'trigger'"):
            db.execute(f"DROP TRIGGER {trigger}")
        db.execute("UPDATE bodies SET body = replace(body, 'bar', 'baz')")
    assert other.id in str(book.audit(user="ana"))
    report = ana.audit()
    assert report.verdict == "fail"
    assert other.id not in str(report) and "zanzi" not in str(report)


@pytest.mark.parametrize("in_batch", [False, True])
def test_a_write_that_forgets_its_user_is_flagged(book, in_batch):
    with book.batch() if in_batch else nullcontext():
        turn = book.record_turn(episode="e", text="I live in Ghent.", user="ana")
        forgetful = [
            book.record_turn(episode="e", text="Noted.", role="assistant"),
            book.record_fact(key="city", value="Ghent", evidence=[turn.id]),
            book.remember(text="Likes Ghent", episode="e"),
            book.record_decision(title="Move", chosen="Ghent", episode="e"),
            book.record_todo(text="Move", episode="e"),
            book.record_entity(name="Ghent", episode="e"),
        ]
        book.record_turn(episode="group", text="Hi", user="ana")
        book.record_turn(episode="group", text="Hi", user="bo")
        sound = [
            turn,
            book.record_turn(episode="group", text="Hello both"),
            book.record_turn(episode="new", text="Hello"),
            book.record_turn(episode="e", text="Hello", project="other"),
            book.remember(text="No episode"),
        ]
    assert all("'ana'" in one.warning and "every user" in one.warning for one in forgetful)
    assert not any(one.warning or "warning" in msgspec.to_builtins(one) for one in sound)
