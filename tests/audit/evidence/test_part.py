"""An audit of a part finds in it what a whole audit does, and nothing else."""

import contextlib
import os
import random

import pytest

import tallybook
from support import codes, sql, verify
from support.ledgers import copy_file
from tallybook.audit.evidence import examination
from tallybook.projections.tables import catalog

USERS = ("ana", "bo", None)
CITIES = ("Porto", "Ghent", "Oslo", "Turin")
SEEDS = int(os.environ.get("TALLYBOOK_PART_SEEDS", "6"))


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(examination, "is_quicker_in_part", lambda *_, **__: True)


def findings(report):
    return {(f.code, *f.ids[:1]) for one in report.checks for f in one.findings}


def write_at_random(book, dice, written, steps):
    """Careless on purpose, so that every sort of warning comes and goes."""

    def some(*kinds):
        own = [one.id for one, whose in written if one.kind in kinds and whose in (user, None)]
        return dice.sample(own, min(len(own), dice.randint(1, 2)))

    def dismiss():
        warnings = sorted(f.id for one in book.verify().checks for f in one.findings if f.id)
        return book.dismiss(finding=dice.choice(warnings), reason="seen")

    for _ in range(steps):
        user, city = dice.choice(USERS), dice.choice(CITIES)
        speaker, other = dice.sample(("Mira", "Tom", "Ivo"), 2)
        said = {"episode": f"e{dice.randint(1, 4)}", "user": user, "author": speaker}
        cited = {"evidence": some("turn"), "user": user}
        one = "".join(some("fact", "turn", "memory")[:1])
        fact = {"key": dice.choice(("city", "home")), "value": city, "user": user}
        year = f"{dice.randint(2001, 2020)}-01-01"
        moves = [
            *[(book.record_turn, {"text": f"My city is {city}.", **said})] * 3,
            (book.record_turn, {"text": "Noted.", "role": "assistant", **said, "user": None}),
            *[(book.record_fact, {**fact, "evidence": some("turn")})] * 3,
            (book.record_fact, {**fact, "valid_from": year}),
            (book.remember, {"text": f"Likes {city}", "tags": [city], "user": user}),
            (book.remember, {"text": f"Flies to {city}", "pinned": True, "user": user}),
            (book.reinforce, {"ids": some("memory"), "user": user}),
            (book.retract, {"id": "".join(some("fact", "turn", "summary")[:1])}),
            (book.erase, {"ids": some("fact", "turn", "memory", "dismissal")[:1]}),
            (dismiss, {}),
            (book.record_turn, {"text": f"I sold my kayak to a dentist from {city}.", **said}),
            (book.remember, {"text": f"{other} sold a kayak to a dentist.", **cited}),
            dice.choice(
                [
                    (book.redact, {"id": one, "text": city}),
                    (book.confirm, {"id": one}),
                    (book.hold, {"ids": [one], "reason": "case"}),
                    (book.record_decision, {"title": "Where", "chosen": city, **cited}),
                    (book.record_todo, {"text": f"Visit {city}", "user": user}),
                ]
            ),
            (book.record_entity, {"name": speaker, "observations": [f"In {city}"], **cited}),
            (book.link, {"subject": speaker, "type": "knows", "object": other, "user": user}),
        ]
        summary = {"text": f"In {city}.", "covers": some("turn", "summary"), "user": user}
        moves += [
            (book.record_summary, {**summary, "carries": some("fact")[: dice.randint(0, 1)]})
        ] * 2
        move, arguments = dice.choice(moves)
        with contextlib.suppress(tallybook.Error, IndexError):
            if hasattr(made := move(**arguments), "kind"):
                written.append((made, user))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_new_finding_is_found_and_none_is_made_up(book, monkeypatch, seed):
    dice, written = random.Random(seed), []
    write_at_random(book, dice, written, 30)
    before = book.verify(limit=1000)
    for _ in range(8):
        write_at_random(book, dice, written, dice.randint(1, 5))
        whole, since = book.verify(limit=1000), book.verify(since=before.checkpoint, limit=1000)
        assert "Not looked at" in since.covers
        new = findings(whole) - findings(before)
        if whole.overview.erasures_total > before.overview.erasures_total:
            # An erased record may have held an older turn's words without citing it.
            assert "relied on the words of a newly erased one" in since.covers
            new = {one for one in new if one[0] not in ("uncaptured_statement", "little_kept")}
        assert new <= findings(since) <= findings(whole)
        before = whole
    with contextlib.suppress(tallybook.NotFound):
        in_part = book.verify(user="ana", limit=1000)
        monkeypatch.setattr(examination, "is_quicker_in_part", lambda *_, **__: False)
        whole = book.verify(user="ana", limit=1000)
        assert (bool(in_part.caveat), whole.caveat) == (True, None)
        assert in_part.checks[3:] == whole.checks[3:]
        assert findings(in_part) == findings(whole)


def test_an_older_record_is_judged_again_when_its_conversation_goes_on(book):
    turn = book.record_turn(episode="e", author="Mira", text="I sold my kayak to a dentist.")
    book.record_turn(episode="e", author="Mira", text="Tom will be sad.")
    book.remember(text="Tom sold a kayak to a dentist.", evidence=[turn.id])
    before = book.verify()
    book.record_turn(episode="e", author="Tom", text="Oh no.")
    assert "wrong_speaker" in codes(book.verify(since=before.checkpoint)) - codes(before)


def test_any_change_to_a_row_of_a_new_event_is_caught(path, tmp_path):
    with tallybook.open(path) as book:
        start = book.checkpoint().text
        write_at_random(book, random.Random(1), [], 60)
    tables = [table for one in catalog.PROJECTIONS for table in one.tables]
    tried = 0
    for table in (one for one in tables if sql(path, f"SELECT 1 FROM {one.name}")):
        key, seq = table.primary_key, table.seq_column
        last = f"({key}) = (SELECT {key} FROM {table.name} ORDER BY {seq} DESC LIMIT 1)"
        for edit in (f"DELETE FROM {table.name}", f"UPDATE {table.name} SET {seq} = 9999"):
            sql(copy := copy_file(path, tmp_path / "copy.db"), f"{edit} WHERE {last}")
            assert "projection_missing" in codes(verify(copy, since=start)), edit
            tried += 1
    assert tried >= 16


@pytest.mark.parametrize(
    "planted",
    [
        "INSERT INTO retractions VALUES (?1, 0, ?2)",
        "INSERT INTO versions VALUES (?1, 4e18, ?2)",
        "INSERT INTO links VALUES (?1, 'about', ?2)",
        "INSERT INTO confirmations VALUES (?1, 0, ?2, 3)",
        "UPDATE records SET scope = ?1 WHERE seq = ?2",
    ],
)
def test_a_row_about_a_new_record_cannot_hide_under_an_old_one(book, path, planted):
    old, start = book.remember(text="Prefers tea"), book.checkpoint().text
    new = book.record_fact(key="city", value="Ghent", sources=["a form"], user="ana")
    sql(path, planted, new.seq, old.seq)
    assert "projection_differs" in codes(book.verify(since=start))
    assert "projection_differs" in codes(book.verify(user="ana"))


def test_an_older_value_that_a_new_one_should_have_ended_is_caught(book, path):
    old, start = book.record_fact(key="city", value="Porto"), book.checkpoint().text
    book.record_fact(key="city", value="Ghent")
    sql(path, "UPDATE records SET until = 9e18 WHERE seq = ?", old.seq)
    assert "projection_differs" in codes(book.verify(since=start))


def test_a_key_written_while_its_older_value_was_hidden_is_caught(book, path):
    old, start = book.record_fact(key="city", value="Porto"), book.checkpoint().text
    sql(path, "UPDATE records SET key = 'hidden' WHERE seq = ?", old.seq)
    book.record_fact(key="city", value="Ghent")
    sql(path, "UPDATE records SET key = 'city' WHERE seq = ?", old.seq)
    assert "ambiguous_name" in codes(book.verify(since=start))


def test_a_new_record_filed_under_another_word_is_caught_beside_its_neighbours(book, path):
    start = book.checkpoint().text
    _, middle, _ = (book.remember(text=f"Prefers tea {number}") for number in range(3))
    delete = "INSERT INTO search (search, rowid, text) VALUES ('delete', ?, 'Prefers tea 1')"
    sql(path, delete, middle.seq)
    sql(path, "INSERT INTO search (rowid, text) VALUES (?, 'Prefers gin 1')", middle.seq)
    assert ("projection_missing", middle.id) in findings(
        book.verify(since=start, only=["anchor", "replay"])
    )
