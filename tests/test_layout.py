"""The order of the folders, and who may touch SQLite. docs/architecture.md explains both."""

import ast
import re
import subprocess
import sys
import tomllib
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from support import ROOT

# Lowest first. A module imports only from its own folder and those before it.
FOLDERS = [
    *("ledger/base", "ledger/crypto", "ledger/kinds", "ledger/sqlite", "ledger", "ledger/shared"),
    *("text/masking", "text"),
    *("projections/tables", "projections/state", "projections"),
    "recall",
    *("audit/reports", "audit/language", "audit/evidence", "audit/checks", "audit"),
    *("memory/core", "memory/todos"),
    *("memory/decisions", "memory/records", "memory/graph", "memory/search"),
    *(
        "memory/extraction",
        "memory/proofs",
        "memory/history",
        "memory/erasure",
        "memory/compliance",
    ),
    *("memory/backups", "memory/hosts", "memory"),
    *("exchange/reading", "exchange/importers", "exchange/code"),
    *("exchange/intake", "exchange/ledgers"),
    *("exchange/exports", "exchange/markdown", "exchange"),
    *("api", "adapters"),
    *("server/core", "server/sources"),
    *("server/viewer", "server/mcp", "server/http", "server/hooks", "server"),
    *("cli/output", "cli/views", "cli/core", "cli/connecting", "cli/commands", "cli"),
]
# A result's public `render()` imports the code that draws that result.
CIRCLES = {
    ("audit/reports/report.py", "audit/reports/formats.py"),
    ("memory/compliance/subject.py", "memory/compliance/subject_page.py"),
}
# An import keeps its notes in a temporary database of its own.
SCRATCH_TABLES = "exchange/intake/tally.py"
TOPS = sorted({folder.split("/")[0] for folder in FOLDERS})
SOURCES = sorted(
    path.relative_to(ROOT).as_posix() for top in TOPS for path in (ROOT / top).rglob("*.py")
)


def folder_of(source):
    return source.rpartition("/")[0]


def package_of(source):
    return ".".join(("tallybook", *Path(source).parent.parts)).replace("tallybook.api", "tallybook")


MODULES = {f"{package_of(one)}.{Path(one).stem}".removesuffix(".__init__"): one for one in SOURCES}


def names_imported(text, package):
    """Wherever the import stands: in a function and under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else None
            module = ".".join(filter(None, (base, node.module)))
            for alias in node.names:
                yield full if (full := f"{module}.{alias.name}") in MODULES else module


def text_of(source):
    return (ROOT / source).read_text("utf-8")


@cache
def imports_of(source):
    return set(names_imported(text_of(source), package_of(source)))


def sources_imported(source):
    return {MODULES[name] for name in imports_of(source) if name in MODULES}


def test_an_import_is_seen_wherever_it_stands():
    text = "if TYPE_CHECKING:\n    from ..cli import main\ndef f():\n    from . import store"
    found = set(names_imported(text, "tallybook.ledger"))
    assert found == {"tallybook.cli.main", "tallybook.ledger.store"}


def test_every_folder_has_its_place_and_a_size_that_can_be_seen():
    sizes = Counter(folder_of(one) for one in SOURCES)
    assert sorted(sizes) == sorted(FOLDERS)
    assert {folder: size for folder, size in sizes.items() if size > 25} == {}


def test_imports_point_down():
    upward = [
        (source, target)
        for source in SOURCES
        for target in sources_imported(source)
        if FOLDERS.index(folder_of(target)) > FOLDERS.index(folder_of(source))
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {
        one: {target for target in sources_imported(one) if (one, target) not in CIRCLES}
        for one in SOURCES
    }
    assert len([*TopologicalSorter(graph).static_order()]) == len(SOURCES)


def test_text_needs_only_the_base():
    used = {
        folder_of(target)
        for source in SOURCES
        if source.startswith("text/")
        for target in sources_imported(source)
    }
    assert used == {"text", "text/masking", "ledger/base"}


def test_cryptography_does_no_input_or_output():
    used = {name for one in SOURCES if "/crypto/" in one for name in imports_of(one)}
    assert not used & {"apsw", "io", "pathlib", "socket", "subprocess", "tempfile"}


@pytest.mark.parametrize(
    ("pattern", "allowed"),
    [
        (r"CREATE (VIRTUAL )?TABLE", ("ledger/", "projections/tables/", SCRATCH_TABLES)),
        (r"[\"']VACUUM", ("ledger/sqlite/",)),
        (r"\bStore\(path", ("projections/tables/catalog.py",)),
    ],
)
def test_storage_is_handled_in_few_places(pattern, allowed):
    found = [one for one in SOURCES if re.search(pattern, text_of(one))]
    assert found
    assert [one for one in found if not one.startswith(allowed)] == []


def test_every_folder_is_packaged():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert {*map(package_of, SOURCES)} == {*settings["tool"]["setuptools"]["packages"]}


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, tallybook; tallybook.Book; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"mcp", "numpy", "rich", "yaml", "click", "tallybook.audit.engine"}
