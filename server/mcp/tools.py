"""The one shape of a tool, and the tools that the operations give."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from ...memory.core.operation import Effect, Operation
from ..core import replies, schemas
from ..core.schemas import Schema
from ..core.service import Service, is_scoped_by_project


@dataclass(frozen=True, kw_only=True)
class Tool:
    """`call` gets the client's arguments unchecked, and raises a Tallybook error to refuse."""

    name: str
    description: str
    effect: Effect
    input_schema: Schema
    # None for a tool that replies in plain text.
    output_schema: Schema | None
    call: Callable[[dict[str, Any]], Awaitable[dict[str, Any] | str]]
    # One that is not listed costs an agent no context, and still answers a client that knows it.
    listed: bool = True


def operation_tools(service: Service, *, list_all: bool = True) -> list[Tool]:
    """Without `list_all`, an agent that may write is offered few enough tools to choose well."""
    list_all = list_all or not service.access.allow_write
    served = service.access.operations()
    return [tool_of(service, one, listed=list_all or one.workflow) for one in served]


def tool_of(service: Service, operation: Operation, *, listed: bool = True) -> Tool:
    takes, gives = schemas.input_schema(operation), schemas.output_schema(operation)
    if is_scoped_by_project(operation):
        takes["properties"]["project"]["default"] = service.project
    # A tool's result has to be an object.
    is_wrapped = gives.get("type") != "object"
    if is_wrapped:
        gives = {"type": "object", "properties": {"result": gives}, "required": ["result"]}
    gives.setdefault("properties", {}).setdefault("cut", replies.CUT_SCHEMA)

    async def call(arguments: dict[str, Any]) -> dict[str, Any]:
        result = await service.call(operation, arguments)
        plain = msgspec.json.decode(msgspec.json.encode(result))
        offset = int(arguments.get("offset") or 0)
        reply = replies.fitted(operation.name, {"result": plain} if is_wrapped else plain, offset)
        # Only the hits that fit were shown.
        service.gave(operation, arguments, result, most=len(reply.get("items", ())))
        return reply

    return Tool(
        name=operation.name,
        description="\n".join(" ".join(p.split()) for p in operation.description.split("\n\n")),
        effect=operation.effect,
        input_schema=takes,
        output_schema=gives,
        call=call,
        listed=listed,
    )
