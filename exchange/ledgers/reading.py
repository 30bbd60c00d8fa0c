"""Reading a ledger export, and checking each line as it goes by."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from ...ledger.base import progress
from ...ledger.base.errors import IntegrityError, InvalidInput
from ...ledger.controls import Controls
from ...ledger.crypto import chain, checkpoint
from ...ledger.crypto.checkpoint import Checkpoint
from ...ledger.crypto.tree import Frontier
from ...ledger.event import Event, Header, decode_body, decode_header, encode_json, is_known
from ...ledger.snapshot import StoredEvent
from ...text.decoding import encoding_of
from .format import FORMAT, VERSION, Closing, EventLine, Opening, is_control

T = TypeVar("T")

# An erasure's header lists every target, so a line can be far longer than a body.
_MOST_LINE_CHARS = 128 << 20
_MOST_OPENING_CHARS = 4_096
_AGAIN = "Export the ledger again, or ask for an intact copy."


class _Label(msgspec.Struct):
    format: str
    version: int = 0


class SignedHead(msgspec.Struct, frozen=True):
    checkpoint: Checkpoint
    signer: str
    controls: Controls


@contextmanager
def reading(path: Path, sizes: Collection[int] = ()) -> Iterator["Reader"]:
    """`sizes` are those at which the tree's root is wanted."""
    with _opened(path) as stream:
        yield Reader(stream, path.name, sizes)


def _opened(path: Path) -> io.TextIOWrapper:
    try:
        raw = path.open("rb")
    except (OSError, ValueError) as cause:
        raise InvalidInput(f"Cannot read {path}: {getattr(cause, 'strerror', cause)}.") from None
    encoding = encoding_of(raw.peek(4))
    # Bad bytes are kept for the line that holds them to be named. Only UTF-8 can escape them.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return io.TextIOWrapper(raw, encoding, errors, newline="\n")


def _label_in(line: str) -> _Label | None:
    try:
        label = msgspec.json.decode(line, type=_Label)
    except (ValueError, RecursionError):
        return None
    return label if label.format == FORMAT else None


class Reader:
    """Nothing that `events` yields is vouched for until `head` has returned."""

    def __init__(self, stream: io.TextIOWrapper, name: str, sizes: Collection[int]) -> None:
        self._stream = stream
        self._name = name
        self._sizes = sizes
        self._line = 0
        self._frontier = Frontier()
        self._controls: list[Event] = []
        self._last: StoredEvent | None = None
        # By seq.
        self._has_body = bytearray(1)
        self._bodiless_lines: dict[int, int] = {}
        self.roots = {0: self._frontier.root()}
        self.opening = self._read_opening()

    @property
    def bodies(self) -> int:
        return self._has_body.count(1)

    def events(self) -> Iterator[StoredEvent]:
        for seq in range(1, self.opening.events + 1):
            self._last = stored = self._read_event(seq)
            self._frontier.extend([stored.hash])
            if seq in self._sizes:
                self.roots[seq] = self._frontier.root()
            self._has_body.append(stored.body is not None)
            if stored.body is None and self.opening.content == "all":
                self._bodiless_lines[seq] = self._line
            progress.report("Checking", seq, self.opening.events)
            yield stored

    def head(self) -> SignedHead:
        """After the last event."""
        note = self._read(Closing, "the signed head").checkpoint
        try:
            signed = checkpoint.parse(note)
        except InvalidInput:
            raise self._malformed("the signed head is malformed") from None
        if (signed.size, signed.root) != (self._frontier.size, self._frontier.root()):
            raise self._changed("the events are not the ones that the head signs")
        try:
            controls = Controls().extended(self._controls)
        except IntegrityError as cause:
            raise self._changed(f"its keys do not hold ({str(cause).split('. Run')[0]})") from None
        signer = signed.signer_among(controls.active_keys.values())
        if signer is None or signed.origin != signer.name:
            raise self._changed("the head is not signed by any of the ledger's keys")
        if controls.ledger_id != self.opening.ledger_id:
            raise self._changed("it names another ledger than the events do", 1)
        self._account_for_bodies(controls)
        if self._next_line():
            raise self._malformed("there is more after the signed head")
        return SignedHead(signed, str(signer), controls)

    def _account_for_bodies(self, controls: Controls) -> None:
        for seq, line in self._bodiless_lines.items():
            if seq not in controls.erased:
                raise self._changed(f"event {seq} has no content, and no erasure names it", line)
        for seq in controls.erased:
            if not 0 < seq < len(self._has_body) or self._has_body[seq]:
                raise self._changed(f"event {seq} was erased, and its content is back", seq + 1)

    def _read_opening(self) -> Opening:
        line = self._next_line(_MOST_OPENING_CHARS)
        if (label := _label_in(line)) is None:
            raise InvalidInput(
                f'{self._name} is not a ledger export: its first line lacks "format": "{FORMAT}". '
                "Use what `tallybook export` wrote with no --format."
            )
        if label.version != VERSION:
            raise InvalidInput(
                f"{self._name} has format version {label.version}, and this Tallybook reads "
                f"version {VERSION}. Upgrade Tallybook."
            )
        return self._decoded(line, Opening, "the opening line")

    def _read_event(self, seq: int) -> StoredEvent:
        line = self._read(EventLine, f"event {seq} of {self.opening.events}")
        try:
            header = decode_header(encoded := line.header.encode())
            header.all_links()
            commitment, digest = bytes.fromhex(line.commitment), bytes.fromhex(line.hash)
            salt = None if line.salt is None else bytes.fromhex(line.salt)
        except (ValueError, RecursionError):
            raise self._malformed(f"the header or a hash of event {seq} is malformed") from None
        if header.seq != seq:
            raise self._changed(f"expected event {seq}, found event {header.seq}")
        previous = self._last.hash if self._last else chain.FIRST_PREVIOUS
        if (
            len(commitment) != chain.HASH_BYTES
            or encode_json(header) != encoded
            or any(type(one) is int and abs(one) >> 63 for one in msgspec.structs.astuple(header))
            or chain.link(previous, commitment, encoded) != digest
        ):
            raise self._changed(f"the header of event {seq} was changed")
        if self._last and header.recorded_at < self._last.header.recorded_at:
            raise self._changed(f"event {seq} is dated before the one that it follows")
        body = None if line.body is None else line.body.encode()
        if (salt, body) != (None, None) and not chain.opens(commitment, salt or b"", body or b""):
            raise self._changed(f"the content of {header.id} was changed")
        self._follow_controls(header, digest, body)
        return StoredEvent(header, previous, commitment, digest, salt, body)

    def _follow_controls(self, header: Header, digest: bytes, body: bytes | None) -> None:
        expected = None
        if self._last:
            last = self._last.header
            # Only the next header says whether a later version's kind is a control event.
            governs = is_control(last) or (not is_known(last) and header.control == last.seq)
            expected = last.seq if governs else last.control
        if header.control != expected:
            raise self._changed(f"{header.id} does not link to the latest control event")
        try:
            decoded = None if body is None else decode_body(header, body)
        except IntegrityError:
            raise self._changed(f"the body of {header.id} is not a valid {header.kind}") from None
        if is_control(header):
            if decoded is None:
                raise self._changed(f"control event {header.id} has no body")
            self._controls.append(Event(header, digest, decoded))
        elif body is not None and self.opening.content == "none":
            raise self._changed(f"{header.id} has content, in a file that says it holds none")

    def _read(self, shape: type[T], what: str) -> T:
        if not (line := self._next_line()):
            raise self._malformed(f"the file is cut short before {what}")
        return self._decoded(line, shape, what)

    def _decoded(self, line: str, shape: type[T], what: str) -> T:
        try:
            return msgspec.json.decode(line, type=shape)
        except UnicodeError:
            raise self._malformed("it is not UTF-8 text") from None
        except (ValueError, RecursionError) as cause:
            if not line.endswith("\n") and not isinstance(cause, msgspec.ValidationError):
                raise self._malformed(f"the file is cut short inside {what}") from None
            raise self._malformed(f"this is not {what} ({str(cause)[:120]})") from None

    def _next_line(self, most: int = _MOST_LINE_CHARS) -> str:
        """The next that is not blank. Empty at the end of the file."""
        while True:
            self._line += 1
            try:
                line = self._stream.readline(most)
            except (OSError, UnicodeError) as cause:
                raise self._malformed(f"it cannot be read ({cause})") from None
            if not line.isspace():
                return line

    def _malformed(self, cause: str) -> InvalidInput:
        return InvalidInput(f"{self._name}, line {self._line}: {cause}. {_AGAIN}")

    def _changed(self, cause: str, line: int | None = None) -> IntegrityError:
        return IntegrityError(f"{self._name}, line {line or self._line}: {cause}. {_AGAIN}")
