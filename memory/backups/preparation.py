"""Turning the private copy of a backup into the restored ledger, in one commit."""

from pathlib import Path

import apsw
import msgspec

from ...ledger import home
from ...ledger.kinds import TRAITS
from ...ledger.kinds.backups import RestoreBody
from ...ledger.kinds.base import Body
from ...ledger.kinds.control import KeyBody
from ...ledger.kinds.records import NoteBody
from ...ledger.remembered import ErasedOrigin, KeyChange, Remembered
from ...ledger.shared import membership
from ...ledger.snapshot import Head, load_head
from ...ledger.sqlite import file
from ...ledger.transaction import Transaction
from ...projections.tables import catalog, origins
from ..core import writing
from ..erasure.destruction import destroy
from ..proofs.keys import endorse
from .carrying import Carried, Replacements, carry_over
from .unseen import IfUnsure


class Prepared(msgspec.Struct, frozen=True):
    head: Head
    restore_id: str
    carried: Carried


def prepare(
    copy: apsw.Connection,
    body: RestoreBody,
    note: NoteBody,
    known: Remembered,
    *,
    home_folder: Path,
    after: int,
    if_unsure: IfUnsure,
    replacements: Replacements,
) -> Prepared:
    copy.execute("BEGIN")
    head = load_head(copy, None)
    projector = catalog.Projector()
    transaction = Transaction(copy, head, projector, anchored=False, after=after)
    for name in stowaways(copy):
        quoted = name.replace('"', '""')
        copy.execute(f'DROP TABLE IF EXISTS "{quoted}"')
    # A replica's backup comes back as a single file.
    membership.put_mark(copy, None)
    catalog.drop_statistics(copy)
    projector.prepare_to_write(transaction)
    _repeat_key_changes(transaction, known.key_changes, home_folder)
    event = transaction.append(body, links=writing.append_note(transaction, note))
    carried = carry_over(transaction, known, if_unsure, replacements)
    if carried.erased or head.controls.unfinished:
        # Removing a record from the search index can leave pieces of its words behind.
        catalog.rebuild(transaction)
    _keep_origins_erased(transaction, known.origins)
    transaction.seal()
    copy.execute("COMMIT")
    file.rewrite(copy)
    return Prepared(load_head(copy, None), event.id, carried)


def rehearse(
    copy: apsw.Connection, known: Remembered, if_unsure: IfUnsure, replacements: Replacements
) -> Carried:
    """What `prepare` would carry over, or its refusal. The copy stays as it was."""
    copy.execute("BEGIN")
    try:
        projector = catalog.Projector()
        transaction = Transaction(copy, load_head(copy, None), projector, anchored=False)
        projector.prepare_to_write(transaction)
        return carry_over(transaction, known, if_unsure, replacements)
    finally:
        if copy.in_transaction:
            copy.execute("ROLLBACK")


def stowaways(copy: apsw.Connection) -> list[str]:
    """Another program's tables. They could carry erased content back into the live file."""
    return [name for name in catalog.foreign_tables(copy) if not name.startswith("sqlite_")]


def _repeat_key_changes(transaction: Transaction, changes: list[KeyChange], folder: Path) -> None:
    """So that a retired key does not come back, and an enrolled writer can still write."""
    held = {one.key_text: one for one in home.held_signers(folder, transaction.controls.ledger_id)}
    for change in changes:
        controls, endorser = transaction.controls, held.get(change.endorsed_by)
        is_new = change.key not in controls.all_keys
        if endorser and is_new and change.endorsed_by in controls.active_keys:
            retires = change.retires_endorser
            endorse(transaction, endorser, change.key, retires_endorser=retires, note=NoteBody())
    retired = {change.endorsed_by for change in changes if change.retires_endorser}
    transaction.signer = signer = home.signer_for(folder, transaction.controls, retired)
    if signer.key_text not in transaction.controls.active_keys:
        transaction.append(KeyBody(key=signer.key_text))


def _keep_origins_erased(transaction: Transaction, erased: list[ErasedOrigin]) -> None:
    """Records written after the backup and then erased return as headers, erased at once.

    Without their origins, a retry or a second import would write their content again.
    """
    db = transaction.db
    missing = [one for one in erased if origins.latest(db, one.origin) is None]
    blanks = {
        kind: msgspec.defstruct("Blank", [], bases=(Body,), namespace={"KIND": kind}, frozen=True)
        for kind in TRAITS
    }
    events = [
        transaction.append(
            blank,
            scope=transaction.size + 1,
            valid_from=one.valid_from,
            valid_to=one.valid_to,
            origin=one.origin,
            withhold_body=True,
        )
        for one in missing
        if one.kind in blanks and isinstance(blank := blanks[one.kind](), Body)
    ]
    if events:
        destroy(transaction, events, selectors=("reapplied",), note=NoteBody())
