"""Reading a value, and naming its key, for the built-in rules."""

import re
from typing import Literal

import msgspec

from ...audit.language.statement_words import NOT_VALUES
from . import rule_words as words

_ENDS_A_VALUE = frozenset(
    """after again and anymore as at because before by for from going here in instead locally now
    of on only over per please rather since so then though to too via with""".split()  # noqa: SIM905
)
_DETERMINERS = frozenset({"the", "our", "my"})
_NOT_MODIFIERS = NOT_VALUES - {"live", "private", "free"} | {"a", "an", "and", "is", "old", "to"}
_QUANTITY = re.compile(r"[$€£v]?\d(?:[\d.,:/-]|e-?\d)*[a-z%+]{0,3}(?:/\w+)?", re.IGNORECASE)
_NAME = re.compile(r"[#@]?[^\W\d_][\w.+/:@-]*|&")
_SOURCE_FILE = re.compile(r".*\.(?:py|[jt]sx?|go|rs|java|rb|c|h|md|json|ya?ml|toml|txt)")


class Value(msgspec.Struct, frozen=True):
    """`rest` is what follows it in its clause."""

    text: str
    shape: Literal["quantity", "product", "name", "word"]
    rest: str

    @property
    def role(self) -> str | None:
        return words.ROLES.get(self.text.lower())


def read(text: str) -> Value | None:
    """The value that `text` begins with, if the phrase ends there: not "React" of "React hooks"."""
    tokens = [one.strip("\"'`“”*") for one in text.split()]
    lowered = [one.lower() for one in tokens]
    if lowered[:1] in (["the"], ["plain"], ["using"]):
        tokens, lowered = tokens[1:], lowered[1:]
    for size in (1, 2, 3, 4):
        if size <= len(tokens) and (shape := _shape(tokens[:size], lowered[:size])):
            after = lowered[size:]
            if shape == "product" and after and after[0] in words.ROLE_NAMES:
                after = after[1:]
            is_cut_short = " ".join(lowered[: size + 2]) in words.ROLES and len(after) > 1
            if (not after or after[0] in _ENDS_A_VALUE) and not is_cut_short:
                rest = " ".join(after)
                return None if _is_local(rest) else Value(" ".join(tokens[:size]), shape, rest)
    return None


def _is_local(rest: str) -> bool:
    """As "in the README" and "on my laptop" are, and "in the backend" is not."""
    place = re.match(r"(?:in|on|of) ((?:the|my|this|that|your) .*)", rest)
    return place is not None and qualifier(place[1]) is None


def _shape(
    tokens: list[str], lowered: list[str]
) -> Literal["quantity", "product", "name", "word"] | None:
    if " ".join(lowered) in words.ROLES:
        return "product"
    if lowered[0] in ("option", "plan", "step", "phase"):
        return None
    if _is_quantity(lowered):
        return "quantity"
    if not all(map(_NAME.fullmatch, tokens)) or _SOURCE_FILE.fullmatch(lowered[-1]):
        return None
    if not (NOT_VALUES.isdisjoint(lowered) and _ENDS_A_VALUE.isdisjoint(lowered)):
        return None
    if all(one != one.lower() or one == "&" or re.search(r"[\d#/.]", one) for one in tokens):
        return "name"
    return "word" if len(tokens) == 1 and not lowered[0].endswith(("ed", "ing", "ly")) else None


def _is_quantity(lowered: list[str]) -> bool:
    first, rest = lowered[0], lowered[1:]
    if first.removesuffix("s") in words.DAYS:
        return not rest or _is_quantity(rest)
    if first in words.MONTHS:
        return all(map(_QUANTITY.fullmatch, rest))
    if _QUANTITY.fullmatch(first):
        return all(one in words.UNITS or one in words.MONTHS for one in rest)
    return first in words.NUMBERS and len(rest) == 1 and rest[0] in words.UNITS


def subject_words(phrase: str) -> list[str] | None:
    """The words that name a setting, or None if the phrase is more than a name."""
    found = phrase.lower().replace("_", " ").replace("'s ", " ").split()
    while found and found[0] in _DETERMINERS | {"a", "an", "new"}:
        found = found[1:]
    if not 0 < len(found) <= 4 or not all(re.fullmatch(r"[a-z][a-z\d.-]*", one) for one in found):
        return None
    if not (_NOT_MODIFIERS | _DETERMINERS).isdisjoint(found):
        return None
    found = [one for one in found[:-1] if one not in words.WHOLE] + found[-1:]
    return [one.replace("node.js", "node") for one in found]


def key_words(key: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower())


def qualifier(phrase: str) -> str | None:
    """The part of the work that a phrase names: "" for the whole, None for anything else."""
    found = [one for one in phrase.lower().split() if one not in _DETERMINERS | {"a", "an", "new"}]
    if " ".join(found) in words.ROLE_NAMES and found[-1] not in words.PARTS:
        return ""
    if not found or (found[-1] in words.WHOLE and len(found) <= 3):
        named = [one for one in found if one in words.PARTS]
        is_ours = {"their", "his", "her", "old", "other", "your"}.isdisjoint(found)
        return "_".join(named) if is_ours else None
    return "_".join(found) if found[-1] in words.PARTS and subject_words(phrase) else None
