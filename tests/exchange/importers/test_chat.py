"""Transcripts as the chat products export them, and as the model providers spell them."""

import json
import uuid

import pytest

import tallybook
from support import raw_bytes


def turns(book):
    records = (book.explain(id=one.id).record for one in book.events(kind="turn").items)
    return sorted(records, key=lambda one: one.seq)


def said(book):
    return [(one.role, one.text) for one in turns(book)]


def node(parent, role, content, **more):
    message = {"author": {"role": role}, "create_time": None, "content": content, **more}
    return {"parent": parent, "message": message}


def parts(*given):
    return {"content_type": "text", "parts": given}


def test_chatgpts_export(book, saved):
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "file-1"}
    mapping = {
        "f": node("e", "assistant", parts("It is 4"), recipient="all"),
        "root": {"parent": None, "message": None},
        "a": node("root", "system", parts("")),
        "b": node("a", "user", parts(picture, "Add these"), create_time=1772616660.5),
        "c": node("b", "assistant", parts("A reply that was tried again")),
        "d": node("b", "assistant", {"content_type": "code", "text": "2+2"}, recipient="python"),
        "e": node("d", "tool", {"content_type": "execution_output", "text": "4"}),
    }
    talk = {"id": "c1", "create_time": 1772616600, "current_node": "f", "mapping": mapping}
    report = book.import_file(path=saved("conversations.json", json.dumps([talk])))
    assert said(book) == [
        ("user", "Add these"),
        ("assistant", "[tool call] python 2+2"),
        ("tool", "4"),
        ("assistant", "It is 4"),
    ]
    assert (report.read, report.skipped) == (6, 2) and "image_asset_pointer" in report.notes[0]
    assert {(one.episode, str(one.valid_from.date())) for one in turns(book)} == {
        ("c1", "2026-03-04")
    }


@pytest.mark.parametrize("parent", ["a", "absent"])
def test_a_tree_with_no_root_is_refused(book, saved, parent):
    talk = {"current_node": "a", "mapping": {"a": node(parent, "user", parts("Hi"))}}
    with pytest.raises(tallybook.InvalidInput, match="do not lead back"):
        book.import_file(path=saved("conversations.json", json.dumps([talk])))


def test_claudes_export(book, saved):
    blocks = [
        {"type": "thinking", "thinking": "Hm"},
        {"type": "tool_use", "name": "search", "input": {"q": "tides"}},
        {"type": "tool_result", "content": [{"type": "text", "text": "High at 9"}]},
        {"type": "text", "text": "At nine"},
    ]
    messages = [
        {"sender": "human", "text": "When?", "content": [], "attachments": [{"file_name": "a"}]},
        {"sender": "assistant", "text": "At nine", "content": blocks},
    ]
    source = saved("c.json", json.dumps([{"uuid": "u", "chat_messages": messages}]))
    assert "Attached files were not imported." in book.import_file(path=source).notes
    assert said(book) == [
        ("user", "When?"),
        ("assistant", '[tool call] search {"q": "tides"}'),
        ("tool", "High at 9"),
        ("assistant", "At nine"),
    ]
    assert book.import_file(path=source).id is None


CALL = ("assistant", '[tool call] f {"a": 1}')
AS_TEXT = {"name": "f", "arguments": '{"a": 1}'}
AS_OBJECT = {"name": "f", "args": {"a": 1}}


@pytest.mark.parametrize(
    ("message", "turn"),
    [
        ({"role": "assistant", "content": None, "function_call": AS_TEXT}, CALL),
        ({"role": "assistant", "tool_calls": [{"function": AS_TEXT}]}, CALL),
        ({"role": "ai", "content": "", "tool_calls": [AS_OBJECT]}, CALL),
        ({"role": "ai", "content": [{"type": "mcp_tool_use", **AS_OBJECT}]}, CALL),
        (
            {
                "role": "model",
                "parts": [{"text": "Hm", "thought": True}, {"functionCall": AS_OBJECT}],
            },
            CALL,
        ),
        ({"type": "function_call", **AS_TEXT}, CALL),
        ({"type": "function_call_output", "output": "3"}, ("tool", "3")),
        ({"role": "ai", "content": [{"type": "mcp_tool_result", "content": "3"}]}, ("tool", "3")),
        ({"role": "tool", "content": {"n": 3}}, ("tool", '{"n": 3}')),
        (
            {"role": "user", "parts": [{"functionResponse": {"response": {"n": 3}}}]},
            ("tool", '{"n": 3}'),
        ),
    ],
)
def test_each_spelling_of_a_tool_call_and_its_result(book, saved, message, turn):
    book.import_file(path=saved("c.json", json.dumps([{"role": "user", "content": "Go"}, message])))
    assert said(book) == [("user", "Go"), turn]


def test_a_transcripts_own_user_is_its_scope(book, saved):
    talk = {"user_id": "ana", "messages": [{"role": "user", "content": "Hello"}]}
    book.import_file(path=saved("c.json", json.dumps(talk)), user="bo")
    assert [one.user for one in turns(book)] == ["ana"]


def conversations(numbers):
    def talk(number):
        messages = [
            {"role": "user", "content": f"word{number}x{index}y", "at": 1772616600 + number}
            for index in range(10)
        ]
        return {"uuid": str(uuid.UUID(int=number)), "messages": messages}

    return json.dumps(list(map(talk, numbers)))


@pytest.mark.parametrize("name", ["march/c.json", "april/c.json"])
@pytest.mark.parametrize("kept", [6, 1])
def test_a_later_export_with_the_newest_first_adds_only_those(book, path, saved, name, kept):
    book.import_file(path=saved("march/c.json", conversations(range(6, 0, -1))))
    book.erase(text="word1x3y")
    later = conversations([*range(16, 6, -1), *range(6, 1, -1)[:kept], 1])
    assert book.import_file(path=saved(name, later)).imported == 100
    assert b"word1x3y" not in raw_bytes(path)
