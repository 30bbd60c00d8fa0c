#!/usr/bin/env python3
"""Add today's public surface to tests/fixtures/surface.json. Run it at each release.

The file maps each public thing, such as `command verify`, to what is promised of it. This script
only ever adds to the file, and the tests fail if today's surface lacks anything in it.
"""

import inspect
import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import anyio
import click
from mcp import Client, StdioServerParameters
from msgspec import inspect as types
from typed_api import class_of, objects_in, reachable_types

import tallybook
import tallybook.types
from tallybook.audit.engine import CHECKS
from tallybook.cli.main import program
from tallybook.memory.core.operation import REQUIRED
from tallybook.operations import OPERATIONS
from tallybook.server.core.access import Access
from tallybook.server.http.app import ROUTES
from tallybook.shapes import shape_of

Surface = dict[str, list[str]]
Entries = Iterator[tuple[str, list[str]]]

SCRIPTS = Path(__file__).resolve().parent
RELEASED = SCRIPTS.parent / "tests" / "fixtures" / "surface.json"
USERS_SCRIPTS = ("erasure_request", "periodic_review", "production_policy")
ADAPTERS = ("anthropic", "langgraph", "openai_agents")
MCP_FLAGS = (
    "",
    "--allow-write",
    "--allow-write --allow-erase",
    "--allow-write --allow-erase --tools all",
    "--allow-write --tools memory-server",
)


def today() -> Surface:
    parts = (_python(), _operations(), _types(), _commands(), _scripts(), _servers(), _findings())
    return {
        name: sorted(set(promises)) for part in (*parts, _adapters()) for name, promises in part
    }


def released() -> Surface:
    return json.loads(RELEASED.read_text("utf-8")) if RELEASED.exists() else {}


def breaks(old: Surface, new: Surface) -> list[str]:
    """What a program that was written against `old` could trip over in `new`."""
    found = []
    for name, promises in old.items():
        if name not in new:
            found.append(f"{name} is gone")
            continue
        was, now = set(promises), set(new[name])
        found += [f"{name} lost: {one}" for one in sorted(was - now) if not _is_demand(one)]
        found += [f"{name} now {one}" for one in sorted(now - was) if _is_demand(one)]
    return found


def _is_demand(promise: str) -> bool:
    """A demand on the caller may be dropped, but never added."""
    return promise.startswith("requires ")


def _parameter(name: str, default: Any) -> list[str]:
    shown = [*default] if isinstance(default, tuple) else default
    return [name, f"requires {name}" if default is REQUIRED else f"{name} = {shown!r}"]


def _signature(function: Any) -> list[str]:
    promises = []
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        promises += _parameter(one.name, one.default)
        if one.kind is one.POSITIONAL_OR_KEYWORD:
            promises.append(f"{one.name} at {place}")
    return promises


def _accepted(name: str, annotation: Any) -> list[str]:
    shape = shape_of(annotation)
    choices = shape.choices or (shape.item.choices if shape.item else ())
    return [f"{name} takes {one}" for one in (*shape.kinds, *map(repr, choices))]


def _python() -> Entries:
    yield "package", list(tallybook.__all__)
    yield "package types", list(tallybook.types.__all__)
    for name in tallybook.__all__:
        value = getattr(tallybook, name)
        if inspect.isfunction(value):
            yield f"function {name}", _signature(value)
        elif inspect.isclass(value) and issubclass(value, Exception):
            yield f"error {name}", [f"is a {base.__name__}" for base in value.__mro__[1:-1]]
    members = [name for name in dir(tallybook.Book) if not name.startswith("_")]
    yield "class Book", [*members, *_signature(tallybook.Book)]


def _adapters() -> Entries:
    """What a class inherits is its framework's to promise."""
    settings = tomllib.loads((SCRIPTS.parent / "pyproject.toml").read_text("utf-8"))
    yield "extras", [*settings["project"]["optional-dependencies"].keys() - {"dev"}]
    for name in ADAPTERS:
        module = import_module(f"tallybook.adapters.{name}")
        yield f"package adapters.{name}", list(module.__all__)
        for cls in (getattr(module, one) for one in module.__all__):
            promises = _signature(cls)
            for member, value in vars(cls).items():
                if not member.startswith("_"):
                    arguments = _signature(value) if inspect.isfunction(value) else []
                    promises += [member, *(f"{member}(): {one}" for one in arguments)]
            yield f"class {cls.__name__}", promises


def _operations() -> Entries:
    for name, operation in OPERATIONS.items():
        result = types.type_info(operation.result_type)
        returned = [class_of(one) for one in objects_in(result, depth=1)]
        # A page that has gained fields is still a Page.
        returned += [tallybook.Page for one in returned if issubclass(one, tallybook.Page)]
        promises = [f"returns {one.__name__}" for one in returned]
        for one in operation.parameters.values():
            promises += _parameter(one.name, one.default) + _accepted(one.name, one.annotation)
        yield f"operation {name}", promises


def _types() -> Entries:
    found: dict[str, list[str]] = {}
    for cls, info in reachable_types().items():
        promises = found.setdefault(f"type {cls.__name__}", [])
        promises += [field.encode_name for field in info.fields]
        if isinstance(info, types.TypedDictType):
            promises += [f"requires {field.name}" for field in info.fields if field.required]
            continue
        for name, member in inspect.getmembers(cls):
            if not name.startswith("_"):
                arguments = _signature(member) if inspect.isroutine(member) else []
                promises += [name, *(f"{name}(): {one}" for one in arguments)]
    yield from found.items()


def _commands(command: Any = None, words: str = "command") -> Entries:
    command = command or program()
    promises = []
    arguments = [one for one in command.params if isinstance(one, click.Argument)]
    for one in command.params:
        names = [f"argument {arguments.index(one)}"] if one in arguments else one.opts
        choices = getattr(one.type, "choices", ())
        promises += [*names, *one.secondary_opts, *(f"{names[0]} takes {c}" for c in choices)]
        if one.required:
            promises.append(f"requires {names[0]}")
    yield words, promises
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _commands(command.get_command(context, name), f"{words} {name}")


def _scripts() -> Entries:
    for name in USERS_SCRIPTS:
        usage = subprocess.check_output([sys.executable, SCRIPTS / f"{name}.py", "--help"])
        yield f"script {name}", re.findall(r"^  (--[\w-]+)", usage.decode(), re.M)


def _servers() -> Entries:
    served = Access(allow_write=True, allow_erase=True).operations()
    routes = [*ROUTES, *(("POST", f"/api/{one.name}") for one in served)]
    yield "routes", [f"{method} {path}" for method, path in routes]
    with tempfile.TemporaryDirectory() as folder:
        for flags in MCP_FLAGS:
            yield f"mcp {flags}".strip(), anyio.run(_offered, folder, flags.split())


async def _offered(folder: str, flags: list[str]) -> list[str]:
    """What a real client is told."""
    arguments = ["-m", "tallybook", "mcp", "--db", f"{folder}/book.db", *flags]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env={"TALLYBOOK_HOME": f"{folder}/home"}
    )
    async with Client(server) as client:
        offered = [f"resource {one.uri}" for one in (await client.list_resources()).resources]
        if client.server_capabilities.prompts:
            offered += [f"prompt {one.name}" for one in (await client.list_prompts()).prompts]
        for tool in (await client.list_tools()).tools:
            offered.append(f"tool {tool.name}")
            # An operation's arguments are already listed under its own name.
            if tool.name not in OPERATIONS:
                takes = tool.input_schema.get("properties", ())
                offered += [f"tool {tool.name} takes {name}" for name in takes]
    return offered


def _findings() -> Entries:
    for check in CHECKS:
        yield f"check {check.ID}", [problem.code for problem in check.PROBLEMS]


if __name__ == "__main__":
    old, new = released(), today()
    if broken := breaks(old, new):
        sys.exit("\n".join(["Today's surface breaks a released one:", *broken]))
    lines = [f" {json.dumps(name)}: {json.dumps(new[name])}" for name in sorted(new)]
    RELEASED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8", newline="\n")
