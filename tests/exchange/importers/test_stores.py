"""The MCP memory server, Graph Memory, ShadowGraph and mapped SQLite databases."""

import json

import pytest

import tallybook
from support import raw_bytes, sql


def entities(book):
    return {one.name: one for one in book.entities(limit=1000).items}


def edges(book):
    found = (book.explain(id=one.id).record for one in book.events(kind="relation").items)
    return sorted(
        [one.subject_name, one.type, one.object_name, one.confidence]
        for one in found
        if one.state == "live"
    )


@pytest.mark.parametrize(
    "name", ["mcp-memory-sample.jsonl", "graph-memory-sample.sqlite", "shadowgraph-data.json"]
)
def test_a_sample_verifies_and_a_moved_copy_adds_nothing(book, sample, name):
    source = sample(name)
    before, first = source.read_bytes(), book.import_file(path=source)
    assert book.verify().verdict == "pass"
    assert source.read_bytes() == before and list(source.parent.iterdir()) == [source]
    again = book.import_file(path=source.rename(source.with_name("moved")))
    assert (again.id, again.already_present) == (None, first.imported)


@pytest.mark.parametrize("form", ["lines", "reversed", "document"])
def test_the_memory_servers_file(book, sample, form):
    source = sample("mcp-memory-sample.jsonl")
    lines = source.read_text("utf-8").split("\n")
    written = [json.loads(line) for line in lines]
    if form == "reversed":
        source.write_text("\n".join(reversed(lines)), "utf-8")
    elif form == "document":
        source.write_text(json.dumps({"entities": written[:8], "relations": written[8:]}, indent=2))
    report = book.import_file(path=source)
    assert report.counts == {"entity": 9, "observation": 14, "relation": 7}
    assert "no entity 'Harbour Feed'" in report.notes[0]
    held = entities(book)
    assert {name for name, one in held.items() if not one.confidence} == {"Harbour Feed"}
    for one in written[:8]:
        assert held[one["name"]].type == one["entityType"]
        assert [said.content for said in held[one["name"]].observations] == one["observations"]
    assert edges(book) == sorted([r["from"], r["relationType"], r["to"], 1] for r in written[8:])


def test_a_placeholder_is_not_exported_as_an_entity(book, sample, tmp_path):
    source, exported = sample("mcp-memory-sample.jsonl"), tmp_path / "memory.jsonl"
    book.import_file(path=source)
    assert book.export(file=exported, format="mcp-memory").counts["entity"] == 8
    written, original = (
        sorted(str(json.loads(line)) for line in file.read_bytes().splitlines())
        for file in (exported, source)
    )
    assert written == original


def test_a_placeholder_does_not_revise_a_known_entity(book, saved):
    knows = '{"type": "relation", "from": "Ana", "to": "Bo", "relationType": "knows"}'
    book.import_file(path=saved("m.json", entity("Ana", "cat") + entity("Bo", "dog") + knows))
    assert book.import_file(path=saved("m.json", entity("Ana", "cat") + knows)).id is None


def entity(name, type, *observations):
    fields = {"type": "entity", "name": name, "entityType": type, "observations": observations}
    return json.dumps(fields) + "\n"


def test_repeated_names_and_known_entities_are_added_to(book, saved):
    ana = book.record_entity(name="Ana Varga", aliases=["Ana"], observations=["likes tea"])
    lines = entity("Ana", "person", "likes tea", "runs") + entity("Bo", "cat", "naps")
    source = saved("memory.json", lines + entity("Bo", "dog", "naps", "barks"))
    book.import_file(path=source)
    held = entities(book)
    assert held.keys() == {"Ana Varga", "Bo"} and held["Ana Varga"].id == ana.id
    assert [one.type for one in held.values()] == ["person", "dog"]
    assert [len(one.observations) for one in held.values()] == [2, 2]
    assert book.import_file(path=source).id is None and book.verify().verdict == "pass"


def test_an_entity_keeps_its_id_as_its_type_changes_and_changes_back(book, saved):
    ids = set()
    for type in ("cat", "dog", "cat"):
        assert book.import_file(path=saved("memory.json", entity("Bo", type))).imported == 1
        assert entities(book)["Bo"].type == type
        ids.add(entities(book)["Bo"].id)
    assert len(ids) == 1


@pytest.mark.parametrize("name", ["Zoë Marchetti", "Harbour Feed"])
def test_an_erased_entity_stays_out_with_all_that_is_said_of_it(book, path, sample, name):
    source = sample("mcp-memory-sample.jsonl")
    book.import_file(path=source)
    erased = book.erase(ids=[entities(book)[name].id]).total
    report = book.import_file(path=source)
    assert (report.imported, report.skipped) == (0, erased)
    assert name.encode() not in raw_bytes(path)


def test_graph_memory(book, sample):
    book.import_file(path=sample("graph-memory-sample.sqlite"))
    expected = json.loads(sample("graph-memory-sample.expected.json").read_text("utf-8"))
    held = entities(book)
    assert sorted(held) == expected["live_node_ids"] and edges(book) == expected["live_edges"]
    assert sum(one.observations_total for one in held.values()) == 4
    for name in ("Gauge_DB", "Logger_Service", "田中_灯", "Disproved_Claim"):
        node = expected["nodes"][name]
        assert (held[name].type, held[name].confidence) == (node["label"], node["trust_score"])
        assert held[name].properties["description"] == node["properties"]["description"]
    assert (held["Gauge_DB"].aliases, held["Gauge_DB"].actor) == (["GaugeDB"], "Zoë")
    (earlier,) = book.entities(name="Logger_Service", as_of="2026-12-25T05:31:30Z").items
    assert earlier.properties["description"] == "Logger listens on port 8766"
    assert [one.episode for one in book.list_episodes().items] == ["session-1"]


def test_graph_memory_with_odd_trust_and_a_later_deletion(book, sample):
    source = sample("graph-memory-sample.sqlite")
    sql(source, "UPDATE Nodes SET trust_score = 7 WHERE id = 'Rumour_Solar_Panel'")
    book.import_file(path=source)
    assert entities(book)["Rumour_Solar_Panel"].confidence == 1
    sql(source, "UPDATE Nodes SET is_deleted = 1 WHERE id = 'Rumour_Solar_Panel'")
    assert book.import_file(path=source).counts == {"retraction": 1}
    assert "Rumour_Solar_Panel" not in entities(book)


@pytest.fixture
def shadow(sample):
    return json.loads(sample("shadowgraph-data.json").read_text("utf-8"))


def test_shadowgraph(book, sample):
    book.import_file(path=sample("shadowgraph-data.json"))
    (due,) = book.review(project="tidewatch", as_of="2026-09-06").items
    assert (due.chosen, due.alternatives) == ("Redis Streams", ["Kafka"])
    assert "readings_per_second" in due.reason
    assert not book.review(project="tidewatch", as_of="2026-09-04").items
    decisions = [
        one for name in ("tidewatch", "larder") for one in book.decisions(project=name).items
    ]
    assert sorted((one.confidence, one.status) for one in decisions)[::2] == [
        (0.46, "proposed"),
        (0.9, "executed"),
    ]
    history = book.history(project="tidewatch", key="readings_per_second").items
    assert [(one.value, one.state) for one in history] == [(800, "superseded"), (7200, "live")]
    (mail,) = book.current(project="larder", as_of="2026-10-01").items
    assert (mail.valid_to.year, mail.source_class) == (2027, "human_confirmed")
    (units,) = book.memories(project="larder", user="noor").items
    assert "grams" in units.text
    (attempt,) = book.attempts(project="tidewatch").items
    assert (attempt.result, attempt.decision) == ("failed", due.decision_id)


def test_a_shadowgraph_store_that_moved_on(book, saved, shadow):
    book.import_file(path=saved("data.json", json.dumps(shadow)))
    shadow["reviewSignals"][0] |= {"status": "acknowledged", "acknowledgedAt": "2026-09-07T00:00Z"}
    shadow["records"][2] |= {"status": "superseded", "supersededBy": shadow["records"][0]["id"]}
    shadow["records"][-1]["status"] = "invalidated"
    report = book.import_file(path=saved("data.json", json.dumps(shadow)))
    assert report.counts == {"retraction": 1, "decision_status": 1, "acknowledgement": 1}
    assert not book.review(project="tidewatch", as_of="2026-09-08").items
    assert not book.memories(project="larder", user="noor").items
    assert book.verify().verdict == "pass"


def test_shadowgraphs_first_form(book, saved):
    rules = [{"key": "users", "operator": "resembles", "value": 5}]
    decision = {"title": "Queue", "chosen": "Redis", "confidence": 0.8, "status": "active"}
    decision["alternatives"] = [{"label": "Kafka", "reason": "upkeep", "reopenWhen": rules}]
    attempt = {"solution": "Retry", "result": "Worked, no errors"}
    book.import_file(path=saved("data.json", json.dumps([decision, attempt])))
    (held,) = book.decisions().items
    assert (held.status, held.confidence) == ("proposed", 0.8)
    assert held.alternatives[0].reopen_when == ["users resembles 5"]
    assert book.attempts(result="succeeded").total == 1


@pytest.mark.parametrize(
    ("change", "message"), [({"schemaVersion": 7}, "`downgrade`"), ({"exportKind": "x"}, "partial")]
)
def test_a_shadowgraph_file_that_may_hide_records_is_refused(book, saved, shadow, change, message):
    with pytest.raises(tallybook.InvalidInput, match=message):
        book.import_file(path=saved("data.json", json.dumps(shadow | change)), skip_invalid=True)


MAPPING = """
path: crm.db
attach: {mail: mail.db}
entities:
  - {table: people, id: id, name: name, type: person, properties: [code], id_prefix: p,
     valid_from: since, evidence: {seen_in: message}}
  - {query: "SELECT id, title FROM teams", id: id, name: title, type: team, id_prefix: t}
relations:
  - {table: members, from: person, to: team, type: {column: role}, from_prefix: p, to_prefix: t}
lookups:
  message: SELECT text, sender FROM mail.messages WHERE id = ?
"""


@pytest.fixture
def crm(tmp_path):
    sql(
        tmp_path / "crm.db",
        """CREATE TABLE people (id, name, code, since, seen_in); CREATE TABLE teams (id, title);
        CREATE TABLE members (person, team, role);
        INSERT INTO people VALUES (1, 'Ana', '007', '2026-03-04', '[1, 9]'),
            (2, 'Ana', NULL, NULL, '1'), (NULL, 'Nobody', NULL, NULL, NULL);
        INSERT INTO teams VALUES (1, 'Ops');
        INSERT INTO members VALUES (1, 1, 'leads'), (5, 1, 'joins')""",
    )
    sql(
        tmp_path / "mail.db",
        """CREATE TABLE messages (id INTEGER, text, sender);
        INSERT INTO messages VALUES (1, 'Ana leads Ops', 'bo')""",
    )
    return tmp_path / "crm.db"


def test_a_mapped_database(book, saved, crm):
    mapping = saved("map.yaml", MAPPING)
    report = book.import_file(path=mapping)
    assert report.counts == {"memory": 1, "entity": 3, "relation": 1} and report.skipped == 3
    held = entities(book)
    assert held.keys() == {"Ana", "Ana (p2)", "Ops"} and held["Ana"].properties == {"code": "007"}
    assert [book.explain(id=one).record.text for one in held["Ana"].evidence] == ["Ana leads Ops"]
    assert edges(book) == [["Ana", "leads", "Ops", 1]]
    assert book.import_file(path=crm, mapping=mapping).id is None
    assert book.verify().verdict == "pass"


def test_a_mapping_written_for_graphview(book, saved, crm):
    mapping = """
masking: true
sources:
  - {name: crm, adapter: sqlite, path: crm.db, nodes: [{table: teams, id: id, label: title}]}
"""
    book.import_file(path=saved("graphview.yml", mapping))
    assert entities(book)["Ops"].type == "teams"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("table: people", "table: persons", "no such table"),
        ("name: name", "name: nom", "the column 'nom'"),
        ("name: name", "nmae: name", "unknown field `nmae`"),
        ("path: crm.db", "path: absent.db", "no SQLite database"),
        ("SELECT id, title FROM teams", "DELETE FROM teams", "begin with SELECT"),
        ("title FROM teams", "title FROM teams; DELETE FROM teams", "only read"),
        ("seen_in: message", "seen_in: letter", "lookups"),
    ],
)
def test_a_wrong_mapping_says_what_is_wrong(book, saved, crm, old, new, message):
    before = crm.read_bytes()
    with pytest.raises(tallybook.InvalidInput, match=message):
        book.import_file(path=saved("map.yaml", MAPPING.replace(old, new)), skip_invalid=True)
    assert crm.read_bytes() == before and not entities(book)


def test_an_unknown_database_asks_for_a_mapping(book, crm):
    with pytest.raises(tallybook.InvalidInput, match="--mapping"):
        book.import_file(path=crm)


def test_an_attempt_is_not_repeated_after_its_decision_is_erased(book, sample):
    source = sample("shadowgraph-data.json")
    book.import_file(path=source)
    book.erase(ids=[book.attempts(project="tidewatch").items[0].decision])
    assert book.import_file(path=source).id is None


def test_a_mapped_id_is_found_however_it_is_stored(book, saved, tmp_path):
    sql(
        tmp_path / "crm.db",
        """CREATE TABLE people (id, seen); INSERT INTO people VALUES (1, '7, 8'), (2, NULL);
        CREATE TABLE knows (a REAL, b TEXT); INSERT INTO knows VALUES (1, 2);
        CREATE TABLE said (id, text); INSERT INTO said VALUES (7, 'Hello'), ('8', 'Bye')""",
    )
    mapping = """
        path: crm.db
        entities: [{table: people, id: id, evidence: {seen: said}}]
        relations: [{table: knows, from: a, to: b}]
        lookups: {said: "SELECT text FROM said WHERE id = ?"}
    """
    report = book.import_file(path=saved("crm.yaml", mapping))
    assert (report.counts, report.skipped) == ({"memory": 2, "entity": 2, "relation": 1}, 0)


PEOPLE = """
    path: crm.db
    entities: [{table: people, id: id, name: name, properties: [city]}]
    relations: [{table: knows, from: a, to: b}]
"""


def test_a_row_does_not_take_the_place_of_a_deleted_namesake(book, saved, tmp_path):
    sql(
        tmp_path / "crm.db",
        """CREATE TABLE people (id, name, city); CREATE TABLE knows (a, b);
        INSERT INTO people VALUES (1, 'Ana', 'Porto'), (2, 'Ana', 'Ghent'), (3, 'Bo', 'Rome'),
            (4, 'Bo (3)', 'Oslo');
        INSERT INTO knows VALUES (2, 3)""",
    )
    book.import_file(path=saved("crm.yaml", PEOPLE))
    sql(tmp_path / "crm.db", "DELETE FROM people WHERE id = 1")
    assert book.import_file(path=tmp_path / "crm.yaml").imported == 0
    cities = {name: one.properties["city"] for name, one in entities(book).items()}
    assert cities == {"Ana": "Porto", "Ana (2)": "Ghent", "Bo": "Rome", "Bo (3)": "Oslo"}
    assert edges(book) == [["Ana (2)", "knows", "Bo", 1]]


def test_spaces_around_a_columns_name_do_not_hide_it(book, saved, tmp_path):
    sql(
        tmp_path / "crm.db",
        """CREATE TABLE people ("id ", " Name", " city"); CREATE TABLE knows (a, b);
        INSERT INTO people VALUES (1, 'Ana', 'Porto')""",
    )
    book.import_file(path=saved("crm.yaml", PEOPLE))
    assert entities(book)["Ana"].properties == {"city": "Porto"}
