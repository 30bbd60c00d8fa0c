"""What an argument's annotation admits, for surfaces that get their arguments as text or JSON."""

from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import msgspec

from .ledger.base.errors import InvalidInput
from .ledger.base.oversize import check_unparsed

Kind = Literal["any", "text", "integer", "number", "boolean", "list", "object"]

_SCALARS: dict[Any, Kind] = {Any: "any", str: "text", int: "integer", float: "number"}


class Shape(NamedTuple):
    """`item` is the shape of a list's items. Null is left out."""

    kinds: frozenset[Kind]
    choices: tuple[Any, ...] = ()
    item: "Shape | None" = None


def shape_of(annotation: Any) -> Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return shape_of(arguments[0])
    if origin in (Union, UnionType):
        parts = [shape_of(one) for one in arguments if one is not NoneType]
        is_closed = all(part.choices for part in parts)
        return Shape(
            frozenset(kind for part in parts for kind in part.kinds),
            tuple(choice for part in parts for choice in part.choices) if is_closed else (),
            next((part.item for part in parts if part.item), None),
        )
    if origin is Literal:
        return Shape(frozenset(_SCALARS.get(type(one), "any") for one in arguments), arguments)
    if origin in (list, tuple, set, frozenset, Sequence):
        return Shape(frozenset({"list"}), item=shape_of(arguments[0]))
    if annotation is bool:
        return Shape(frozenset({"boolean"}))
    return Shape(frozenset({_SCALARS.get(annotation, "object")}))


def parse_json(name: str, text: str | bytes, argument: str = "arguments") -> Any:
    """`name` is what an error calls the text, and `argument` is the one that it is for."""
    try:
        check_unparsed(text.encode() if isinstance(text, str) else text, argument)
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError) as cause:
        raise InvalidInput(f"{name} is not valid JSON ({cause}).") from None
    except RecursionError:
        raise InvalidInput(f"{name} is nested too deeply. Flatten it.") from None
