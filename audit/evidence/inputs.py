"""Reading the files and text that a reviewer gives to `verify`."""

import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_REQUEST_BYTES
from ...ledger.crypto import checkpoint, stamps
from ...ledger.crypto.checkpoint import Checkpoint
from ...ledger.crypto.keys import VerifierKey
from ...text.decoding import encoding_of
from ...text.folding import squash
from .examination import ExpectedFact

if TYPE_CHECKING:
    from cryptography.x509 import Certificate


def read_text(path: str, what: str, most_bytes: int = MAX_REQUEST_BYTES) -> str:
    """A small text file, as an editor or a mail program may have saved it."""
    try:
        with Path(path).expanduser().open("rb") as source:
            data = source.read(most_bytes + 1)
    except (OSError, ValueError) as cause:
        reason = getattr(cause, "strerror", cause)
        raise InvalidInput(f"Cannot read the {what} {path[:200]!r}: {reason}.") from None
    if len(data) > most_bytes:
        raise InvalidInput(
            f"The {what} {path} is larger than {most_bytes >> 20} MiB. "
            "Check that it is the right file."
        )
    try:
        return data.decode(encoding_of(data)).replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise InvalidInput(f"The {what} {path} is not UTF-8 text. Save it as UTF-8.") from None


def read_checkpoint(source: str) -> Checkpoint:
    """From a file, or from the checkpoint's own text."""
    is_text = "\n" in source
    text = source if is_text else read_text(source, "checkpoint")
    try:
        return checkpoint.parse(checkpoint.tidied(text))
    except InvalidInput as cause:
        raise InvalidInput(str(cause) if is_text else f"{source}: {cause}") from None


def read_key(source: str) -> VerifierKey:
    """From a file, or from the key's own text."""
    is_text = source.count("+") >= 2 and not _is_file(source)
    return VerifierKey.parse(source.removeprefix("\ufeff") if is_text else read_text(source, "key"))


def read_roots(source: str | os.PathLike[str] | None) -> list["Certificate"]:
    """Timestamp authorities' root certificates, from a file or from its own text."""
    if source is None:
        return []
    text = os.fspath(source)
    return stamps.roots_in(text if "\n" in text else read_text(text, "root certificate (PEM)"))


def _is_file(source: str) -> bool:
    try:
        return Path(source).expanduser().is_file()
    except OSError:
        return False


def checked_probes(probes: Sequence[str]) -> list[str]:
    if not all(map(squash, probes)):
        raise InvalidInput("A probe must hold at least one letter or digit.")
    return list(probes)


def read_expected(path: str) -> list[ExpectedFact]:
    text = read_text(path, "list of expected facts")
    try:
        expected = msgspec.convert(_rows(text), list[ExpectedFact])
    except (ValueError, RecursionError, csv.Error) as cause:
        raise InvalidInput(
            f"{path} is not a list of expected facts ({cause}). Give JSON, JSON Lines or CSV with "
            "`key`, and optionally `value`, `project`, `user`, `agent` and `run`."
        ) from None
    if not expected:
        raise InvalidInput(f"{path} lists no expected facts, so there would be nothing to check.")
    return expected


def _rows(text: str) -> Any:
    text = text.strip()
    lines = [line for line in text.split("\n") if line.strip()]
    if text.startswith(("[", "{")):
        try:
            document = msgspec.json.decode(text)
        except msgspec.DecodeError:
            return [msgspec.json.decode(line) for line in lines]
        if isinstance(document, list):
            return document
        return (
            [document]
            if "key" in document
            else [{"key": k, "value": v} for k, v in document.items()]
        )
    if lines and all("=" in line for line in lines):
        pairs = (line.partition("=") for line in lines)
        return [{"key": key.strip(), "value": value.strip()} for key, _, value in pairs]
    delimiter = max(",;\t", key=lines[0].count) if lines else ","
    rows = csv.DictReader(io.StringIO(text), delimiter=delimiter, restkey="extra cells")
    filled = ({name.strip().lower(): cell for name, cell in row.items() if cell} for row in rows)
    return [row for row in filled if row]
