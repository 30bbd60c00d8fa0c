"""What an agent was shown, beside what was on record."""

import json
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

import tallybook
from support import raw_bytes, sql, verify
from tallybook.ledger.base import clock

ANA = {"user": "ana"}


def decide(book, **where):
    made = book.record_decision(title="Prescribe", chosen="amoxicillin", **ANA | where)
    return book.explain(id=made.id, limit=1000)


def shown_ids(explained):
    return {one.id for one in explained.shown.items} if explained.shown else None


def later(**how_much):
    moment = clock.from_datetime(datetime.now(UTC) + timedelta(**how_much))
    return mock.patch.object(clock, "now", lambda: moment)


@pytest.fixture
def allergy(book):
    return book.record_fact(key="allergy", value="penicillin", sources=["form"], **ANA).id


def test_explain_tells_what_was_shown_from_what_was_only_on_record(book, allergy):
    with book.batch():
        for number in range(300):
            book.record_fact(key=f"setting{number}", value=number, sources=["form"], **ANA)
    memory = book.remember(text="Ana must never be given amoxicillin", **ANA)
    context = book.context(budget=500, **ANA)
    assert "penicillin" not in context.text
    book.record_shown(ids=context.ids, **ANA)

    explained = decide(book)
    assert shown_ids(explained) == set(context.ids) and memory.id in context.ids
    marks = {one.id: one.shown for one in explained.knew.items}
    assert marks[allergy] is False
    assert {one for one, was_shown in marks.items() if was_shown} == {*context.ids} - {memory.id}
    assert explained.knew.not_shown == 302 - len(context.ids)


def test_with_no_showing_nothing_is_marked(book, allergy):
    explained = decide(book)
    assert explained.shown is None and explained.knew.not_shown is None
    assert explained.knew.items[0].shown is None


@pytest.mark.parametrize(
    ("reader", "decider", "counts"),
    [
        ({"user": "bob"}, {}, False),
        ({"user": None}, {}, True),
        ({}, {"user": None}, False),
        ({"project": "other"}, {}, False),
        ({"agent": "a"}, {"agent": "b"}, False),
        ({"agent": "a"}, {}, True),
        ({"episode": "e1"}, {"episode": "e2"}, False),
        ({"episode": "e1"}, {"episode": "e1"}, True),
        ({"episode": "e1"}, {}, True),
        ({}, {"episode": "e1"}, True),
        ({}, {"at": "2020-01-01"}, False),
    ],
)
def test_only_its_own_readers_showings_count(book, allergy, reader, decider, counts):
    book.record_shown(ids=[allergy], **ANA | reader)
    assert shown_ids(decide(book, **decider)) == ({allergy} if counts else None)


def test_an_old_showing_counts_only_within_its_episode(book, allergy):
    book.record_shown(ids=[allergy], episode="e1", **ANA)
    book.record_shown(ids=[book.remember(text="Tea", **ANA).id], **ANA)
    with later(days=2):
        assert shown_ids(decide(book)) is None
        assert shown_ids(decide(book, episode="e1")) == {allergy}


def test_a_decision_outside_an_episode_takes_the_latest_conversation(book, allergy):
    memory = book.remember(text="Tea", **ANA).id
    book.record_shown(ids=[allergy], episode="morning", **ANA)
    book.record_shown(ids=[memory], episode="noon", **ANA)
    explained = decide(book)
    assert shown_ids(explained) == {memory} and "'noon'" in explained.shown.basis


def test_what_is_shown_afterwards_does_not_count_even_in_the_same_commit(book, allergy):
    memory = book.remember(text="Tea", **ANA).id
    with book.batch():
        book.record_shown(ids=[memory], **ANA)
        decision = book.record_decision(title="Prescribe", chosen="rest", **ANA)
        book.record_shown(ids=[allergy], **ANA)
    assert shown_ids(book.explain(id=decision.id)) == {memory}


def test_what_came_before_a_compaction_is_marked(book, allergy):
    memory = book.remember(text="Tea", **ANA).id
    book.record_shown(ids=[allergy, memory], episode="e1", **ANA)
    book.record_shown(ids=[memory], episode="e1", afresh=True, **ANA)
    items = decide(book, episode="e1").shown.items
    assert [(one.id, one.times, one.before_compaction) for one in items] == [
        (memory, 2, False),
        (allergy, 1, True),
    ]


def test_an_erased_showing_leaves_the_question_open(book, allergy):
    showing = book.record_shown(ids=[allergy], **ANA)
    book.record_shown(ids=[], **ANA)
    decision = decide(book).record
    book.erase(ids=[showing.id])
    explained = book.explain(id=decision.id)
    assert explained.shown.showings_erased == 1 and explained.knew.items[0].shown is None


def test_impact_and_subject_say_when_a_record_was_shown(book, allergy):
    memory = book.remember(text="No amoxicillin", evidence=[allergy], **ANA).id
    before = book.subject(**ANA)
    first = book.record_shown(ids=[allergy], **ANA)
    last = book.record_shown(ids=[allergy, memory], user="bob")

    impact = book.impact(id=allergy)
    assert (impact.shown.times, impact.shown.last_showing) == (2, last.id)
    assert (impact.shown.first_at, impact.shown.last_at) == (first.valid_from, last.valid_from)
    assert [(one.id, one.shown.times) for one in impact.items] == [(memory, 1)]
    assert book.impact(id=allergy, known_at=first.seq).shown.times == 1

    subject = book.subject(**ANA)
    assert [one.shown.times for one in subject.items] == [2, 1]
    assert (subject.total, subject.counts, subject.showings) == (2, before.counts, 1)
    assert subject.ids == [*before.ids, first.id]
    assert "2 times, from" in subject.render()


def test_showings_change_no_other_answer(book, allergy, tmp_path):
    turn = book.record_turn(episode="e1", text="I am allergic to penicillin.", **ANA)

    def answers():
        book.export(file=(file := tmp_path / f"{book.store_info().events}.json"), format="json")
        exported = json.loads(file.read_text("utf-8"))
        checks = {check.id: check for check in book.verify().checks}
        return (
            book.context(**ANA),
            [hit.id for hit in book.recall(query="penicillin shown records", **ANA).items],
            book.explain(id=allergy),
            book.list_episodes(),
            book.consolidation(**ANA).tiers,
            [one for one in book.diff(since=0).items if one.kind != "export"],
            {name: one for name, one in exported.items() if isinstance(one, list)},
            [checks[name] for name in ("conservation", "provenance", "completeness")],
            book.erase(ids=[turn.id], dry_run=True).counts,
        )

    before = answers()
    book.record_shown(ids=[allergy, turn.id], **ANA)
    book.record_shown(ids=[allergy], episode="closed at once", afresh=True, **ANA)
    assert answers() == before


def test_a_showing_outlives_its_records_and_goes_with_its_reader(book, path):
    memory = book.remember(text="The office opens at nine")
    book.record_shown(ids=[memory.id], user="zenobia", episode="quillfeather")
    decision_id = decide(book, user="zenobia").record.id
    assert book.erase(ids=[memory.id]).total == 1
    (item,) = book.explain(id=decision_id).shown.items
    assert (item.id, item.state, item.text) == (memory.id, "erased", "")

    book.erase(user="zenobia")
    assert b"zenobia" not in raw_bytes(path) and b"quillfeather" not in raw_bytes(path)
    book.rebuild()
    assert verify(path, probe=["zenobia"]).verdict == "pass"


def test_retention_takes_old_showings_and_showings_keep_nothing_alive(book, allergy):
    book.set_retention(days=30)
    book.record_shown(ids=[allergy], **ANA)
    with later(days=40):
        book.record_shown(ids=[allergy], user="bob")
        assert book.apply_retention().counts == {"fact": 1, "shown": 1}


def test_a_showing_that_was_edited_is_not_believed(book, path, allergy):
    memory = book.remember(text="Tea", **ANA).id
    showing = book.record_shown(ids=[memory], **ANA)
    edit = "UPDATE bodies SET body = replace(body, ?, ?) WHERE seq = ?"
    sql(path, edit, memory, allergy, showing.seq)
    with pytest.raises(tallybook.IntegrityError):
        book.impact(id=allergy)


def test_bad_input_writes_nothing_and_a_retry_writes_once(book, allergy):
    for arguments in ({"ids": ["allergy"]}, {"ids": ["r99-00000000"]}, {"ids": [], "afresh": True}):
        with pytest.raises((tallybook.InvalidInput, tallybook.NotFound)):
            book.record_shown(**arguments)
    with pytest.raises(tallybook.InvalidInput, match="no argument `via`"):
        book.record_shown(ids=[allergy], via="cli")
    first, again = (book.record_shown(ids=[allergy] * 2, idempotency_key="k") for _ in range(2))
    assert first.id == again.id and (first.ids, first.via) == ([allergy], "python")
    assert book.events(kind="shown").total == 1


@pytest.mark.parametrize("is_cited", [False, True])
def test_a_redacted_record_was_still_shown(book, is_cited):
    fact = book.record_fact(key="doctor", value="Dr Quill in Faro", **ANA)
    book.record_shown(ids=[fact.id], **ANA)
    decision = decide(book, evidence=[fact.id] * is_cited).record
    new = book.redact(id=fact.id, text="Quill").replacement_id
    book.record_shown(ids=[new], **ANA)
    explained = book.explain(id=decision.id)
    assert [(one.id, one.shown, one.since) for one in explained.knew.items] == [
        (new, True, "unchanged")
    ]
    assert [one.text for one in explained.shown.items] == ["doctor = Dr [redacted] in Faro"]
    assert (explained.knew.not_shown, book.impact(id=new).shown.times) == (0, 2)
