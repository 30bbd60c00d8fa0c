"""JSON values as text."""

from collections.abc import Iterator

import msgspec


def leaves(value: object, *, keys: bool = True) -> Iterator[str]:
    """The strings and numbers inside a JSON value or a struct."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, child in value.items():
            if keys:
                yield key
            yield from leaves(child, keys=keys)
    elif isinstance(value, list | tuple):
        for child in value:
            yield from leaves(child, keys=keys)
    elif isinstance(value, msgspec.Struct):
        yield from leaves(msgspec.structs.astuple(value), keys=keys)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield str(value)


def value_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def fact_text(key: str, value: object) -> str:
    return f"{key} = {value_text(value)}"
