"""Text files in the encodings and line endings that people save them in."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal, Protocol

from ..ledger.base.errors import InvalidInput

MAX_DOCUMENT_BYTES = 64 << 20

_CHUNK_BYTES = 1 << 20
_FENCE = re.compile(r"```\w*\s*")
_MARKED = ("utf-8-sig", "utf-16", "utf-32")
# Given more code pages to choose from, chardet takes some short Western texts for one of them.
_IMPORTED = (*_MARKED, "utf-8", "utf-16-le", "utf-16-be", "cp1252")
# Signs that bytes are not Windows-1252: its unassigned bytes, whole words outside ASCII, UTF-8's
# sequences, and the symbols and capitals that Mac Roman and DOS letters become inside a word.
_NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}|[\xc2-\xc5\xd0\xd1][\x80-\xbf]|\xe2[\x80-\xbf]{2}"
    rb"|[a-z][\x82-\x84\x86-\x8c\x8e\x9f]|[a-z][\xa4\xb1\xb3\xb9\xbf][a-z]"
)


def encoding_of(data: bytes, *, may_be_unmarked: bool = False) -> str:
    """UTF-8 unless a byte order mark says otherwise or, where that is allowed, the content does."""
    # Loading chardet takes a tenth of a second, and no mark begins with printable ASCII.
    if not may_be_unmarked and b" " <= data[:1] <= b"~":
        return "utf-8"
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


class Readable(Protocol):
    """A file on disk or in a ZIP."""

    @property
    def name(self) -> str: ...

    def open(self, mode: Literal["rb"], /) -> Any: ...


class TextFile:
    def __init__(self, path: Readable, encoding: str | None = None) -> None:
        self.path, self._is_named = path, encoding is not None
        sample = b"" if self._is_named else self._sample()
        self.encoding = _known(encoding) if encoding else encoding_of(sample, may_be_unmarked=True)
        self.is_guessed = self.encoding == "cp1252" and not sample.isascii()

    def pieces(self) -> Iterator[str]:
        """Each line, and a long one in several pieces. CR, LF and CRLF all come as LF."""
        errors, line, size = "surrogateescape" if self.is_guessed else "strict", 1, 0
        try:
            with io.TextIOWrapper(self.path.open("rb"), self.encoding, errors) as file:
                for piece in iter(partial(file.readline, _CHUNK_BYTES), ""):
                    self._refuse_if_garbled(piece, line, size < 4_096)
                    line, size = line + piece.endswith("\n"), size + len(piece)
                    # Files that were joined keep their marks, and DOS ends a file with ^Z.
                    yield piece.lstrip("\ufeff").removesuffix("\x1a")
        except UnicodeError:
            raise InvalidInput(
                f"{self.path.name} is not valid {self.encoding} text. Name its encoding with "
                "`--encoding`, such as cp1250 or shift_jis."
            ) from None

    def lines(self) -> Iterator[str]:
        pieces = self.pieces()
        for first in pieces:
            line = [first]
            while not line[-1].endswith("\n") and (more := next(pieces, "")):
                line.append(more)
                self._limit(sum(map(len, line)), "has a line")
            yield "".join(line)

    def data_lines(self) -> Iterator[str]:
        """With the code fence blanked that data has around it when it is copied from a chat."""
        is_fenced = None
        for line in self.lines():
            if is_fenced is None and line.strip():
                is_fenced = _FENCE.fullmatch(line) is not None
            yield "\n" if is_fenced and _FENCE.fullmatch(line) else line

    def whole(self, *, is_data: bool = False) -> str:
        text = io.StringIO()
        for line in self.data_lines() if is_data else self.lines():
            text.write(line)
            self._limit(text.tell(), "is a document")
        return text.getvalue()

    def _limit(self, size: int, what: str) -> None:
        if size > MAX_DOCUMENT_BYTES:
            raise InvalidInput(f"{self.path.name} {what} of more than 64 MiB. Split it.")

    def _sample(self) -> bytes:
        """A large file may be plain ASCII for a long way, which shows nothing of its encoding."""
        with self.path.open("rb") as file:
            head = chunk = file.read(_CHUNK_BYTES)
            while chunk and chunk.isascii():
                chunk = file.read(_CHUNK_BYTES)
            return bytes(chunk + file.read(_CHUNK_BYTES) if chunk else head).removesuffix(b"\x1a")

    def _refuse_if_garbled(self, piece: str, line: int, is_opening: bool) -> None:
        """Nearly any bytes decode as Windows-1252, and a garbled import stays in the ledger."""
        if is_opening and "\0" in piece and not (self._is_named or self.encoding in _MARKED):
            raise InvalidInput(
                f"{self.path.name} holds NUL bytes, so it is not text, and it is not a SQLite "
                "database. If it is a spreadsheet: Save the sheet as CSV."
            )
        if self.is_guessed and _NOT_WESTERN.search(piece.encode("cp1252", "surrogateescape")):
            raise InvalidInput(
                f"{self.path.name}, line {line}: the text is neither UTF-8 nor Windows-1252. Name "
                "its encoding with `--encoding`, such as cp1251, mac_roman or shift_jis."
            )


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InvalidInput(
            f"`encoding` is not a text encoding: {encoding[:60]!r}. Try utf-8 or cp1252."
        ) from None
    return encoding
