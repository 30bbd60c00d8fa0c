"""TALLYBOOK_HOME: the folder, outside any ledger's, that holds private keys and the witness."""

import os
from pathlib import Path

from .checkpoint import origin_of
from .errors import Error
from .file import resolve
from .keys import SEED_BYTES, Signer


def home_folder() -> Path:
    if configured := os.environ.get("TALLYBOOK_HOME"):
        return resolve(configured)
    import platformdirs

    return resolve(platformdirs.user_state_dir("tallybook", appauthor=False))


def held_signers(home: Path, ledger_id: str) -> list[Signer]:
    signers = []
    for path in sorted((home / "keys").glob(f"{ledger_id}.*.key")):
        try:
            seed = bytes.fromhex(path.read_text())
        except (FileNotFoundError, ValueError):
            continue
        except OSError as cause:
            raise _unusable(home, cause) from None
        if len(seed) == SEED_BYTES:
            signers.append(Signer(origin_of(ledger_id), seed))
    return signers


def create_signer(home: Path, ledger_id: str) -> Signer:
    """Make a key and sync it to disk before anything is signed with it."""
    signer = Signer(origin_of(ledger_id))
    path = _key_path(home, ledger_id, signer)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with open(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "w") as file:
            file.write(signer.seed.hex() + "\n")
            file.flush()
            os.fsync(file.fileno())
        sync_folder(path.parent)
    except OSError as cause:
        raise _unusable(home, cause) from None
    return signer


def discard_signer(home: Path, ledger_id: str, signer: Signer) -> None:
    _key_path(home, ledger_id, signer).unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _key_path(home: Path, ledger_id: str, signer: Signer) -> Path:
    return home / "keys" / f"{ledger_id}.{signer.key_id.hex()}.key"


def _unusable(home: Path, cause: OSError) -> Error:
    return Error(
        f"Cannot keep the ledger's signing key in {home}: {cause.strerror}. Nothing was written. "
        "Set TALLYBOOK_HOME to a folder that you can write."
    )
