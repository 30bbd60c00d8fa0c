"""Recall and context where one thing is very common. Work is counted, never timed."""

from random import Random

import numpy as np
import pytest

import tallybook
from tallybook.ledger.snapshot import Snapshot
from tallybook.projections.state import revisions
from tallybook.projections.tables import ties
from tallybook.recall.best import best_places


def texts(book, query, **arguments):
    return [hit.text for hit in book.recall(query=query, **arguments).items]


def calls(monkeypatch, owner, name):
    """A list that gets the result of each call."""
    results, real = [], getattr(owner, name)

    def counted(*given, **named):
        results.append(real(*given, **named))
        return results[-1]

    monkeypatch.setattr(owner, name, counted)
    return results


def test_a_hub_is_neither_read_whole_nor_passed_through(book, monkeypatch):
    with book.batch():
        book.record_entity(name="Acme")
        for name in (f"p{number}" for number in range(400)):
            book.record_entity(name=name)
            book.link(subject=name, type="works_at", object="Acme")
        book.record_entity(name="Rex")
        book.link(subject="p7", type="owns", object="Rex")
    found = calls(monkeypatch, ties, "find")
    assert texts(book, "who works at Acme", limit=2) == ["p399 works_at Acme", "p398 works_at Acme"]
    assert set(texts(book, "p7", kinds=["entity"])) == {"p7", "Acme", "Rex"}
    assert texts(book, "Acme", kinds=["entity"], limit=2) == ["Acme", "p399"]
    assert max(map(len, found)) <= 100


def test_decisions_that_cannot_be_due_or_shown_are_not_read(book, path, monkeypatch):
    with book.batch():
        last = book.record_decision(title="Queue", chosen="the first")
        for number in range(150):
            made = book.record_decision(title="Queue", chosen=f"q{number}")
            book.update_decision(id=last.id, superseded_by=made.id)
            book.record_decision(title=f"Other {number}", chosen="x", review_after="2999-01-01")
            last = made
    overdue = book.record_decision(title="Overdue", chosen="x", review_after="2020-01-01")
    moved = book.record_decision(title="Moved", chosen="x", review_after="2999-01-01")
    book.update_decision(id=moved.id, review_after="2020-01-01")
    read = calls(monkeypatch, Snapshot, "event")
    with tallybook.open(path, read_only=True) as fresh:
        block = fresh.context(query="queue", budget=1000)
    assert block.text.count("Queue") == 1 and "q149" in block.text
    assert block.text.count("review date has passed") == 2
    assert {overdue.id, moved.id} <= set(block.ids)
    assert len({event.seq for event in read}) < 60


def test_a_decision_is_closed_only_while_its_latest_status_says_so(book):
    made = book.record_decision(title="Queue", chosen="cron")
    book.update_decision(id=made.id, status="planned")
    before = book.remember(text="between").seq
    book.update_decision(id=made.id, status="abandoned")
    assert texts(book, "queue") == []
    assert texts(book, "queue", known_at=before) == ["Queue: chose cron"]


@pytest.mark.parametrize(("cues", "words"), [(500, 80), (25, 80), (500, 3)])
def test_an_old_change_is_found_however_short_the_lists(book, monkeypatch, cues, words):
    monkeypatch.setattr(revisions, "_LISTED_WITH_CUES", cues)
    monkeypatch.setattr(revisions, "_LISTED_WITH_WORDS", words)
    with book.batch():
        book.record_turn(episode="a", text="Our cache is Redis.")
        change = book.record_turn(episode="b", text="Switch from Redis to Valkey.")
        for number in range(30):
            book.record_turn(episode="c", text=f"Rename file{number} to doc{number}.")
            book.record_turn(episode="c", text="Redis came up.")
    (line,) = (one for one in book.context(query="cache").text.splitlines() if "cache" in one)
    assert f"may be replaced: see {change.id}" in line


def test_a_recent_or_dated_match_wins_among_hundreds(book):
    with book.batch():
        book.remember(text="tea new")
        book.remember(text="tea dated", valid_from="2015-03-04")
        for number in range(400):
            book.remember(text=f"tea n{number}", valid_from="2020-01-01")
    assert texts(book, "tea", limit=1) == ["tea new"]
    assert texts(book, "tea in March 2015", limit=1) == ["tea dated"]


@pytest.mark.parametrize("distinct", [2, 5, 1000])
def test_the_best_places_are_those_of_a_full_sort(distinct):
    pick = Random(distinct)
    for size in (0, 5, 64, 700, 3000):
        scores = [pick.randrange(distinct) * (pick.random() < 0.7) for _ in range(size)]
        order = sorted((n for n in range(size) if scores[n]), key=lambda n: (-scores[n], -n))
        for most in (1, 2, 20, 200, None):
            assert best_places(np.array(scores, np.float32), most).tolist() == order[:most]
