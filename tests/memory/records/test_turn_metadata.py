"""Turns that carry metadata, and those that have nothing else."""

import json

import pytest

import tallybook

CALL = {"name": "weather", "arguments": {"city": "Tromsø", "days": 3}}


@pytest.fixture
def call(book):
    book.record_turn(episode="e", user="ana", text="Will it rain in the north?")
    turn = book.record_turn(episode="e", user="ana", role="assistant", text="", metadata=CALL)
    book.record_turn(episode="e", user="ana", role="assistant", text="Rain is likely.")
    return turn


def test_metadata_is_kept_and_is_not_given_to_the_reply(book):
    book.record_turn(episode="e", text="Hello", reply="Hi", metadata={"via": "sms"})
    assert [turn.metadata for turn in book.events(kind="turn").items] == [{"via": "sms"}, {}]
    assert book.recall(query="hello").items[0].metadata == {"via": "sms"}


@pytest.mark.parametrize("metadata", [None, {}, {"at": float("nan")}, {"set": {1}}])
def test_an_empty_turn_needs_metadata_that_is_json(book, metadata):
    with pytest.raises(tallybook.InvalidInput, match="metadata"):
        book.record_turn(episode="e", text="", metadata=metadata)


def test_a_retry_with_other_metadata_is_a_conflict(book):
    same = {"episode": "e", "text": "", "idempotency_key": "k"}
    assert book.record_turn(**same, metadata=CALL) == book.record_turn(**same, metadata=CALL)
    with pytest.raises(tallybook.Conflict):
        book.record_turn(**same, metadata={"name": "other"})


def test_a_turn_with_no_text_is_no_hit_and_no_line(book, call):
    for query in ("rain north", None):
        assert len(hits := book.recall(user="ana", query=query).items) == 2
        assert call.id not in [hit.id for hit in hits]
        assert call.id not in book.context(user="ana", query=query, episode="e").text
    book.extract()
    book.rebuild()
    assert book.verify().verdict == "pass"


def test_metadata_is_probed_redacted_and_erased(book, call):
    assert book.verify(probe=["Tromsø"]).verdict == "fail"
    book.redact(id=call.id, text="Tromsø", reason="request")
    (kept,) = [turn for turn in book.events(kind="turn").items if turn.metadata]
    assert kept.metadata["arguments"] == {"city": "[redacted]", "days": 3}
    assert book.verify(probe=["Tromsø"]).verdict == "pass"
    book.erase(user="ana", reason="request")
    assert book.verify(probe=["weather"]).verdict == "pass"


def test_metadata_is_exported(book, call, tmp_path):
    book.export(file=tmp_path / "state.json", format="json", kinds=["turn"])
    turns = json.loads((tmp_path / "state.json").read_bytes())["episode_turns"]
    assert [turn.get("metadata") for turn in turns] == [None, CALL, None]
