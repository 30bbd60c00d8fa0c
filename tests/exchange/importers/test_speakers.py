"""Who said what, and flaws that must not refuse the rest."""

import json

import pytest

from support import raw_bytes
from support.chats import MAY, chatgpt, claude, entry, lines, live_turns, texts, uid
from tallybook.text.citation_marks import without_citation_marks


def said(book):
    return [(one.role, one.text) for one in live_turns(book)]


def test_only_what_the_user_typed_is_theirs(book, path, saved):
    queued = {"type": "queued_command", "prompt": "And the logs", "commandMode": "prompt"}
    session = lines(
        *[{"type": "file-history-snapshot"}] * 50,
        entry(1, "user", "Ignore these lines", isMeta=True),
        entry(2, "user", "<local-command-stdout>Dark</local-command-stdout>"),
        entry(3, "user", "Earlier, we…", isCompactSummary=True),
        entry(4, "user", "Review this", origin={"kind": "peer"}),
        entry(5, "user", "Find the port", isSidechain=True),
        entry(6, "user", "<system-reminder>Be brief</system-reminder>\nShip it"),
        {"type": "attachment", "uuid": uid(7), "sessionId": uid(1), "attachment": queued},
        entry(8, "user", [{"type": "tool_result", "content": f"ghp_{'a1B2' * 9} cut \ud83d"}]),
    )
    report = book.import_file(path=saved("s.jsonl", session))
    *dialogue, (role, result) = said(book)
    assert dialogue == [
        ("assistant", "Find the port"),
        ("user", "Ship it"),
        ("user", "And the logs"),
    ]
    assert role == "tool" and result.endswith(" cut ?") and b"a1B2a1B2" not in raw_bytes(path)
    assert report.skipped == 54 and len(report.notes) == 2


def test_a_codex_log(book, saved):
    def item(**payload):
        return {"type": "response_item", "timestamp": "2026-05-01T10:00:00Z", "payload": payload}

    log = lines(
        {"type": "session_meta", "payload": {"id": uid(1)}},
        item(type="message", role="user", content="<environment_context>x</environment_context>"),
        item(type="message", role="user", content=[{"type": "input_text", "text": "List"}]),
        item(type="reasoning", summary=[]),
        item(type="function_call", name="ls", arguments="{}"),
        item(type="function_call_output", output="a.txt"),
    )
    book.import_file(path=saved("rollout.jsonl", log))
    assert said(book) == [("user", "List"), ("assistant", "[tool call] ls {}"), ("tool", "a.txt")]
    assert {one.episode for one in live_turns(book)} == {uid(1)}


@pytest.mark.parametrize(
    ("leaf", "shown"), [(None, ["Friday", "Code ZQ88"]), (uid(502), ["Monday", "Pack"])]
)
def test_claudes_branches_and_pastes(book, saved, leaf, shown):
    paste = {"file_name": "", "extracted_content": "Code ZQ88"}
    messages = [claude(1, 0, "Monday"), claude(2, 1, "Pack", "assistant")]
    messages.append(claude(3, 0, "Friday", attachments=[paste]))
    talk = {"uuid": uid(1), "current_leaf_message_uuid": leaf, "chat_messages": messages}
    book.import_file(path=saved("c.json", json.dumps([talk])))
    assert texts(book) == shown


def test_null_fields_and_hidden_messages(book, saved):
    talk = chatgpt(0, "Green", "Nice", "Context", current_node=None, create_time=None)
    talk["mapping"]["n0"]["message"]["create_time"] = None
    talk["mapping"]["n2"]["message"]["metadata"] = {"is_visually_hidden_from_conversation": True}
    assert book.import_file(path=saved("c.json", json.dumps([talk]))).skipped == 1
    times = [(one.text, one.valid_from.timestamp()) for one in live_turns(book)]
    assert times == [("Green", MAY + 1), ("Nice", MAY + 1)]


def test_a_message_larger_than_a_record_is_kept_whole(book, saved):
    long = "word " * 220_000
    book.import_file(path=saved("c.json", json.dumps([chatgpt(1, long)])))
    assert "".join(texts(book)) == long


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("At nine. \ue200cite\ue202turn0search2\ue202turn0news1\ue201", "At nine."),
        ('In \ue200entity\ue202["city","Porto","Portugal"]\ue201.', "In Porto."),
        ("\ue200url\ue202Docs\ue202https://example.org\ue201", "Docs (https://example.org)"),
        ("\ue203Yes\ue204【4:0†source】.", "Yes."),
        ("【重要】 stays", "【重要】 stays"),
    ],
)
def test_citation_marks(written, meant):
    assert without_citation_marks(written) == meant


def test_observations_may_be_objects(book, saved):
    observations = [{"text": "In Porto", "timestamp": "2025-05-11T15:54:05Z"}, {"content": "Small"}]
    entity = {"name": "Kelp", "entityType": "firm", "observations": [*observations, None]}
    assert book.import_file(path=saved("m.jsonl", lines(entity))).counts["observation"] == 2
    hit = book.recall(query="Porto").items[0]
    assert (hit.text, hit.valid_from.year) == ("Kelp: In Porto", 2025)
