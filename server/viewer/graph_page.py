"""The graph as one HTML file that needs no server and no network."""

import base64
import hashlib
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from ...memory.graph.overview import NODE_KINDS
from ...operations import OPERATIONS
from ..core.service import Service

STATIC = Path(__file__).resolve().with_name("static")

_DEFAULTS = {"kinds": NODE_KINDS, "evidence": True, "max_nodes": 5_000}
_STYLES = ("theme", "controls", "shell", "graph", "record")
# The file holds only what it shows.
_NODE_FIELDS = ("id", "kind", "label", "source_class", "trust", "recorded_at")
_EDGE_FIELDS = ("id", "kind", "subject", "type", "object", "recorded_at")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tallybook graph</title>
<style>{style}</style>
<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
</head>
<body><noscript>This page draws its graph with JavaScript.</noscript></body>
</html>
"""


def render(service: Service, arguments: dict[str, Any]) -> str:
    """`arguments` are those of the `graph` operation."""
    overview = service.run(OPERATIONS["graph"], _DEFAULTS | arguments)
    graph = msgspec.structs.asdict(overview) | {
        "nodes": [{name: getattr(one, name) for name in _NODE_FIELDS} for one in overview.nodes],
        "edges": [{name: getattr(one, name) for name in _EDGE_FIELDS} for one in overview.edges],
    }
    caption = [
        service.ledger_name,
        *(f"{name} {arguments[name]}" for name in ("as_of", "known_at") if arguments.get(name)),
        *(["masked"] if service.is_masked else []),
        f"exported {datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "erasure cannot reach this copy",
    ]
    data = msgspec.json.encode({"graph": graph, "caption": " · ".join(caption)}).decode()
    style = "".join((STATIC / "styles" / f"{name}.css").read_text("utf-8") for name in _STYLES)
    script = _bundled(STATIC / "graph" / "standalone.js")
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # With no `<` left, no stored text can end the element that holds it.
    return _PAGE.format(
        policy=policy, style=style, script=script, data=data.replace("<", "\\u003c")
    )


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _bundled(entry: Path) -> str:
    """The module and those that it imports as one script, each in a scope of its own."""
    names: dict[Path, str] = {}
    parts = []

    def include(file: Path) -> str:
        if file not in names:
            names[file] = f"module{len(names)}"
            source = _IMPORT.sub(
                lambda found: f"const {found[1]} = {include((file.parent / found[2]).resolve())};",
                file.read_text("utf-8"),
            )
            exports = ", ".join(name for _, name in _EXPORT.findall(source))
            body = _EXPORT.sub(r"\1", source)
            parts.append(f"const {names[file]} = (() => {{\n{body}return {{{exports}}};\n}})();\n")
        return names[file]

    include(entry.resolve())
    return "".join(parts)
