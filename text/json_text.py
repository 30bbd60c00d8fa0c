"""JSON as documents, as lines, and as several values on a line. A list gives its elements."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ..ledger.base.errors import InvalidInput
from .decoding import TextFile

_SPACE = re.compile(r"[ \t\n]*")
_BETWEEN_VALUES = re.compile(r"[ \t\n,\x1e\ufeff]*")
_START = re.compile(r'[\s\x1e]*(\{\s*("|\}|$)|\[\s*([{\[\]]|$))')


class Broken(NamedTuple):
    """Stands for a line that is not JSON."""

    reason: str


class _RepeatedField(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for name, value in pairs:
            if value != fields[name]:
                raise _RepeatedField(f"the field {name[:60]!r} is there twice, with two values")
    return fields


_decode = json.JSONDecoder(object_pairs_hook=_object, strict=False).raw_decode


def _opening_lines(file: TextFile, count: int) -> list[str]:
    return list(islice((line for line in file.data_lines() if line.strip()), count))


def looks_like_json(file: TextFile) -> bool:
    return any(map(_START.match, _opening_lines(file, 1))) or _is_lines(file)


def values(file: TextFile) -> Iterator[tuple[int, Any]]:
    """Each with its line. A bad line is `Broken`; in a document it is an error."""
    if _is_lines(file):
        for number, content in enumerate(file.data_lines(), 1):
            parsed = _line(content)
            for value in [parsed] if isinstance(parsed, Broken) else parsed:
                yield number, value
        return
    text, line, counted = file.whole(is_data=True), 1, 0
    try:
        for position, value in _scan(text):
            line, counted = line + text.count("\n", counted, position), position
            yield line, value
    except (ValueError, RecursionError) as cause:
        place = (
            f"line {cause.lineno}"
            if isinstance(cause, json.JSONDecodeError)
            else f"after line {line}"
        )
        raise InvalidInput(
            f"{file.path.name}, {place}: {_reason(cause)}. Nothing was imported."
        ) from None


def _is_lines(file: TextFile) -> bool:
    """Whether whole objects stand at the margin. The first line may be a damaged one."""
    lines = _opening_lines(file, 3)
    if not lines:
        return False
    first = lines[0].strip()
    is_open = first.startswith("[") or first.endswith(("{", "[", ",", ":"))
    if is_open and isinstance(_line(first), Broken):
        return False
    objects = (line for line in lines if line.lstrip("\x1e").startswith(("{", "[{")))
    return any(not isinstance(_line(line), Broken) for line in objects)


def _line(line: str) -> list[Any] | Broken:
    try:
        return [value for _, value in _scan(line)]
    except (ValueError, RecursionError) as cause:
        return Broken(_reason(cause))


def _reason(cause: Exception) -> str:
    if isinstance(cause, json.JSONDecodeError):
        problem = cause.msg.removesuffix(" at").lower()
        return f"it is not valid JSON ({problem} at column {cause.colno})"
    if isinstance(cause, RecursionError):
        return "it is nested too deeply"
    return str(cause) if isinstance(cause, _RepeatedField) else "it holds a number that is too long"


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _scan(text: str) -> Iterator[tuple[int, Any]]:
    position = 0
    while (position := _after(_BETWEEN_VALUES, text, position)) < len(text):
        if text[position] != "[":
            value, end = _decode(text, position)
            yield position, value
            position = end
            continue
        position = _after(_SPACE, text, position + 1)
        while not text.startswith("]", position):
            value, end = _decode(text, position)
            yield position, value
            position = _after(_SPACE, text, end)
            if text.startswith(",", position):
                position = _after(_SPACE, text, position + 1)
            elif not text.startswith("]", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
        position += 1
