"""The fields of a row or an object, whatever the letter case and spacing of their names."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ...ledger.base.errors import InvalidInput
from ...text import json_text
from .importer import Skip, invalid
from .source import Source


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """`Valid From`, `validFrom` and `valid_from` are one name."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", name).lower()


class Fields:
    """It remembers which were asked for, so that the rest can be kept or reported."""

    def __init__(self, values: object) -> None:
        if not isinstance(values, dict):
            raise InvalidInput("it is not an object with named fields")
        self._values: dict[str, Any] = values
        self._names: dict[str, list[str]] = {}
        for name in values:
            self._names.setdefault(plain(str(name)), []).append(name)
        self._used: set[str] = set()

    def has(self, *names: str) -> bool:
        return any(name in self._names for name in names)

    def raw(self, name: str) -> Any:
        spellings = self._names.get(name, [])
        if len(spellings) > 1:
            raise InvalidInput(f"it has both {spellings[0]!r} and {spellings[1]!r}")
        self._used.update(spellings)
        return self._values[spellings[0]] if spellings else None

    def get(self, *names: str) -> Any:
        """The first of these that is filled in."""
        for value in map(self.raw, names):
            if value is not None and not (isinstance(value, str) and not value.strip()):
                return value
        return None

    def name(self, *names: str) -> str | None:
        value = self.get(*names)
        return None if value is None else as_text(names[0], value).strip()

    def text(self, *names: str) -> str:
        value = self.get(*names)
        return "" if value is None else as_text(names[0], value)

    def items(self, *names: str) -> list[Any]:
        value = self.get(*names)
        return [] if value is None else value if isinstance(value, list) else [value]

    def part(self, *names: str) -> "Fields":
        value = self.get(*names)
        return Fields(value if isinstance(value, dict) else {})

    def rest(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self._values.items()
            if name not in self._used and value not in (None, "", [], {})
        }


def as_text(name: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InvalidInput(f"`{name}` is not text")
    return str(value)


def names_in(value: dict[str, Any]) -> set[str]:
    return set(map(plain, value))


def json_objects(source: Source) -> Iterator[tuple[str, dict[str, Any]] | Skip]:
    """Each with where it is."""
    for where, value in source.json_values(source.note):
        if isinstance(value, dict):
            yield where, value
        else:
            is_broken = isinstance(value, json_text.Broken)
            yield invalid(where, value.reason if is_broken else "it is not a JSON object")
