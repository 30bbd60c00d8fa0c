"""Read the value that follows a statement's verb, and judge whether it is worth keeping."""

import re

from . import statement_words as words

_MAX_WORDS = 6
_APPROXIMATELY = re.compile(r"(?:about|around|roughly|approximately) (?=[$€£]?\d)")
_END = re.compile(
    r"[,;:](?: |$)|[—–…]| (?:[-(]|(?:and|but|so|because|since|which|who|where|when|while|though"
    r"|although|as|with|for|from|to|in|on|at|by|over|after|before|until|than|rather|instead|not"
    r"|now|nowadays|these|this|that|today|yesterday|last|next|every|again|too|currently|recently"
    r"|originally|anyway|please|thanks|btw|years old)\b(?![-']))"
)
# A second verb shows that the words are a clause; "or" and "no" take the value back.
_NOT_A_VALUE = frozenset(["is", "are", "was", "were", "has", "have", "will", "would", "or", "no"])
_VARIABLE = re.compile(r"\$[A-Z{]")
_ARTICLES = ("the", "a", "an")
_DESCRIBING = re.compile(r"(?:..ing|[^e]ed|..ly|ous|ful|[ai]ble|..ive|less|ish|n't)$")


def read_value(sentence: str, lowered: str, start: int) -> str:
    """Return the value that begins at `start`, or "" if what stands there is not one."""
    if hedge := _APPROXIMATELY.match(lowered, start):
        start = hedge.end()
    end = _END.search(lowered, start)
    value = sentence[start : end.start() if end else None].strip(" .!\"“”'`*")
    parts = value.lower().split()
    if not 0 < len(parts) <= _MAX_WORDS or not _NOT_A_VALUE.isdisjoint(parts):
        return ""
    if "=" in value or _VARIABLE.match(value):
        return ""
    if len(parts) > 1 and parts[-1] in words.NOT_VALUES and value.split()[-1].islower():
        return ""  # "10x slower", "OAuth wrong"
    first = parts[1] if parts[0] in _ARTICLES and len(parts) > 1 else parts[0]
    if first in words.NOT_VALUES and not _begins_name(value, first):
        return ""
    return value


def _begins_name(value: str, first: str) -> bool:
    """Spare "New York" and "next Tuesday", whose first word alone would be no value."""
    head, _, rest = value.partition(" ")
    return rest[:1].isupper() and not rest.isupper() and (head.istitle() or first == "next")


def _without_article(value: str) -> str:
    first, _, rest = value.partition(" ")
    return rest if rest and first in _ARTICLES else value


def is_name(value: str) -> bool:
    """Whether the value starts like a proper name: "Porto", "the BBC", "iOS"."""
    first = _without_article(value).partition(" ")[0]
    if first.lower() in words.NOT_NAMES or first.endswith(("'s", "’s")) or first[0].isdigit():
        return False
    return first != first.lower()


def is_person(value: str) -> bool:
    """Whether every word is capitalised, as in "Dr. Ito" but not "Monday morning"."""
    return is_name(value) and all(part[0].isupper() for part in value.split())


def is_concrete(value: str) -> bool:
    """Whether the value starts with a name, a number, a date or an address."""
    first, _, rest = _without_article(value).removeprefix("next ").partition(" ")
    if rest and rest.islower() and _DESCRIBING.search(rest):
        return False  # "100% exhausted", "Netflix obsessed"
    if first != first.lower():
        return not (first.isupper() and _DESCRIBING.search(first.lower()))  # "FAILING"
    if first in words.SMALL_NUMBERS or first in words.NOT_NAMES or "@" in first or "://" in first:
        return True
    return any(map(str.isdigit, first))


def is_plain(value: str) -> bool:
    """Whether lower-case words name something ("aisle") rather than describe it ("cramped")."""
    parts = _without_article(value).split()
    return len(parts) <= 2 and not any(
        part in words.NOT_VALUES or (_DESCRIBING.search(part) and not part.endswith("fish"))
        for part in parts
    )


def is_preference(value: str) -> bool:
    """Whether the value is a kind of thing ("tea") rather than one at hand ("the blue one")."""
    parts = value.split()
    if parts[0] in _ARTICLES or not words.FIGURATIVE.isdisjoint(value.lower().split()):
        return False
    return is_concrete(value) or is_plain(value)
