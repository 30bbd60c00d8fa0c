"""JSON as documents, as lines, and as several values on a line. A list gives its elements."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from ..ledger.base.errors import InvalidInput
from ..ledger.base.limits import MAX_BODY_BYTES
from ..ledger.base.oversize import check_unparsed
from . import decoding, json_stream
from .decoding import TextFile

_SPACE = re.compile(r"[ \t\n]*")
_BETWEEN_VALUES = re.compile(r"[ \t\n,\x1e\ufeff]*")
_START = re.compile(r'[\s\x1e]*(\{\s*("|\}|$)|\[\s*([{\[\]]|$))')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# An escaped backslash, a whole pair, or the half of a pair that is left where text was cut.
_ESCAPE = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.I
)
_FIRST_HALF = re.compile(r"\\ud[89ab][0-9a-f]{2}", re.I)
_LONGEST_ESCAPE = 12
_PIECE_CHARS = 1 << 16

Warn = Callable[[str], None]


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


def head(file: TextFile) -> str:
    """The first line of data, or the beginning of it."""
    return next((one for one in file.pieces() if one.strip() and not one.startswith("```")), "")


def looks_like_json(file: TextFile) -> bool:
    return bool(_START.match(head(file))) or _is_lines(file)


def values(file: TextFile, warn: Warn = lambda remark: None) -> Iterator[tuple[str, Any]]:
    """Each with where it is. A bad line is `Broken`; in a document it is an error."""
    first = head(file)
    # A document on one line of a gigabyte must not be read as a line.
    is_cut = not first.endswith("\n") and _is_large(file, until_line_ends=True)
    if not is_cut and _is_lines(file):
        for number, content in enumerate(file.data_lines(), 1):
            parsed = _line(mended(content, warn))
            for value in [parsed] if isinstance(parsed, Broken) else parsed:
                yield f"line {number}", value
        return
    where = "its beginning"
    try:
        read = _streamed if is_cut or _is_large(file) else _in_document
        for found in read(file, warn):
            where = found[0]
            yield found
    except InvalidInput:
        raise
    except (ValueError, RecursionError) as cause:
        is_exact = isinstance(cause, json.JSONDecodeError)
        place = f"line {getattr(cause, 'lineno', 0)}" if is_exact else f"after {where}"
        raise InvalidInput(f"{file.path.name}, {place}: {_reason(cause)}.") from None


def _is_large(file: TextFile, *, until_line_ends: bool = False) -> bool:
    size = 0
    for piece in file.pieces():
        if (size := size + len(piece)) > decoding.MAX_DOCUMENT_BYTES:
            return True
        if until_line_ends and piece.strip() and piece.endswith("\n"):
            break
    return False


def _in_document(file: TextFile, warn: Warn) -> Iterator[tuple[str, Any]]:
    """Held whole, it may have the slips of a file that was typed, and its lines can be named."""
    text, line, counted = mended(file.whole(is_data=True), warn), 1, 0
    if facts := _around_vast_facts(text):
        yield from ((f"element {number}", one) for number, one in enumerate(facts, 1))
        return
    for position, value in _scan(text):
        line, counted = line + text.count("\n", counted, position), position
        yield f"line {line}", value


def _streamed(file: TextFile, warn: Warn) -> Iterator[tuple[str, Any]]:
    def pieces() -> Iterator[str]:
        held = ""
        for piece in file.pieces():
            held += piece
            if len(held) >= _PIECE_CHARS and (end := _between_escapes(held)):
                yield mended(held[:end], warn)
                held = held[end:]
        yield mended(held, warn)

    for number, value in enumerate(json_stream.elements(pieces(), _object), 1):
        yield f"element {number}", value


def _between_escapes(text: str) -> int:
    """A place near the end that splits neither an escape nor the two halves of an emoji."""
    slash = text.rfind("\\", max(len(text) - _LONGEST_ESCAPE, 0))
    if slash < 0:
        return len(text)
    before = text[:slash].rstrip("\\")
    if _FIRST_HALF.fullmatch(before[-6:]):
        before = before[:-6].rstrip("\\")
    return len(before)


def mended(text: str, warn: Warn = lambda remark: None) -> str:
    """Half an emoji cannot be stored. It becomes `?`, as it does in the hook."""

    def mend(escape: re.Match[str]) -> str:
        if escape[1]:
            warn("Halves of characters, left where text was cut in an emoji, were replaced by `?`.")
        return "?" if escape[1] else escape[0]

    return _ESCAPE.sub(mend, text) if _SURROGATE.search(text) else text


def _is_lines(file: TextFile) -> bool:
    """Whether whole objects stand at the margin. The first line may be a damaged one."""
    lines = _opening_lines(file, 3)
    objects = [line for line in lines if line.lstrip("\x1e").startswith(("{", "[{"))]
    # A list on a file's only line reads the same as a document, which need not be parsed twice.
    if not objects or (len(lines) == 1 and lines[0].startswith("[{")):
        return False
    first = lines[0].strip()
    is_open = first.startswith("[") or first.endswith(("{", "[", ",", ":"))
    if is_open and not _is_whole(first):
        return False
    return any(map(_is_whole, objects))


def _is_whole(line: str) -> bool:
    if len(line) > MAX_BODY_BYTES:
        # This builds nothing, but is stricter than `_line`.
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            return bool(msgspec.json.decode(line, type=msgspec.Raw))
    return not isinstance(_line(line), Broken)


class _Fact(msgspec.Struct):
    key: str
    value: msgspec.Raw


def _around_vast_facts(text: str) -> list[Any] | None:
    """If these are facts and one is too vast to be built: all of them, with that one `Broken`."""
    if len(text) <= MAX_BODY_BYTES:
        return None
    try:
        facts = msgspec.json.decode(text, type=list[_Fact] | _Fact)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    vast = {}
    for number, fact in enumerate(facts if isinstance(facts, list) else [facts]):
        try:
            if len(fact.value) > MAX_BODY_BYTES:
                check_unparsed(bytes(fact.value), "value")
        except InvalidInput as cause:
            vast[number] = Broken(str(cause).removesuffix("."))
    if not (vast and isinstance(facts, list)):
        return [*vast.values()] or None
    elements = enumerate(msgspec.json.decode(text, type=list[msgspec.Raw]))
    return [vast.get(number) or _decode(str(raw, "utf-8"))[0] for number, raw in elements]


def _line(line: str) -> list[Any] | Broken:
    try:
        return _around_vast_facts(line) or [value for _, value in _scan(line)]
    except (ValueError, RecursionError) as cause:
        return Broken(_reason(cause))


def _reason(cause: Exception) -> str:
    if isinstance(cause, json.JSONDecodeError):
        problem = cause.msg.removesuffix(" at").lower()
        return f"it is not valid JSON ({problem} at column {cause.colno})"
    if isinstance(cause, RecursionError):
        return "it is nested too deeply"
    if isinstance(cause, _RepeatedField | json_stream.Unreadable):
        return str(cause)
    return "it holds a number that is too long"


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
