"""Text files in the encodings and line endings that people save them in."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from ..ledger.base.errors import InvalidInput

MAX_DOCUMENT_BYTES = 64 << 20

_CHUNK_BYTES = 1 << 20
_FENCE = re.compile(r"```\w*\s*")
_MARKED = ("utf-8-sig", "utf-16", "utf-32")
# Given more code pages to choose from, chardet takes some short Western texts for one of them.
_IMPORTED = (*_MARKED, "utf-8", "utf-16-le", "utf-16-be", "cp1252")
# Signs that bytes are not Windows-1252: its unassigned bytes, whole words outside ASCII, UTF-8's
# sequences, and the symbols and capitals that Mac Roman and DOS letters become inside a word.
_NOT_WESTERN = (
    r"[\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}|[\xc2-\xc5\xd0\xd1][\x80-\xbf]|\xe2[\x80-\xbf]{2}"
    r"|[a-z][\x82-\x84\x86-\x8c\x8e\x9f]|[a-z][\xa4\xb1\xb3\xb9\xbf][a-z]"
)


def encoding_of(data: bytes, *, may_be_unmarked: bool = False) -> str:
    """UTF-8 unless a byte order mark says otherwise or, where that is allowed, the content does."""
    import chardet

    found = chardet.detect(
        data,
        max_bytes=max(len(data), 1) if may_be_unmarked else 4,
        include_encodings=_IMPORTED if may_be_unmarked else (*_MARKED, "utf-8"),
        no_match_encoding="cp1252" if may_be_unmarked else None,
        compat_names=False,
    )
    # chardet names nothing for text that it takes for binary, such as a coloured log.
    return found["encoding"] or "utf-8"


def without_surrogates(text: str) -> str:
    """Lone surrogates, which stand for a file name's invalid bytes, cannot be stored or sent."""
    return text.encode(errors="replace").decode()


class TextFile:
    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        sample = self._sample() if encoding is None else b""
        self.encoding = (
            encoding_of(sample, may_be_unmarked=True) if encoding is None else _known(encoding)
        )
        self.is_guessed = self.encoding == "cp1252" and not sample.isascii()
        if encoding is None and not self.encoding.startswith(("utf-16", "utf-32")):
            self._refuse_misreading()

    def lines(self) -> Iterator[str]:
        """Only CR, LF and CRLF end a line, and each comes as LF."""
        try:
            with self.path.open(encoding=self.encoding) as file:
                while line := self._next_line(file):
                    # Files that were joined keep their marks, and DOS ends a file with ^Z.
                    yield line.lstrip("\ufeff").removesuffix("\x1a")
        except UnicodeError:
            raise InvalidInput(
                f"{self.path.name} is not valid {self.encoding} text. Name its encoding with "
                "`--encoding`, such as cp1250 or shift_jis."
            ) from None

    def _next_line(self, file: TextIO) -> str:
        """In pieces, so that a line that is too long is refused before it is copied."""
        pieces, size = [], 0
        while piece := file.readline(_CHUNK_BYTES):
            pieces.append(piece)
            if (size := size + len(piece)) > MAX_DOCUMENT_BYTES:
                raise self._too_large("has a line")
            if piece.endswith("\n"):
                break
        return "".join(pieces)

    def data_lines(self) -> Iterator[str]:
        """With the code fence blanked that data has around it when it is copied from a chat."""
        is_fenced = None
        for line in self.lines():
            if is_fenced is None and line.strip():
                is_fenced = _FENCE.fullmatch(line) is not None
            yield "\n" if is_fenced and _FENCE.fullmatch(line) else line

    def whole(self, *, is_data: bool = False) -> str:
        if self.path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise self._too_large("is a document")
        return "".join(self.data_lines() if is_data else self.lines())

    def _too_large(self, what: str) -> InvalidInput:
        return InvalidInput(
            f"{self.path.name} {what} of more than 64 MiB. Split it, or save it as JSON Lines or "
            "CSV, which may be of any length."
        )

    def _sample(self) -> bytes:
        """A large file may be plain ASCII for a long way, which shows nothing of its encoding."""
        with self.path.open("rb") as file:
            head = chunk = file.read(_CHUNK_BYTES)
            while chunk and chunk.isascii():
                chunk = file.read(_CHUNK_BYTES)
            return (chunk + file.read(_CHUNK_BYTES) if chunk else head).removesuffix(b"\x1a")

    def _refuse_misreading(self) -> None:
        """Nearly any bytes decode as Windows-1252, and a garbled import stays in the ledger."""
        with self.path.open(encoding="latin-1") as file:
            head = file.read(4096)
            if "\0" in head and self.encoding != "utf-8-sig":
                advice = " Save the sheet as CSV." if head.startswith(("PK", "\xd0\xcf")) else ""
                raise InvalidInput(
                    f"{self.path.name} holds NUL bytes, so it is not text, and it is not a SQLite "
                    f"database.{advice}"
                )
            file.seek(0)
            line = 1
            while self.is_guessed and (chunk := file.read(_CHUNK_BYTES)):
                if sign := re.search(_NOT_WESTERN, chunk):
                    line += chunk.count("\n", 0, sign.start())
                    raise InvalidInput(
                        f"{self.path.name}, line {line}: the text is neither UTF-8 nor "
                        "Windows-1252. Name its encoding with `--encoding`, such as cp1251, "
                        "mac_roman or shift_jis."
                    )
                line += chunk.count("\n")


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InvalidInput(
            f"`encoding` is not a text encoding: {encoding[:60]!r}. Try utf-8 or cp1252."
        ) from None
    return encoding
