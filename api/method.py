"""Turning an operation into a method of `Book`."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import update_wrapper
from importlib import import_module
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import apsw

from .ledger.base.errors import Error, InvalidInput, tampered
from .ledger.base.limits import check_request
from .ledger.snapshot import Snapshot
from .ledger.sqlite.file import explain_failure
from .ledger.store import Store
from .ledger.transaction import Transaction
from .memory.core.operation import Operation, declaration_of
from .memory.erasure.completion import finish_in_passing

P = ParamSpec("P")
R = TypeVar("R")


class HasStore:
    _store: Store


def run(store: Store, operation: Operation, arguments: dict[str, Any]) -> Any:
    function, runs_on = operation.function, operation.runs_on
    try:
        check_request(arguments)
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
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as cause:
        # A damaged page can hand any query a cell of any type. Otherwise it is a bug, left as one.
        if _is_damaged(store):
            raise tampered(f"The ledger at {store.path} is damaged") from cause
        raise


def _is_damaged(store: Store) -> bool:
    from .audit import engine
    from .audit.evidence.examination import Options

    try:
        report = engine.run(store.path, store.home, Options(only=("chain", "replay")))
    except Error:
        return False
    return report.verdict == "fail"


def method(
    find: Callable[[], Callable[Concatenate[Any, P], R]],
) -> Callable[Concatenate[HasStore, P], R]:
    """Type checkers see the operation's own signature. `find` is called on first use."""
    return cast(Callable[Concatenate[HasStore, P], R], _Unresolved(find))


class _Unresolved:
    def __init__(self, find: Callable[[], Callable[..., Any]]) -> None:
        self._find = find

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        function = _as_method(declaration_of(self._find()))
        setattr(self._owner, self._name, function)
        return function.__get__(instance, owner)


def _as_method(operation: Operation) -> Callable[..., Any]:
    def call(self: HasStore, /, *positional: Any, **arguments: Any) -> Any:
        if positional:
            names = ", ".join(f"{name}=" for name in list(operation.parameters)[:3])
            raise InvalidInput(f"{operation.name} takes keyword arguments only ({names} ...).")
        return run(self._store, operation, arguments)

    update_wrapper(call, operation.function)
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)] + [
        inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY, default=one.default)
        for one in operation.parameters.values()
    ]
    vars(call).update(operation=operation, __signature__=inspect.Signature(parameters))
    return call


class DeclaredMethods(Mapping[str, Operation]):
    """A new class's operations by name. Listing the names imports none of them."""

    def __init__(self, owner: type) -> None:
        self._methods = {n: one for n, one in vars(owner).items() if isinstance(one, _Unresolved)}

    def __getitem__(self, name: str) -> Operation:
        return declaration_of(self._methods[name]._find())

    def __iter__(self) -> Iterator[str]:
        return iter(self._methods)

    def __len__(self) -> int:
        return len(self._methods)


class OnDemand:
    """Stands for a package, and imports its modules as they are named."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __getattr__(self, name: str) -> Any:
        module = import_module(f"{self._package}.{name}")
        found = OnDemand(module.__name__) if hasattr(module, "__path__") else module
        setattr(self, name, found)
        return found
