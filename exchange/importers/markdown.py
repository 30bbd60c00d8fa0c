"""An Obsidian, Foam or Logseq folder, or one note. Notes become memories, keyed by path."""

import re
import unicodedata
from pathlib import PurePosixPath

import msgspec

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_BODY_BYTES
from ...ledger.kinds.graph import LINKS_TO, RelationBody
from ...ledger.kinds.records import MemoryBody
from ...text.decoding import Readable, without_surrogates
from ..reading.fields import plain
from ..reading.folders import NOTE_SUFFIXES
from ..reading.importer import Entries, Importer, Item, Links, Skip, guarded, invalid
from ..reading.source import Source, Stop
from .markdown_links import Names
from .markdown_notes import Note, parsed

_ATTACHMENT = re.compile(r"\.(png|jpe?g|gif|svg|webp|pdf|mp[34]|wav|canvas|base)$", re.I)
_TIMES = ("validfrom", "updated", "modified", "created", "date")
_MOST_NOTE_BYTES = MAX_BODY_BYTES - 1_024


def key_of(where: str) -> str:
    return unicodedata.normalize("NFC", str(PurePosixPath(where).with_suffix("")))


def _recognises(source: Source) -> bool:
    return source.folder is not None or source.path.suffix.lower() in NOTE_SUFFIXES


class _Vault:
    def __init__(self, source: Source) -> None:
        self._source, self._names = source, Names()
        self._targets: dict[str, list[str]] = {}
        self._tags: dict[str, list[str]] = {}
        self._files = {name.rpartition("/")[2] for name in getattr(source.folder, "files", ())}
        self._attached = 0

    def note(self, file: Readable, where: str) -> Entries:
        key, note = key_of(where), parsed(self._source.text_file(file).whole())
        if note.flaw:
            self._source.note(f"In {where}, {note.flaw}. It is kept as part of the text.")
        body = MemoryBody(
            # A note that is only a name can still be linked to.
            text=note.text.lstrip("\n").rstrip() or PurePosixPath(key).name,
            key=key,
            tags=note.tags,
            metadata=note.properties,
            search_metadata=bool(note.properties),
            **self._source.scope,
        )
        # A drawing that a plug-in saves as Markdown is often this large.
        if len(msgspec.json.encode(body)) > _MOST_NOTE_BYTES:
            yield Skip(where, "it is larger than 1 MiB, which is the most for one record")
            return
        copy_of = str(note.properties.get("tallybook_id", ""))
        yield Item(where, (key, 0), body, self._written_at(note, where), copy_of=copy_of)
        self._targets[key], self._tags[key] = note.targets, note.tags
        self._names.add(key, note.aliases + note.block_ids)

    def _written_at(self, note: Note, where: str) -> int | None:
        """A date that is a template's or still to come stays in the metadata alone."""
        named = {plain(name): value for name, value in note.properties.items()}
        try:
            at = self._source.time(next(filter(None, map(named.get, _TIMES)), None), where)
        except InvalidInput as cause:
            flaw = (
                "could be day first or month first, which `--date-order` settles"
                if isinstance(cause, Stop)
                else "is not one that can be read"
            )
            self._source.note(f"The date in {where} {flaw}; it is kept as text.")
            return None
        return at if at is not None and at <= clock.now() else None

    def links(self) -> Entries:
        # To Logseq, a tag is a link to the page of that name.
        follows_tags = any(key.startswith(("journals/", "pages/")) for key in self._targets)
        for key, targets in self._targets.items():
            ends = {self._names.resolve(key, one) or _name_in(one) for one in targets}
            if follows_tags:
                ends.update(self._names.resolve(key, tag) or "" for tag in self._tags[key])
            for number, other in enumerate(sorted(ends - {"", key}), 1):
                yield from self._link(key, other, number)
        if self._attached:
            self._source.note(f"Links to attachments stay in the text: {self._attached:,}.")

    def _link(self, key: str, other: str, number: int) -> Entries:
        where = f"{key}, link {number}"
        if other in self._targets:
            body = RelationBody(subject="", object="", type=LINKS_TO, **self._source.scope)
            links: Links = {"subject": (key, 0), "object": (other, 0)}
            yield Item(where, (f"{key}\nlinks", number), body, links=links)
        elif _ATTACHMENT.search(other) or other.rpartition("/")[2] in self._files:
            self._attached += 1
        else:
            yield Skip(where, f"there is no note {other[:80]!r}; the link stays in the text")


def _name_in(target: str) -> str:
    """Empty for a link to a heading of the same note."""
    return re.split(r"\\?\||#", target)[0].strip()


def _read(source: Source) -> Entries:
    folder, vault = source.folder, _Vault(source)
    if folder is None:
        files = {without_surrogates(source.path.name): source.file}
    elif not (files := folder.ending(NOTE_SUFFIXES)):
        raise InvalidInput(
            f"{source.path} holds no Markdown notes. Name a file, or another folder."
        )
    for where in folder.outside if folder else ():
        yield Skip(where, "it is not a file inside the folder")
    for where, file in files.items():
        try:
            yield from guarded(where, vault.note(file, where))
        except OSError as cause:
            yield invalid(where, f"it cannot be read: {cause.strerror}")
    yield from vault.links()


IMPORTER = Importer("markdown", _recognises, _read)
