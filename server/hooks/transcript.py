"""What the agent said last, from the end of Claude Code's or Codex's JSON Lines transcript."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

# Tool results make up most of a transcript. One answer is not looked for further back than this.
_MOST_BYTES = 64 << 20
_BLOCK_BYTES = 1 << 18
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_NOT_DIALOGUE = ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage")
_INTERRUPTIONS = ("[Request interrupted by user", "<turn_aborted>")


class _Message(NamedTuple):
    role: str
    text: str


def since_prompt(transcript: object) -> list[str]:
    """Each thing that the agent has said since the last prompt, in order."""
    return _answer(_latest_first(transcript))


def interrupted(transcript: object, prompt: str) -> list[str]:
    """The same before an interruption, for which clients send no event. Otherwise nothing."""
    messages = _latest_first(transcript)
    last = next(messages, None)
    if last == ("user", prompt):
        last = next(messages, None)
    is_interruption = last and last.role == "user" and last.text.startswith(_INTERRUPTIONS)
    return _answer(messages) if is_interruption else []


def _answer(messages: Iterator[_Message]) -> list[str]:
    said = []
    for role, text in messages:
        if role == "user":
            break
        said.append(text)
    return said[::-1]


def _latest_first(transcript: object) -> Iterator[_Message]:
    if not isinstance(transcript, str):
        return
    # A transcript that cannot be read must not cost the turn that the event itself carries.
    with suppress(OSError, ValueError, RuntimeError):
        if (path := Path(transcript).expanduser()).is_file():
            yield from filter(None, map(_message, _lines_backwards(path)))


def _lines_backwards(path: Path) -> Iterator[bytes]:
    with path.open("rb") as source:
        end, begun = source.seek(0, os.SEEK_END), b""
        first = max(end - _MOST_BYTES, 0)
        while end > first:
            start = source.seek(max(end - max(_BLOCK_BYTES, len(begun)), first))
            begun, *lines = (source.read(end - start) + begun).split(b"\n")
            yield from reversed(lines)
            end = start
        yield begun


def _message(line: bytes) -> _Message | None:
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        entry = msgspec.json.decode(line)
        message = entry["payload"] if entry.get("type") == "response_item" else entry["message"]
        role, text = message["role"], _text_of(message["content"]).strip()
        is_dialogue = not any(map(entry.get, _NOT_DIALOGUE))
        if text and is_dialogue and role in ("user", "assistant"):
            return _Message(role, text)
    return None


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    if any(block.get("type") == "tool_result" for block in content):
        return ""
    return "\n".join(block["text"] for block in content if block.get("type") in _TEXT_BLOCKS)
