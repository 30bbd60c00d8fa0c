import csv
import io
import json
from typing import get_args
from xml.etree import ElementTree

import pytest

import tallybook
from support import ROOT
from tallybook.exchange.exports.state import Kind

FORMATS = ["json", "csv", "graphml", "mcp-memory"]
XML = "{http://graphml.graphdrawing.org/xmlns}"


@pytest.fixture
def exported(book, tmp_path):
    def export(format, **options):
        book.export(file=tmp_path / "out", format=format, overwrite=True, **options)
        text = (tmp_path / "out").read_bytes().decode()
        if options.get("mask"):
            return text
        if format == "csv":
            return list(csv.DictReader(io.StringIO(text, newline="")))
        if format == "graphml":
            return ElementTree.fromstring(text)
        return json.loads(text) if format == "json" else list(map(json.loads, text.splitlines()))

    return export


def values(document):
    return [fact["value"] for fact in document["facts"]]


def test_only_what_holds_is_exported_on_both_time_axes(book, exported):
    first = book.record_fact(key="city", value="Porto", valid_from="2020-01-01")
    book.record_fact(key="city", value="Ghent", valid_from="2022-01-01")
    book.retract(id=book.record_fact(key="plan", value="Starter").id)
    book.erase(ids=[book.record_fact(key="locker", value="4417").id])
    book.record_fact(key="nothing", value=None)
    assert values(exported("json")) == ["Ghent", None]
    assert values(exported("json", as_of="2021-01-01")) == ["Porto"]
    assert values(exported("json", known_at=first.seq)) == ["Porto"]


def test_a_scope_includes_narrower_ones_and_no_others(book, exported):
    scopes = [{}, {"user": "ana"}, {"user": "ana", "run": "r"}, {"user": "bo"}, {"project": "p"}]
    for number, scope in enumerate(scopes):
        book.record_fact(key="k", value=number, **scope)
    assert values(exported("json")) == [0, 1, 2, 3, 4]
    assert values(exported("json", project="default")) == [0, 1, 2, 3]
    assert values(exported("json", user="ana")) == [1, 2]


def test_what_a_user_said_of_a_shared_entity_is_theirs(book, exported):
    shared = book.record_entity(name="Acme", observations=["Shared"])
    book.record_entity(name=shared.id, observations=["Her client"], user="ana")
    (entity,) = exported("mcp-memory", user="ana")
    assert (entity["name"], entity["observations"]) == ("Acme", ["Her client"])


def test_a_decision_is_exported_as_it_stands(book, exported):
    decision = book.record_decision(title="Queue", chosen="Redis")
    book.update_decision(id=decision.id, outcome="failed")
    (shown,) = exported("json", kinds=["decision"])["decisions"]
    assert (shown["chosen"], shown["outcome"]["result"]) == ("Redis", "failed")


def test_no_cell_is_a_formula(book, exported):
    risky = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1", "'=1"]
    plain = ["007", "-5", 'a,"b"\n;=c', "'tis", -5, 7, None]
    for number, value in enumerate(risky + plain):
        book.record_fact(key=f"={number}", value=value, user="@ana")
    rows = exported("csv")
    expected = [f"'{one}" for one in risky] + [*plain[:4], "-5", "7", "null"]
    assert [row["value"] for row in rows] == expected
    assert [row["value_type"] for row in rows[-4:]] == ["text", "json", "json", "json"]
    assert {(row["key"][:2], row["user"]) for row in rows} == {("'=", "'@ana")}


def test_graphml_is_well_formed_and_every_edge_has_its_ends(book, exported):
    turn = book.record_turn(episode="e", text="Hello")
    memory = book.remember(text="<b>&\x00\x1b]]>\r", evidence=[turn.id])
    book.record_entity(name='"Ana"', observations=["tall"])
    book.link(subject='"Ana"', type="wrote", object=memory.id)
    for options, edge_count in (({}, 2), ({"kinds": ["relation"]}, 1)):
        root = exported("graphml", **options)
        nodes = {node.get("id") for node in root.iter(f"{XML}node")}
        edges = [{edge.get("source"), edge.get("target")} for edge in root.iter(f"{XML}edge")]
        assert len(edges) == edge_count and all(ends <= nodes for ends in edges)
    root = exported("graphml")
    data = list(root.iter(f"{XML}data"))
    assert {one.get("key") for one in data} <= {key.get("id") for key in root.iter(f"{XML}key")}
    assert {"<b>&\\u0000\\u001b]]>\r", '["tall"]'} <= {one.text for one in data}


def test_the_mcp_format_follows_merges_and_keeps_scopes_apart(book, exported):
    book.record_entity(name="Ana", type="person", observations=["one\u2028line"])
    book.record_entity(name="Anna", observations=["tall"])
    book.record_entity(name="Bo", type="person")
    book.link(subject="Anna", type="knows", object="Bo")
    book.merge(entity="Anna", into="Ana")
    book.record_entity(name="Bo", type="dog", project="pets")
    entity = {"type": "entity", "entityType": "person", "observations": []}
    assert exported("mcp-memory") == [
        entity | {"name": "Ana", "observations": ["one\u2028line", "tall"]},
        entity | {"name": "Bo"},
        entity | {"name": "Bo (2)", "entityType": "dog"},
        {"type": "relation", "from": "Ana", "to": "Bo", "relationType": "knows"},
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_masking_reaches_names_keys_and_nested_values(book, exported, format):
    ana, bo = "ana@example.com", "bo@example.com"
    scope = {"user": ana, "actor": bo}
    book.record_turn(episode=ana, author=ana, text="Card 4111 1111 1111 1111", **scope)
    book.record_fact(key="password", value="hunter2", **scope)
    book.record_fact(key=bo, value={"deep": [{"pin": 90210417, ana: "123-45-6789"}]}, **scope)
    book.remember(text="IBAN GB82WEST12345698765432", tags=[bo], sources=[bo], **scope)
    book.record_entity(name=ana, observations=["Call +44 20 7946 0958"], **scope)
    book.record_entity(name=bo, properties={"api_key": "opensesame"}, **scope)
    book.link(subject=ana, type="knows", object=bo, **scope)
    book.record_decision(title=f"Ask {bo}", chosen=ana, **scope)
    kinds = get_args(Kind) if format == "csv" else None
    text = exported(format, mask=True, user=ana, kinds=kinds)
    hidden = ("example.com", "4111 1", "hunter2", "90210417", "123-45", "GB82", "7946 0", "sesame")
    assert [one for one in hidden if one in text] == []
    assert "[masked email] (1)" in text and "[masked email] (2)" in text and "knows" in text


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_ledger_gives_a_valid_file(exported, format):
    assert exported(format) is not None


def test_kinds_that_a_format_leaves_out_are_named(book, tmp_path):
    book.record_fact(key="city", value="Ghent")
    book.record_entity(name="Ana")
    result = book.export(file=tmp_path / "facts.csv")
    assert (result.format, result.counts) == ("csv", {"fact": 1})
    assert "left out (entity: 1)" in result.warnings[0]


@pytest.mark.parametrize("with_others", [False, True])
@pytest.mark.parametrize("format", ["json", "csv"])
def test_facts_and_memories_import_back(book, tmp_path, format, with_others):
    def held(one):
        facts, memories = one.current(user="ana").items, one.memories(user="ana").items
        return [(fact.key, fact.value, fact.user, fact.valid_from) for fact in facts] + [
            (memory.text, memory.key, memory.type, memory.tags, memory.metadata)
            for memory in memories
        ]

    book.record_fact(key="code", value="007", user="ana", valid_from="2020-01-01")
    book.record_fact(key="motto", value='Zoë said "a, b";\n東京')
    book.remember(text="Prefers tea", key="drink", type="goal", tags=["a,b"], metadata={"n": 1})
    if with_others:
        book.record_turn(episode="e", text="No memory")
        book.record_entity(name="Ana", observations=["No memory either"])
    book.export(file=tmp_path / "out", format=format)
    with tallybook.open(tmp_path / "other.db") as other:
        assert other.import_file(path=tmp_path / "out").format == format
        assert held(other) == held(book)


def test_the_mcp_format_imports_back_and_exports_the_same(book, tmp_path):
    book.import_file(path=ROOT / "tests/exchange/importers/data/mcp-memory-sample.jsonl")
    counts = book.export(file=tmp_path / "first", format="mcp-memory").counts
    assert counts["observation"] == 14
    with tallybook.open(tmp_path / "other.db") as other:
        other.import_file(path=tmp_path / "first")
        other.export(file=tmp_path / "second", format="mcp-memory")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
