"""Refusing a vast request before anything parses, copies or encodes it.

`[]` takes two bytes to send and sixty to hold, so a request of a permitted size can still cost a
gigabyte. Only what the operation would refuse later is refused here.
"""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain
from typing import Any

from .errors import InvalidInput
from .limits import MAX_BODY_BYTES, MAX_REQUEST_BYTES, too_deep, too_large

# With fewer values, a request is cheap to refuse in the ordinary way.
_MANY_VALUES = 200_000
# MCP's library reads 200 levels, its envelope included, and beyond says only "Parse error".
_MOST_LEVELS = 190
# Fields of a request, or items of the wrong shape: far more than a slip would make.
_MOST_STRAYS = 10_000
_ARGUMENT_DEPTH = 4
_PIECE_BYTES = 1 << 19
_CONTAINERS = frozenset({list, tuple, dict})

# The limit of one record applies to each field inside these, since they hold many records or calls.
_OF_OBJECTS = frozenset(
    {"params", "arguments", "calls", "facts", "entities", "relations", "deletions"}
)
_HOLDING_MANY = _OF_OBJECTS.union(
    ("observations", "contents", "entityNames", "names", "questions", "probe", "changed_facts")
)
# How far in such a list can lie: in a call, in a batch, in MCP's envelope.
_ENVELOPE_DEPTH = 6
# A read may take these mappings, and then no record has to hold them.
_MAYBE_ONLY_ASKED = ("metadata", "facts")
# Any other list may drop the texts that it repeats.
_KEEPING_REPEATS = frozenset(
    {"value", "evidence", "sources", "covers", "carries", "alternatives", "reusable_when"}
)

# JSON as a stream, in the words of ijson.
_Events = Iterator[tuple[str, Any]]
_STARTS, _ENDS = ("start_array", "start_map"), ("end_array", "end_map")


def check_request(arguments: dict[str, Any]) -> None:
    for name, value in arguments.items():
        kind = type(value)
        if kind is str:
            if len(value) > MAX_BODY_BYTES:
                raise _long_text(name)
        elif kind in _CONTAINERS:
            _check_texts_in(name, value)


def check_unparsed(text: bytes, name: str = "arguments") -> None:
    """`name` is the argument that this JSON is for. Whether it is valid is left to the parser."""
    opened = text.count(b"[") + text.count(b"{")
    if opened > _MOST_LEVELS or text.count(b",") > _MANY_VALUES:
        import ijson

        with suppress(ijson.JSONError, ValueError, ArithmeticError, StopIteration):
            events = ijson.basic_parse(BytesIO(text), buf_size=_PIECE_BYTES)
            _check(name, next(events)[0], events)


def _check_texts_in(name: str, value: Any) -> None:
    allowance, until_counting = MAX_REQUEST_BYTES, _MANY_VALUES
    pending = [(value, 0)]
    while pending:
        container, depth = pending.pop()
        allowance -= (size := len(container))
        until_counting -= size
        # With this many values, give it the closer look that unparsed JSON gets, once.
        if until_counting < 0 and allowance >= 0:
            events = _events_of(value)
            _check(name, next(events)[0], events)
            until_counting = MAX_REQUEST_BYTES
        for item in container.values() if type(container) is dict else container:
            kind = type(item)
            if kind is str:
                allowance -= len(item)
                if len(item) > MAX_BODY_BYTES:
                    raise _long_text(name)
            # Whatever lies deeper is a JSON value, which `check_json` bounds.
            elif kind in _CONTAINERS and item and depth < _ARGUMENT_DEPTH:
                pending.append((item, depth + 1))
            if allowance < 0:
                raise InvalidInput(f"`{name}` is larger than 16 MiB. Send it in several calls.")


def _long_text(name: str) -> InvalidInput:
    return InvalidInput(f"`{name}` holds a text over 1 MiB. Split it into several records.")


def _check(name: str, first: str, events: _Events, depth: int = 0) -> None:
    """Read one value, whose `first` event has been taken, to its end."""
    if first not in _STARTS:
        return
    if first == "start_map" and name in _MAYBE_ONLY_ASKED:
        _check_one_field(name, events, is_stored=False)
    elif name not in _HOLDING_MANY or depth > _ENVELOPE_DEPTH:
        _check_one_field(name[:60], events, is_stored=True)
    elif first == "start_array":
        _check_items(name, events, depth)
    else:
        _check_fields(events, depth)


def _check_items(name: str, events: _Events, depth: int) -> None:
    strays, takes_texts = 0, name not in _OF_OBJECTS
    for event, value in events:
        if event == "end_array":
            return
        if event == "string":
            # Some clients send an object as JSON inside a string.
            strays += not (takes_texts or "{" in value)
        elif event == "start_map":
            strays += _check_fields(events, depth) < 2
        else:
            strays += 1
            if event == "start_array":
                _check_one_field(name, events, is_stored=True)
        if strays > _MOST_STRAYS:
            raise InvalidInput(f"`{name}` holds thousands of items of the wrong shape.")


def _check_fields(events: _Events, depth: int) -> int:
    count = 0
    for event, field in events:
        if event == "end_map":
            break
        if (count := count + 1) > _MOST_STRAYS:
            raise InvalidInput("The request has thousands of fields that no operation takes.")
        _check(field, next(events)[0], events, depth + 1)
    return count


def _check_one_field(name: str, events: _Events, *, is_stored: bool) -> None:
    """Add up the fewest bytes that it could take in a record, or else count its values."""
    level, size, previous = 1, 0, ""
    drops_repeats, seen = name not in _KEEPING_REPEATS, set()
    for event, value in events:
        if event in _ENDS:
            if not (level := level - 1):
                return
            size += is_stored and previous in _STARTS
        elif event in _STARTS:
            if (level := level + 1) > _MOST_LEVELS:
                raise too_deep(name)
            size += 1 + is_stored
        elif level == 1 and event == "string" and drops_repeats:
            size += value not in seen
            seen.add(value)
        elif is_stored:
            size += len(value) + 3 if type(value) is str else 2
        elif event != "map_key":
            size += 1
        if size > MAX_BODY_BYTES:
            raise too_large(name)
        previous = event


def _events_of(value: Any) -> _Events:
    """A Python value as the parser would give it. One of another type passes as a quoted object."""
    unfinished: list[tuple[Iterator[Any], str]] = [(iter([value]), "")]
    while unfinished:
        for item in unfinished[-1][0]:
            kind = type(item)
            if kind is dict:
                yield "start_map", None
                fields = zip(map(str, item), item.values(), strict=True)
                unfinished.append((chain.from_iterable(fields), "end_map"))
                break
            if kind is list or kind is tuple:
                yield "start_array", None
                unfinished.append((iter(item), "end_array"))
                break
            if item is None or kind is int or kind is float or kind is bool:
                yield "number", None
            else:
                yield "string", item if kind is str else "{"
        else:
            yield unfinished.pop()[1], None
