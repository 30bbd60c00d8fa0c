"""Turning an operation into a method of `Book`."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import apsw

from ..ledger.errors import InvalidInput
from ..ledger.file import explain_failure
from ..ledger.snapshot import Snapshot
from ..ledger.store import Store
from ..ledger.transaction import Transaction
from .erasure.completion import finish_in_passing
from .operation import Operation, declaration_of

P = ParamSpec("P")
R = TypeVar("R")


class HasStore:
    _store: Store


def run(store: Store, operation: Operation, arguments: dict[str, Any]) -> Any:
    function, runs_on = operation.function, operation.runs_on
    try:
        checked = operation.validate(arguments)
        with store.lock:
            if runs_on is Snapshot:
                with store.read() as snapshot:
                    return function(snapshot, **checked)
            if runs_on is not Transaction:
                return function(store, **checked)
            if (transaction := store.open_transaction) is not None:
                # What `store.write` would do, without its cost on each record of a batch.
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


def method(function: Callable[Concatenate[Any, P], R]) -> Callable[Concatenate[HasStore, P], R]:
    operation = declaration_of(function)

    def call(self: HasStore, /, *positional: Any, **arguments: Any) -> Any:
        if positional:
            names = ", ".join(f"{name}=" for name in list(operation.parameters)[:3])
            raise InvalidInput(f"{operation.name} takes keyword arguments only ({names} ...).")
        return run(self._store, operation, arguments)

    update_wrapper(call, function)
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)] + [
        inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY, default=one.default)
        for one in operation.parameters.values()
    ]
    vars(call).update(operation=operation, __signature__=inspect.Signature(parameters))
    return cast(Callable[Concatenate[HasStore, P], R], call)
