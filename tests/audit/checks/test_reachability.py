"""Memories, pinned ones and standing decisions, through the real read path."""

import pytest

from support import check, codes, sql, verify


def test_memories_and_standing_decisions_are_tried(book):
    book.remember(text="Prefers tea", user="ana")
    book.remember(text="Never push to main", pinned=True)
    book.retract(id=book.remember(text="Prefers coffee").id)
    book.record_decision(title="Database", chosen="SQLite")
    closed = book.record_decision(title="Host", chosen="Fly")
    book.update_decision(id=closed.id, status="abandoned")
    result = check(book.verify(), "reachability")
    assert (result.status, result.examined) == ("pass", 3)
    assert [result.counts[name] for name in ("memories", "pinned", "standing_decisions")] == [
        2,
        1,
        1,
    ]


@pytest.mark.causes("not_recalled")
@pytest.mark.parametrize("kind", ["memory", "decision"])
@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM records WHERE seq = ?",
        "INSERT INTO search (search) SELECT 'delete-all' WHERE ?",
    ],
)
def test_a_hidden_memory_or_decision(book, path, kind, edit):
    if kind == "memory":
        written = book.remember(text="Prefers tea")
    else:
        written = book.record_decision(title="Database", chosen="SQLite")
    sql(path, edit, written.seq)
    (finding,) = check(verify(path, only=["reachability"]), "reachability").findings
    assert (finding.code, finding.ids) == ("not_recalled", [written.id])


def test_a_pin_that_was_taken_out_of_its_table(book, path):
    pinned = book.remember(text="Allergic to peanuts", pinned=True)
    sql(path, "DELETE FROM pins WHERE seq = ?", pinned.seq)
    assert codes(verify(path, only=["reachability"])) == {"pinned_left_out"}


@pytest.mark.causes("pinned_left_out")
def test_more_pinned_memories_than_a_context_holds(book):
    with book.batch():
        for number in range(40):
            book.remember(text=f"Rule {number}: {'mind the gap, ' * 20}", pinned=True)
    left_out = book.context(budget=2000).left_out["pinned"]
    report = book.verify()
    assert codes(report) == {"pinned_left_out"}
    assert check(report, "reachability").findings_total == left_out
