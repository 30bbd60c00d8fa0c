"""Small exports in the shapes of ChatGPT, Claude and Claude Code, and what they became."""

import json
import uuid

from . import cli

MAY = 1_777_629_600


def uid(number):
    return str(uuid.UUID(int=number))


def chatgpt(number, *texts, **more):
    mapping, parent = {"root": {"message": None, "parent": None}}, "root"
    for index, text in enumerate(texts or [f"chat{number} question", f"chat{number} answer"]):
        message = {
            "id": f"n{index}",
            "author": {"role": ("user", "assistant")[index % 2]},
            "create_time": MAY + number * 100 + index,
            "content": {"content_type": "text", "parts": [text]},
        }
        mapping[f"n{index}"], parent = {"parent": parent, "message": message}, f"n{index}"
    return {"id": uid(number), "mapping": mapping, "current_node": parent} | more


def claude(number, parent, text, sender="human", **more):
    at = f"2026-05-01T10:00:{number:02}Z"
    ids = {"uuid": uid(500 + number), "parent_message_uuid": uid(500 + parent)}
    return {**ids, "sender": sender, "text": text, "created_at": at} | more


def entry(number, role, content, session=1, **more):
    at = f"2026-05-01T10:00:{number:02}.250Z"
    ids = {"uuid": uid(900 + number), "sessionId": uid(session)}
    return {
        "type": role,
        **ids,
        "timestamp": at,
        "message": {"role": role, "content": content},
    } | more


def lines(*entries):
    return "".join(json.dumps(one) + "\n" for one in entries)


def live_turns(book):
    records = (book.explain(id=one.id).record for one in book.events(kind="turn", limit=999).items)
    return sorted((one for one in records if one.state == "live"), key=lambda one: one.seq)


def texts(book):
    return [one.text for one in live_turns(book)]


def hook(path, name, *flags, **event):
    given = json.dumps({"hook_event_name": name, "session_id": uid(1), **event})
    assert cli("hook", "--db", path, *flags, input=given).returncode == 0
