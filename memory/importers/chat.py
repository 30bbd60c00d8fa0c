"""Chat transcripts: JSON or JSON Lines of messages, or of conversations that hold them."""

import json
from collections.abc import Iterator
from typing import Any

from ...ledger.errors import InvalidInput
from ...ledger.kinds.records import TurnBody
from .fields import Fields, json_objects, names_in, plain
from .importer import OWN_EPISODE, Entries, Importer, Item, Place, Skip, guarded, present
from .source import Source

_MESSAGES = ("messages", "chatmessages", "conversation", "turns", "history")
_EPISODE = ("episode", "conversationid", "sessionid", "threadid", "chatid")
_TIME = ("timestamp", "createdat", "createtime", "created", "at", "time", "date")
_CONTENT = ("content", "parts", "text")
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "bot": "assistant"}
_CALLS = ("tool_use", "server_tool_use", "function", "function_call", "tool_call")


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
        _is_message(one) or any(map(_is_message, _messages_in(one) or ())) for one in source.opening
    )


def _read(source: Source) -> Entries:
    conversations = messages = 0
    for found in json_objects(source):
        if isinstance(found, Skip):
            messages += 1
            yield found
        elif (held := _messages_in(found[1])) is None:
            messages += 1
            where, message = found
            yield from guarded(where, _turns(source, where, ("", messages), message, OWN_EPISODE))
        else:
            conversations += 1
            yield from guarded(found[0], _conversation(source, *found, held, conversations))


def _conversation(
    source: Source, line: str, value: dict[str, Any], messages: list[Any], number: int
) -> Entries:
    fields = Fields(value)
    episode = fields.name(*_EPISODE, "id", "uuid")
    episode = episode or OWN_EPISODE + (f" #{number}" if number > 1 else "")
    if system := fields.get("system"):
        messages = [{"role": "system", "content": system}, *messages]
    for index, message in enumerate(messages, 0 if system else 1):
        where, place = f"{line}, message {index}", (f"conversation {number}", index)
        yield from guarded(where, _turns(source, where, place, message, episode))


def _turns(source: Source, where: str, place: Place, value: Any, episode: str) -> Entries:
    outer = Fields(value)
    message = outer.part("message") if isinstance(outer.get("message"), dict) else outer
    role = (message.name("role", "sender") or "").lower()
    if not role:
        if not outer.has("type") or outer.has("text") or message is not outer:
            raise InvalidInput("it has no `role`")
        yield Skip(where, "it is an entry of the log, not a message")
        return
    if not message.has(*_CONTENT, "toolcalls"):
        raise InvalidInput("it has no `content`")
    at = source.time(outer.get(*_TIME) or message.get(*_TIME), where)
    shared = source.scope | present(
        episode=outer.name(*_EPISODE) or episode, author=message.name("name", "author")
    )
    blocks = message.items(*_CONTENT) + message.items("toolcalls")
    # A tool's result travels in a user's message, but no user said it.
    results = [block for block in blocks if _type_of(block) == "tool_result"]
    spoken = [block for block in blocks if _type_of(block) != "tool_result"]
    parts = (("tool", results, "/tool"), (_ROLES.get(role, role), spoken, ""))
    texts = [(who, "\n".join(_texts(source, some)), suffix) for who, some, suffix in parts]
    if not any(text.strip() for _, text, _ in texts):
        yield Skip(where, "the message has no text")
    for who, text, suffix in texts:
        if text.strip():
            body = TurnBody(role=who, text=text, **shared)
            yield Item(where, (place[0] + suffix, place[1]), body, at)


def _type_of(block: object) -> str:
    return str(block.get("type", "text")) if isinstance(block, dict) else ""


def _texts(source: Source, blocks: list[Any], depth: int = 0) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, str | int | float) and not isinstance(block, bool):
            yield str(block)
            continue
        fields, kind = Fields(block), _type_of(block)
        if isinstance(text := fields.get("text", "refusal"), str):
            yield text
        elif kind in _CALLS:
            call = fields.part("function") if fields.has("function") else fields
            given = call.get("input", "arguments")
            arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
            yield f"[tool call] {call.text('name')} {arguments}"
        elif fields.has("content", "parts") and depth < 2:
            yield from _texts(source, fields.items("content", "parts"), depth + 1)
        elif not fields.has("text"):
            source.note(f"Content blocks of type {kind[:40]!r} were not imported.")


IMPORTER = Importer("chat", _recognises, _read)
