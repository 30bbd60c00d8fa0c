"""A JSON document too large to hold, read one element at a time."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

# An object that only wraps one of these lists is given again and again, with one element in each.
WRAPPED_LISTS = ("conversations", "results", "memories")
MAX_VALUE_CHARS = 256 << 20
MAX_TEXT_CHARS = 64 << 20
_QUOTE = re.compile(r'"(?<!\\")')

_Events = Iterator[tuple[str, Any]]
_MakeObject = Callable[[list[tuple[str, Any]]], dict[str, Any]]


class Unreadable(ValueError):
    """Its message is the cause."""


class _Feed:
    """Text as the file that the parser reads. `taken` counts what the present value has used."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces, self.taken = pieces, 0

    def read(self, size: int) -> bytes:
        # The parser reads nothing at first, to see whether it gets bytes.
        piece = self._through_a_quote() if size else ""
        self.taken += len(piece)
        if self.taken > MAX_VALUE_CHARS:
            raise Unreadable("one value in it has more than 256 MiB; save its parts as JSON Lines")
        return piece.encode()

    def _through_a_quote(self) -> str:
        """Given a long text in pieces, the parser would read it from its start for each one."""
        held, length = [], 0
        for piece in self._pieces:
            held.append(piece)
            if _QUOTE.search(piece):
                break
            if (length := length + len(piece)) > MAX_TEXT_CHARS:
                raise Unreadable("one text, or list of numbers, in it has more than 64 MiB")
        return "".join(held)


def elements(pieces: Iterator[str], make_object: _MakeObject) -> Iterator[Any]:
    import ijson

    feed = _Feed(pieces)
    try:
        for value in _top_level(ijson.basic_parse(feed, multiple_values=True), make_object):
            feed.taken = 0
            yield value
    except ijson.JSONError as cause:
        # Its later lines quote the text.
        problem = str(cause).partition("\n")[0].strip(". ")[:100]
        raise Unreadable(f"it is not valid JSON ({problem})") from None


def _top_level(events: _Events, make_object: _MakeObject) -> Iterator[Any]:
    for event, value in events:
        if event == "start_array":
            yield from _items(events, make_object)
        elif event == "start_map":
            rest, has_given = [], False
            while (key := next(events))[0] != "end_map":
                first = next(events)
                if first[0] == "start_array" and key[1] in WRAPPED_LISTS:
                    has_given = True
                    yield from ({key[1]: [one]} for one in _items(events, make_object))
                else:
                    rest.append((key[1], _value(*first, events, make_object)))
            if not has_given:
                yield make_object(rest)
            elif others := {name: one for name, one in rest if isinstance(one, list) and one}:
                yield others
        else:
            yield value


def _items(events: _Events, make_object: _MakeObject) -> Iterator[Any]:
    for event, value in events:
        if event == "end_array":
            return
        yield _value(event, value, events, make_object)


def _value(event: str, value: Any, events: _Events, make_object: _MakeObject) -> Any:
    if event == "start_map":
        pairs = []
        for kind, name in events:
            if kind == "end_map":
                break
            pairs.append((name, _value(*next(events), events, make_object)))
        return make_object(pairs)
    if event == "start_array":
        return list(_items(events, make_object))
    # Asked for floats, the parser would refuse integers of more than 64 bits.
    return float(value) if type(value) is Decimal else value
