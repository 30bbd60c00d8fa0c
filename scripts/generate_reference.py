#!/usr/bin/env python3
"""Write docs/reference.md, api/methods.pyi and api/types.py. `--check` only compares."""

import inspect
import sys
from pathlib import Path

import msgspec
import typed_api
from msgspec import inspect as types

from tallybook.cli.main import command_name
from tallybook.memory.core.operation import REQUIRED
from tallybook.memory.core.results import Page, Record
from tallybook.operations import OPERATIONS

ROOT = Path(__file__).resolve().parents[1]
INTRODUCTION = """# Reference

Written by `scripts/generate_reference.py` from the operations' declarations.

Each operation is a method of `Book`, a [command](cli.md) and, unless it is local, a
[tool](agents.md). Arguments have the same names everywhere: `valid_from` is `--valid-from`.
Each [type](#types) can be imported from `tallybook.types`.
Required arguments are in bold. A `?` marks a result's field that may be null.
"""
PAGES = "A page has `items`, `total` and `next_offset`, to pass as `offset`; it is null at the end."
SERVED_WITH = {"read": "", "write": " with `--allow-write`", "destroy": " with `--allow-erase`"}
SIMPLE = {
    types.AnyType: "any JSON",
    types.StrType: "text",
    types.IntType: "integer",
    types.FloatType: "number",
    types.BoolType: "boolean",
    types.DateTimeType: "time",
}
# An argument that so many operations declare alike is described once.
SHARED_BY = 5


class Reference:
    def __init__(self):
        self.objects = {}
        rows = [self.row(one) for op in OPERATIONS.values() for one in op.parameters.values()]
        commonest = sorted(dict.fromkeys(rows), key=rows.count)
        self.shared = {row[0]: row for row in commonest if rows.count(row) >= SHARED_BY}

    def page(self):
        names = sorted(OPERATIONS)
        parts = [INTRODUCTION.strip()]
        for effect in SERVED_WITH:
            links = [f"[{n}](#{n})" for n in names if OPERATIONS[n].effect == effect]
            parts.append(f"**{effect.capitalize()}:** {', '.join(links)}")
        parts += ["## Shared arguments", table(sorted(self.shared.values())), "## Operations"]
        for name in names:
            parts += self.operation(OPERATIONS[name])
        parts += ["## Types", PAGES, *self.types()]
        return "\n\n".join(parts) + "\n"

    def operation(self, operation):
        served = "Local: not served."
        if not operation.local:
            everyday = ", a workflow tool" if operation.workflow else ""
            served = f"Served{SERVED_WITH[operation.effect]}{everyday}."
        rows = [self.row(one) for one in operation.parameters.values()]
        own = [row for row in rows if self.shared.get(row[0]) != row]
        shared = ", ".join(row[0] for row in rows if row not in own)
        parts = [
            f"### {operation.name}",
            operation.description,
            f"Effect: {operation.effect}. Command: `tallybook {command_name(operation.name)}`. "
            f"{served} Returns {self.name(types.type_info(operation.result_type))}.",
            own and table(own),
            shared and f"[Shared arguments](#shared-arguments): {shared}.",
        ]
        return filter(None, parts)

    def row(self, parameter):
        name, default = f"`{parameter.name}`", parameter.default
        is_shown = isinstance(default, str | int | float) and default is not False
        return (
            f"**{name}**" if default is REQUIRED else name,
            self.name(types.type_info(parameter.annotation)),
            f"`{msgspec.json.encode(default).decode()}`" if is_shown else "",
            parameter.description,
        )

    def name(self, info):
        match info:
            case types.Metadata():
                return self.name(info.type)
            case types.UnionType():
                parts = [one for one in info.types if not isinstance(one, types.NoneType)]
                return " or ".join(map(self.name, parts))
            case types.LiteralType():
                return " / ".join(f"`{one}`" for one in info.values)
            case types.CollectionType():
                return f"list of {self.name(info.item_type)}"
            case types.TupleType():
                return f"[{', '.join(map(self.name, info.item_types))}]"
            case types.DictType():
                return f"object of {self.name(info.value_type)}"
            case types.StructType() if getattr(info.cls, "__origin__", None) is Page:
                return f"a page of {self.name(info.fields[0].type.item_type)}"
            case types.StructType() | types.TypedDictType() | types.DataclassType():
                self.objects.setdefault(info.cls.__name__, info)
                return f"[{info.cls.__name__}](#type-{info.cls.__name__.lower()})"
        return SIMPLE.get(type(info), type(info).__name__.removesuffix("Type").lower())

    def types(self):
        """Describing one type may name others."""
        written = {}
        while pending := self.objects.keys() - written.keys():
            written |= {name: self.describe(self.objects[name]) for name in pending}
        return [f"### Type {name}\n\n{written[name]}" for name in sorted(written)]

    def describe(self, info):
        fields, start = info.fields, "Fields:"
        if inspect.isclass(info.cls) and issubclass(info.cls, Record) and info.cls is not Record:
            fields = [one for one in fields if one.name not in Record.__struct_fields__]
            start = f"A {self.name(types.type_info(Record))}" + (" with" if fields else "")
        listed = ", ".join(self.field(info, one) for one in fields)
        described = inspect.cleandoc(info.cls.__doc__ or "")
        return f"{described}\n\n{f'{start} {listed}'.strip()}.".strip()

    def field(self, owner, field):
        name, plain = f"`{field.encode_name}`", getattr(field.type, "type", field.type)
        if isinstance(owner, types.TypedDictType):
            name = f"**{name}**" if field.required else name
        elif isinstance(plain, types.UnionType) and plain.includes_none:
            name += "?"
        return f"{name} ({self.name(plain)})"


def table(rows):
    lines = [("Argument", "Type", "Default", "Meaning"), ("---",) * 4, *rows]
    return "\n".join(f"| {' | '.join(cell(one) for one in line)} |" for line in lines)


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    for name, text in (
        ("docs/reference.md", Reference().page()),
        ("api/methods.pyi", typed_api.methods_stub()),
        ("api/types.py", typed_api.types_module()),
    ):
        if sys.argv[1:] != ["--check"]:
            (ROOT / name).write_text(text, encoding="utf-8", newline="\n")
        elif (ROOT / name).read_text(encoding="utf-8") != text:
            sys.exit(f"{name} is out of date. Run scripts/generate_reference.py.")
