"""TALLYBOOK_HOME: the folder, outside any ledger's, that holds private keys and the witness."""

import os
from collections.abc import Container
from pathlib import Path

from .base.disk import create_private, sync_folder
from .base.errors import Error
from .controls import Controls
from .crypto.checkpoint import origin_of
from .crypto.keys import SEED_BYTES, Signer
from .sqlite.file import resolve


def home_folder() -> Path:
    if configured := os.environ.get("TALLYBOOK_HOME"):
        return resolve(configured)
    import platformdirs

    return resolve(platformdirs.user_state_dir("tallybook", appauthor=False))


def held_signers(home: Path, ledger_id: str) -> list[Signer]:
    try:
        paths = sorted((home / "keys").glob(f"{ledger_id}.*.key"))
    except OSError as cause:
        raise _unusable(home, cause) from None
    signers = []
    for path in paths:
        try:
            seed = bytes.fromhex(path.read_text())
        except (FileNotFoundError, ValueError):
            continue
        except OSError as cause:
            raise _unusable(home, cause) from None
        if len(seed) == SEED_BYTES:
            signers.append(Signer(origin_of(ledger_id), seed))
    return signers


def signer_for(home: Path, controls: Controls, retired: Container[str] = ()) -> Signer:
    """A key of this home that is active in the ledger. Failing that, one that is new to it."""
    held = held_signers(home, controls.ledger_id)
    active = [one for one in held if one.key_text in controls.active_keys]
    unused = [
        one for one in held if one.key_text not in controls.all_keys and one.key_text not in retired
    ]
    return (active or unused or [create_signer(home, controls.ledger_id)])[0]


def create_signer(home: Path, ledger_id: str) -> Signer:
    """Make a key and sync it to disk before anything is signed with it."""
    signer = Signer(origin_of(ledger_id))
    path = _key_path(home, ledger_id, signer)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with create_private(path) as file:
            file.write(signer.seed.hex().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        sync_folder(path.parent)
    except OSError as cause:
        raise _unusable(home, cause) from None
    return signer


def _key_path(home: Path, ledger_id: str, signer: Signer) -> Path:
    return home / "keys" / f"{ledger_id}.{signer.key_id.hex()}.key"


def _unusable(home: Path, cause: OSError) -> Error:
    return Error(
        f"Cannot keep the ledger's signing key in {home}: {cause.strerror}. Nothing was written. "
        "Set TALLYBOOK_HOME to a folder that you can write."
    )
