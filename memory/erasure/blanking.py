"""A record's body without some words, whatever its kind."""

from typing import Any, TypeVar

import msgspec

from ...ledger.base.values import leaves
from ...ledger.kinds.base import Scoped
from ...text.folding import Phrases
from ...text.spellings import blanked

B = TypeVar("B", bound=Scoped)

MARKER = "[redacted]"
# Changing these would move the record to another owner or conversation, or change who spoke.
_KEPT = ("project", "user", "agent", "run", "episode", "role")
# To-dos are joined by their keys, so changing one would tear them apart.
_TODO_KEYS = {
    "todo": ("key", "parent", "blocked_by", "successor"),
    "todo_comment": ("key",),
    "todo_list": ("prefix",),
}
# These hold the user's text under field names that are Tallybook's own.
_WITH_RULES = ("alternatives", "reusable_when")


def without_words(body: B, phrases: Phrases, key_marker: str = MARKER) -> B:
    """`key_marker` stands in the record's key, where it must keep different keys apart."""
    fields, key = msgspec.to_builtins(body), body.slot_key()
    for name, value in fields.items():
        if name in _TODO_KEYS.get(body.KIND, ()):
            continue
        if name in _WITH_RULES:
            fields[name] = _in_rules(value, phrases)
        elif name in ("key", "name", "alias") and value == key:
            fields[name] = blanked(value, phrases, key_marker)
        elif name not in body.STRUCTURAL and name not in _KEPT:
            is_json = name in ("value", "metadata", "properties")
            fields[name] = _in_value(value, phrases, numbers=is_json)
    return msgspec.convert(fields, type(body))


def _in_value(value: Any, phrases: Phrases, *, numbers: bool = True) -> Any:
    if isinstance(value, str):
        return blanked(value, phrases, MARKER)
    if isinstance(value, list | tuple):
        return [_in_value(one, phrases, numbers=numbers) for one in value]
    if isinstance(value, dict):
        kept = {}
        for number, (name, one) in enumerate(value.items(), 1):
            # Numbered, so that two names that both go do not become one.
            new_name = blanked(name, phrases, f"[redacted {number}]")
            while new_name != name and new_name in value:
                new_name += "_"
            kept[new_name] = _in_value(one, phrases, numbers=numbers)
        return kept
    return MARKER if numbers and phrases.found_in_any(leaves(value)) else value


def _in_rules(value: Any, phrases: Phrases) -> Any:
    if isinstance(value, list | tuple):
        return [_in_rules(one, phrases) for one in value]
    if not isinstance(value, dict):
        return _in_value(value, phrases)
    return {
        name: one
        if name == "operator"
        else (_in_value if name == "value" else _in_rules)(one, phrases)
        for name, one in value.items()
    }
