"""A client's settings file, JSON or TOML, edited without disturbing the rest of it."""

import tomllib
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ...ledger.base.errors import InvalidInput
from . import jsonc
from .jsonc import Place


class Settings:
    """JSON, which may have comments and trailing commas."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.text = path, text
        try:
            self._prepare()
            is_object = isinstance(self.data(), dict)
        except (ValueError, RecursionError) as cause:
            raise self._refusal(f"cannot be read: {cause}") from None
        if not is_object:
            raise self._refusal("does not hold an object")

    def _prepare(self) -> None:
        if not jsonc.has_values(self.text):
            self.text += "\n" * bool(self.text.rpartition("\n")[2]) + "{}\n"

    def _refusal(self, why: str) -> InvalidInput:
        return InvalidInput(f"{self.path} {why}. Nothing was changed. Mend it, and try again.")

    def data(self) -> Any:
        return jsonc.loads(self.text)

    def get(self, *place: str | int) -> Any:
        try:
            return reduce(getitem, place, self.data())
        except (LookupError, TypeError):
            return None

    def put(self, place: Place, value: Any) -> None:
        """A number in `place` is a position in a list. What is missing on the way is made."""
        if self.get(*place) == value:
            return None
        parent, last = self.get(*place[:-1]), place[-1]
        if parent is None:
            return self.put(place[:-1], [value] if isinstance(last, int) else {last: value})
        if not isinstance(parent, list if isinstance(last, int) else dict):
            kind = "a list" if isinstance(last, int) else "an object"
            raise self._refusal(f"has `{'.'.join(map(str, place[:-1]))}`, which should be {kind}")
        expected = self.data()
        within = reduce(getitem, place[:-1], expected)
        if last == len(within):
            within.append(None)
        within[last] = value
        return self._become(self._with(place, value), expected)

    def delete(self, place: Place) -> None:
        expected = self.data()
        del reduce(getitem, place[:-1], expected)[place[-1]]
        self._become(self._without(place), expected)

    def delete_if_empty(self, place: Place) -> None:
        if self.get(*place) in ({}, []) and not jsonc.has_comments(jsonc.span(self.text, place)):
            self.delete(place)

    def says_nothing(self) -> bool:
        """Cursor's hooks need a `version`, which means nothing without them."""
        return self.data().keys() <= {"version"} and not jsonc.has_comments(self.text)

    def _with(self, place: Place, value: Any) -> str:
        return jsonc.put(self.text, place, value)

    def _without(self, place: Place) -> str:
        return jsonc.delete(self.text, place)

    def _become(self, text: str, expected: Any) -> None:
        """Only if reading it back shows that edit and no other."""
        self.text = text
        try:
            is_exact = _filled(self.data()) == _filled(expected)
        except ValueError:
            is_exact = False
        if not is_exact:
            raise self._refusal("cannot be edited safely. Look for a name that it has twice")


class TomlSettings(Settings):
    def _prepare(self) -> None:
        pass

    def data(self) -> Any:
        return tomllib.loads(self.text)

    def delete_if_empty(self, place: Place) -> None:
        """A table that only its parts imply goes with them, and any other is the user's."""

    def says_nothing(self) -> bool:
        return not self.text.strip()

    def _with(self, place: Place, value: Any) -> str:
        import tomlkit
        from tomlkit.items import InlineTable

        # Added as text at the end where TOML allows it, since comments then stay where they are.
        nested = reduce(lambda inner, name: {name: inner}, reversed(place), value)
        gap = "\n" * (2 - self.text[-2:].count("\n")) if self.text else ""
        appended = self.text + gap + tomlkit.dumps(nested)
        try:
            tomllib.loads(appended)
        except ValueError:
            document = tomlkit.parse(self.text)
            parent: Any = reduce(getitem, place[:-1], document)  # type: ignore[arg-type]
            if isinstance(parent, InlineTable) and isinstance(value, dict):
                value, fields = tomlkit.inline_table(), value
                value.update(fields)
            parent[place[-1]] = value
            return tomlkit.dumps(document)
        return appended

    def _without(self, place: Place) -> str:
        import tomlkit

        document = tomlkit.parse(self.text)
        parent: Any = reduce(getitem, place[:-1], document)  # type: ignore[arg-type]
        del parent[place[-1]]
        return _with_comments_kept(self.text, tomlkit.dumps(document))


def _with_comments_kept(before: str, after: str) -> str:
    """tomlkit takes the comments above the next table for part of the one that it deletes."""
    from difflib import SequenceMatcher

    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    kept = []
    for change, start, end, *taken in SequenceMatcher(None, old, new, False).get_opcodes():
        kept += new[slice(*taken)]
        if change == "delete":
            kept += [line for line in old[start:end] if line.lstrip().startswith("#")]
    return "".join(kept).rstrip("\n") + "\n"


def _filled(value: Any) -> Any:
    """Without empty objects, which TOML leaves unwritten."""
    if not isinstance(value, dict):
        return value
    return {name: kept for name, one in value.items() if (kept := _filled(one)) != {}}


def settings_of(path: Path, text: str) -> Settings:
    return (TomlSettings if path.suffix == ".toml" else Settings)(path, text)
