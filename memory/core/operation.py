"""Declaring an operation once. The Python method, the tool, the route and the command follow.

An operation is a function with keyword-only, typed arguments and a docstring. Its first parameter
says what it runs on: a `Snapshot` to read, a `Transaction` to write, or the `Store` itself.
"""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import (
    Annotated,
    Any,
    Literal,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import msgspec

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import DEFAULT_PROJECT

Effect = Literal["read", "write", "destroy"]
F = TypeVar("F", bound=Callable[..., Any])

REQUIRED: Any = inspect.Parameter.empty

# A second try, with dates and paths turned into text, would fail in the same way.
_ABOUT_PLAIN_VALUE = re.compile(r"got `(?:array|object|int|float|bool|null)`|`array` of length")

# The defaults of the arguments that operations share through `**Unpack[...]`. Others are None.
_SHARED_DEFAULTS: dict[str, Any] = {
    "project": DEFAULT_PROJECT,
    "source_class": "agent_claimed",
    "confidence": 1.0,
    "evidence": [],
    "sources": [],
    "all_scopes": False,
    "all_projects": False,
}


class Parameter(msgspec.Struct, frozen=True):
    name: str
    annotation: Any
    default: Any

    @property
    def description(self) -> str:
        notes = get_args(self.annotation)[1:] if get_origin(self.annotation) is Annotated else ()
        described = [note.description for note in notes if isinstance(note, msgspec.Meta)]
        return next(filter(None, reversed(described)), "")


class Operation(msgspec.Struct, frozen=True, dict=True):
    function: Callable[..., Any]
    effect: Effect
    # Takes a file path or a callable, or changes what this home trusts: Python and the CLI only.
    local: bool
    # One of the few tools that an agent which may write is offered by default.
    workflow: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def runs_on(self) -> Any:
        return self.function.__annotations__[self.function.__code__.co_varnames[0]]

    @property
    def result_type(self) -> Any:
        return self.function.__annotations__["return"]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        found = []
        for one in list(inspect.signature(self.function).parameters.values())[1:]:
            if one.kind is one.VAR_KEYWORD:
                shared = get_type_hints(get_args(one.annotation)[0], include_extras=True)
                found += [Parameter(n, hint, _SHARED_DEFAULTS.get(n)) for n, hint in shared.items()]
            else:
                found.append(Parameter(one.name, one.annotation, one.default))
        return {parameter.name: parameter for parameter in found}

    @cached_property
    def arguments_type(self) -> type[msgspec.Struct]:
        fields: list[Any] = [
            (one.name, one.annotation) + (() if one.default is REQUIRED else (one.default,))
            for one in self.parameters.values()
        ]
        return msgspec.defstruct(self.name, fields, kw_only=True, forbid_unknown_fields=True)

    def validate(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Check the arguments and fill in the defaults."""
        try:
            try:
                checked = msgspec.convert(arguments, self.arguments_type)
            except msgspec.ValidationError as cause:
                if _ABOUT_PLAIN_VALUE.search(str(cause)):
                    raise
                checked = msgspec.convert(self._with_plain_values(arguments), self.arguments_type)
        except msgspec.ValidationError as cause:
            raise self._explain(cause, arguments) from None
        values = msgspec.structs.asdict(checked)
        for name in self._structured:
            _refuse_dropped_fields(name, arguments.get(name), values[name])
        return values

    @cached_property
    def _structured(self) -> list[str]:
        return [one.name for one in self.parameters.values() if _has_typed_dict(one.annotation)]

    def _with_plain_values(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Python callers may pass a datetime for a time and a Path for a path."""

        def plain(value: Any, depth: int) -> Any:
            if isinstance(value, date):
                return value.isoformat()
            if hasattr(value, "__fspath__"):
                return value.__fspath__()
            if depth < 2 and isinstance(value, list | tuple):
                return [plain(item, depth + 1) for item in value]
            if depth < 2 and isinstance(value, dict):
                return {key: plain(item, depth + 1) for key, item in value.items()}
            return value

        return {name: plain(value, 0) for name, value in arguments.items()}

    def _explain(self, cause: msgspec.ValidationError, arguments: dict[str, Any]) -> InvalidInput:
        from difflib import get_close_matches

        for name in arguments:
            if name not in self.parameters:
                close = get_close_matches(name, self.parameters, 1)
                advice = (
                    f"Did you mean `{close[0]}`?"
                    if close
                    else f"It takes: {', '.join(self.parameters)}."
                )
                return InvalidInput(f"{self.name} has no argument `{name[:60]}`. {advice}")
        for one in self.parameters.values():
            if one.default is REQUIRED and one.name not in arguments:
                return InvalidInput(f"{self.name} needs `{one.name}`. {one.description}".strip())
        problem, _, place = str(cause).rpartition(" - at `$.")
        place = place.rstrip("`")
        parameter = self.parameters.get(place.split("[")[0].split(".")[0])
        if parameter is None:
            return InvalidInput(f"{self.name}: {str(cause)[:200]}.")
        return InvalidInput(
            f"{self.name}: `{place}` is not valid. {problem[:200]}. {parameter.description}".strip()
        )


def _has_typed_dict(annotation: Any) -> bool:
    return is_typeddict(annotation) or any(map(_has_typed_dict, get_args(annotation)))


def _refuse_dropped_fields(place: str, given: Any, kept: Any) -> None:
    """msgspec silently drops what a TypedDict does not declare."""
    # Comparing is far quicker than walking, and a dropped field makes the two differ.
    with suppress(RecursionError):
        if given is kept or given == kept:
            return
    if isinstance(given, dict) and isinstance(kept, dict):
        for name, value in given.items():
            if name not in kept:
                raise InvalidInput(
                    f"`{place}` has no field `{str(name)[:60]}`. Check its spelling."
                )
            _refuse_dropped_fields(f"{place}.{name}", value, kept[name])
    elif isinstance(given, list | tuple) and isinstance(kept, list | tuple):
        for index, (value, checked) in enumerate(zip(given, kept, strict=True)):
            _refuse_dropped_fields(f"{place}[{index}]", value, checked)


_DECLARED: dict[Callable[..., Any], Operation] = {}


def operation(effect: Effect, *, local: bool = False, workflow: bool = False) -> Callable[[F], F]:
    """The function itself is unchanged, so that operations can call each other directly."""

    def declare(function: F) -> F:
        _DECLARED[function] = Operation(function, effect, local, workflow)
        return function

    return declare


def declaration_of(function: Callable[..., Any]) -> Operation:
    return _DECLARED[function]
