"""Values that a text names only as given up: "use Postgres instead of MySQL"."""

from collections.abc import Iterable, Iterator

from . import english
from .english import listed
from .passages import is_negative

_LEAVING = "switch switched switching migrate migrated migrating"
_ENDINGS = (
    *("instead of ", "rather than ", "stop using ", "stopped using ", "gave up ", "given up "),
    *("ditch ", "ditched ", "ditching ", "move off ", "moved off ", "moving off "),
    *(f"{verb} {way} " for verb in _LEAVING.split() for way in ("from", "off", "away from")),
)
_LONGEST = max(map(len, _ENDINGS))
# A key with one of these words may hold what was given up.
_GIVEN_UP = listed(
    """
    from replaced alternative alternatives prior original legacy source considered before last
    gave given ditched deprecated retired earlier initial
    """
)


def _endings(value: str, text: str) -> Iterator[str | None]:
    """For each occurrence of the value, the words before it that give it up, if any do."""
    at = text.find(value)
    while at >= 0:
        before = text[max(at - _LONGEST, 0) : at]
        is_ended = before.endswith(_ENDINGS)
        yield next(filter(before.endswith, _ENDINGS)) if is_ended else None
        at = text.find(value, at + len(value))


def is_first_given_up(value: str, text: str) -> bool:
    """The fast path, for a value that occurs verbatim."""
    return text.partition(value)[0].lower().endswith(_ENDINGS)


def ending_of(key: str, value: str, texts: Iterable[str]) -> str | None:
    """The words that give up a fact's short value, if the evidence names it in no other way."""
    found = None
    for ending in (one for text in texts for one in _endings(value.lower(), text.lower())):
        if ending is None:
            return None
        found = ending + value
    if found is None:
        return None
    key_words = english.split(key)
    return None if is_negative(key_words) or _GIVEN_UP.intersection(key_words) else found
