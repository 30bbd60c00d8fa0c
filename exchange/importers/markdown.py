"""An Obsidian vault, a folder of Markdown or one note. Notes become memories, keyed by path."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from posixpath import normpath
from typing import Any
from urllib.parse import unquote

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.graph import RelationBody
from ...ledger.kinds.records import MemoryBody
from ...text.decoding import without_surrogates
from ...text.yaml_text import parse_yaml
from ..reading.fields import Fields
from ..reading.importer import Entries, Importer, Item, Links, Skip, guarded, invalid
from ..reading.source import Source, Stop

_SUFFIXES = (".md", ".markdown")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.S | re.M)
_CODE = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]+`", re.S | re.M)
_TAG = re.compile(r"(?<!\S)#([\w/-]{1,200})")
_LINK = re.compile(r"\[\[([^\[\]\n]+)\]\]|\]\(<?([^()\n:#<>]+\.md)(?:#[^()\n]*)?>?\)")
_ATTACHMENT = re.compile(r"\.(png|jpe?g|gif|svg|webp|pdf|mp[34]|wav|canvas|base)$", re.I)
_TEMPLATE = re.compile(r"\{\{.*\}\}|<%")
_TIMES = ("validfrom", "updated", "modified", "created", "date")


def _recognises(source: Source) -> bool:
    return source.path.is_dir() or source.path.suffix.lower() in _SUFFIXES


def _raise(cause: OSError) -> None:
    raise cause


def _files(root: Path) -> Iterator[Path]:
    """Without hidden folders, which hold settings and deleted notes."""
    for folder, folders, names in os.walk(root, onerror=_raise):
        folders[:] = sorted(one for one in folders if one[0] != "." and one != "node_modules")
        yield from (Path(folder, one) for one in folders if Path(folder, one).is_symlink())
        notes = (one for one in sorted(names) if one[0] != "." and one.lower().endswith(_SUFFIXES))
        yield from (Path(folder, one) for one in notes)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


class _Vault:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._targets: dict[str, list[str]] = {}
        self._paths: dict[str, str] = {}
        self._names: dict[str, list[str]] = {}
        self._aliases: dict[str, list[str]] = {}

    def note(self, path: Path, where: str) -> Entries:
        key = unicodedata.normalize("NFC", str(PurePosixPath(where).with_suffix("")))
        whole = self._source.text_file(path).whole()
        front, text = self._split(whole, where)
        fields = Fields(front)
        prose = _CODE.sub(" ", text)
        tags = [one.lstrip("#") for one in _listed(fields.get("tags", "tag"), r"[,\s]+")]
        tags += [tag for tag in _TAG.findall(prose) if not tag.isdecimal()]
        body = MemoryBody(
            # A note that is only a name can still be linked to.
            text=text.lstrip("\n").rstrip() if text.strip() else PurePosixPath(key).name,
            key=key,
            tags=[*dict.fromkeys(filter(None, tags))],
            metadata={
                name: one for name, one in front.items() if name.lower() not in ("tags", "tag")
            },
            **self._source.scope,
        )
        copy_of = str(front.get("tallybook_id", ""))
        yield Item(where, (key, 0), body, self._written_at(fields, where), copy_of=copy_of)
        linking = _LINK.findall(whole[: len(whole) - len(text)] + prose)
        targets = (re.split(r"\\?\||#", wiki)[0] or unquote(file) for wiki, file in linking)
        self._targets[key] = [one for one in map(str.strip, targets) if one]
        self._paths[_folded(key)] = key
        self._names.setdefault(_folded(PurePosixPath(key).name), []).append(key)
        for alias in _listed(fields.get("aliases", "alias"), ","):
            self._aliases.setdefault(_folded(alias), []).append(key)

    def _split(self, whole: str, where: str) -> tuple[dict[str, Any], str]:
        """Two rules around prose are not front matter."""
        match = _FRONT_MATTER.match(whole)
        if match is None or not re.match(r"\s*(#.*\n\s*)*([^\n:]+:(\s|$)|\{|\Z)", match[1]):
            return {}, whole
        try:
            front = parse_yaml("its front matter", match[1], first_line=2)
        except InvalidInput:
            if not _TEMPLATE.search(match[1]):
                raise
            self._source.note(f"The front matter of {where} is a template's; it is kept as text.")
            return {}, whole
        if front is None and not match[1].strip():
            return {}, whole[match.end() :]
        return (front, whole[match.end() :]) if isinstance(front, dict) else ({}, whole)

    def _written_at(self, fields: Fields, where: str) -> int | None:
        """A date that is a template's or still to come stays in the metadata alone."""
        try:
            at = self._source.time(fields.get(*_TIMES), where)
        except Stop:
            raise
        except InvalidInput:
            self._source.note(
                f"The date in {where} is not one that can be read; it is kept as text."
            )
            return None
        return at if at is not None and at <= clock.now() else None

    def links(self) -> Entries:
        for key, targets in self._targets.items():
            resolved = {self._resolve(key, one) or one: one for one in targets}
            for number, (other, written) in enumerate(resolved.items(), 1):
                where = f"{key}, link {number}"
                if other in self._targets:
                    body = RelationBody(
                        subject="", object="", type="links_to", **self._source.scope
                    )
                    links: Links = {"subject": (key, 0), "object": (other, 0)}
                    yield Item(where, (f"{key}\nlinks", number), body, links=links)
                elif not _ATTACHMENT.search(written):
                    yield Skip(
                        where, f"there is no note {written[:80]!r}; the link stays in the text"
                    )

    def _resolve(self, key: str, target: str) -> str | None:
        name = _folded(target).removesuffix(".md")
        beside = normpath(f"{_folded(str(PurePosixPath(key).parent))}/{name}")
        if exact := self._paths.get(beside) or self._paths.get(name.lstrip("/")):
            return exact
        named = self._names.get(name.rpartition("/")[2], [])
        found = [one for one in named if _folded(one).endswith(f"/{name}")]
        return min(
            found or self._aliases.get(name, []), key=lambda one: one.count("/"), default=None
        )


def _listed(value: object, separators: str) -> list[str]:
    """A list's items stay whole. One line of text may hold several."""
    if isinstance(value, str):
        return re.split(separators, value)
    return [one for one in value if isinstance(one, str)] if isinstance(value, list) else []


def _read(source: Source) -> Entries:
    root = source.path if source.path.is_dir() else source.path.parent
    files = list(_files(root)) if source.path.is_dir() else [source.path]
    if not files:
        raise InvalidInput(
            f"{source.path} holds no Markdown notes. Name a file, or another folder."
        )
    vault = _Vault(source)
    for path in files:
        where = without_surrogates(path.relative_to(root).as_posix())
        if not path.resolve().is_relative_to(root) or not path.is_file():
            yield Skip(where, "it is not a file inside the folder")
            continue
        try:
            yield from guarded(where, vault.note(path, where))
        except OSError as cause:
            yield invalid(where, f"it cannot be read: {cause.strerror}")
    yield from vault.links()


IMPORTER = Importer("markdown", _recognises, _read)
