"""Each projection has its own version, and is remade alone."""

import pytest

import tallybook
from support import codes, sql, verify
from support.ledgers import faulty_writer
from tallybook.ledger.kinds.base import Body
from tallybook.projections.tables import catalog


def outdate(path, name):
    sql(path, "UPDATE table_versions SET version = -1 WHERE name = ?", name)


@pytest.fixture
def replayed(monkeypatch):
    """The names of the projections that each replay filled, and the event that it began at."""
    seen, replay = [], catalog._replay

    def watched(snapshot, projections, first=1):
        seen.extend((one.name, first) for one in projections)
        replay(snapshot, projections, first)

    monkeypatch.setattr(catalog, "_replay", watched)
    return seen


@pytest.mark.parametrize("name", [one.name for one in catalog.PROJECTIONS])
def test_one_outdated_projection_is_remade_alone(healthy, replayed, name):
    outdate(healthy.path, name)
    assert codes(verify(healthy.path)) == {"projection_version"}
    replayed.clear()
    with tallybook.open(healthy.path, read_only=True) as reader:
        assert reader.recall(query="tea", user="ana").items[0].id == healthy.memory.id
    with tallybook.open(healthy.path) as book:
        book.remember(text="new")
    assert set(replayed) == {(name, 1)}
    assert verify(healthy.path).verdict == "pass"


def test_an_outdated_projection_does_not_hide_an_edit_to_another(healthy):
    outdate(healthy.path, "tags")
    sql(healthy.path, "DELETE FROM records WHERE seq = ?", healthy.plan.seq)
    assert "projection_missing" in codes(verify(healthy.path))


def test_a_new_kind_and_its_projection_rebuild_nothing_else(healthy, replayed):
    sql(healthy.path, "UPDATE table_versions SET version = 7 WHERE name = '(kinds)'")
    sql(healthy.path, "DELETE FROM table_versions WHERE name = 'rule_keys'; DROP TABLE rule_keys")
    assert verify(healthy.path).verdict == "pass"
    with tallybook.open(healthy.path) as book:
        book.remember(text="new")
    assert {name for name, _ in replayed} == {"rule_keys"}
    assert verify(healthy.path).verdict == "pass"


def test_a_writer_stops_at_a_later_kind_although_its_projections_are_current(healthy):
    class Future(Body, frozen=True):
        KIND = "from_the_future"

    with faulty_writer(healthy.path) as later:
        later.append(Future())
        later.db.execute("UPDATE table_versions SET version = 7 WHERE name = '(kinds)'")
    with tallybook.open(healthy.path) as book:
        assert book.current(user="ana").total == 3
        with pytest.raises(tallybook.Conflict, match="Upgrade"):
            book.remember(text="new")


def test_a_reader_with_tables_of_its_own_replays_only_what_is_new(healthy, replayed):
    def found():
        outdate(healthy.path, "search")
        return [hit.id for hit in reader.recall(query="kayak").items]

    with tallybook.open(healthy.path, read_only=True) as reader:
        assert found() == []
        with tallybook.open(healthy.path) as book:
            memory = book.remember(text="Owns a kayak")
            replayed.clear()
            assert found() == [memory.id]
            assert replayed == [("search", memory.seq)]
            book.erase(ids=[memory.id])
            assert found() == []
