"""Changes to a user's files: shown first, and then made together or not at all."""

import difflib
import os
import stat
import tempfile
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path

from ...ledger.base.disk import sync_folder
from ...ledger.base.errors import Conflict, Error, InvalidInput
from ...text.decoding import encoding_of
from ...text.masking import mask_secrets

_NEW_FILE_MODE = 0o644


class Change:
    """Set `text` to what the file should hold, with plain line feeds, or to None to delete it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._before = _read(path)
        try:
            decoded = self._before and self._before.decode(encoding_of(self._before))
        except UnicodeDecodeError:
            raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        self._line_end = "\r\n" if decoded and "\r\n" in decoded else "\n"
        self.old_text = None if decoded is None else (decoded or "").replace("\r\n", "\n")
        self.text = self.old_text

    @property
    def is_needed(self) -> bool:
        return self.text != self.old_text

    @property
    def action(self) -> str:
        return "create" if self.old_text is None else "delete" if self.text is None else "change"

    def diff(self) -> str:
        """Masked, since the lines around an edit may hold another server's key."""
        old, new = ((text or "").splitlines() for text in (self.old_text, self.text))
        lines = [*difflib.unified_diff(old, new, n=1, lineterm="")][2:]
        return mask_secrets("\n".join(lines))

    def is_stale(self) -> bool:
        return _read(self.path) != self._before

    def make(self) -> None:
        """UTF-16, as PowerShell's > saves, becomes UTF-8: no client reads it."""
        mark = BOM_UTF8 if (self._before or b"").startswith(BOM_UTF8) else b""
        text = self.text
        _write(
            self.path, None if text is None else mark + text.replace("\n", self._line_end).encode()
        )

    def undo(self) -> None:
        _write(self.path, self._before)


def make_all(changes: list[Change]) -> None:
    for change in changes:
        if change.is_stale():
            raise Conflict(f"{change.path} has just changed, so nothing was written. Try again.")
    made: list[Change] = []
    try:
        for change in changes:
            change.make()
            made.append(change)
    except BaseException as cause:
        for done in reversed(made):
            done.undo()
        if isinstance(cause, OSError):
            raise Error(
                f"Cannot write {change.path}: {cause.strerror}. Nothing was changed."
            ) from None
        raise


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as cause:
        raise InvalidInput(f"Cannot read {path}: {cause.strerror}. Nothing was changed.") from None


def _write(path: Path, content: bytes | None) -> None:
    """A link stays a link, and the file keeps its permissions."""
    if content is None:
        path.unlink()
        # As deep as a skill lies. Only an empty folder can be removed.
        # One that a variable names stays: Codex does not start without its CODEX_HOME.
        kept = {Path.cwd(), Path.home(), *map(Path, os.environ.values())}
        with suppress(OSError):
            for folder in path.parents[:3]:
                if folder in kept:
                    break
                folder.rmdir()
        return
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(real.stat().st_mode) if real.exists() else _NEW_FILE_MODE
    descriptor, temporary = tempfile.mkstemp(dir=real.parent, prefix=f".{real.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.chmod(temporary, mode)
        os.replace(temporary, real)
    finally:
        Path(temporary).unlink(missing_ok=True)
    sync_folder(real.parent)
