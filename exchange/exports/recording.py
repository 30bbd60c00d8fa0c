"""Recording a copy, so that later erasure receipts list it."""

import os

from ...ledger import home
from ...ledger.kinds.exports import ExportBody
from ...ledger.kinds.records import NoteBody
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...memory.core import writing
from ...text.decoding import without_surrogates


def holds_key(store: Store, snapshot: Snapshot) -> bool:
    """Without one, any write would record a takeover in what may be a reviewer's copy."""
    held = home.held_signers(store.home, snapshot.controls.ledger_id)
    return any(one.key_text in snapshot.controls.active_keys for one in held)


def obstacle(store: Store, snapshot: Snapshot) -> str | None:
    """Why the copy cannot be recorded, as a warning, if it cannot."""
    if not holds_key(store, snapshot):
        cause = "this home holds no key for the ledger"
    elif store.read_only or not os.access(store.path, os.W_OK):
        cause = "the ledger is read-only"
    else:
        return None
    return f"This copy was not recorded, as {cause}. Erasure receipts will not list it."


def record(transaction: Transaction, body: ExportBody, note: NoteBody) -> str:
    return transaction.append(body, links=writing.append_note(transaction, note)).id


def details(path: str | None) -> dict[str, str]:
    """A path need not be valid Unicode, and a note must be."""
    return {"path": without_surrogates(str(path))} if path else {}
