"""Which model extracts for a ledger. A saved choice is in the home, under the ledger's path.

Nothing in a ledger or beside it is read here, so a file from someone else can run nothing.
"""

import os
import unicodedata
from pathlib import Path
from typing import Annotated
from weakref import WeakKeyDictionary

import msgspec
from blake3 import blake3

from ...ledger.base.disk import create_private
from ...ledger.base.errors import Error
from ...ledger.store import Store
from ...recall.endpoint import Endpoint
from . import models
from .contract import Model

# The extractors that books were opened with.
GIVEN: WeakKeyDictionary[Store, models.Function] = WeakKeyDictionary()


class Command(msgspec.Struct, frozen=True):
    words: Annotated[list[str], msgspec.Meta(min_length=1)]
    timeout_seconds: float


class Choice(msgspec.Struct, frozen=True, omit_defaults=True):
    command: Command | None = None
    endpoint: Endpoint | None = None

    def model(self, folder: Path | None = None) -> Model | None:
        if self.command:
            return models.of_command(self.command.words, self.command.timeout_seconds, folder)
        return models.of_endpoint(self.endpoint) if self.endpoint else None


def file_for(home: Path, ledger: Path, suffix: str = "json") -> Path:
    name = blake3(os.fsencode(_as_the_disk_spells(ledger))).hexdigest(16)
    return home / "extractors" / f"{name}.{suffix}"


def _as_the_disk_spells(path: Path) -> Path:
    """A disk may ignore case and accents' encoding, and one file then has many paths."""
    if not _is_same_entry(path, path.with_name(path.name.swapcase())):
        return path
    spelled = Path(path.anchor)
    for part in path.parts[1:]:
        try:
            alike = [one for one in os.listdir(spelled) if _folded(one) == _folded(part)]
        except OSError:
            alike = []
        same = (one for one in alike if _is_same_entry(spelled / one, spelled / part))
        spelled /= max(same, default=part)
    return spelled


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _is_same_entry(one: Path, other: Path) -> bool:
    """A symbolic link does not count, since a cloned folder can hold one."""
    try:
        return os.path.samestat(one.lstat(), other.lstat())
    except OSError:
        return False


def model_for(store: Store, callable_seconds: float | None = None) -> Model | None:
    """None means the built-in rules."""
    if store in GIVEN:
        return models.of_callable(GIVEN[store], callable_seconds)
    return saved_model(store.home, store.path)


def saved_model(home: Path, ledger: Path) -> Model | None:
    path = file_for(home, ledger)
    try:
        choice = msgspec.json.decode(path.read_bytes(), type=Choice)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, Error) as cause:
        raise Error(
            f"The saved extractor in {path} cannot be used: {str(cause).rstrip('.')}. "
            "Save another, or run `tallybook extract --rules --save`."
        ) from None
    # Not in the caller's folder, whose files could change what the command does.
    return choice.model(folder=path.parent)


def save(store: Store, choice: Choice) -> None:
    path = file_for(store.home, store.path)
    draft = path.with_suffix(f".{os.urandom(4).hex()}")
    try:
        if choice == Choice():
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with create_private(draft) as file:
            file.write(msgspec.json.format(msgspec.json.encode(choice)))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as cause:
        raise unwritable(path, cause.strerror) from None


def unwritable(path: Path, reason: object) -> Error:
    return Error(
        f"Cannot write {path}: {reason}. Set TALLYBOOK_HOME to a folder that you can write."
    )
