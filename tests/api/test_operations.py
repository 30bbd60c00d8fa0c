"""The table of operations, and what editors and type checkers see of it."""

import inspect
import re
import subprocess
import sys

from typed_api import reachable_types

import tallybook
from support import ROOT
from tallybook.operations import OPERATIONS


def test_every_declared_operation_is_a_method_of_its_name():
    sources = [one for top in ("memory", "exchange") for one in (ROOT / top).rglob("*.py")]
    text = "".join(source.read_text("utf-8") for source in sources)
    assert sorted(re.findall(r"^@operation\(.*\)\ndef (\w+)", text, re.M)) == sorted(OPERATIONS)
    for name, operation in OPERATIONS.items():
        method = getattr(tallybook.Book, name)
        assert [*inspect.signature(method).parameters] == ["self", *operation.parameters]
        assert (method.__name__, inspect.getdoc(method)) == (name, operation.description)


def test_every_exported_name_exists():
    assert all(getattr(tallybook, name) for name in tallybook.__all__)


def test_every_type_that_an_operation_takes_or_returns_can_be_imported(book):
    assert {getattr(tallybook.types, name) for name in tallybook.types.__all__} == {
        *reachable_types()
    }
    book.remember(text="Prefers tea", user="ana")
    assert isinstance(book.hold(user="ana", reason="A case"), tallybook.types.Hold)


def test_a_method_loads_only_its_own_module(path):
    code = "import sys, tallybook; tallybook.open(sys.argv[1]).current(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert "tallybook.memory.records.facts" in loaded
    unneeded = ("exchange", "audit", "memory.decisions", "memory.core.writing", "ledger.scrubbing")
    assert not [one for one in loaded if one.removeprefix("tallybook.").startswith(unneeded)]


def test_a_type_checker_sees_the_true_signatures(tmp_path):
    (program := tmp_path / "program.py").write_text(
        "import datetime, tallybook\n"
        "from tallybook.types import Hold\n"
        "book = tallybook.open('x.db')\n"
        "hold: Hold = book.hold(user='ana', reason='A case')\n"
        "book.current(as_of=datetime.date.today()).items[0].key.upper()\n"
        "book.remember(txt='misspelt')\n"
        "book.current(limit='ten')\n"
    )
    checking = [sys.executable, "-m", "mypy", "--strict", program]
    said = subprocess.run(checking, cwd=ROOT, capture_output=True, text=True).stdout
    assert set(re.findall(r"program.py:(\d+): error", said)) == {"6", "7"}
