"""Walks, the whole graph, and the worklist."""

import json
import random
from itertools import pairwise

import pytest

from support import cli
from tallybook import InvalidInput
from tallybook.memory.core.arguments import view_of
from tallybook.projections.state import graph


def build(book, pairs, **options):
    with book.batch():
        for subject, target in pairs:
            book.record_entity(name=subject)
            book.record_entity(name=target)
            book.link(subject=subject, type="to", object=target, **options)


def labels(tasks):
    return [[node.label for node in task.nodes] for task in tasks.items]


@pytest.mark.parametrize("direction", ["out", "in", "both"])
def test_walks_agree_with_a_naive_search(book, direction):
    choose = random.Random(4).choice
    pairs = {(choose("abcdefghijklmn"), choose("abcdefghijklmn")) for _ in range(20)} | {
        ("a", "b"),
        ("c", "a"),
    }
    build(book, sorted(pairs))
    turned = {(b, a) for a, b in pairs}
    arcs = {"out": pairs, "in": turned, "both": pairs | turned}[direction]
    distance = {"a": 0}
    for depth in range(1, 15):
        distance |= {
            b: depth for a, b in arcs if distance.get(a) == depth - 1 and b not in distance
        }
    walk = book.traverse(node="a", depth=20, direction=direction)
    assert {"a": 0} | {step.node.label: step.depth for step in walk.items} == distance
    for end in {name for pair in pairs for name in pair}:
        route = book.path(start="a", end=end, direction=direction)
        assert (route.found, len(route.steps)) == (end in distance, distance.get(end, 0))
        names = ["a", *(step.node.label for step in route.steps)]
        assert arcs.issuperset(pairwise(names))


def test_min_trust_filters_before_the_cut(book):
    build(book, [("hub", f"rumour {n}") for n in range(60)], confidence=0.1)
    build(book, [("hub", "sure")])
    page = book.neighbors(node="hub")
    assert (page.total, page.next_offset) == (61, 50)
    assert [s.node.label for s in book.neighbors(node="hub", min_trust=0.5, limit=1).items] == [
        "sure"
    ]
    assert not book.path(start="sure", end="rumour 1", min_trust=0.5).found
    assert book.neighbors(node="hub", types=["other"]).total == 0


def test_a_large_graph_keeps_its_best_connected_nodes_and_says_so(book):
    build(book, [("a", "b"), ("c", "b"), ("c", "d"), ("b", "e")])
    assert book.graph().note is None
    cut = book.graph(max_nodes=2)
    assert [(one.label, one.degree) for one in cut.nodes] == [("b", 3), ("c", 2)]
    assert (len(cut.edges), cut.nodes_total, cut.edges_total) == (1, 5, 4)
    assert "2 best connected of 5" in cut.note
    assert "1 newest of the 4" in book.graph(max_edges=1).note
    with pytest.raises(InvalidInput, match="kind of node"):
        book.graph(kinds=["entities"])


def test_evidence_edges_are_optional(book):
    turn = book.record_turn(episode="e", role="user", text="Ada rows in Bath. " * 20)
    fact = book.record_fact(key="city", value="Bath", evidence=[turn.id])
    book.record_entity(name="Ada")
    ada = book.record_entity(name="Ada", observations=["rows"], evidence=[turn.id])
    assert [one.id for one in book.graph().nodes] == [ada.id]
    whole = book.graph(evidence=True)
    assert {(e.subject, e.type, e.object) for e in whole.edges} == {
        (fact.id, "cites", turn.id),
        (ada.id, "cites", turn.id),
    }
    assert (whole.nodes[0].kind, whole.nodes[0].label_cut) == ("turn", True)


def test_records_within_some_hops_and_records_cut_loose(book):
    build(book, ["ab", "bc", "cd"])
    a = book.record_entity(name="a", observations=["first"])
    b, c, d = (book.record_entity(name=name) for name in "bcd")
    seen = a.observations[0].seq
    with book._store.read() as snapshot:
        near = graph.within(view_of(snapshot, {}), [seen], 2)
    assert [near.get(one.seq) for one in (a, b, c, d)] == [0, 1, 2, None]
    book.retract(id=a.id)
    with book._store.read() as snapshot:
        assert graph.detached(view_of(snapshot, {}), [seen, b.seq]) == {seen}


def test_the_worklist_has_each_section_and_changes_nothing(book):
    build(book, [("hub", f"server-{n:02}") for n in range(25)] + [("north", "south")])
    book.record_entity(name="Москва")
    book.record_entity(name="МОСКВА", relations=[{"type": "to", "subject": "hub"}])
    book.record_fact(key="old", value=1, valid_from="2020-01-01")
    book.record_fact(key="port", value=1, source_class="human_confirmed")
    book.record_fact(key="port", value=2, user="bo")
    before = book.events().total
    work = book.worklist()
    assert labels(work.duplicates) == [["Москва", "МОСКВА"]]
    assert labels(work.hubs) == [["hub"]]
    assert labels(work.islands) == [["north", "south"]]
    assert labels(work.unlinked) == [["Москва"]]
    assert labels(work.stale) == [["old = 1"]]
    assert (
        labels(work.conflicts)
        == labels(book.worklist(user="bo").conflicts)
        == [["port = 2", "port = 1"]]
    )
    assert work.total == work.markdown.count("- [ ] ") == 6
    assert book.events().total == before


def test_a_smaller_project_is_not_an_island(book):
    build(book, ["ab", "bc", "cd", "de"])
    small = book.scoped(project="small")
    build(small, ["uv", "vw", "xy"])
    (island,) = book.worklist(all_projects=True).islands.items
    assert [one.label for one in island.nodes] == ["x", "y"]
    assert island.fixes[0].arguments["object"] == small.record_entity(name="v").id


def test_the_worklist_shows_the_change_since_an_earlier_time(book):
    for name in ("tidelog", "Tide-Log", "Jon Smith"):
        last = book.record_entity(name=name)
    book.merge(entity="Tide-Log", into="tidelog")
    book.record_entity(name="John Smith")
    for since in (last.seq, last.recorded_at):
        tasks = book.worklist(since=since).duplicates
        assert (tasks.new, tasks.resolved, tasks.items[0].is_new) == (1, 1, True)
    book.link(subject="Jon Smith", type="distinct_from", object="John Smith")
    assert book.worklist().duplicates.total == 0
    with pytest.raises(InvalidInput, match="`since`"):
        book.worklist(since="last week")


def test_users_text_stays_text_in_the_checklist(book):
    from markdown_it import MarkdownIt

    for name in ("a\n# b", "`` <img src=x> `", "[x](http://example.com) **b**", "\x1b[2J\\"):
        book.record_entity(name=name)
    page = MarkdownIt().render(book.worklist().markdown)
    assert (page.count("<li>"), page.count("<h1>")) == (4, 1)
    assert not any(mark in page for mark in ("<img", "<a ", "<strong", "\x1b"))


def test_the_graph_over_the_command_line(path):
    def run(*words):
        done = cli(*words, "--db", path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("record-entity", "--name", "Acme")
    run("record-entity", "--name", "Ada", "--observations", "likes tea, and cake")
    run("link", "--subject", "Ada", "--type", "works_at", "--object", "Acme")
    shown = run("neighbors", "--node", "Ada")
    assert "- likes tea, and cake" in shown and "Ada works_at Acme" in shown
    assert json.loads(run("path", "--start", "Acme", "--end", "Ada", "--json"))["found"]
    assert run("worklist") == "# Worklist\n\nNothing to do.\n"
