"""To-dos in context, recall, the graph, erasure, export and the checks."""

import json

import pytest

import tallybook
from support import codes, raw_bytes, sql, verify
from tallybook import IntegrityError, InvalidInput


def test_context_and_recall_put_the_most_pressing_first(travel, book):
    book.remember(text="Turn left at the lights")
    book.record_todo(text="Dust", priority="low")
    book.record_todo(text="Ring the bank", priority="urgent")
    book.record_todo(text="Paint\n## Pinned", status="in_progress", priority="none")
    book.record_todo(text="Pay rent", due="yesterday", priority="low")
    book.update_todo(id=book.record_todo(text="Shop").key, status="done")
    order = ["TODO-4", "TODO-3", "TODO-2", "TODO-1"]
    for asked in ({}, {"query": "dust"}, {"query": "What is left to do?", "min_score": 0.3}):
        heading, *lines = book.context(**asked).text.splitlines()[:5]
        assert (heading, [line.split()[1] for line in lines]) == ("## Open to-dos", order)
        assert "OVERDUE, was due 2026-03-03" in lines[0]
    assert "to-dos (todos)" in book.context(budget=90).text
    assert [hit.key for hit in book.recall(query="What is left to do?").items[:4]] == order
    assert book.recall(query="shop").items[0].text == "TODO-5: Shop (done)"


def test_the_graph_joins_them(book):
    parent = book.record_todo(text="Move", list="Home")
    child = book.record_todo(text="Pack", parent=parent.key, list="")
    book.remember(text="The van is booked", evidence=[parent.id])
    book.update_todo(id=parent.key, blocked_by=[child.key])
    drawn = book.graph(evidence=True)
    labels = {node.id: node.label.split()[-1] for node in drawn.nodes}
    assert {(labels[one.subject], one.type, labels[one.object]) for one in drawn.edges} == {
        ("Pack", "subtask_of", "Move"),
        ("Move", "blocked_by", "Pack"),
        ("Move", "in_list", "Home"),
        ("booked", "cites", "Move"),
    }


def test_a_change_to_a_todo_does_not_put_what_cites_it_in_doubt(book):
    todo = book.record_todo(text="Choose a store")
    book.record_decision(title="Store", chosen="SQLite", evidence=[todo.key])
    book.update_todo(id=todo.key, status="done")
    assert book.review().items == []


@pytest.mark.parametrize("selector", ["id", "old id", "key", "old text", "turn"])
def test_erasing_takes_every_version_its_comments_and_its_subtasks(book, path, selector):
    turn = book.record_turn(episode="e", text="I must ring Quillon about the lease")
    first = book.record_todo(text="Ring Quillon", notes="zebrawood", evidence=[turn.id])
    book.update_todo(id=first.key, notes="marzipan", comment="halcyon")
    book.record_todo(text="Find obsidian", parent=first.key)
    book.record_todo(text="Sign", blocked_by=[first.key])
    selectors = {
        "id": {"ids": [first.key]},
        "old id": {"ids": [first.id]},
        "key": {"key": first.key},
        "old text": {"text": "zebrawood"},
        "turn": {"ids": [turn.id]},
    }
    book.erase(**selectors[selector])
    words = ["Quillon", "zebrawood", "marzipan", "halcyon", "obsidian"]
    assert [word for word in words if word.encode() in raw_bytes(path)] == []
    assert [(one.text, one.status) for one in book.todos().items] == [("Sign", "todo")]
    assert book.update_todo(id="TODO-3", status="done").status == "done"
    assert verify(path, probe=words).verdict == "pass"


def test_erasing_a_turn_that_only_changed_a_todo_leaves_it(book):
    key = book.record_todo(text="Ring the bank").key
    turn = book.record_turn(episode="e", text="I have started on that")
    book.update_todo(id=key, status="in_progress", evidence=[turn.id])
    book.erase(ids=[turn.id])
    assert book.update_todo(id=key, status="done").evidence == []


@pytest.mark.parametrize("version", [0, 1])
def test_redacting_a_version_keeps_the_todo_as_it_stands(book, path, version):
    first = book.record_todo(text="Ring Bolt", list="Bolt")
    book.record_todo(text="Sign", blocked_by=[first.key])
    second = book.update_todo(id=first.key, priority="high", comment="No answer")
    book.redact(id=(first, second)[version].id, text="Bolt")
    (todo,) = book.todos(id="BOLT-1").items
    assert (todo.priority, len(todo.comments)) == ("high", 1)
    assert todo.text == "Ring [redacted]"
    assert book.todos(id="TODO-1").items[0].status == "blocked"
    assert book.update_todo(id="BOLT-1", status="done").text == todo.text
    # The key still holds the word, and the audit says so.
    assert codes(verify(path)) == {"mention_remains"}


def test_a_projection_that_lies_is_caught(book, path):
    book.record_todo(text="Pay", due="2020-01-01")
    sql(path, "UPDATE todos SET due = NULL")
    with pytest.raises(IntegrityError):
        book.todos()
    assert verify(path).verdict == "fail"
    sql(path, "DELETE FROM todos")
    assert codes(verify(path), "replay")
    book.rebuild()
    assert book.todos(due="overdue").total == 1


def fill(book):
    book.record_todo_list(name="Bolt", parent="Work", description="The launch")
    weekly = {"due": "2026-01-31 9am", "recurrence": "monthly", "time_zone": "Asia/Tokyo"}
    book.record_todo(text="Report", list="Bolt", tags=["t"], **weekly)
    book.update_todo(id="BOLT-1", status="done", comment="Sent")
    book.record_todo(text="Launch")
    book.record_todo(text="Test", parent="TODO-1")
    book.update_todo(id="TODO-1", blocked_by=["TODO-2"])
    book.record_reminder(text="Keys", keywords=["deploy"])
    book.record_reminder(text="Tea", at="2026-01-01")


def picture(book):
    own = "key text status list due due_at recurrence parent blocked_by successor created_at"
    page = book.todos(include_closed=True)
    return (
        [[getattr(one, name) for name in own.split()] for one in page.items],
        [(said.key, said.text) for one in page.items for said in one.comments],
        [(one.name, one.prefix, one.parent) for one in page.lists],
        [(one.text, one.at, one.status) for one in book.reminders().items],
    )


@pytest.fixture
def other(tmp_path):
    with tallybook.open(tmp_path / "other.db") as opened:
        yield opened


def carry(source, target, file):
    file.unlink(missing_ok=True)
    source.export(file=file, format="json")
    return target.import_file(path=file)


def test_an_export_imports_whole_and_once(book, other, tmp_path):
    fill(book)
    carry(book, other, tmp_path / "a.json")
    assert picture(other) == picture(book)
    assert carry(book, other, tmp_path / "b.json").imported == 0
    assert carry(book, book, tmp_path / "c.json").imported == 0
    book.update_todo(id="BOLT-2", status="done")
    book.update_todo(id="BOLT-1", priority="low", comment="Read")
    assert carry(book, other, tmp_path / "a.json").imported == 4
    assert picture(other) == picture(book)
    assert other.todos(list="Bolt").items[0].due == "2026-03-31T09:00:00+09:00"
    assert verify(other.file).verdict == "pass"


def test_an_import_takes_other_keys_where_its_own_are_used(book, other, tmp_path):
    fill(book)
    other.record_todo(text="Mine")
    carry(book, other, tmp_path / "a.json")
    by_text = {one.text: one for one in other.todos().items}
    assert [by_text[text].key for text in ("Mine", "Test", "Launch")] == [
        "TODO-1",
        "TODO-2",
        "TODO-3",
    ]
    assert (by_text["Test"].parent, by_text["Launch"].blocked_by) == ("TODO-3", ["TODO-2"])
    other.update_todo(id="TODO-3", status="done")
    other.retract(id=other.reminders().items[0].id)
    assert carry(book, other, tmp_path / "b.json").imported == 0
    assert carry(other, book, tmp_path / "c.json").imported == 2
    assert book.todos(id="TODO-1").items[0].status == "done"


def test_an_import_does_not_bring_back_what_was_erased(book, other, tmp_path):
    fill(book)
    carry(book, other, tmp_path / "a.json")
    other.erase(ids=["BOLT-1", "TODO-1"])
    assert other.import_file(path=tmp_path / "a.json").imported == 0
    book.erase(ids=["BOLT-1", "TODO-1"])
    assert book.import_file(path=tmp_path / "a.json").imported == 0


@pytest.mark.parametrize(
    "change",
    [
        *({"key": "no key"}, {"key": "TODO-2"}, {"due": "soon"}, {"status": "open"}),
        *({"time_zone": "Mars"}, {"recurrence": "often"}, {"parent": "TODO-2"}),
    ],
)
def test_a_spoilt_export_is_refused(book, other, tmp_path, change):
    fill(book)
    book.export(file=(file := tmp_path / "a.json"), format="json")
    state = json.loads(file.read_text())
    state["todos"][-1] |= change
    file.write_text(json.dumps(state))
    with pytest.raises(InvalidInput, match="Nothing was imported"):
        other.import_file(path=file)
