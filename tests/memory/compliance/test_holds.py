import random
import shutil

import pytest

import tallybook
from support import check, codes, raw_bytes, sql
from tallybook import Conflict, InvalidInput, NotFound
from tallybook.ledger.kinds.records import NoteBody
from tallybook.memory.erasure.destruction import destroy


def said(book, text, **scope):
    return book.record_turn(episode="e1", role="user", text=text, **scope)


def left(result):
    return {one.id: one.because for one in result.outstanding}


def test_a_hold_blocks_erasure_until_it_is_released(book):
    fact = book.record_fact(key="locker", value="4417", user="ana")
    hold = book.hold(user="ana", reason="case-9", actor="legal")
    assert (hold.matches, hold.selectors, hold.released_at) == (1, {"user": "ana"}, None)
    size = book.store_info().events
    blocked = book.erase(user="ana")
    assert (blocked.status, blocked.total, blocked.receipt) == ("blocked", 0, None)
    assert [(one.id, one.hold) for one in blocked.outstanding] == [(fact.id, hold.id)]
    assert book.store_info().events == size

    assert book.release_hold(id=hold.id, reason="settled").released_at is not None
    assert (book.holds().total, book.holds(include_released=True).total) == (0, 1)
    assert book.erase(user="ana").status == "finished"
    assert [book.events(kind=kind).total for kind in ("hold", "hold_release")] == [1, 1]


def test_a_hold_covers_later_records_in_every_project(book):
    book.remember(text="Prefers tea", user="ana")
    book.hold(user="ana", reason="case-9")
    later = book.remember(text="Plays chess", user="ana", project="games", run="r1")
    other = book.remember(text="Plays go", user="bob", project="games")
    result = book.erase(project="games")
    assert ([one.id for one in result.items], left(result)) == ([other.id], {later.id: "held"})


def test_the_terms_of_a_standing_hold_cannot_be_erased(book, path):
    book.remember(text="Prefers tea", user="anastasia")
    hold = book.hold(user="anastasia", reason="dispute of anastasia")
    assert {one.kind for one in book.erase(text="anastasia").outstanding} == {"memory", "note"}
    assert book.holds().items[0].selectors == {"user": "anastasia"}
    book.release_hold(id=hold.id)
    assert book.erase(text="anastasia").counts == {"memory": 1, "note": 2}
    assert b"anastasia" not in raw_bytes(path)
    assert book.holds(include_released=True).items[0].selectors == {}


def test_what_a_held_record_rests_on_is_held_too(book):
    turn = said(book, "My locker is 4417")
    fact = book.record_fact(key="locker", value="4417", evidence=[turn.id])
    summary = book.record_summary(episode="e1", text="A locker.", carries=[fact.id])
    book.retract(id=fact.id)
    book.hold(ids=[summary.id], reason="case-9")
    result = book.erase(project="default")
    assert result.status == "blocked"
    assert [one.kind for one in result.outstanding] == ["turn", "fact", "summary", "retraction"]


def test_nothing_is_erased_through_a_held_record(book):
    fact = book.record_fact(key="locker", value="4417")
    book.record_summary(episode="e1", text="A locker.", carries=[fact.id])
    book.hold(ids=[fact.id], reason="case-9")
    assert book.erase(ids=[fact.id]).total == 0


def test_a_fact_goes_although_its_turn_is_held(book):
    turn = said(book, "My locker is 4417")
    fact = book.record_fact(key="locker", value="4417", evidence=[turn.id])
    book.hold(ids=[turn.id], reason="case-9")
    result = book.erase(ids=[fact.id])
    assert (result.total, left(result), result.mentions) == (1, {turn.id: "held"}, [turn.id])


@pytest.mark.causes("probe_under_hold")
def test_a_probe_found_only_under_a_hold_warns(book):
    book.remember(text="Locker 4417", user="ana")
    book.hold(user="ana", reason="case-9")
    assert check(book.verify(probe=["9999"]), "deletion").status == "pass"
    report = book.verify(probe=["4417"])
    assert (report.verdict, codes(report, "deletion")) == ("warn", {"probe_under_hold"})
    book.remember(text="Also 4417", user="bob")
    report = book.verify(probe=["4417"])
    assert report.verdict == "fail"
    assert codes(report, "deletion") == {"probe_under_hold", "probe_in_record"}


def test_editing_the_projections_does_not_lift_a_hold(book, path):
    fact = book.record_fact(key="locker", value="4417", user="ana")
    book.hold(user="ana", reason="case-9")
    sql(path, "UPDATE scopes SET user = 'bob'")
    assert book.erase(ids=[fact.id]).status == "blocked"


def test_no_other_way_to_erase_passes_a_hold(book):
    fact = book.record_fact(key="locker", value="4417")
    book.hold(key="locker", reason="case-9")
    with pytest.raises(Conflict, match="legal hold"), book._store.write() as transaction:
        destroy(
            transaction, [transaction.event(fact.seq)], selectors=("imported",), note=NoteBody()
        )
    assert book.current().total == 1


def test_an_older_copy_does_not_keep_a_hold_whose_terms_were_erased(path, tmp_path):
    with tallybook.open(path) as book:
        book.remember(text="Prefers tea", user="ana")
        hold = book.hold(user="ana", reason="case-9")
    shutil.copy(path, tmp_path / "old.db")
    with tallybook.open(path) as book:
        book.release_hold(id=hold.id)
        book.erase(text="ana")
    shutil.copy(tmp_path / "old.db", path)
    with tallybook.open(path) as book:
        assert book.adopt().erased_again == 2
        assert book.holds().total == 0
        assert book.verify(probe=["ana"]).verdict == "pass"


@pytest.mark.parametrize(
    ("selectors", "error"),
    [
        ({}, InvalidInput),
        ({"ids": []}, InvalidInput),
        ({"text": "!!"}, InvalidInput),
        ({"user": "anna"}, NotFound),
        ({"ids": ["r9-00000000"]}, NotFound),
    ],
)
def test_a_hold_that_would_protect_nothing_is_refused(book, selectors, error):
    book.remember(text="Prefers tea", user="ana")
    with pytest.raises(error):
        book.hold(reason="case-9", **selectors)
    assert book.store_info().events == 2


def test_only_a_hold_is_released_and_only_once(book):
    gone, kept = book.remember(text="Prefers tea"), book.remember(text="Plays chess")
    book.erase(ids=[gone.id])
    with pytest.raises(Conflict, match="already erased"):
        book.hold(ids=[gone.id], reason="case-9")
    with pytest.raises(InvalidInput, match="not a hold"):
        book.release_hold(id=kept.id)
    hold = book.hold(ids=[kept.id], reason="case-9")
    assert book.release_hold(id=hold.id) == book.release_hold(id=hold.id)


def test_only_the_previewed_records_go(book):
    first = book.remember(text="Prefers tea", user="ana")
    turn = said(book, "Hello", user="ana")
    previewed = [one.id for one in book.erase(user="ana", dry_run=True).items]
    new = book.remember(text="Plays chess", user="ana")
    summary = book.record_summary(episode="e1", text="A greeting.", covers=[turn.id])
    result = book.erase(user="ana", previewed=previewed)
    assert [one.id for one in result.items] == [first.id]
    assert left(result) == {
        turn.id: "has_new_dependent",
        new.id: "newly_matching",
        summary.id: "newly_matching",
    }
    assert book.erase(user="ana", previewed=[]).status == "blocked"
    assert check(book.verify(), "deletion").status == "pass"


@pytest.mark.parametrize("seed", range(12))
def test_no_erasure_takes_a_held_record_or_strands_a_dependent(book, seed):
    chance = random.Random(seed)
    turns, facts, records = [], [], []
    with book.batch():
        for number in range(24):
            user = chance.choice(["ana", "bob", "eve"])
            cited = [one.id for one in chance.sample(turns, min(len(turns), 2))]
            if number % 3 == 0:
                turns.append(made := said(book, f"turn {number}", user=user))
            elif number % 3 == 1:
                made = book.record_fact(key=f"k{number}", value=1, evidence=cited[:1], user=user)
                facts.append(made)
            else:
                carried = [chance.choice(facts).id]
                made = book.record_summary(
                    episode="e1", text=f"s{number}", covers=cited, carries=carried, user=user
                )
            records.append(made.id)
    held = chance.sample(records, 2)
    book.hold(ids=held, reason="case-9")
    previewed = chance.sample(records, 18)
    result = book.erase(project="default", previewed=previewed)
    erased = {one.id for one in result.items}
    assert erased <= set(previewed) - set(held)
    assert erased | left(result).keys() == set(records)
    assert "dependent_survives" not in codes(book.verify(only=["deletion"]))
