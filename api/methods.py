"""A method for each operation. Type checkers read the generated methods.pyi instead."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from .ledger.base.errors import InvalidInput
from .memory.core.operation import Operation
from .operations import OPERATIONS
from .running import run

_Maker = Callable[[Operation], Callable[..., Any]]


def _blocking(operation: Operation) -> Callable[..., Any]:
    def call(self: Any, /, *positional: Any, **arguments: Any) -> Any:
        if positional:
            raise _keywords_only(operation)
        return run(self._store, operation, arguments, self._bounds)

    return call


def _awaited(operation: Operation) -> Callable[..., Any]:
    async def call(self: Any, /, *positional: Any, **arguments: Any) -> Any:
        if positional:
            raise _keywords_only(operation)
        return await self._call(operation.name, arguments)

    return call


def _keywords_only(operation: Operation) -> InvalidInput:
    names = ", ".join(f"{name}=" for name in list(operation.parameters)[:3])
    return InvalidInput(f"{operation.name} takes keyword arguments only ({names} ...).")


class _Unloaded:
    """Stands for a method until it is first used, and then puts the real one in its place."""

    def __init__(self, owner: type, name: str, make: _Maker) -> None:
        self._owner, self._name, self._make = owner, name, make

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        operation = OPERATIONS[self._name]
        call = self._make(operation)
        update_wrapper(call, operation.function)
        parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)] + [
            inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY, default=one.default)
            for one in operation.parameters.values()
        ]
        vars(call).update(operation=operation, __signature__=inspect.Signature(parameters))
        setattr(self._owner, self._name, call)
        return call.__get__(instance, owner)


class Methods:
    _bounds = None


class AsyncMethods:
    pass


for _owner, _make in ((Methods, _blocking), (AsyncMethods, _awaited)):
    for _name in OPERATIONS:
        setattr(_owner, _name, _Unloaded(_owner, _name, _make))
