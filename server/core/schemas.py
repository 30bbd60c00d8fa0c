"""JSON Schemas of operations, self-contained and plain enough for strict clients."""

from typing import Any

import msgspec

from ...ledger.base.limits import MAX_NAME_CHARS
from ...memory.core.operation import Operation

Schema = dict[str, Any]

_ANY_VALUE: list[Schema] = [
    *({"type": one} for one in ("string", "number", "boolean", "object", "null")),
    {"type": "array", "items": {}},
]
_NESTED = ("items", "additionalProperties", "propertyNames")
_LISTED = ("anyOf", "prefixItems")
# Every tool would repeat these to the agent. Validation still enforces them.
_UNINFORMATIVE = {"minLength": 1, "maxLength": MAX_NAME_CHARS, "maximum": 2**53}


def input_schema(operation: Operation) -> Schema:
    return _for_input(_inlined(operation.arguments_type))


def output_schema(operation: Operation) -> Schema:
    """Open to more fields, since a result may be a subclass of its declared type."""
    return _inlined(operation.result_type)


def _inlined(annotation: Any) -> Schema:
    (root,), definitions = msgspec.json.schema_components([annotation], ref_template="{name}")

    def inline(schema: Schema, inside: tuple[str, ...]) -> Schema:
        if name := schema.get("$ref"):
            target = {"type": "object"} if name in inside else definitions[name]
            schema, inside = target | schema, (*inside, name)
        kept = {k: v for k, v in schema.items() if k not in ("$ref", "title", "discriminator")}
        if "enum" in kept and all(isinstance(one, str) for one in kept["enum"]):
            kept["type"] = "string"
        return _with_children(kept, lambda child: inline(child, inside))

    return inline(root, ())


def _with_children(schema: Schema, change: Any) -> Schema:
    changed = dict(schema)
    if "properties" in schema:
        changed["properties"] = {name: change(one) for name, one in schema["properties"].items()}
    for keyword in _NESTED:
        if isinstance(schema.get(keyword), dict):
            changed[keyword] = change(schema[keyword])
    for keyword in _LISTED:
        if keyword in schema:
            changed[keyword] = [change(one) for one in schema[keyword]]
    return changed


def _for_input(schema: Schema) -> Schema:
    """Optional arguments are left out, not null, so most need no `anyOf`."""
    plain = _with_children(schema, _for_input)
    options = [one for one in plain.pop("anyOf", ()) if one.get("type") != "null"]
    if options:
        plain = (options[0] if len(options) == 1 else {"anyOf": options}) | plain
    elif not plain.keys() & {"type", "enum"}:
        plain["anyOf"] = _ANY_VALUE
    if "properties" in plain:
        plain["additionalProperties"] = False
    if plain.get("type") == "array":
        plain.setdefault("items", {"anyOf": _ANY_VALUE})
    if plain.get("default") in (None, [], (), {}):
        plain.pop("default", None)
    return {k: v for k, v in plain.items() if k not in _UNINFORMATIVE or v != _UNINFORMATIVE[k]}
