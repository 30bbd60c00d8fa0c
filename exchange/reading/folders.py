"""The files of a folder or a ZIP. A ZIP is read where it is, and nothing is unpacked to disk."""

import os
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ...ledger.base.errors import InvalidInput
from ...text.decoding import Readable, without_surrogates

NOTE_SUFFIXES = (".md", ".markdown")
DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
# Of the files with those endings. Pictures and the like are never opened, and do not count.
MAX_UNPACKED_BYTES = 16 << 30
MAX_ZIP_FILES = 1_000_000
# What reading a damaged ZIP raises, or one that is packed in a way that Python does not know.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)

# Settings, deleted notes and older copies.
_PASSED_OVER = ("node_modules", "__MACOSX", "logseq/bak", "logseq/version-files")


@dataclass
class Folder:
    """Paths are relative, and have forward slashes."""

    files: dict[str, Readable] = field(default_factory=dict)
    # The folders that were not looked into, and the hidden files.
    hidden: list[str] = field(default_factory=list)
    # Symbolic links that are not followed.
    outside: list[str] = field(default_factory=list)

    def ending(self, suffixes: tuple[str, ...]) -> dict[str, Readable]:
        return {name: one for name, one in self.files.items() if name.lower().endswith(suffixes)}


def _is_hidden(path: PurePosixPath) -> bool:
    return path.name.startswith(".") or any(map(path.match, _PASSED_OVER))


def _raise(cause: OSError) -> None:
    raise cause


def walked(root: Path) -> Folder:
    found = Folder()
    for parent, folders, names in os.walk(root, onerror=_raise):
        entered = []
        for name in (*sorted(names), *sorted(folders)):
            path = Path(parent, name)
            where = without_surrogates(path.relative_to(root).as_posix())
            if _is_hidden(PurePosixPath(where)):
                found.hidden.append(where)
            elif path.is_dir() and not path.is_symlink():
                entered.append(name)
            elif path.is_file() and path.resolve().is_relative_to(root):
                found.files[where] = path
            else:
                found.outside.append(where)
        folders[:] = entered
    return found


def is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def opened_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        raise InvalidInput(
            f"The names in {path.name} are not UTF-8. Unpack it, and import the folder."
        ) from None
    except zipfile.BadZipFile:
        raise InvalidInput(
            f"{path.name} is a ZIP that is damaged or cut short. Download it again. If it is a "
            "spreadsheet: Save the sheet as CSV."
        ) from None


def zipped(archive: zipfile.ZipFile, name: str) -> Folder:
    """As the folder that unpacking it gives: one folder around everything is no part of a path."""
    members = [one for one in archive.infolist() if not one.is_dir()]
    _check(members, name)
    paths = [PurePosixPath(one.filename.replace("\\", "/").lstrip("/")) for one in members]
    tops = {
        one.parts[0] if one.parts[1:] else ""
        for one in paths
        if one.parts and one.parts[0] not in ("__MACOSX", ".DS_Store")
    }
    top, found = tops.pop() if len(tops) == 1 else "", Folder()
    for path, member in sorted(zip(paths, members, strict=True), key=_in_walking_order):
        inner = path.relative_to(top) if path.is_relative_to(top) else path
        if hidden := next(filter(_is_hidden, (*inner.parents[::-1], inner)), None):
            found.hidden.append(str(hidden))
        else:
            found.files[str(inner)] = zipfile.Path(archive, member.filename)
    found.hidden = [*dict.fromkeys(found.hidden)]
    return found


def _in_walking_order(entry: tuple[PurePosixPath, object]) -> tuple[tuple[str, ...], str]:
    return entry[0].parent.parts, entry[0].name


def _check(members: list[zipfile.ZipInfo], name: str) -> None:
    """By the sizes that the ZIP declares. `zipfile` never unpacks more than those."""
    read = [one for one in members if one.filename.lower().endswith(NOTE_SUFFIXES + DATA_SUFFIXES)]
    if any(one.filename in ("[Content_Types].xml", "META-INF/manifest.xml") for one in members):
        raise InvalidInput(f"{name} is an office document. Save the sheet as CSV.")
    if len(members) > MAX_ZIP_FILES or sum(one.file_size for one in read) > MAX_UNPACKED_BYTES:
        raise InvalidInput(
            f"{name} unpacks to more than 16 GiB of text or a million files. Nothing was imported. "
            "If that is right, unpack it and import the folder."
        )
    if any(one.flag_bits & 1 for one in read):
        raise InvalidInput(f"{name} has a password. Unpack it, and import the folder.")
