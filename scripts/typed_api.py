"""Writes the two files of the public package that only repeat the operations' declarations."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from typing import Any, get_origin

from msgspec import inspect as types

import tallybook
from tallybook.memory.core.operation import Operation
from tallybook.operations import OPERATIONS

_WRITTEN = "Written by scripts/generate_reference.py."


def class_of(info: Any) -> type:
    return get_origin(info.cls) or info.cls


def objects_in(info: Any, depth: int = 8) -> Iterator[Any]:
    """The structs and typed dicts within a type, down to a depth of fields."""
    if hasattr(info, "fields"):
        yield info
        for field in info.fields if depth > 1 or issubclass(class_of(info), tallybook.Page) else ():
            yield from objects_in(field.type, depth - 1)
    else:
        inner = [getattr(info, name, None) for name in ("type", "item_type", "value_type")]
        for one in filter(None, (*inner, *getattr(info, "types", ()))):
            yield from objects_in(one, depth)


def reachable_types() -> dict[type, Any]:
    """Every struct and typed dict that a public function or operation takes or returns."""
    roots: list[Any] = []
    for operation in OPERATIONS.values():
        roots += [operation.result_type, *(one.annotation for one in operation.parameters.values())]
    for value in (getattr(tallybook, name) for name in tallybook.__all__):
        if inspect.isfunction(value):
            roots.append(value.__annotations__["return"])
        elif hasattr(value, "__struct_fields__"):
            roots.append(value)
    # A field declared as `Record` holds the type of its record's kind.
    pending = [tallybook.Record]
    while pending:
        roots += (children := pending.pop().__subclasses__())
        pending += children
    return {class_of(one): one for root in roots for one in objects_in(types.type_info(root))}


def types_module() -> str:
    found = sorted((one.__name__, one.__module__) for one in reachable_types())
    names = [name for name, _ in found]
    if twice := {name for name in names if names.count(name) > 1}:
        sys.exit(f"Public types need names of their own: {', '.join(sorted(twice))}.")
    listed = _wrapped(", ".join(f'"{name}"' for name in names), "    ", "    ")
    return (
        f'"""Every type that an operation takes or returns. {_WRITTEN}"""\n\n'
        f"{_imports({name: (module, name) for name, module in found})}\n\n"
        f"__all__ = [\n{listed},\n]\n"
    )


def methods_stub() -> str:
    imported = {
        "Bounds": ("tallybook.ledger.base.bounds", "Bounds"),
        "Store": ("tallybook.ledger.store", "Store"),
    }
    blocking, awaited = (
        "\n".join(_method(keyword, one, imported) for one in OPERATIONS.values())
        for keyword in ("def", "async def")
    )
    return (
        f"# {_WRITTEN}\n\n{_imports(imported)}\n\n"
        f"class Methods:\n    _store: Store\n    _bounds: Bounds | None\n{blocking}\n\n"
        f"class AsyncMethods:\n{awaited}\n"
    )


def _method(keyword: str, operation: Operation, imported: dict[str, tuple[str, str]]) -> str:
    function = operation.function
    (declared,) = ast.parse(inspect.getsource(function)).body
    origins = _origins(function.__module__)

    class Plain(ast.NodeTransformer):
        """Drops descriptions and limits, and imports each name that remains."""

        def visit_Subscript(self, node: ast.Subscript) -> Any:
            if ast.unparse(node.value) == "Annotated":
                return self.visit(node.slice.elts[0])
            return self.generic_visit(node)

        def visit_Name(self, node: ast.Name) -> ast.Name:
            name = node.id
            while (
                node.id in origins
                and imported.setdefault(name, origins[node.id]) != origins[node.id]
            ):
                name += "_"
            return ast.Name(name)

    def typed(annotation: Any) -> str:
        # No-break spaces keep each parameter on one line.
        return ast.unparse(Plain().visit(annotation)).replace(" ", "\xa0")

    arguments = declared.args
    parts = ["self", "*"] if arguments.kwonlyargs else ["self"]
    for one, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        shown = ast.unparse(default) if isinstance(default, ast.Constant) else "..."
        parts.append(f"{one.arg}:\xa0{typed(one.annotation)}" + f"\xa0=\xa0{shown}" * bool(default))
    if shared := arguments.kwarg:
        parts.append(f"**{shared.arg}:\xa0{typed(shared.annotation)}")
    line = f"{keyword} {operation.name}({', '.join(parts)})\xa0->\xa0{typed(declared.returns)}:"
    summary = operation.description.split("\n\n")[0]
    lines = _wrapped(line, "    ", "            "), _wrapped(f'"""{summary}"""', " " * 8, " " * 8)
    return "\n".join(lines).replace("\xa0", " ")


@cache
def _origins(module_name: str) -> dict[str, tuple[str, str]]:
    """For each of a module's names, the module that defines it and its name there."""
    module = sys.modules[module_name]
    origins = {name: (module_name, name) for name in vars(module)}
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.__package__)
            origins |= {one.asname or one.name: (source, one.name) for one in node.names}
    return origins


def _imports(imported: dict[str, tuple[str, str]]) -> str:
    by_module: dict[str, list[str]] = {}
    for local, (module, name) in sorted(imported.items()):
        source = module.removeprefix("tallybook") or "."
        by_module.setdefault(source, []).append(name if name == local else f"{name} as {local}")
    lines = []
    for source, names in sorted(by_module.items(), key=lambda item: (item[0][0] == ".", item)):
        line = f"from {source} import {', '.join(names)}"
        folded = f"from {source} import (\n{_wrapped(', '.join(names), '    ', '    ')},\n)"
        lines.append(line if len(line) <= 100 else folded)
    return "\n".join(lines)


def _wrapped(text: str, first: str, later: str) -> str:
    indents = {"initial_indent": first, "subsequent_indent": later}
    return textwrap.fill(text, 99, break_long_words=False, break_on_hyphens=False, **indents)
