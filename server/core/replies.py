"""Fitting a result into an agent's context, saying what was cut and how to get it."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

# Clients show the model the structured reply, nulls and all, and cut or spill it at about 48 KB.
MAX_REPLY_BYTES = 40_000
CUT_SCHEMA = {
    "type": "array",
    "items": {"type": "string"},
    "description": "Present if the reply was shortened: what was cut, and how to get it.",
}

# These replies are never cut: the caller chose their size, or part of one proves nothing.
_WHOLE_RESULTS = re.compile("^(context|content|prove.*)$|checkpoint|proof|receipt")
_WHOLE_FIELDS = re.compile("checkpoint|proof|receipt")
# Fields whose content is a user's JSON, where any key may occur and null means something.
_USERS_JSON = {"value", "metadata"}
# Tried in turn: the most characters of a text, items of a page, and items of any other list.
_STEPS = [
    (8000, 1000, 1000),
    *((2000, items, 100) for items in (1000, 200, 150, 100, 75, 50, 30, 15, 10)),
    *((500, items, 20) for items in (10, 5)),
    (200, 1, 5),
]
# No result type has so many fields, so a larger object is a mapping.
_MOST_FIELDS = 100


def fitted(name: str, result: dict[str, Any], offset: int = 0) -> dict[str, Any]:
    """The result of the operation `name`, whole if it fits. `offset` is where its page began."""
    reply = result
    for step in () if _WHOLE_RESULTS.search(name) else _STEPS:
        if len(msgspec.json.encode(reply)) <= MAX_REPLY_BYTES:
            break
        cutter = _Cutter(*step, offset)
        reply = cutter.cut(result, "")
        if cutter.notes:
            reply["cut"] = list(cutter.notes)
    return reply


def as_text(reply: dict[str, Any]) -> str:
    """Compact JSON without the fields that are null."""
    return msgspec.json.encode(_without_nulls(reply)).decode()


def _without_nulls(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: one if name in _USERS_JSON else _without_nulls(one)
        for name, one in value.items()
        if one is not None or name in ("value", "next_offset")
    }


@dataclass
class _Cutter:
    chars: int
    page_items: int
    list_items: int
    offset: int
    notes: dict[str, None] = field(default_factory=dict)

    def cut(self, value: Any, name: str, *, is_users: bool = False) -> Any:
        if not is_users and _WHOLE_FIELDS.search(name):
            return value
        if name == "value" and isinstance(value, dict | list):
            # Part of a list or an object would pass for the whole value.
            text = msgspec.json.encode(value).decode()
            return value if len(text) <= self.chars else self._text(text)
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, list):
            return [self.cut(one, name, is_users=is_users) for one in self._first(value, name)]
        if not isinstance(value, dict):
            return value
        is_users = is_users or name in _USERS_JSON
        if not is_users and "next_offset" in value and isinstance(value.get("items"), list):
            return self._page(value)
        keys = self._first(list(value), name) if len(value) > _MOST_FIELDS else value
        return {key: self.cut(value[key], key, is_users=is_users) for key in keys}

    def _text(self, text: str) -> str:
        if len(text) <= self.chars:
            return text
        self.notes["Texts ending in [cut: ...] are longer. `content` reads a record's whole."] = (
            None
        )
        return f"{text[: self.chars]} [cut: {self.chars} of {len(text)} characters]"

    def _first(self, items: list[Any], name: str) -> list[Any]:
        if len(items) > self.list_items:
            note = (
                f"`{name[:60]}` shows only its first {self.list_items} entries. For the rest, "
                "narrow the call, use `offset` if it takes one, or use the command line."
            )
            self.notes[note] = None
        return items[: self.list_items]

    def _page(self, page: dict[str, Any]) -> dict[str, Any]:
        items = page["items"][: self.page_items]
        kept = {"items": [self.cut(item, "") for item in items]}
        kept |= {name: self.cut(one, name) for name, one in page.items() if name != "items"}
        if len(items) == len(page["items"]):
            return kept
        following = self.offset + len(items)
        note = f"Only {len(items)} items fit. Call again with offset={following} for the next."
        self.notes[note] = None
        return kept | {"next_offset": following}
