"""A message's content blocks as text, in the spellings of the model providers."""

import json
from collections.abc import Iterator
from typing import Any

from ..reading.fields import Fields, plain
from ..reading.source import Source

# How the type of a block ends: `server_tool_use`, `web_search_tool_result`, `function_call_output`.
_CALLS = ("tooluse", "toolcall", "function", "functioncall")
_RESULTS = ("toolresult", "functionresponse", "calloutput")
_THOUGHTS = ("thinking", "reasoning", "thoughts", "reasoningrecap")
_DEEPEST = 2


def _typed(block: object) -> tuple[str, Fields]:
    """A block may have no `type`, and stand under a field that is named after it instead."""
    fields = Fields(block if isinstance(block, dict) else {})
    if fields.get("thought") is True:
        return "thinking", fields
    if isinstance(kind := fields.get("type", "contenttype"), str):
        return kind, fields
    for name, part in fields.rest().items():
        if isinstance(part, dict) and plain(name).endswith(_CALLS + _RESULTS):
            return name, Fields(part)
    return "", fields


def is_call(block: object) -> bool:
    return plain(_typed(block)[0]).endswith(_CALLS)


def is_result(block: object) -> bool:
    return plain(_typed(block)[0]).endswith(_RESULTS)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def texts(source: Source, blocks: list[Any], depth: int = 0) -> Iterator[str]:
    for block in blocks:
        kind, fields = _typed(block)
        if block is None:
            continue
        if not isinstance(block, dict):
            yield _as_text(block)
        elif plain(kind).endswith(_THOUGHTS):
            source.note("Thinking blocks were not imported.")
        elif is_call(block):
            call = fields.part("function") if fields.has("function") else fields
            arguments = _as_text(call.get("input", "arguments", "args") or {})
            yield f"[tool call] {call.text('name', 'toolname')} {arguments}"
        elif isinstance(text := fields.get("text", "refusal"), str):
            yield text
        elif depth < _DEEPEST and (
            inner := fields.items("content", "parts", "output", "response", "result")
        ):
            yield from texts(source, inner, depth + 1)
        elif fields.has("text", "content", "parts") and not fields.rest():
            continue
        elif kind or fields.has("inlinedata", "filedata", "image"):
            source.note(f"Content blocks of type {kind[:40] or 'file'!r} were not imported.")
        else:
            # A tool's answer is often plain data.
            yield _as_text(block)
