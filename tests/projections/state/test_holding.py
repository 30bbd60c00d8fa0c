"""The three forms of "this record holds" agree: for one header, in SQL, and over arrays."""

import random
from collections import Counter

import pytest

from tallybook.projections.state.standing import moment_of, standing_of
from tallybook.projections.state.view import View
from tallybook.projections.tables import records
from tallybook.projections.tables.names import ScopeFilter
from tallybook.recall.candidates import candidates
from tallybook.recall.filters import Filters

# Few, so that starts, ends and questions often fall on the same instant.
TIMES = ["2001-01-01", "2002-01-01", "2003-01-01", "2004-01-01", "2998-01-01", "2999-01-01"]
KINDS = ("fact", "memory", "turn", "summary")


def write_one(book, rng, alive):
    """`alive` has the ids of the records that are not erased, with their kinds."""
    start, end = sorted(rng.sample(TIMES, 2))
    validity = rng.choice(
        [{}, {"valid_from": start}, {"valid_from": start, "valid_to": end}, {"valid_to": TIMES[-1]}]
    )
    kind = rng.choice([*KINDS, "fact", "retraction", "erasure"] if alive else KINDS)
    text, at = f"text {rng.random()}", rng.choice([None, *TIMES])
    if kind == "fact":
        alive[book.record_fact(key=rng.choice("ab"), value=text, **validity).id] = kind
    elif kind == "memory":
        alive[book.remember(text=text, key=rng.choice([None, "a"]), **validity).id] = kind
    elif kind == "turn":
        alive[book.record_turn(episode="e", text=text, at=at).id] = kind
    elif kind == "summary":
        earlier = [one for one in alive if alive[one] == kind]
        covers = rng.sample(earlier, min(len(earlier), rng.randrange(3)))
        alive[book.record_summary(text=text, covers=covers).id] = kind
    elif kind == "retraction":
        book.retract(id=rng.choice([*alive]), at=at)
    elif erasable := [one for one in alive if alive[one] != "summary"]:
        book.erase(ids=[erased := rng.choice(erasable)])
        del alive[erased]


def compare(snapshot, moment):
    """Returns the states that it met."""
    view = View(snapshot, ScopeFilter("default"), moment)
    headers = [one.header for one in snapshot.events(1, moment.known) if one.header.kind in KINDS]
    states = {header.seq: standing_of(snapshot, header, moment).state for header in headers}
    by_header = {seq for seq, state in states.items() if state == "live"}
    assert set(candidates(view, Filters(kinds=KINDS)).seqs.tolist()) == by_header, moment
    # The SQL leaves it to its callers to drop a summary that another one covers.
    by_sql = set(records.find(snapshot.db, view.holding(*KINDS)))
    covered = {seq for one in headers if one.seq in by_sql for seq in one.linked("covers")}
    assert by_sql - covered == by_header, moment
    return states.values()


@pytest.mark.parametrize("seed", range(6))
def test_the_three_forms_agree_at_every_moment(book, seed):
    rng, alive, met = random.Random(seed), {}, Counter()
    for _ in range(60):
        write_one(book, rng, alive)
        # After every write, so that recall's cached arrays are extended as well as made anew.
        with book._store.read() as snapshot:
            for as_of in (None, *rng.sample(TIMES, 2)):
                for known_at in (None, rng.randint(1, snapshot.size)):
                    met.update(compare(snapshot, moment_of(snapshot, as_of, known_at)))
    assert met.keys() == {"live", "scheduled", "expired", "superseded", "retracted", "erased"}
