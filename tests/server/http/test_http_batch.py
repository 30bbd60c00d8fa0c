import pytest

import tallybook
from support.serving import failure, serving
from tallybook.ledger.base.bounds import Bounds


def call(operation, **arguments):
    return {"operation": operation, "arguments": arguments}


CALLS = [
    call("record_turn", episode="e", text="I live in Ghent.", reply="It costs $0."),
    call("record_fact", key="city", value="Ghent", evidence=["$0"]),
    call("remember", text="$0", evidence=["$0.reply_id", "$1"]),
    call("record_todo", text="Move"),
    call("record_todo", text="Pack", parent="$3.key"),
]


@pytest.mark.parametrize("through", ["call", "tool"])
def test_later_writes_cite_earlier_ones_in_one_commit(path, through):
    with serving(path, allow_write=True) as served:
        turn, fact, memory, move, _ = getattr(served, through)("batch", calls=CALLS)["results"]
    with tallybook.open(path) as book:
        kept = book.explain(id=memory["id"]).record
        assert (kept.text, kept.evidence) == ("$0", [turn["reply_id"], fact["id"]])
        assert book.current().items[0].evidence == [turn["id"]]
        assert [one.text for one in book.todos(parent=move["key"]).items] == ["Pack"]
        assert len({one.recorded_at for one in book.events(project="default").items}) == 1
        assert book.verify().verdict != "fail"


@pytest.mark.parametrize("exists", [False, True])
def test_one_bad_call_writes_nothing_and_is_named(path, exists):
    if exists:
        tallybook.open(path).close()
    with serving(path, allow_write=True, allow_erase=True) as served:
        for bad, status in [
            (call("record_fact", key="a"), 400),
            (call("retract", id="r99-00000000"), 404),
            *((call("retract", id=one), 400) for one in ("$5", "$0.user", "$0.id.x", "$2.seq")),
            *((call(name), 400) for name in ("erase", "current", "batch", "set_retention", "x")),
            (call("trust_verifier", name="a", key="b"), 409),
        ]:
            response = served.post("batch", calls=[*CALLS, bad])
            assert response.status_code == status, response.text
            assert "calls[5] failed" in response.text
        for calls in ([], "x", [1], [{"operation": "remember", "args": {}}], CALLS * 201):
            assert failure(served.post("batch", calls=calls)) == (400, "InvalidInput")
    assert path.exists() == exists
    if exists:
        with tallybook.open(path) as book:
            assert book.store_info().events == 1


@pytest.mark.parametrize("mask", [False, True])
def test_it_needs_the_right_to_write(healthy, path, mask):
    with serving(path, mask=mask) as served:
        assert failure(served.post("batch", calls=CALLS)) == (403, "Forbidden")


def test_each_of_its_writes_is_kept_to_the_scope(book):
    shared = book.remember(text="tea")
    with serving(book.file, allow_write=True, within=Bounds(user="ana", project="default")) as ana:
        for bad in (call("remember", text="a", user="bo"), call("retract", id=shared.id)):
            assert failure(ana.post("batch", calls=[*CALLS, bad])) == (403, "OutOfScope")
        ana.call("batch", calls=CALLS)
    assert {one.user for one in book.events(offset=2).items} == {"ana"}
