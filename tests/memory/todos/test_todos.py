import random

import pytest

from support import verify
from tallybook import Conflict, InvalidInput, NotFound


def keys(book, **filters):
    return [one.key for one in book.todos(**filters).items]


def add(book, *texts, **fields):
    return [book.record_todo(text=text, **fields).key for text in texts]


def test_an_update_changes_only_what_is_given(book, path):
    first = book.record_todo(text="Call", tags=["a"], contexts=["Phone"], notes="n", due="friday")
    second = book.update_todo(id="todo-1", priority="high", tags=["b"])
    assert (second.key, second.tags, second.contexts) == ("TODO-1", ["b"], ["@phone"])
    assert (second.notes, second.due, second.created_at) == ("n", first.due, first.created_at)
    third = book.update_todo(id=first.id, tags=[], notes="", due="")
    assert (third.tags, third.notes, third.due, third.priority) == ([], None, None, "high")
    assert book.update_todo(id="TODO-1", priority="high").id == third.id
    assert [one.id for one in book.versions(id="TODO-1").items] == [first.id, second.id, third.id]
    assert verify(path).verdict == "pass"


def test_both_time_axes(travel, book):
    made = book.record_todo(text="File", due="2026-03-02", valid_from="2026-03-01")
    book.update_todo(id=made.key, status="done", at="2026-03-03T10:00Z")
    assert keys(book) == keys(book, as_of="2026-02-28") == []
    assert [one.overdue for one in book.todos(as_of="2026-03-02").items] == [False]
    assert [one.overdue for one in book.todos(known_at=made.seq).items] == [True]
    assert book.todos(id=made.key).items[0].completed_at == "2026-03-03T10:00:00Z"
    assert book.explain(id=made.key, known_at=made.seq).record.id == made.id
    with pytest.raises(InvalidInput, match="between the last change"):
        book.update_todo(id=made.key, status="todo", at="2026-03-02")


def test_order_filters_and_counts(travel, book):
    add(book, "low", priority="low", contexts=["@phone"])
    add(book, "later", due="next month", tags=["x", "y"])
    add(book, "sunday", due="end of week", tags=["x"])
    add(book, "late", due="yesterday", priority="urgent")
    add(book, "started", status="in_progress", due="today")
    book.update_todo(id=add(book, "finished", due="yesterday")[0], status="done")

    def texts(**filters):
        return " ".join(one.text for one in book.todos(**filters).items)

    assert texts() == "started late sunday later low"
    assert texts(due="overdue") == texts(priority="urgent") == "late"
    assert texts(due="today") == "started late"
    assert texts(due="this_week") == "started late sunday"
    assert (texts(context="phone"), texts(tags=["x", "y"])) == ("low", "later")
    assert texts(status=["done"]) == texts(include_closed=True, offset=5) == "finished"
    counts = book.todos(limit=1).counts
    assert (counts.total, counts.overdue, counts.due_today) == (6, 1, 1)
    assert (counts.by_status["todo"], counts.by_status["done"]) == (4, 1)


def test_a_query_puts_literal_matches_first(book):
    add(book, "Invoices to be paid", "Walk")
    add(book, "Accounts", notes="the paid invoices go in the red folder", priority="low")
    assert keys(book, query="paid invoices") == ["TODO-3", "TODO-1"]
    assert keys(book, query="todo-2") == ["TODO-2"]
    assert keys(book, query="submarine") == []
    assert len(keys(book, query="What is left to do?")) == 3


def test_blockers(book):
    a, b = add(book, "a", "b")
    blocked = book.record_todo(text="c", blocked_by=[a, b.lower()])
    assert (blocked.status, keys(book, status=["blocked"])) == ("blocked", [blocked.key])
    book.update_todo(id=a, status="done")
    assert book.todos(id=blocked.key).items[0].open_blockers == [b]
    book.update_todo(id=b, status="cancelled")
    assert keys(book, status=["todo"]) == [blocked.key]
    assert book.update_todo(id=blocked.key, blocked_on="Ana").status == "blocked"
    assert book.update_todo(id=blocked.key, blocked_on="").status == "todo"
    with pytest.raises(NotFound, match="TODO-9"):
        book.record_todo(text="d", blocked_by=["TODO-9"])


@pytest.mark.parametrize("name", ["parent", "blocked_by"])
def test_cycles_are_refused(book, name):
    def naming(key):
        return {name: key if name == "parent" else [key]}

    (a,) = add(book, "a")
    (b,) = add(book, "b", **naming(a))
    (c,) = add(book, "c", **naming(b))
    size = book.store_info().events
    for other in (a, b, c):
        with pytest.raises(InvalidInput, match="itself"):
            book.update_todo(id=a, list="New", **naming(other))
    assert book.store_info().events == size


def test_subtasks_go_with_their_parent(book, path):
    parent = book.record_todo(text="Move", list="Home")
    a, b = add(book, "Pack", "Clean", parent=parent.key)
    add(book, "Books", parent=a)
    book.update_todo(id=a, comment="Boxes are in the cellar")
    assert keys(book, parent=parent.key) == [a, b] == ["HOME-2", "HOME-3"]
    book.update_todo(id=b, parent="")
    book.update_todo(id=parent.key, priority="high")
    book.retract(id=parent.id)
    assert keys(book, include_closed=True) == [b]
    assert book.recall(query="cellar").items == []
    with pytest.raises(Conflict, match="retracted"):
        book.update_todo(id=a, status="done")
    assert verify(path).verdict == "pass"


def test_moving_does_what_it_would_to_a_plain_list(book):
    chance = random.Random(3)
    for priority in ("low", "high", "medium", "high", "urgent", "none"):
        add(book, "x", priority=priority)
    order = keys(book)
    for _ in range(60):
        key, move = chance.choice(order), chance.choice(["up", "down"] * 3 + ["top", "bottom"])
        at = order.index(key)
        to = {"up": max(at - 1, 0), "down": at + 1, "top": 0, "bottom": len(order)}[move]
        order.insert(to, order.pop(at))
        book.update_todo(id=key, move=move)
        assert keys(book) == order


def test_comments(book):
    key, other = add(book, "a", "b")
    book.update_todo(id=key, comment="one", actor="ana")
    before = book.update_todo(id=key, comment="two", comment_type="progress", priority="low")
    (written,) = book.update_todo(id=key, comment="2 ", edit_comment="TODO-1.2").comments
    assert written.key == "TODO-1.2" and not book.update_todo(id=key, priority="high").comments
    edited = book.todos(id=key).items[0].comments
    assert [(one.key, one.text, one.type, one.actor) for one in edited] == [
        ("TODO-1.1", "one", "comment", "ana"),
        ("TODO-1.2", "2", "progress", None),
    ]
    book.retract(id="TODO-1.1")
    assert [one.text for one in book.todos(id=key).items[0].comments] == ["2"]
    then = book.todos(id=key, known_at=before.comments[0].seq).items[0]
    assert [one.text for one in then.comments] == ["one", "two"]
    with pytest.raises(InvalidInput, match="not a comment on"):
        book.update_todo(id=other, comment="x", edit_comment="TODO-1.2")


def test_lists_nest_and_are_archived(book):
    book.record_todo_list(name="Bolt", parent="Work")
    assert add(book, "a", list="BOLT") + add(book, "b", list="work") == ["BOLT-1", "WORK-1"]
    assert add(book, "c", list="Summer Road Trip") + add(book, "d", list="2026") == [
        "SRT-1",
        "LIST-1",
    ]
    assert keys(book, list="Work") == ["BOLT-1", "WORK-1"]
    assert [(one.name, one.counts) for one in book.todos().lists[2:]] == [
        ("Work", {"todo": 1}),
        ("Bolt", {"todo": 1}),
    ]
    with pytest.raises(InvalidInput, match="inside itself"):
        book.record_todo_list(name="Work", parent="bolt")
    book.record_todo_list(name="work", archived=True)
    assert keys(book) == ["SRT-1", "LIST-1"]
    assert "BOLT-1" not in book.context().text
    assert len(keys(book, include_closed=True)) == 4
    book.record_todo_list(name="work", archived=False)
    book.record_todo_list(name="2026", remove="list")
    book.record_todo_list(name="Work", remove="list_and_todos")
    assert keys(book) == ["SRT-1", "LIST-1"]
    assert [one.name for one in book.todos().lists] == ["Summer Road Trip"]
    with pytest.raises(NotFound, match="Summer Road Trip"):
        book.todos(list="Work")


def test_keys_stand_for_ids_and_are_never_given_twice(book):
    add(book, "a")
    bos = book.record_todo(text="b", user="bo", project="other")
    assert book.content(id="TODO-2").id == bos.id
    assert book.remember(text="m", evidence=["TODO-2"]).evidence == [bos.id]
    with pytest.raises(InvalidInput, match="another project or user"):
        book.record_todo(text="c", parent=bos.key)
    book.erase(ids=["TODO-2"])
    assert add(book, "c") == ["TODO-3"]
    with pytest.raises(NotFound, match="no to-do TODO-2"):
        book.content(id="TODO-2")


def test_a_batch_and_a_retry(travel, book):
    with book.batch():
        (a,) = add(book, "a", list="Home")
        assert book.update_todo(id=a, status="in_progress").key == a
        assert add(book, "b", list="home", blocked_by=[a]) == ["HOME-2"]
    first = book.record_todo(text="c", due="tomorrow", idempotency_key="k")
    book.update_todo(id=first.key, comment="once", idempotency_key="c")
    travel("2026-03-09")
    assert book.record_todo(text="c", due="tomorrow", idempotency_key="k").id == first.id
    assert len(book.update_todo(id=first.key, comment="once", idempotency_key="c").comments) == 1
    with pytest.raises(Conflict):
        book.record_todo(text="other", due="tomorrow", idempotency_key="k")
    for key in ("c", "k"):
        with pytest.raises(Conflict):
            book.update_todo(id=a, status="done", idempotency_key=key)
