"""Taking the shared log's rows into a file, trusting none of them."""

from collections.abc import Iterable
from itertools import islice

import apsw

from ..base import progress
from ..base.errors import IntegrityError, InvalidInput, cause_of, tampered
from ..crypto import checkpoint
from ..kinds.control import KeyBody
from ..snapshot import Head
from ..transaction import Transaction
from .rows import LogHead, Row, events_in, refused

_REPORT_EVERY = 1000
# What a forged body can raise in a projection, before the signature has been reached.
_NONSENSE = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


def checkpoint_of(head: LogHead) -> checkpoint.Checkpoint:
    try:
        return checkpoint.parse(head.checkpoint)
    except InvalidInput:
        raise refused("Its signed head is malformed") from None


def take(transaction: Transaction, head: LogHead, rows: Iterable[Row]) -> Head:
    """`rows` follow the file's last event. If this raises, the transaction must be rolled back."""
    signed = checkpoint_of(head)
    try:
        return _take(transaction, signed, rows)
    except IntegrityError as cause:
        raise refused(cause_of(cause)) from None
    except (*_NONSENSE, apsw.ConstraintError, apsw.MismatchError) as cause:
        raise refused("It holds an event that Tallybook would not write") from cause


def _take(transaction: Transaction, signed: checkpoint.Checkpoint, rows: Iterable[Row]) -> Head:
    size, ledger_id = transaction.size, transaction.controls.ledger_id
    if size and signed.ledger_id != ledger_id:
        raise tampered(f"It holds ledger {signed.ledger_id[:32]!r}, and this file {ledger_id!r}")
    if signed.size < size:
        raise tampered(f"It has {signed.size} events, and this replica has already seen {size}")
    if signed.size == size and signed.root != transaction.head.checkpoint.root:
        raise tampered(f"Its first {size} events are not the ones that this replica has seen")
    bodiless = set()
    for stored in events_in(islice(rows, signed.size - size)):
        event = transaction.take(stored)
        if event.body is None:
            bodiless.add(event.seq)
        # Whoever can write to the database could add such a key, and then sign anything.
        elif size and isinstance(event.body, KeyBody) and event.body.endorsed_by is None:
            raise tampered(f"{event.id} adds a key that no host has enrolled")
        if not event.seq % _REPORT_EVERY:
            progress.report("Catching up", event.seq, signed.size)
    if transaction.size != signed.size:
        raise tampered(f"Event {transaction.size + 1} is missing")
    if lost := [seq for seq in bodiless if seq not in transaction.controls.erased]:
        raise tampered(f"The content of event {min(lost)} is gone, and no erasure names it")
    return transaction.accept(signed)
