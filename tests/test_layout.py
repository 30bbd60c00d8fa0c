import ast
import re
import subprocess
import sys
import tomllib

import pytest

import tallybook
from support import ROOT
from tallybook.book import OPERATIONS

LAYERS = ["cli", "server", "api", "memory", "audit", "projections", "ledger"]
SOURCES = [path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


def imported_layers(source):
    package = ["tallybook", *source.parts[source.parts[0] == "api" : -1]]
    for node in ast.walk(ast.parse((ROOT / source).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            module = base + (node.module.split(".") if node.module else [])
            names = [[*module, alias.name] for alias in node.names]
        else:
            names = (
                [alias.name.split(".") for alias in node.names]
                if isinstance(node, ast.Import)
                else []
            )
        for name in names:
            if name[0] == "tallybook":
                yield name[1] if name[1:2] and name[1] in LAYERS else "api"


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    above = LAYERS[: LAYERS.index(layer)]
    sources = [source for source in SOURCES if source.parts[0] == layer]
    upward = [(str(one), name) for one in sources for name in imported_layers(one) if name in above]
    # The package root may start the command line, for `python -m tallybook`.
    assert upward in ([], [("api/__main__.py", "cli")])


def test_every_folder_is_packaged():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = {".".join(("tallybook", *one.parts[one.parts[0] == "api" : -1])) for one in SOURCES}
    assert folders <= set(settings["tool"]["setuptools"]["packages"])


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, tallybook; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"mcp", "numpy", "rich", "yaml", "click", "tallybook.audit.engine"}


def test_every_exported_name_exists():
    assert all(getattr(tallybook, name) for name in tallybook.__all__)


def test_every_declared_operation_is_a_method_of_its_name():
    text = "".join((ROOT / source).read_text("utf-8") for source in SOURCES)
    declared = re.findall(r"^@operation\(.*\)\ndef (\w+)", text, re.M)
    assert sorted(declared) == sorted(OPERATIONS)
    assert [name for name, one in OPERATIONS.items() if one.name != name] == []
