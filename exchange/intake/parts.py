"""What a path holds to import: one file, or the notes and the data files of a folder or a ZIP."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from ...ledger.base.errors import InvalidInput
from ..importers.formats import IMPORTERS, importer_for, is_ledger_export, recognising
from ..reading import folders
from ..reading.importer import Importer
from ..reading.source import Source

_MOST_NAMED = 12


class Part(NamedTuple):
    """`name` is its path inside the folder, and empty for a file or a folder's notes."""

    name: str
    importer: Importer
    source: Source


def parts_of(source: Source, format: str | None, closing: ExitStack) -> list[Part]:
    path = source.path
    if path.is_dir() and source.mapping is None:
        source.folder = folders.walked(path)
    elif folders.is_zip(path):
        source.archive = path
        source.folder = folders.zipped(closing.enter_context(folders.opened_zip(path)), path.name)
    if (folder := source.folder) is None:
        return [Part("", importer_for(source, format), source)]
    notes = folder.ending(folders.NOTE_SUFFIXES) if format in (None, "markdown") else {}
    found = list(_recognised(source, folder)) if format != "markdown" else []
    # Beside notes or chats, a table is an attachment or an account's details.
    is_chat = bool(notes) or any(part.importer.name == "chat" for part in found)
    wanted = format or ("chat" if is_chat else None)
    found = [part for part in found if wanted in (None, part.importer.name)]
    taken = {*notes, *(part.name for part in found)}
    left_out = [name for name in folder.files if name not in taken]
    left_out += [] if notes else folder.outside
    if not taken:
        has = f" It has {_listed(left_out)}." if left_out else ""
        what = "Markdown notes, transcripts or tables" if format is None else f"{format} files"
        raise InvalidInput(
            f"{path} holds no {what}.{has} Name a file, or another folder. For source code, pass "
            "`--from code`." + "".join(f" {remark}" for remark in source.notes)
        )
    if left_out:
        source.note(f"Other files in {path.name} were left out: {_listed(left_out)}.")
    if folder.hidden:
        source.note(f"Settings and hidden files were left out: {_listed(folder.hidden)}.")
    return found + ([Part("", IMPORTERS["markdown"], source)] if notes else [])


def _recognised(source: Source, folder: folders.Folder) -> Iterator[Part]:
    for name, file in folder.ending(folders.DATA_SUFFIXES).items():
        member = file if source.archive else None
        part = replace(source, path=source.path / name, folder=None, member=member, notes={})
        try:
            importer = None if is_ledger_export(part) else recognising(part)
        except (InvalidInput, OSError) as cause:
            reason = str(cause).replace(" Nothing was imported.", "")
            source.note(f"{name} could not be read: {reason}")
            continue
        if importer:
            # A thousand sessions' first messages need not stay in memory.
            part.opening, part.notes = [], source.notes
            yield Part(name, importer, part)


def _listed(names: list[str]) -> str:
    """Data files first, since those may be missed. Beyond a few, only how many of each ending."""
    ordered = sorted(names, key=lambda name: not name.lower().endswith(folders.DATA_SUFFIXES))
    rest = Counter(PurePosixPath(one).suffix.lower() or "other" for one in ordered[_MOST_NAMED:])
    counted = [f"{count:,} more {suffix}" for suffix, count in rest.most_common(_MOST_NAMED)]
    unlisted = ["and others"] if len(rest) > _MOST_NAMED else []
    return ", ".join((*ordered[:_MOST_NAMED], *counted, *unlisted))
