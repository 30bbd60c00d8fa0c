"""Trust as it decays, and conflicts between sources."""

import pytest

from support import sql
from tallybook import Conflict, IntegrityError, InvalidInput
from tallybook.memory.core.arguments import view_of
from tallybook.projections.tables import trust

HUMAN = {"source_class": "human_confirmed"}
TOOL = {"source_class": "tool_observed"}


def trust_at(book, day, **options):
    return book.entities(as_of=day, **options).items[0].trust


def conflicts(book, **options):
    tasks = book.worklist(**options).conflicts.items
    return [tuple(node.label.removeprefix("k = ") for node in task.nodes) for task in tasks]


def test_trust_halves_until_it_is_confirmed(book):
    ada = book.record_entity(name="Ada", confidence=0.8, valid_from="2020-01-01")
    assert [trust_at(book, day) for day in ("2020-01-01", "2020-01-31", "2020-03-01")] == [
        0.8,
        0.4,
        0.2,
    ]
    assert trust_at(book, "2020-03-01", half_life_days=60) == 0.4
    assert (book.entities().total, book.entities(min_trust=0.01).total) == (1, 0)
    confirmation = book.confirm(id=ada.id, at="2020-01-31")
    assert [trust_at(book, day) for day in ("2020-01-16", "2020-03-01")] == [0.5657, 0.4]
    assert trust_at(book, "2020-03-01", known_at=ada.seq) == 0.2
    book.erase(ids=[confirmation.id])
    assert trust_at(book, "2020-03-01") == 0.2
    assert book.confirm(id=ada.id).trust == 0.8
    assert book.verify().verdict == "pass"


def test_no_confidence_stays_none_and_bad_ones_are_refused(book):
    assert book.record_entity(name="Ada", confidence=0).trust == 0
    for bad in (7, -1, float("nan")):
        with pytest.raises(InvalidInput):
            book.record_entity(name="Bo", confidence=bad)
    with pytest.raises(InvalidInput):
        book.entities(half_life_days=0)


def test_only_what_holds_can_be_confirmed(book):
    old = book.record_fact(key="k", value=1)
    new = book.record_fact(key="k", value=2)
    with pytest.raises(Conflict, match="superseded"):
        book.confirm(id=old.id)
    with pytest.raises(InvalidInput, match="future"):
        book.confirm(id=new.id, at="2999-01-01")


def test_the_bulk_reader_agrees_with_the_proved_one(book, path):
    for day in range(1, 20):
        fact = book.record_fact(
            key=f"k{day}", value=1, confidence=day / 19, valid_from=f"2020-01-{day:02}"
        )
        if day % 3 == 0:
            book.confirm(id=fact.id, at=f"2020-02-{day:02}")
    assert sql(path, "SELECT count(*) FROM weights") == [(18,)]
    with book._store.read() as snapshot:
        view = view_of(snapshot, {"as_of": "2020-02-10"})
        bulk = trust.trusts(snapshot.db, view.holding("fact"), view.moment, 7)
        proved = {
            n: trust.trust_of(snapshot, snapshot.event(n), view.moment, 7).value for n in bulk
        }
    assert (len(bulk), bulk) == (19, proved)


def test_a_forged_confirmation_is_not_served(book, path):
    ada = book.record_entity(name="Ada", valid_from="2020-01-01")
    book.confirm(id=book.record_entity(name="Bo").id)
    sql(path, "UPDATE confirmations SET target = ?", ada.seq)
    with pytest.raises(IntegrityError):
        book.entities(name="Ada")


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ([("a", HUMAN), ("b", {})], [("b", "a")]),
        ([("a", HUMAN), ("b", {}), ("b", {})], [("b", "a")]),
        ([("a", HUMAN), ("a", {}), ("b", TOOL), ("c", {})], [("c", "a")]),
        ([("a", {}), ("b", {"confidence": 0.1})], [("b", "a")]),
        ([(1, HUMAN), (True, {})], [("true", "1")]),
        ([(1, HUMAN), (1.0, {})], []),
        ([("a", {}), ("b", {"confidence": 0.9})], []),
        ([("a", {}), ("b", HUMAN)], []),
        ([("a", HUMAN), ("b", {}), ("a", {})], []),
        ([("a", HUMAN), ("b", {}), ("c", HUMAN)], []),
        ([("a", HUMAN | {"valid_from": "2020-01-01", "valid_to": "2021-01-01"}), ("b", {})], []),
        ([("b", {}), ("a", HUMAN | {"valid_from": "2020-01-01"})], [("b", "a")]),
        ([("a", HUMAN), ("a", {}), ("b", {"user": "bo"})], [("b", "a")]),
        ([("a", HUMAN | {"user": "cy"}), ("b", {"user": "bo"})], []),
        ([("a", HUMAN | {"project": "other"}), ("b", {})], []),
    ],
)
def test_which_facts_conflict(book, claims, expected):
    for value, options in claims:
        book.record_fact(key="k", value=value, **options)
    assert conflicts(book) == expected


@pytest.mark.parametrize("ending", ["confirm", "retract_weak", "retract_strong", "erase_strong"])
def test_how_a_conflict_ends(book, ending):
    strong = book.record_fact(key="k", value="a", **HUMAN)
    weak = book.record_fact(key="k", value="b", confidence=0.1)
    book.confirm(id=weak.id, **TOOL)
    assert book.worklist().conflicts.items[0].nodes[0].trust == 0.1
    if ending == "confirm":
        book.confirm(id=weak.id, **HUMAN)
    elif ending == "erase_strong":
        book.erase(ids=[strong.id])
    else:
        book.retract(id=weak.id if ending == "retract_weak" else strong.id)
    assert conflicts(book) == []
    assert conflicts(book, known_at=weak.seq) == ([] if ending == "erase_strong" else [("b", "a")])


def test_a_confirmed_fact_is_as_strong_as_its_confirmation(book):
    book.confirm(id=book.record_fact(key="k", value="a").id, **HUMAN)
    book.record_fact(key="k", value="b")
    assert conflicts(book) == [("b", "a")]
