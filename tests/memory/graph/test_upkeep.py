"""Repairs, the sweep, renewed trust and the graph's counts."""

import pytest

import tallybook
from support import cli
from support.code import names


def planned(repairs):
    return [(one.action, one.text) for one in repairs.items]


@pytest.fixture
def untidy(book):
    for name in ("Acme", "ACME", "C", "C++", "Gone"):
        book.record_entity(name=name)
    book.record_entity(name="Bath", type="place")
    book.record_entity(name="bath", type="furniture")
    book.link(subject="ACME", type="in", object="Bath")
    book.link(subject="C", type="before", object="C++")
    book.retract(id=book.record_entity(name="Gone", observations=["Left behind"]).id)


def test_repairs_are_previewed_and_then_made_in_one_commit(book, untidy):
    size, preview = book.store_info().events, book.tidy()
    assert planned(preview) == [("merge", "ACME into Acme"), ("retract", "Gone: Left behind")]
    assert (preview.applied, book.store_info().events) == (False, size)
    assert book.tidy(apply=preview.plan).applied
    written = [one for one in book.events(limit=100).items if one.seq > size]
    assert (len(written), len({one.recorded_at for one in written})) == (2, 1)
    assert (book.tidy().total, book.verify().verdict) == (0, "pass")


def test_a_plan_that_no_longer_fits_is_refused(book, untidy):
    preview = book.tidy(root="Acme")
    book.record_entity(name="New")
    with pytest.raises(tallybook.Conflict, match="Preview them again"):
        book.tidy(root="Acme", apply=preview.plan)
    assert {"New", "C", "ACME"} < names(book)


def test_a_sweep_keeps_what_has_any_path_to_the_root(book, untidy):
    note = book.remember(text="A note")
    book.link(subject=note.id, type="about", object="Bath")
    book.link(subject=note.id, type="about", object="bath", user="ana")
    book.record_entity(name="Elsewhere", project="other")
    book.tidy(root="Acme", apply=book.tidy(root="Acme").plan)
    assert names(book, all_projects=True) == {"Acme", "Bath", "bath", "Elsewhere"}
    assert (book.tidy(root="Acme").total, book.verify().verdict) == (0, "pass")


def test_entities_said_to_be_distinct_or_that_disagree_are_not_merged(book):
    for name, properties in {"a": {"n": 1}, "A": {"n": 2}, "b": {}, "B": {}}.items():
        book.record_entity(name=name, properties=properties)
    book.link(subject="b", type="distinct_from", object="B")
    assert book.tidy().total == 0


def test_the_command_asks_first(book, path, untidy):
    declined = cli("worklist", "--fix", "--db", path, input="n\n")
    assert (declined.returncode, book.tidy().total) == (1, 2)
    assert "ACME into Acme" in declined.stderr
    done = cli("worklist", "--fix", "--root", "C", "--yes", "--db", path)
    assert (done.returncode, names(book)) == (0, {"C", "C++"})


def test_saying_it_again_renews_trust(book):
    said = {"name": "Mill", "observations": ["Grinds"]}
    book.record_entity(**said, valid_from="2020-01-01", source_class="tool_observed")
    link = {"subject": "Mill", "type": "feeds", "object": "Mill"}
    book.link(**link, valid_from="2020-01-01")
    assert book.link(**link).trust == 1
    for unable in ({}, {"source_class": "tool_observed", "user": "ana"}):
        assert book.record_entity(**said, **unable).trust == 0
    mill = book.record_entity(**said, source_class="tool_observed", idempotency_key="k")
    assert (mill.trust, [one.trust for one in mill.observations]) == (1, [1])
    size = book.store_info().events
    book.record_entity(**said, source_class="tool_observed", idempotency_key="k")
    assert book.store_info().events == size


def test_store_info_counts_the_graph_by_type(book, untidy):
    book.record_entity(name="C", type="language")
    book.link(subject="Acme", type="in", object="Bath")
    counts = book.store_info().graph
    assert counts.node_types == {"entity": 3, "language": 1, "place": 1, "furniture": 1}
    assert counts.edge_types == {"in": 2, "before": 1}
    assert (counts.nodes, counts.edges, counts.islands, counts.unlinked) == (6, 3, 1, 1)
