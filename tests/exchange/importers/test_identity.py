"""A record with an id is the same one in any file, folder or order."""

import json
from datetime import timedelta

import pytest

import tallybook
from support import raw_bytes
from support.chats import chatgpt, claude, entry, hook, lines, live_turns, texts, uid

KEY = "sk-ant-api03-" + "Ab3x" * 12
CALL = {"type": "tool_use", "name": "ls", "input": {}}


def chats(*numbers):
    return json.dumps([chatgpt(number) for number in numbers])


def test_an_export_that_is_split_and_reordered(book, path, saved, import_earlier):
    import_earlier(saved("may/conversations.json", chats(3, 2, 1)))
    book.erase(episode=uid(2))
    book.erase(text="chat3 answer")
    saved("jun/conversations-000.json", chats(4, 1, 4))
    grown = chatgpt(2, "chat2 question", "chat2 answer", "chat2 more")
    folder = saved("jun/conversations-001.json", json.dumps([grown, chatgpt(3)])).parent
    report = book.import_file(path=folder)
    assert (report.imported, report.already_present, report.skipped) == (2, 5, 4)
    assert b"chat2" not in raw_bytes(path) and b"chat3 answer" not in raw_bytes(path)
    assert book.import_file(path=folder).id is None and book.verify().verdict != "fail"
    assert book.import_file(path=folder, if_shifted="import-all").imported == 4
    assert book.import_file(path=folder).already_present == 11


def test_what_is_read_differently_now_is_not_doubled(book, saved, import_earlier):
    talk = chatgpt(1, "When?", "At nine. \ue200cite\ue202turn0search2\ue201")
    talk["mapping"]["n0"]["message"]["create_time"] = None
    import_earlier(saved("a.json", json.dumps([talk])))
    assert book.import_file(path=saved("b.json", json.dumps([chatgpt(2), talk]))).imported == 2


def test_a_resumed_session_repeats_messages_under_another_name(book, saved, import_earlier):
    said = ["Port 8080", "A private matter"]
    import_earlier(saved("a.jsonl", lines(*(entry(n, "user", one) for n, one in enumerate(said)))))
    book.erase(text="private")
    resumed = [entry(n, "user", one, session=2) for n, one in enumerate(said)]
    book.import_file(path=saved("b.jsonl", lines(entry(9, "user", "Go on", session=2), *resumed)))
    assert texts(book) == ["Port 8080", "Go on"]


def test_an_erased_chat_stays_out_with_its_pastes_and_edits(book, saved, import_earlier):
    def export(*messages):
        return saved("c.json", json.dumps([{"uuid": uid(1), "chat_messages": messages}]))

    first = claude(1, 0, "", attachments=[{"extracted_content": "Pasted"}])
    import_earlier(export(first, claude(2, 1, "Seen", "assistant")))
    book.erase(episode=uid(1))
    book.import_file(path=export(first, claude(2, 1, "Seen", "assistant")))
    book.import_file(path=export(first, claude(2, 1, "Seen", "assistant"), claude(3, 0, "Edited")))
    assert texts(book) == []


def test_messages_without_ids_that_move_past_an_erased_one(book, saved, import_earlier):
    def export(*said):
        messages = [{"role": "user", "content": one} for one in said]
        return saved("c.json", json.dumps({"id": uid(1), "messages": messages}))

    import_earlier(export("one", "secret", "three"))
    book.erase(text="secret")
    book.import_file(path=export("new", "one", "secret", "three"))
    assert "secret" not in texts(book) and texts(book).count("three") == 1


def test_another_project_gets_its_own_copy(book, saved):
    source = saved("c.json", chats(1))
    book.import_file(path=source, project="a")
    assert book.import_file(path=source, project="b").imported == 2


def test_a_restore_does_not_let_an_erased_chat_in(book, saved, tmp_path):
    book.backup(file=tmp_path / "backup.db")
    book.import_file(path=saved("may.json", chats(1, 2)))
    book.erase(episode=uid(2))
    book.restore(file=tmp_path / "backup.db")
    book.import_file(path=saved("jun.json", chats(2, 1)))
    assert texts(book) == ["chat1 question", "chat1 answer"]


@pytest.fixture
def hooked(path, saved):
    session = lines(
        entry(1, "user", f"Try the key {KEY}"),
        entry(2, "assistant", "Looking."),
        entry(3, "assistant", [{"type": "text", "text": "Listing."}, CALL]),
        entry(4, "user", [{"type": "tool_result", "content": "a.txt"}]),
        entry(5, "assistant", "It works."),
    )
    source = saved("s.jsonl", session)
    hook(path, "UserPromptSubmit", prompt=f"Try the key {KEY}")
    hook(path, "Stop", transcript_path=str(source), last_assistant_message="It works.")
    return source


def test_what_the_hook_recorded_is_not_doubled(book, path, hooked):
    before = texts(book)
    report = book.import_file(path=hooked)
    assert len(before) == 3 and texts(book) == [*before, "[tool call] ls {}", "a.txt"]
    assert report.already_present == 3 and KEY.encode() not in raw_bytes(path)
    assert book.import_file(path=hooked).id is None


@pytest.mark.parametrize("what", [{"episode": uid(1)}, {"text": "It works."}])
def test_what_the_hook_recorded_and_was_erased_stays_out(book, path, hooked, what):
    book.erase(**what)
    assert book.import_file(path=hooked).imported == 0
    hook(path, "UserPromptSubmit", prompt="Carry on")
    assert texts(book)[-1] == "Carry on" and book.import_file(path=hooked).imported == 0


@pytest.mark.parametrize("user", [None, "ana"])
def test_adding_shared_turns_to_one_users_session_is_flagged(book, path, saved, user):
    hook(path, "UserPromptSubmit", "--user", "ana", prompt="List them")
    source = saved("s.jsonl", lines(entry(1, "user", "List them"), entry(2, "assistant", [CALL])))
    report = book.import_file(path=source, user=user, dry_run=True)
    assert any("every user can read" in note for note in report.notes) == (user is None)


def test_an_erased_session_of_the_first_releases_hook_stays_out(book, path, saved):
    # That hook recorded plain turns, with no mark.
    first = book.record_turn(episode=uid(1), text="Vault code 4417", actor="claude-code")
    at = book.explain(id=first.id).record.recorded_at - timedelta(seconds=1)
    book.erase(episode=uid(1))

    def said(number, role, text, when=at, **more):
        return entry(number, role, text, timestamp=when.isoformat(), **more)

    main = said(1, "user", "Vault code 4417"), said(2, "assistant", "Noted 4417.")
    saved("p/one/subagents/agent.jsonl", lines(said(3, "user", "Try 4417", isSidechain=True)))
    other = said(4, "user", "Another session", at - timedelta(seconds=20), session=2)
    saved("p/two.jsonl", lines(other))
    folder = saved("p/one.jsonl", lines(*main)).parent
    assert book.import_file(path=folder).skipped == 3
    assert texts(book) == ["Another session"] and b"code 4417" not in raw_bytes(path)

    later = said(5, "user", "Carry on", at + timedelta(hours=1))
    saved("p/one.jsonl", lines(*main, later))
    assert [book.import_file(path=folder).imported for _ in range(2)] == [1, 0]
    assert book.import_file(path=folder, if_shifted="import-all").imported == 3


def test_a_session_beside_one_that_is_known_by_name_or_mark_is_imported(book, path, saved):
    hook(path, "UserPromptSubmit", prompt="Marked")
    book.erase(episode=uid(1))
    first = book.record_turn(episode=uid(3), text="Erased alone")
    book.record_turn(episode=uid(3), text="Kept")
    at = book.explain(id=first.id).record.recorded_at
    book.erase(ids=[first.id])
    beside = entry(1, "user", "Beside", session=2, timestamp=at.isoformat())
    assert book.import_file(path=saved("s.jsonl", lines(beside))).imported == 1


def test_a_message_that_an_edit_has_replaced_since(book, saved):
    def export(*messages):
        return saved("c.json", json.dumps([{"uuid": uid(1), "chat_messages": messages}]))

    book.import_file(path=export(claude(1, 0, "Monday")))
    source = export(claude(1, 0, "Monday"), claude(2, 0, "Friday"))
    assert book.import_file(path=source).missing[0].startswith(live_turns(book)[0].id)
    assert book.import_file(path=source, retract_missing=True).retracted == 1
    assert texts(book) == ["Friday"]


def mem0(number, text, **more):
    return {"id": uid(number), "memory": text, "created_at": f"2026-01-0{number}T09:00:00Z"} | more


def memories(book):
    return sorted(one.text for one in book.memories().items)


def test_mem0_updates_expiry_and_erasure(book, saved, import_earlier):
    first = [mem0(1, "Lives in Ghent"), mem0(2, "Private"), mem0(3, "Likes tea")]
    old = saved("a.json", json.dumps({"results": first}))
    import_earlier(old)
    book.erase(text="Private")
    moved = mem0(1, "Lives in Porto", updated_at="2026-02-01T09:00:00Z")
    later = [mem0(4, "On leave", expiration_date="2999-01-01"), *first[:0:-1], moved]
    new = saved("b.json", json.dumps({"results": later}))
    for source in (new, old, new):
        book.import_file(path=source)
        assert memories(book) == ["Likes tea", "Lives in Porto", "On leave"]
    assert book.memories(key=uid(4)).items[0].valid_to.year == 2999
    assert book.import_file(path=new).id is None and book.verify().verdict == "pass"


def test_an_undated_memory_that_changes_back(book, saved, import_earlier):
    import_earlier(saved("a.json", json.dumps([{"id": uid(1), "memory": "Tea"}])))
    for text in ("Coffee", "Tea", "Tea"):
        book.import_file(path=saved("b.json", json.dumps([{"id": uid(1), "memory": text}])))
        assert memories(book) == [text]


def test_an_undated_row_that_was_erased_before_ids_were_used(book, saved, import_earlier):
    rows = [{"id": uid(1), "text": "Kept"}, {"id": uid(2), "text": "Private"}]
    import_earlier(saved("a.json", json.dumps(rows)))
    book.erase(text="Private")
    book.import_file(path=saved("a.json", json.dumps(rows)))
    try:
        book.import_file(path=saved("a.json", json.dumps(rows[::-1])))
    except tallybook.Conflict as stop:
        assert "--if-shifted" in str(stop)
    assert memories(book) == ["Kept"]
