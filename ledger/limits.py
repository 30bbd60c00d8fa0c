"""The sizes beyond which input is refused."""

from .errors import InvalidInput

MAX_BODY_BYTES = 1 << 20
MAX_REQUEST_BYTES = 16 << 20
MAX_JSON_DEPTH = 64
MAX_PAGE_ITEMS = 1_000
MAX_NAME_CHARS = 1_000

_INFINITY = float("inf")


def check_json(name: str, value: object) -> None:
    """Refuse a value that would not come back from JSON as it went in."""
    if type(value) is str:
        return
    # Each value takes a byte at least, which bounds the walk over shared or huge structures.
    allowance = MAX_BODY_BYTES
    pending: list[tuple[object, int]] = [(value, 0)]
    while pending:
        item, depth = pending.pop()
        if isinstance(item, dict | list | tuple):
            if depth >= MAX_JSON_DEPTH:
                raise InvalidInput(f"`{name}` is nested deeper than {MAX_JSON_DEPTH}. Flatten it.")
            allowance -= len(item)
            if allowance < 0:
                raise InvalidInput(f"`{name}` is larger than 1 MiB. Split it into several records.")
            if isinstance(item, dict):
                if not all(isinstance(key, str) for key in item):
                    raise InvalidInput(f"`{name}` has an object key that is not a string.")
                item = item.values()
            pending.extend((child, depth + 1) for child in item)
        elif isinstance(item, float):
            if not -_INFINITY < item < _INFINITY:
                raise InvalidInput(f"`{name}` holds NaN or infinity, which JSON cannot store.")
        elif not (item is None or isinstance(item, str | int)):
            raise InvalidInput(
                f"`{name}` holds a {type(item).__name__}, which is not a JSON value. "
                "Use text, a number, true, false, null, a list or an object."
            )
