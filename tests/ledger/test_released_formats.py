"""A ledger of each released format version opens whole, verifies and can be written.

A fixture is never remade: it stands for the files that users have.
"""

import json
import shutil

import pytest

import tallybook
from support import ROOT, sql, verify
from tallybook.ledger.kinds import BODIES
from tallybook.ledger.sqlite.file import FORMAT_VERSION

FIXTURES = ROOT / "tests" / "fixtures"


def kept(version):
    return json.loads((FIXTURES / f"format-{version}.json").read_text("utf-8"))


def require_whole(path, expected):
    report = verify(path, key=expected["key"], checkpoint=[expected["checkpoint"]], probe=["4417"])
    found = [(one.code, one.found) for check in report.checks for one in check.findings]
    # Under another Python, the Unicode version differs.
    assert found in ([], [("projection_version", "projections of Unicode 14.0.0")])


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_ledger(version, path):
    shutil.copyfile(FIXTURES / f"format-{version}.db", path)
    expected = kept(version)
    require_whole(path, expected)
    with tallybook.open(path) as book:
        assert {one.id: one.kind for one in book.events(limit=1000).items} == expected["kinds"]
        history = book.history(key="city", user="ana").items
        assert [(one.value, one.state) for one in history] == [
            ("Porto", "superseded"),
            ("Ghent", "live"),
        ]
        assert book.current(key="users").items[0].verified
        assert book.recall(query="tea", user="ana").items[0].text == "Prefers tea"
        assert book.decisions().items[0].status == "in_progress"
        assert [step.node.label for step in book.neighbors(node="Countess").items] == ["Acme"]
        assert (book.holds().total, book.tombstones().items[0].reason) == (1, "case-17")
        assert book.erase(ids=[book.remember(text="Written later").id]).status == "finished"
        book.rebuild()
        assert book.verify(checkpoint=[expected["checkpoint"]]).verdict == "pass"


@pytest.fixture
def later(tmp_path, monkeypatch):
    """A ledger with the kinds that joined format 1 later, and its home, backup and export."""
    shutil.unpack_archive(FIXTURES / "format-1-later-kinds.zip", tmp_path)
    monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "home"))
    return kept("1-later-kinds")


def test_a_ledger_with_the_later_kinds(later, path):
    require_whole(path, later)
    with tallybook.open(path) as book:
        assert {one.id: one.kind for one in book.events(limit=1000).items} == later["kinds"]
        done = book.todos(status=["done"], query="ferns").items
        assert [one.text for one in done] == ["Water the ferns"]
        assert [one.text for one in book.reminders(query="tea").items] == ["Buy a kettle"]
        assert [one.name for one in book.tokens().items] == ["desk", "phone"]
        assert "allergic to nuts" in book.context(user="ana").text
        assert book.erase(ids=[book.remember(text="Written later").id]).status == "finished"
        book.rebuild()
        assert book.verify(checkpoint=[later["checkpoint"]]).verdict == "pass"


def test_its_home_carries_rulings_through_a_restore(later, path):
    with tallybook.open(path) as book:
        tokens = [(one.name, one.state) for one in book.tokens().items]
        # A restore would refuse to drop the held records.
        book.release_hold(id=book.holds().items[0].id)
        book.restore(file=path.parent / "empty.backup", reason="A drill")
        assert [(one.name, one.state) for one in book.tokens().items] == tokens
        assert book.retention_rules().total == 1
        assert book.verify().verdict != "fail"


def test_its_export_is_imported(later, tmp_path):
    tallybook.import_ledger(tmp_path / "ledger.jsonl", tmp_path / "imported.db")
    with tallybook.open(tmp_path / "imported.db") as book:
        assert book.current(key="city", user="ana").items[0].value == "Ghent"
        assert book.todos(include_closed=True).total >= 2
        assert book.verify().verdict != "fail"


def test_the_fixtures_hold_every_kind():
    held = {
        kind
        for one in FIXTURES.glob("format-*.json")
        for kind in kept(one.stem[7:])["kinds"].values()
    }
    assert held == BODIES.keys()


@pytest.mark.parametrize("table", ["records", "weights", "search_docsize"])
def test_the_tables_of_the_first_release_are_still_checked(table, path):
    shutil.copyfile(FIXTURES / "format-1.db", path)
    sql(path, f"DELETE FROM {table}")
    assert verify(path, only=["replay"]).verdict == "fail"
