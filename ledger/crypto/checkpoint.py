"""Signed heads as C2SP tlog-checkpoint v1.0.0 notes. Pure functions on text."""

import re
from collections.abc import Iterable

import msgspec

from ..base.errors import InvalidInput
from .keys import Signer, VerifierKey, decode_base64, encode_base64, is_key_name

_SIGNATURE_MARK = "\u2014"
# PowerShell's > and | read the mark in the console's code page, which may swallow its space too.
_GARBLED_MARK = r"(?m)^(?!\u2014 )(?:[^\x00-\x7f]|\?){1,6} ?(?=\S+ \S+$)"
_MAX_SIGNATURES = 100
_ORIGIN_PREFIX = "tallybook/"


def origin_of(ledger_id: str) -> str:
    """The checkpoint's first line, which is also the name of the ledger's keys."""
    return _ORIGIN_PREFIX + ledger_id


class Signature(msgspec.Struct, frozen=True):
    name: str
    key_id: bytes
    signature: bytes


class Checkpoint(msgspec.Struct, frozen=True):
    origin: str
    size: int
    root: bytes
    signed_text: str
    signatures: tuple[Signature, ...]
    note: str

    @property
    def ledger_id(self) -> str:
        return self.origin.removeprefix(_ORIGIN_PREFIX)

    def signer_among(self, keys: Iterable[VerifierKey]) -> VerifierKey | None:
        return signer_of(self.signed_text, self.signatures, keys)


def signer_of(
    text: str, signatures: Iterable[Signature], keys: Iterable[VerifierKey]
) -> VerifierKey | None:
    """A key that signed the text. Unknown keys are skipped; a known key's bad line sinks it."""
    known = {(key.name, key.id): key for key in keys}
    signer = None
    for line in signatures:
        if key := known.get((line.name, line.key_id)):
            if not key.verifies(line.signature, text.encode()):
                return None
            signer = signer or key
    return signer


def sign_note(signer: Signer, text: str) -> tuple[str, Signature]:
    line = Signature(signer.key.name, signer.key_id, signer.sign(text.encode()))
    encoded = encode_base64(line.key_id + line.signature)
    return f"{text}\n{_SIGNATURE_MARK} {line.name} {encoded}\n", line


def text_of(origin: str, size: int, root: bytes) -> str:
    """What a key signs, and what a timestamp authority stamps."""
    return f"{origin}\n{size}\n{encode_base64(root)}\n"


def sign(signer: Signer, size: int, root: bytes) -> Checkpoint:
    origin = signer.key.name
    text = text_of(origin, size, root)
    note, signature = sign_note(signer, text)
    return Checkpoint(origin, size, root, text, (signature,), note)


def tidied(saved: str) -> str:
    """A note as it was before an editor, a mail program or a shell handled it."""
    lines = saved.removeprefix("\ufeff").strip().replace("\r\n", "\n").split("\n")
    note = "".join(line.rstrip(" \t\r") + "\n" for line in lines)
    text, blank_line, signatures = note.rpartition("\n\n")
    if not blank_line:
        return note
    return text + blank_line + re.sub(_GARBLED_MARK, f"{_SIGNATURE_MARK} ", signatures)


def split_note(note: str) -> tuple[str, tuple[Signature, ...]]:
    """A signed note's text and signature lines. Raises ValueError with the cause."""
    if any(char < " " and char != "\n" for char in note):
        raise ValueError("it holds a control character")
    text, blank_line, block = note.rpartition("\n\n")
    if not blank_line or not block.endswith("\n"):
        raise ValueError("it has no complete signature line after an empty line")
    lines = block[:-1].split("\n")
    if len(lines) > _MAX_SIGNATURES:
        raise ValueError(f"it has more than {_MAX_SIGNATURES} signatures")
    return text + "\n", tuple(_parse_signature(line) for line in lines)


def _parse_signature(line: str) -> Signature:
    parts = line.split(" ")
    if len(parts) != 3 or parts[0] != _SIGNATURE_MARK or not is_key_name(parts[1]):
        raise ValueError("a signature line is not an em dash, a key name and a signature")
    data = _decode("a signature", parts[2])
    if len(data) < 5:
        raise ValueError("a signature is too short")
    return Signature(parts[1], data[:4], data[4:])


def _decode(what: str, text: str) -> bytes:
    try:
        return decode_base64(text)
    except ValueError:
        raise ValueError(f"{what} is not valid base64") from None


def parse(note: str) -> Checkpoint:
    """Read a checkpoint's form. Its signatures are checked by `Checkpoint.signer_among`."""
    try:
        text, signatures = split_note(note)
        lines = text[:-1].split("\n")
        if len(lines) < 3 or not all(lines):
            raise ValueError("it does not begin with an origin, a size and a root")
        size = lines[1]
        if not (size.isascii() and size.isdigit() and len(size) < 19 and str(int(size)) == size):
            raise ValueError("its second line is not a size")
        root = _decode("its root", lines[2])
        if len(root) != 32:
            raise ValueError("its root is not a SHA-256 hash")
    except ValueError as cause:
        raise InvalidInput(
            f"That is not a checkpoint: {cause}. Use all that `tallybook checkpoint` printed."
        ) from None
    return Checkpoint(lines[0], int(size), root, text, signatures, note)
