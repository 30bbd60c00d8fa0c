"""Running an operation on a store."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import apsw

from . import batches, scoping
from .ledger.base import caller
from .ledger.base.bounds import Bounds, screened_by
from .ledger.base.errors import Error, IntegrityError, InvalidInput, tampered
from .ledger.base.oversize import check_request
from .ledger.kinds.todos import SHORT_KEY
from .ledger.snapshot import Snapshot, read_checkpoint
from .ledger.sqlite.file import explain_failure
from .ledger.store import Store
from .ledger.transaction import Transaction
from .memory.core.episodes import flagged
from .memory.core.operation import Operation
from .memory.erasure.completion import finish_in_passing
from .projections.tables.catalog import open_store

# Auditing this many events takes about a second.
_MOST_EVENTS_TO_DIAGNOSE = 20_000
_ID_ARGUMENTS = ("id", "ids", "evidence")


def run(
    store: Store, operation: Operation, arguments: dict[str, Any], within: Bounds | None = None
) -> Any:
    """Kept `within` those bounds, and within the caller's own."""
    function, runs_on = operation.function, operation.runs_on
    if not batches.wait_for_turn(store, writes=operation.effect != "read"):
        if operation.effect != "read":
            raise batches.refusal()
        with closing(open_store(store.path, read_only=True, home_folder=store.home)) as committed:
            return run(committed, operation, arguments, within)
    if outer := caller.current().within:
        within = scoping.narrowed(outer, **within.fixed()) if within else outer
    try:
        check_request(arguments)
        if within:
            arguments = scoping.confined(within, operation, arguments)
            function = scoping.screened(within, operation)
        checked = operation.validate(arguments)
        with store.lock:
            if names := _holding_short_keys(checked):
                from .memory.todos.keys import with_ids

                with store.read() as snapshot, screened_by(within):
                    checked = with_ids(snapshot, checked, names)
            if runs_on is Snapshot:
                with store.read() as snapshot:
                    return function(snapshot, **checked)
            if runs_on is not Transaction:
                return function(store, **checked)
            if "episode" in checked and "user" in checked and checked["user"] is None:
                function = partial(_flagging, function)
            if (transaction := store.open_transaction) is not None:
                # The same as `store.write`, which would cost too much for each record of a batch.
                with transaction.nested():
                    return function(transaction, **checked)
            with store.write() as transaction:
                result = function(transaction, **checked)
            if transaction.controls.unfinished:
                finish_in_passing(store)
            return result
    except apsw.Error as cause:
        raise explain_failure(cause, store.path) from cause
    except UnicodeEncodeError:
        raise InvalidInput(
            f"{operation.name}: some text holds a lone surrogate, which is not valid Unicode. "
            "Decode it with the right encoding first."
        ) from None
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as cause:
        # A damaged page can hand any query a cell of any type. Otherwise it is a bug, left as one.
        if _is_plainly_damaged(store):
            raise tampered(f"The ledger at {store.path} is damaged") from cause
        cause.add_note("If the ledger may be damaged, `tallybook verify` will say so.")
        raise


def _flagging(write: Callable[..., Any], transaction: Transaction, /, **arguments: Any) -> Any:
    return flagged(transaction, write(transaction, **arguments))


def _holding_short_keys(arguments: dict[str, Any]) -> list[str]:
    """A to-do's key, such as BOLT-3, works wherever an id does."""
    return [
        name
        for name in _ID_ARGUMENTS
        # To `graph`, `evidence` is a switch.
        if (value := arguments.get(name))
        and value is not True
        and any(map(SHORT_KEY.fullmatch, [value] if isinstance(value, str) else value))
    ]


def _is_plainly_damaged(store: Store) -> bool:
    """A large ledger is not audited unasked: any bug would then cost minutes."""
    from .audit import engine
    from .audit.evidence.examination import Options

    try:
        with store.connection() as db:
            if read_checkpoint(db).size > _MOST_EVENTS_TO_DIAGNOSE:
                return False
        report = engine.run(store.path, store.home, Options(only=("chain", "replay")))
    except Error as cause:
        return isinstance(cause, IntegrityError)
    return report.verdict == "fail"
