"""What servers and hooks record about reads, and that no read waits for it."""

import time

import pytest

import tallybook
from support import raw_bytes, verify
from support.serving import serving
from tallybook.server.core.access import Access
from tallybook.server.core.shown_recorder import record_without_waiting

RECORDING = {"allow_write": True, "record_shown": True}


def showings(book):
    return book.events(kind="shown").items


def eventually(question):
    deadline = time.monotonic() + 60
    while not (answer := question()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return answer


def test_each_context_and_recall_is_recorded_with_its_reader_and_surface(book):
    turn = book.record_turn(episode="e1", text="I take my tea black.", user="ana")
    with serving(book.file, **RECORDING) as served:
        context = served.call("context", user="ana", episode="e1", query="tea quillfeather")
        served.tool("recall", query="tea", user="ana")
        served.call("current", user="ana")
        assert served.call("events", kind="shown")["total"] == 2
    assert [(one.read, one.via, one.user, one.episode, one.ids) for one in showings(book)] == [
        ("context", "http", "ana", "e1", context["ids"]),
        ("recall", "mcp", "ana", None, [turn.id]),
    ]
    assert b"quillfeather" not in raw_bytes(book.file)


def test_nothing_is_recorded_unless_asked_nor_for_the_viewer(book):
    book.remember(text="Prefers tea")
    with serving(book.file, allow_write=True) as served:
        served.call("context")
    with serving(book.file, **RECORDING) as served:
        headers = {"Sec-Fetch-Site": "same-origin"}
        assert served.http.post("/api/recall", json={"query": "tea"}, headers=headers).is_success
    assert showings(book) == []


@pytest.mark.parametrize("flag", ["record_shown", "reinforce_recalled", "allow_review"])
def test_a_read_only_server_refuses_the_flags_that_write(flag):
    with pytest.raises(tallybook.InvalidInput, match="needs --allow-write"):
        Access(**{flag: True})


def test_reads_do_not_create_a_ledger(path):
    with serving(path, **RECORDING) as served:
        assert served.call("context")["ids"] == []
    assert not path.exists()


def test_hits_cut_from_a_reply_were_not_shown(book):
    with book.batch():
        for number in range(60):
            book.remember(text=f"tea {number} " + "leaf " * 400)
    with serving(book.file, **RECORDING) as served:
        reply = served.tool("recall", query="tea", limit=60)
    assert len(reply["items"]) < 60
    assert showings(book)[0].ids == [hit["id"] for hit in reply["items"]]


def test_a_server_answers_while_a_writer_holds_the_ledger(book):
    memory = book.remember(text="Never give amoxicillin")
    with serving(book.file, **RECORDING) as served:
        with book.batch():
            assert served.call("context")["ids"] == [memory.id]
            assert served.call("events", kind="shown")["total"] == 0
            book.remember(text="Written meanwhile")
        decision = served.call("record_decision", title="Prescribe", chosen="rest")
    (showing,) = showings(book)
    assert showing.valid_from < showing.recorded_at and showing.seq < decision["seq"]


def test_a_hook_leaves_a_process_waiting_for_the_writer(book):
    memory = book.remember(text="Never give amoxicillin")
    with book.batch():
        record_without_waiting(book.file, ids=[memory.id], project="default", episode="s1")
        assert showings(book) == []
    (showing,) = eventually(lambda: showings(book))
    assert (showing.ids, showing.via, showing.episode) == ([memory.id], "hook", "s1")


def test_asking_after_an_erased_person_does_not_bring_their_name_back(book):
    shared = book.remember(text="The office opens at nine")
    book.record_turn(episode="zenobias-call", text="Hello", user="zenobia")
    with serving(book.file, allow_erase=True, **RECORDING) as served:
        served.call("context", user="zenobia", episode="zenobias-call")
        served.call("erase", user="zenobia")
        served.call("context", user="zenobia", episode="zenobias-call")
        served.call("context", project="zenobias-project")
    erased, kept = showings(book)
    assert (erased.state, kept.user, kept.ids) == ("erased", None, [shared.id])
    assert b"zenobia" not in raw_bytes(book.file)
    assert verify(book.file, probe=["zenobia"]).verdict != "fail"


def test_what_is_recalled_together_is_reinforced_once_and_never_against_a_report(book):
    black, green, wrong = (
        book.remember(text=f"Ana drinks {kind} tea").id for kind in ("black", "green", "no")
    )
    book.remember(text="The office opens at nine")
    book.reinforce(ids=[wrong], helpful=False)
    with serving(book.file, allow_write=True, reinforce_recalled=True) as served:
        served.call("recall", query="office")
        served.call("recall", query="Ana tea", as_of="2126-01-01")
        assert served.call("events", kind="reinforcement")["total"] == 1
        for _ in range(3):
            served.call("recall", query="Ana tea")
    _, made = book.events(kind="reinforcement").items
    assert set(made.details["used"]) == {black, green}
    hits = {hit.id: hit for hit in book.recall(query="black tea").items}
    assert hits[green].scores["used_together"] > 0
    assert showings(book) == []
