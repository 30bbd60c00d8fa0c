"""The sizes beyond which input is refused."""

from typing import Any

from .errors import InvalidInput

MAX_BODY_BYTES = 1 << 20
MAX_REQUEST_BYTES = 16 << 20
MAX_JSON_DEPTH = 64
MAX_PAGE_ITEMS = 1_000
MAX_NAME_CHARS = 1_000

_INFINITY = float("inf")
_ARGUMENT_DEPTH = 4


def check_json(name: str, value: object) -> None:
    """Refuse a value that would not come back from JSON as it went in."""
    if type(value) is str:
        return
    # Each value and character takes a byte at least, which bounds a shared or huge structure.
    allowance = MAX_BODY_BYTES
    pending: list[tuple[object, int]] = [(value, 0)]
    while pending:
        item, depth = pending.pop()
        if isinstance(item, dict | list | tuple):
            if depth >= MAX_JSON_DEPTH:
                raise InvalidInput(f"`{name}` is nested deeper than {MAX_JSON_DEPTH}. Flatten it.")
            allowance -= len(item)
            if isinstance(item, dict):
                if not all(isinstance(key, str) for key in item):
                    raise InvalidInput(f"`{name}` has an object key that is not a string.")
                allowance -= sum(map(len, item))
                item = item.values()
            if allowance >= 0:
                pending.extend((child, depth + 1) for child in item)
        elif isinstance(item, str):
            allowance -= len(item)
        elif isinstance(item, float):
            if not -_INFINITY < item < _INFINITY:
                raise InvalidInput(f"`{name}` holds NaN or infinity, which JSON cannot store.")
        elif not (item is None or isinstance(item, int)):
            raise InvalidInput(
                f"`{name}` holds a {type(item).__name__}, which is not a JSON value. "
                "Use text, a number, true, false, null, a list or an object."
            )
        if allowance < 0:
            raise InvalidInput(f"`{name}` is larger than 1 MiB. Split it into several records.")


def check_request(arguments: dict[str, Any]) -> None:
    """Refuse a vast argument before anything copies, folds or encodes it."""
    for name, value in arguments.items():
        kind = type(value)
        if kind is str:
            if len(value) > MAX_BODY_BYTES:
                raise _long_text(name)
        elif kind is list or kind is tuple or kind is dict:
            _check_texts_in(name, value)


def _check_texts_in(name: str, value: Any) -> None:
    allowance = MAX_REQUEST_BYTES
    pending = [(value, 0)]
    while pending:
        container, depth = pending.pop()
        allowance -= len(container)
        for item in container.values() if type(container) is dict else container:
            kind = type(item)
            if kind is str:
                allowance -= len(item)
                if len(item) > MAX_BODY_BYTES:
                    raise _long_text(name)
            # Whatever lies deeper is a JSON value, which `check_json` bounds.
            elif depth < _ARGUMENT_DEPTH and (kind is list or kind is tuple or kind is dict):
                pending.append((item, depth + 1))
            if allowance < 0:
                raise InvalidInput(f"`{name}` is larger than 16 MiB. Send it in several calls.")


def _long_text(name: str) -> InvalidInput:
    return InvalidInput(f"`{name}` holds a text over 1 MiB. Split it into several records.")
