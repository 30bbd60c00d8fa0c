"""Chat transcripts: JSON or JSON Lines of messages, or of conversations that hold them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import msgspec

from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_BODY_BYTES
from ...ledger.kinds.records import TurnBody
from ...text.citation_marks import without_citation_marks
from ..reading.fields import Fields, json_objects, names_in, plain
from ..reading.importer import (
    OWN_EPISODE,
    Entries,
    Importer,
    Item,
    OwnId,
    Place,
    Reading,
    Skip,
    guarded,
    present,
    unique_id,
)
from ..reading.source import Source
from . import chat_blocks, chat_logs, chat_tree

_MESSAGES = ("messages", "chatmessages", "conversation", "turns", "history")
_EPISODE = ("episode", "conversationid", "sessionid", "threadid", "chatid")
_TIME = ("timestamp", "createdat", "createtime", "created", "at", "time", "date")
_CONTENT = ("content", "parts", "text")
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant"}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_REPLACED = "a message is on a branch that an edit or a retry replaced"
_MOST_TEXT_BYTES = MAX_BODY_BYTES - 8_192
# A character takes up to six bytes in JSON.
_PIECE_CHARS = _MOST_TEXT_BYTES // 6


@dataclass
class _Setting:
    """What a message takes from its conversation, unless it has its own."""

    episode: str
    user: str | None
    began: int | None = None
    # The time of the message before it or, for the first, the earliest that is known.
    latest: int | None = None


def _is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    value = chat_logs.unwrapped(value, None)
    names, inner = names_in(value), value.get("message")
    if isinstance(inner, dict):
        names |= names_in(inner)
    return not names.isdisjoint(("role", "sender")) and not names.isdisjoint(_CONTENT)


def _messages_in(value: dict[str, Any]) -> list[Any] | None:
    lists = (part for name, part in value.items() if plain(name) in _MESSAGES)
    return next((part for part in lists if isinstance(part, list)), None)


def _is_conversation(value: object) -> bool:
    return isinstance(value, dict) and (chat_tree.is_tree(value) or _messages_in(value) is not None)


def _unwrapped(value: dict[str, Any]) -> list[dict[str, Any]]:
    """Some tools put the conversations under that name."""
    inner = value.get("conversations")
    is_wrapper = isinstance(inner, list) and inner and all(map(_is_conversation, inner))
    return value["conversations"] if is_wrapper else [value]


def _recognises(source: Source) -> bool:
    return any(
        _is_message(one) or chat_tree.is_tree(one) or any(map(_is_message, _messages_in(one) or ()))
        for value in source.opening
        for one in _unwrapped(value)
    )


def _read(source: Source) -> Entries:
    conversations = messages = 0
    session = None
    for found in json_objects(source):
        if isinstance(found, Skip):
            messages += 1
            yield found
            continue
        where = found[0]
        for value in _unwrapped(found[1]):
            if _is_conversation(value):
                conversations += 1
                yield from guarded(where, _conversation(source, where, value, conversations))
                continue
            messages += 1
            session = session or chat_logs.session_in(value)
            entry, setting = chat_logs.unwrapped(value, session), _Setting(OWN_EPISODE, source.user)
            yield from guarded(where, _turns(source, where, ("", messages), entry, setting))


def _conversation(source: Source, line: str, value: dict[str, Any], number: int) -> Entries:
    fields, label = Fields(value), f"{line}, conversation {number}"
    own_id = fields.name(*_EPISODE, "id", "uuid") or ""
    shown, others = (
        chat_tree.of_tree(value)
        if chat_tree.is_tree(value)
        else chat_tree.of_list(value, _messages_in(value) or [])
    )
    began = source.time(fields.get(*_TIME), label)
    setting = _Setting(
        own_id or OWN_EPISODE + (f" #{number}" if number > 1 else ""),
        fields.name("userid") or source.user,
        began,
        began or _first_time(source, label, shown, fields),
    )
    if fields.get("title", "name"):
        source.note("The titles of conversations were not imported.")
    if system := fields.get("system"):
        shown.insert(0, (0, {"role": "system", "content": system}))
    # A later export lists the conversations in another order. Any other id might be content.
    listed = f"conversation {own_id if _UUID.fullmatch(own_id) else number}"
    for message in others:
        replaced = _own_id(Fields(message), own_id, None)
        turn = TurnBody(role="", text="", episode=own_id, project=source.project, user=setting.user)
        yield Skip(label, _REPLACED, withdraws=(replaced, turn) if replaced else None)
    for index, message in shown:
        where = f"{label}, message {index}"
        yield from guarded(where, _turns(source, where, (listed, index), message, setting))


def _first_time(
    source: Source, where: str, shown: list[tuple[int, Any]], conversation: Fields
) -> int | None:
    """A time that cannot be read is reported with its own message, if at all."""
    times = [Fields(one).get(*_TIME) for _, one in shown if isinstance(one, dict)]
    try:
        first = next(filter(None, times), None) or conversation.get("updatetime", "updatedat")
        return source.time(first, where)
    except InvalidInput:
        return None


def _own_id(message: Fields, episode: str, number: int | None) -> OwnId | None:
    """The message's id. One that is unique only in its conversation needs that one's too."""
    given = message.get("uuid", "messageid", "id")
    if own := unique_id(given):
        return OwnId(own)
    if (conversation := unique_id(episode)) is None:
        return None
    if isinstance(given, str | int):
        return OwnId(f"{conversation}/{given}")
    return None if number is None else OwnId(f"{conversation}#{number}", is_position=True)


def _turns(source: Source, where: str, place: Place, value: Any, setting: _Setting) -> Entries:
    outer = Fields(value)
    message = outer.part("message") if isinstance(outer.get("message"), dict) else outer
    if role := (message.name("role", "sender") or outer.name("role") or "").lower():
        blocks = _blocks(message)
    elif chat_blocks.is_call(value) or chat_blocks.is_result(value):
        role, blocks = "assistant", [value]
    elif not outer.has("type") or outer.has("text") or message is not outer:
        raise InvalidInput("it has no `role`")
    else:
        yield Skip(where, "it is an entry of the log, not a message")
        return
    own_time = source.time(outer.get(*_TIME) or message.get(*_TIME), where)
    setting.latest = own_time or setting.latest
    if outer.get("ishidden") is True:
        yield Skip(where, "the message is hidden in the conversation")
        return
    shared = source.scope | present(
        episode=outer.name(*_EPISODE) or setting.episode,
        user=outer.name("userid") or setting.user,
        author=message.name("name", "author"),
    )
    own_id, is_log = _own_id(outer, shared["episode"], place[1]), message is not outer
    parts = list(_parts(source, message, blocks, _ROLES.get(role, role)))
    for part, written_role, written in parts:
        who, text = written_role, written
        if is_log:
            who, text = chat_logs.spoken(source, outer, who, text)
        elif who != "user":
            text = without_citation_marks(text)
        if not text.strip():
            yield Skip(where, chat_logs.NOT_TYPED if is_log else "the message has no text")
            continue
        former = Reading(
            TurnBody(role=written_role, text=written, **shared), own_time or setting.began
        )
        is_subagent = outer.get("issidechain") is True and written_role == "assistant"
        named = shared | present(author="subagent" if is_subagent else None)
        for number, piece in enumerate(_pieces(text), 1):
            name = part + (f"/piece {number}" if number > 1 else "")
            yield Item(
                where,
                (place[0] + name, place[1]),
                TurnBody(role=who, text=piece, **named),
                setting.latest,
                own_id=own_id and replace(own_id, name=own_id.name + name),
                former=former,
                is_prompt=is_log and who == "user",
            )
    if not parts:
        yield Skip(where, "the message has no text")


def _parts(
    source: Source, message: Fields, blocks: list[Any], role: str
) -> Iterator[tuple[str, str, str]]:
    """Each turn in a message: what tells its place from the others', its role and its text."""
    runs = Counter[str]()
    # A tool's result travels in a user's or an assistant's message, but neither said it.
    for is_result, run in groupby(blocks, chat_blocks.is_result):
        text = "\n".join(chat_blocks.texts(source, list(run)))
        if text.strip():
            who, part = ("tool", "/tool") if is_result else (role, "")
            runs[part] += 1
            yield part + (f"/{runs[part]}" if runs[part] > 1 else ""), who, text
    # Claude makes an attachment of a long paste, and gives it no name or one of its own.
    attachments = [Fields(one) for one in message.items("attachments") if isinstance(one, dict)]
    for number, attachment in enumerate(attachments, 1):
        text, name = attachment.text("extractedcontent"), attachment.text("filename")
        if not text:
            source.note("Attached files were not imported.")
        else:
            is_paste = re.fullmatch(r"(paste(-\d+)?\.txt)?", name)
            yield f"/pasted {number}", role, text if is_paste else f"[file {name}]\n{text}"
    if message.get("files"):
        source.note("Attached files were not imported.")


def _pieces(text: str) -> list[str]:
    """A message that is too long for one record becomes several turns."""
    if len(text) <= _PIECE_CHARS or len(msgspec.json.encode(text)) <= _MOST_TEXT_BYTES:
        return [text]
    return [text[start : start + _PIECE_CHARS] for start in range(0, len(text), _PIECE_CHARS)]


def _blocks(message: Fields) -> list[Any]:
    if not message.has(*_CONTENT, "toolcalls", "functioncall"):
        raise InvalidInput("it has no `content`")
    said: list[Any] = next(filter(None, map(message.items, _CONTENT)), [])
    calls = message.items("toolcalls") + message.items("functioncall")
    return said + [one | {"type": "tool_call"} if isinstance(one, dict) else one for one in calls]


IMPORTER = Importer("chat", _recognises, _read)
