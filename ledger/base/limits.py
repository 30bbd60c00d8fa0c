"""The sizes beyond which input is refused."""

from itertools import repeat

from .errors import InvalidInput

MAX_BODY_BYTES = 1 << 20
MAX_REQUEST_BYTES = 16 << 20
MAX_JSON_DEPTH = 64
MAX_PAGE_ITEMS = 1_000
MAX_NAME_CHARS = 1_000

_INFINITY = float("inf")
_CONTAINERS = (dict, list, tuple)


def check_json(name: str, value: object) -> None:
    """Refuse a value that would not come back from JSON as it went in."""
    if type(value) is str:
        return
    # Each value and character takes a byte at least, which bounds a shared or huge structure.
    allowance = MAX_BODY_BYTES
    level, depth = [value], 0
    while level:
        below: list[object] = []
        for item in level:
            if isinstance(item, str):
                allowance -= len(item)
            elif isinstance(item, _CONTAINERS):
                if depth >= MAX_JSON_DEPTH:
                    raise too_deep(name)
                if not item:
                    continue
                allowance -= len(item)
                if isinstance(item, dict):
                    if not all(map(isinstance, item, repeat(str))):
                        raise InvalidInput(f"`{name}` has an object key that is not a string.")
                    allowance -= sum(map(len, item))
                    item = item.values()
                if allowance >= 0:
                    below += item
            elif isinstance(item, float):
                if not -_INFINITY < item < _INFINITY:
                    raise InvalidInput(f"`{name}` holds NaN or infinity, which JSON cannot store.")
            elif not (item is None or isinstance(item, int)):
                raise InvalidInput(
                    f"`{name}` holds a {type(item).__name__}, which is not a JSON value. "
                    "Use text, a number, true, false, null, a list or an object."
                )
            if allowance < 0:
                raise too_large(name)
        level, depth = below, depth + 1


def too_deep(name: str) -> InvalidInput:
    return InvalidInput(f"`{name}` is nested deeper than {MAX_JSON_DEPTH}. Flatten it.")


def too_large(name: str) -> InvalidInput:
    return InvalidInput(f"`{name}` is larger than 1 MiB. Split it into several records.")
