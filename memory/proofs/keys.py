"""The ledger's signing keys: showing them, rotating one, and enrolling another writer's."""

import os
from typing import Annotated

from ...ledger import home
from ...ledger.base.errors import Conflict, InvalidInput
from ...ledger.controls import endorsement_message
from ...ledger.crypto.checkpoint import origin_of
from ...ledger.crypto.keys import Signer
from ...ledger.event import Event
from ...ledger.kinds.control import KeyBody
from ...ledger.kinds.records import NoteBody
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ..core import writing
from ..core.arguments import Actor, FilePath, Reason, doc
from ..core.operation import operation
from ..core.results import Result


class Keys(Result, frozen=True, kw_only=True):
    """`key` signed the head. `root` is the first key whose endorsements lead to it."""

    key: str
    root: str
    active: list[str]
    retired: list[str]


class Key(Result, frozen=True, kw_only=True):
    """`id` is the event that recorded the key, if this call wrote one."""

    key: str
    id: str | None = None
    endorsed_by: str | None = None


@operation("read", local=True)
def key(snapshot: Snapshot) -> Keys:
    """Get the public key that signed the head, in C2SP form, for a reviewer to keep."""
    controls, signer = snapshot.controls, snapshot.head.signer
    return Keys(
        key=signer,
        root=next(one for one in controls.all_keys if signer in controls.endorsed_from([one])),
        active=list(controls.active_keys),
        retired=[one for one in controls.all_keys if one not in controls.active_keys],
    )


@operation("read", local=True)
def request_key(store: Store) -> Key:
    """Make this home's key for the ledger, for a writer that has one to enrol.

    Run it on the new machine or container before its first write. The ledger is not changed, and
    asking again gives the same key.
    """
    with store.read() as snapshot:
        return Key(key=home.signer_for(store.home, snapshot.controls).key_text)


@operation("write", local=True)
def enrol_key(
    store: Store,
    *,
    key: Annotated[FilePath, doc("What `request-key` printed for the new writer, or its file.")],
    reason: Reason = None,
    actor: Actor = None,
) -> Key:
    """Let a second writer sign, by endorsing its key with this home's.

    Whoever trusts this home's key then trusts that one too, so enrol only a key that you made.
    """
    from ...audit.evidence.inputs import read_key

    new = read_key(os.fspath(key))
    writing.refuse_in_batch(store, "enrol_key")
    with store.write() as transaction:
        controls, endorser = transaction.controls, _own_signer(transaction)
        if new.name != origin_of(controls.ledger_id):
            raise InvalidInput(
                "That key is for another ledger. Run `tallybook request-key` on this one."
            )
        if str(new) in controls.all_keys.keys() - controls.active_keys.keys():
            raise Conflict("That key was retired. Run `tallybook request-key` for a new one.")
        if str(new) in controls.endorsed_from([endorser.key_text]):
            return Key(key=str(new))
        note = NoteBody(actor=actor, reason=reason)
        event = endorse(transaction, endorser, str(new), retires_endorser=False, note=note)
    return Key(key=str(new), id=event.id, endorsed_by=endorser.key_text)


@operation("write", local=True)
def rotate_key(store: Store, *, reason: Reason = None, actor: Actor = None) -> Key:
    """Retire this home's key for a new one that it endorses.

    The old public key still checks the ledger. Give reviewers the new one if the old one leaked.
    """
    writing.refuse_in_batch(store, "rotate_key")
    with store.write() as transaction:
        old = _own_signer(transaction)
        # The old private key stays in the home: restoring an earlier backup repeats the rotation.
        transaction.signer = new = home.create_signer(store.home, transaction.controls.ledger_id)
        note = NoteBody(actor=actor, reason=reason)
        event = endorse(transaction, old, new.key_text, retires_endorser=True, note=note)
    return Key(key=new.key_text, id=event.id, endorsed_by=old.key_text)


def endorse(
    transaction: Transaction, endorser: Signer, key: str, *, retires_endorser: bool, note: NoteBody
) -> Event:
    after = transaction.controls.events[-1].hash
    message = endorsement_message(key, retires_endorser=retires_endorser, after=after)
    body = KeyBody(
        key=key,
        endorsed_by=endorser.key_text,
        endorsement=endorser.sign(message),
        retires_endorser=retires_endorser,
    )
    return transaction.append(body, links=writing.append_note(transaction, note))


def _own_signer(transaction: Transaction) -> Signer:
    if transaction.signer.key_text not in transaction.head.controls.active_keys:
        raise Conflict(
            "This home holds none of the ledger's keys, so its endorsement would mean nothing. "
            "Run this where the ledger is written, or set TALLYBOOK_HOME to that home."
        )
    return transaction.signer
