"""Verifiers: their key files, and which of their keys the ledger trusts."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated

from ...ledger.base import clock
from ...ledger.base.disk import create_private
from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.crypto.keys import Signer, VerifierKey
from ...ledger.event import Event
from ...ledger.kinds.attestations import RevocationBody, VerifierBody
from ...ledger.kinds.records import NoteBody
from ...ledger.remembered import original_of
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.attestations import KEY_NAME, trusted_keys
from ..core import writing
from ..core.arguments import Actor, FilePath, Limit, Name, Offset, Reason, doc
from ..core.operation import operation
from ..core.results import Page, Result, page

_MOST_KEY_BYTES = 4096


class NewVerifierKey(Result, frozen=True, kw_only=True):
    """`key` is public: give it to `trust_verifier`. Keep the file to yourself."""

    key: str
    key_file: str


class Verifier(Result, frozen=True, kw_only=True):
    """`name` is null once the note that holds it, `note_id`, has been erased."""

    id: str
    name: str | None
    key: str
    trusted: bool
    trusted_at: datetime
    revoked_at: datetime | None
    note_id: str | None


def create_verifier_key(*, key_file: FilePath) -> NewVerifierKey:
    """Make an Ed25519 key for a verifier, in a new PEM file that only its owner can read.

    It needs no ledger.
    """
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    signer = Signer(KEY_NAME)
    private = Ed25519PrivateKey.from_private_bytes(signer.seed)
    text = private.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    path = Path(os.path.expanduser(key_file)).absolute()
    try:
        with create_private(path) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except FileExistsError:
        raise Conflict(f"{path} already exists, and was left alone. Choose a new name.") from None
    except (OSError, ValueError) as cause:
        reason = getattr(cause, "strerror", cause)
        raise InvalidInput(f"Cannot write the key to {path}: {reason}.") from None
    return NewVerifierKey(key=signer.key_text, key_file=str(path))


def read_signer(key_file: FilePath) -> Signer:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    from ...audit.evidence.inputs import read_text

    path = os.fspath(key_file)
    if "PRIVATE KEY" in path:
        raise InvalidInput("`key_file` takes the path of the key's file, not the key itself.")
    try:
        private = load_pem_private_key(read_text(path, "key file", _MOST_KEY_BYTES).encode(), None)
    except InvalidInput:
        raise
    except (ValueError, TypeError, UnsupportedAlgorithm):
        private = None
    if not isinstance(private, Ed25519PrivateKey):
        raise InvalidInput(
            f"{path} is not an unencrypted Ed25519 private key in PEM form. "
            "Make one with `tallybook create-verifier-key`."
        )
    return Signer(KEY_NAME, private.private_bytes_raw())


@operation("write", local=True)
def trust_verifier(
    transaction: Transaction,
    *,
    name: Annotated[Name, doc("What to call the verifier.")],
    key: Annotated[Name, doc("Its public key, as `create-verifier-key` printed it.")],
    reason: Reason = None,
    actor: Actor = None,
) -> Verifier:
    """Trust a verifier, so that the facts it attests become verified."""
    key = _public_key(key)
    for one in _verifiers(transaction):
        if one.trusted and (one.key, one.name) == (key, name):
            return one
        if one.trusted and one.key == key:
            raise Conflict(f"This key is already trusted, by {one.id}. See `verifiers`.")
        if one.trusted and one.name == name:
            raise Conflict("A trusted verifier has this name. Revoke it, or choose another name.")
    note = NoteBody(actor=actor, reason=reason, details={"name": name})
    event = transaction.append(VerifierBody(key=key), links=writing.append_note(transaction, note))
    return _as_verifier(transaction, event, key, None)


@operation("write", local=True)
def revoke_verifier(
    transaction: Transaction,
    *,
    verifier: Annotated[Name, doc("Its name or its public key.")],
    reason: Reason = None,
    actor: Actor = None,
) -> Verifier:
    """Stop trusting a verifier. The facts that only it attested are no longer verified."""
    named = [one for one in _verifiers(transaction) if verifier.strip() == one.key]
    named = named or [one for one in _verifiers(transaction) if verifier == one.name]
    if not named:
        raise NotFound("No verifier has that name or key. `verifiers` lists them.")
    latest = named[-1]
    if not latest.trusted:
        return latest
    links = writing.append_note(transaction, NoteBody(actor=actor, reason=reason))
    revocation = transaction.append(RevocationBody(key=latest.key), links=links)
    return _as_verifier(transaction, transaction.by_id(latest.id), latest.key, revocation)


@operation("read")
def verifiers(snapshot: Snapshot, *, limit: Limit = 100, offset: Offset = 0) -> Page[Verifier]:
    """List the verifiers that this ledger trusts, or once trusted.

    Call it to see whose signature can make a fact verified.
    """
    found = _verifiers(snapshot)
    return page(found[offset : offset + limit], len(found), offset)


def require_trusted(snapshot: Snapshot, key: str) -> Event:
    """The event that trusted the key."""
    if event := trusted_keys(snapshot.controls, snapshot.size).get(key):
        return event
    raise Conflict(
        f"This ledger does not trust the verifier key {key[:100]}. "
        "Have a writer run `tallybook trust-verifier` with it."
    )


def _public_key(text: str) -> str:
    try:
        key = VerifierKey.parse(text)
    except InvalidInput:
        key = None
    if key is None or key.name != KEY_NAME:
        raise InvalidInput(
            f"`key` is not a verifier's public key. That is one line that starts with {KEY_NAME}+, "
            "as `tallybook create-verifier-key` prints it."
        )
    return str(key)


def _verifiers(snapshot: Snapshot) -> list[Verifier]:
    revocations = snapshot.controls.of_kind(RevocationBody)
    found = []
    for event, body in snapshot.controls.of_kind(VerifierBody):
        later = (one for one, ended in revocations if ended.key == body.key and one.seq > event.seq)
        found.append(_as_verifier(snapshot, event, body.key, next(later, None)))
    return found


def _as_verifier(snapshot: Snapshot, event: Event, key: str, revocation: Event | None) -> Verifier:
    note = next(map(snapshot.event, event.header.linked("note")), None)
    return Verifier(
        id=event.id,
        name=note.body.details.get("name") if note and isinstance(note.body, NoteBody) else None,
        key=key,
        trusted=revocation is None,
        trusted_at=clock.to_datetime(original_of(event).at),
        revoked_at=clock.to_datetime(original_of(revocation).at) if revocation else None,
        note_id=note.id if note else None,
    )
