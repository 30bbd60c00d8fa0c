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


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_ledger(version, path):
    shutil.copyfile(FIXTURES / f"format-{version}.db", path)
    expected = kept(version)
    report = verify(path, key=expected["key"], checkpoint=[expected["checkpoint"]], probe=["4417"])
    found = [(one.code, one.found) for check in report.checks for one in check.findings]
    # Under another Python, the Unicode version differs.
    assert found in ([], [("projection_version", "projections of Unicode 14.0.0")])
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
