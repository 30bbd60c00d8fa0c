"""Items of OpenAI's Responses API as turns, and back again exactly."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..ledger.base.errors import InvalidInput
from ..ledger.base.values import leaves
from ..memory.core.writing import json_value
from ..memory.records.turns import Turn

_ITEM, _STYLES = "openai_item", "openai_json_styles"
_PIECE, _LEFT = "openai_piece", "openai_pieces_left"
_MESSAGE_ROLES = ("user", "assistant", "system", "developer")
# A piece and a text of this many characters fit in one record, whatever the characters are.
_MOST_CHARS = 80_000
# An escape joins the word after it, which a search for a name would then miss.
_AFTER_A_BREAK = re.compile(r"(?<=\\[nrt])")
_JSON_STYLES: dict[str, dict[str, Any]] = {
    f"{layout}{'_ascii' * is_ascii}": {**options, "ensure_ascii": is_ascii}
    for layout, options in dict[str, dict[str, Any]](
        compact={"separators": (",", ":")}, spaced={}, indented={"indent": 2}
    ).items()
    for is_ascii in (False, True)
}


class NewTurn(NamedTuple):
    role: str
    text: str
    metadata: dict[str, Any]


class Stored(NamedTuple):
    item: Any
    turn_ids: list[str]


def as_turns(item: Any) -> list[NewTurn]:
    try:
        if not isinstance(item, dict):
            raise TypeError(f"it is a {type(item).__name__}, not a dict")
        packed = _packed(item)
        encoded = _valid_unicode(json.dumps(packed, ensure_ascii=False))
    except (TypeError, ValueError, RecursionError) as cause:
        raise InvalidInput(f"A session's item must be a JSON object: {cause}.") from None
    role, text = _role_of(item), _valid_unicode(_text_of(packed))[:_MOST_CHARS]
    if text and role in _MESSAGE_ROLES and item == {"role": role, "content": text}:
        return [NewTurn(role, text, {})]
    if len(encoded) <= _MOST_CHARS:
        with suppress(InvalidInput, UnicodeEncodeError):
            return [NewTurn(role, text, json_value("item", packed))]
    # A screenshot is too large for one record, and NaN or half an emoji is not valid in one.
    pieces = [encoded[start : start + _MOST_CHARS] for start in range(0, len(encoded), _MOST_CHARS)]
    return [
        NewTurn(
            role,
            text if number == 1 else "",
            {_PIECE: _AFTER_A_BREAK.split(piece), _LEFT: len(pieces) - number},
        )
        for number, piece in enumerate(pieces, 1)
    ]


def from_turns(latest_first: Iterator[Turn]) -> Iterator[Stored]:
    """Also the latest first. A turn that was recorded in another way is a plain message."""
    pieces: list[Turn] = []
    for turn in latest_first:
        metadata = turn.metadata
        if _PIECE in metadata:
            pieces = [turn, *pieces] if metadata.get(_LEFT) else [turn]
            # An item with an erased piece is left out.
            if metadata.get(_LEFT) == len(pieces) - 1 and (packed := _joined(pieces)):
                yield Stored(_unpacked(packed), [one.id for one in pieces])
        elif _ITEM in metadata:
            yield Stored(_unpacked(metadata), [turn.id])
        elif turn.text and turn.role in _MESSAGE_ROLES:
            yield Stored({"role": turn.role, "content": turn.text}, [turn.id])


def _packed(item: dict[str, Any]) -> dict[str, Any]:
    """A tool's JSON text is kept parsed if its escapes could hide a name from `subject`."""
    item, styles = dict(item), {}
    for field in ("arguments", "output"):
        if isinstance(text := item.get(field), str) and "\\" in text:
            with suppress(ValueError, RecursionError):
                parsed = json.loads(text)
                for style, options in _JSON_STYLES.items():
                    if json.dumps(parsed, **options) == text:
                        item[field], styles[field] = parsed, style
                        break
    return {_ITEM: item, _STYLES: styles} if styles else {_ITEM: item}


def _unpacked(packed: dict[str, Any]) -> Any:
    item = packed[_ITEM]
    for field, style in packed.get(_STYLES, {}).items():
        item[field] = json.dumps(item[field], **_JSON_STYLES.get(style, {}))
    return item


def _joined(pieces: list[Turn]) -> Any:
    """None until the first piece is among them."""
    if not "".join(pieces[0].metadata[_PIECE][:1]).startswith(f'{{"{_ITEM}"'):
        return None
    try:
        return json.loads("".join(part for turn in pieces for part in turn.metadata[_PIECE]))
    except ValueError:
        return None


def _valid_unicode(text: str) -> str:
    """A lone surrogate becomes the escape that JSON has for it."""
    return text.encode(errors="backslashreplace").decode()


def _role_of(item: dict[str, Any]) -> str:
    if item.get("role") in _MESSAGE_ROLES:
        return str(item["role"])
    return "tool" if str(item.get("type")).endswith(("_output", "_response")) else "assistant"


def _text_of(packed: dict[str, Any]) -> str:
    """What a message or a tool said. Calls, reasoning, pictures and files have no text."""
    item = packed[_ITEM]
    if "output" in packed.get(_STYLES, ()):
        return " ".join(leaves(item["output"]))
    content = item.get("content" if "role" in item else "output")
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    said = (part.get("text") or part.get("refusal") for part in content if isinstance(part, dict))
    return "\n".join(text for text in said if isinstance(text, str))
