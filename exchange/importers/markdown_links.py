"""Which note a link means: by path, name, alias, title, block id or a journal's date."""

import re
import unicodedata
from contextlib import suppress
from posixpath import dirname, normpath
from urllib.parse import unquote

from ...ledger.base.errors import InvalidInput
from ...text.times import AmbiguousDate, read_time

_JOURNAL = re.compile(r"(\d{4})[_-](\d\d)[_-](\d\d)")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


class Names:
    def __init__(self) -> None:
        self._paths: dict[str, str] = {}
        self._names: dict[str, list[str]] = {}
        self._aliases: dict[str, list[str]] = {}
        self._days: dict[int | None, str] = {}

    def add(self, key: str, aliases: list[str]) -> None:
        name = key.rpartition("/")[2]
        self._paths[_folded(key)] = key
        self._names.setdefault(_folded(name), []).append(key)
        # Logseq saves the page a/b as a___b, or a%2Fb.
        for alias in (unquote(name.replace("___", "/")), *aliases):
            self._aliases.setdefault(_folded(alias), []).append(key)
        if (day := _JOURNAL.fullmatch(name)) and (at := _day("-".join(day.groups()))):
            self._days.setdefault(at, key)

    def resolve(self, key: str, target: str) -> str | None:
        """A heading or a label may follow the name, but a page may also be called `C#`."""
        page = re.split(r"\\?\|", target)[0]
        names = (target, page, page.partition("#")[0], unquote(page))
        found = next(filter(None, (self._named(key, one) for one in dict.fromkeys(names))), None)
        return found or (self._days.get(_day(page)) if self._days else None)

    def _named(self, key: str, target: str) -> str | None:
        name = re.sub(r"\.(md|markdown)$|/$", "", _folded(target))
        if not name:
            return None
        paths = (normpath(f"{_folded(dirname(key)) or '.'}/{name}"), name.lstrip("/"))
        if exact := next(filter(None, map(self._paths.get, paths)), None):
            return exact
        named = self._names.get(name.rpartition("/")[2], [])
        found = [one for one in named if _folded(one).endswith(f"/{name}")]
        # To Foam, a link to a folder means that folder's first page.
        pages = (self._paths.get(f"{one}/{page}") for one in paths for page in ("index", "readme"))
        found = found or self._aliases.get(name) or [*filter(None, pages)]
        return min(found, key=lambda one: one.count("/"), default=None)


def _day(text: str) -> int | None:
    if re.search(r"\d{4}", text):
        with suppress(InvalidInput, AmbiguousDate):
            return read_time(text.replace("_", "-"))
    return None
