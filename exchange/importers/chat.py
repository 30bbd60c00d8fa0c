"""Chat transcripts: JSON or JSON Lines of messages, or of conversations that hold them."""

import re
from collections import Counter
from itertools import groupby
from typing import Any, NamedTuple

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.records import TurnBody
from ..reading.fields import Fields, json_objects, names_in, plain
from ..reading.importer import OWN_EPISODE, Entries, Importer, Item, Place, Skip, guarded, present
from ..reading.source import Source
from . import chat_blocks, chat_tree

_MESSAGES = ("messages", "chatmessages", "conversation", "turns", "history")
_EPISODE = ("episode", "conversationid", "sessionid", "threadid", "chatid")
_TIME = ("timestamp", "createdat", "createtime", "created", "at", "time", "date")
_CONTENT = ("content", "parts", "text")
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant"}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class _Setting(NamedTuple):
    """What a message takes from its conversation, unless it has its own."""

    episode: str
    user: str | None
    at: int | None = None


def _is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    names, inner = names_in(value), value.get("message")
    if isinstance(inner, dict):
        names |= names_in(inner)
    return not names.isdisjoint(("role", "sender")) and not names.isdisjoint(_CONTENT)


def _messages_in(value: dict[str, Any]) -> list[Any] | None:
    lists = (part for name, part in value.items() if plain(name) in _MESSAGES)
    return next((part for part in lists if isinstance(part, list)), None)


def _recognises(source: Source) -> bool:
    return any(
        _is_message(one) or chat_tree.is_tree(one) or any(map(_is_message, _messages_in(one) or ()))
        for one in source.opening
    )


def _read(source: Source) -> Entries:
    conversations = messages = 0
    for found in json_objects(source):
        if isinstance(found, Skip):
            messages += 1
            yield found
        elif chat_tree.is_tree(found[1]) or _messages_in(found[1]) is not None:
            conversations += 1
            yield from guarded(found[0], _conversation(source, *found, conversations))
        else:
            messages += 1
            (where, message), setting = found, _Setting(OWN_EPISODE, source.user)
            yield from guarded(where, _turns(source, where, ("", messages), message, setting))


def _conversation(source: Source, line: str, value: dict[str, Any], number: int) -> Entries:
    fields, label = Fields(value), f"{line}, conversation {number}"
    own_id = fields.name(*_EPISODE, "id", "uuid") or ""
    setting = _Setting(
        own_id or OWN_EPISODE + (f" #{number}" if number > 1 else ""),
        fields.name("userid") or source.user,
        source.time(fields.get(*_TIME), label),
    )
    is_tree = chat_tree.is_tree(value)
    messages, others = chat_tree.branches(value) if is_tree else (_messages_in(value) or [], 0)
    if fields.get("title", "name"):
        source.note("The titles of conversations were not imported.")
    if system := fields.get("system"):
        messages = [{"role": "system", "content": system}, *messages]
    # A later export lists the conversations in another order. Any other id might be content.
    listed = f"conversation {own_id if _UUID.fullmatch(own_id) else number}"
    for index, message in enumerate(messages, 0 if system else 1):
        where = f"{label}, message {index}"
        yield from guarded(where, _turns(source, where, (listed, index), message, setting))
    for _ in range(others):
        yield Skip(label, "a message is on a branch that an edit or a retry replaced")


def _turns(source: Source, where: str, place: Place, value: Any, setting: _Setting) -> Entries:
    outer = Fields(value)
    message = outer.part("message") if isinstance(outer.get("message"), dict) else outer
    if role := (message.name("role", "sender") or "").lower():
        blocks = _blocks(source, message)
    elif chat_blocks.is_call(value) or chat_blocks.is_result(value):
        role, blocks = "assistant", [value]
    elif not outer.has("type") or outer.has("text") or message is not outer:
        raise InvalidInput("it has no `role`")
    else:
        yield Skip(where, "it is an entry of the log, not a message")
        return
    at = source.time(outer.get(*_TIME) or message.get(*_TIME), where) or setting.at
    shared = source.scope | present(
        episode=outer.name(*_EPISODE) or setting.episode,
        user=outer.name("userid") or setting.user,
        author=message.name("name", "author"),
    )
    runs = Counter[str]()
    # A tool's result travels in a user's or an assistant's message, but neither said it.
    for is_result, run in groupby(blocks, chat_blocks.is_result):
        text = "\n".join(chat_blocks.texts(source, list(run)))
        if text.strip():
            who, part = ("tool", "/tool") if is_result else (_ROLES.get(role, role), "")
            runs[part] += 1
            part += f"/{runs[part]}" if runs[part] > 1 else ""
            body = TurnBody(role=who, text=text, **shared)
            yield Item(where, (place[0] + part, place[1]), body, at)
    if not runs:
        yield Skip(where, "the message has no text")


def _blocks(source: Source, message: Fields) -> list[Any]:
    if not message.has(*_CONTENT, "toolcalls", "functioncall"):
        raise InvalidInput("it has no `content`")
    if message.get("attachments") or message.get("files"):
        source.note("Attached files were not imported.")
    said: list[Any] = next(filter(None, map(message.items, _CONTENT)), [])
    calls = message.items("toolcalls") + message.items("functioncall")
    return said + [one | {"type": "tool_call"} if isinstance(one, dict) else one for one in calls]


IMPORTER = Importer("chat", _recognises, _read)
