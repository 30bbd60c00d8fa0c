"""Text files in the encodings and line endings that people save them in."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from ..ledger.base.errors import InvalidInput

MAX_DOCUMENT_BYTES = 64 << 20

_CHUNK_BYTES = 1 << 20
_FENCE = re.compile(r"```\w*\s*")
# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
# Signs that bytes are not Windows-1252: its unassigned bytes, whole words outside ASCII, UTF-8's
# sequences, and the symbols and capitals that Mac Roman and DOS letters become inside a word.
_NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}|[\xc2-\xc5\xd0\xd1][\x80-\xbf]|\xe2[\x80-\xbf]{2}"
    rb"|[a-z][\x82-\x84\x86-\x8c\x8e\x9f]|[a-z][\xa4\xb1\xb3\xb9\xbf][a-z]"
)


class TextFile:
    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.is_guessed = False
        self.encoding = self._detect() if encoding is None else _known(encoding)

    def lines(self) -> Iterator[str]:
        """Only CR, LF and CRLF end a line, and each comes as LF."""
        try:
            with self.path.open(encoding=self.encoding) as file:
                while line := file.readline(MAX_DOCUMENT_BYTES + 1):
                    if len(line) > MAX_DOCUMENT_BYTES:
                        raise self._too_large("has a line")
                    # Files that were joined keep their marks, and DOS ends a file with ^Z.
                    yield line.lstrip("\ufeff").removesuffix("\x1a")
        except UnicodeError:
            raise InvalidInput(
                f"{self.path.name} is not valid {self.encoding} text. Name its encoding with "
                "`--encoding`, such as cp1250 or shift_jis."
            ) from None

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

    def _chunks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    def _detect(self) -> str:
        with self.path.open("rb") as file:
            head = file.read(4096)
        for mark, encoding in _MARKS:
            if head.startswith(mark):
                return encoding
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) > max(len(head) // 8, 8 * min(even, odd)):
            return "utf-16-be" if even > odd else "utf-16-le"
        if even or odd:
            advice = " Save the sheet as CSV." if head.startswith((b"PK", b"\xd0\xcf")) else ""
            raise InvalidInput(
                f"{self.path.name} holds NUL bytes, so it is not text, and it is not a SQLite "
                f"database.{advice}"
            )
        line = self._first_line_not_utf8()
        if line is None:
            return "utf-8"
        if any(map(_NOT_WESTERN.search, self._chunks())):
            raise InvalidInput(
                f"{self.path.name}, line {line}: the text is neither UTF-8 nor Windows-1252. "
                "Name its encoding with `--encoding`, such as cp1251, mac_roman or shift_jis."
            )
        self.is_guessed = True
        return "cp1252"

    def _first_line_not_utf8(self) -> int | None:
        decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
        try:
            for chunk in self._chunks():
                line += decoder.decode(chunk).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as cause:
            return line + cause.object.count(b"\n", 0, cause.start)
        return None


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InvalidInput(
            f"`encoding` is not a text encoding: {encoding[:60]!r}. Try utf-8 or cp1252."
        ) from None
    return encoding
