"""What Windows and macOS do differently, as far as it can be shown on any system."""

import json
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import apsw
import pytest

import tallybook
from support import ROOT, verify
from tallybook.cli.output import terminal
from tallybook.ledger.base.disk import sqlite_uri


def test_a_share_is_named_as_sqlite_wants(tmp_path):
    assert sqlite_uri(PureWindowsPath(r"\\nas\team\a b.db")) == "file:////nas/team/a%20b.db"
    assert sqlite_uri(PureWindowsPath(r"C:\x\#1?.db")) == "file:///C:/x/%231%3F.db"
    path = tmp_path / "é #?%41.db"
    tallybook.open(path).close()
    # A path that begins with two slashes has a share's form.
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    db = apsw.Connection(sqlite_uri(Path(f"/{path}")), flags=flags)
    assert db.table_exists("main", "bodies")
    db.close()


@pytest.mark.parametrize("is_case_blind", [True, False])
def test_a_rollback_is_seen_under_another_spelling_of_the_same_file(path, is_case_blind):
    other = path.with_name(path.name.upper())
    with tallybook.open(path) as book:
        book.remember(text="one")
    earlier = path.read_bytes()
    with tallybook.open(path) as book:
        book.remember(text="two")
    path.write_bytes(earlier)
    if is_case_blind:
        os.link(path, other)
    else:
        other.write_bytes(earlier)
    assert (verify(other).verdict == "fail") == is_case_blind


@pytest.mark.parametrize("code_page", ["cp437", "cp850", "cp866", "cp1252", "gbk", "ascii"])
def test_a_checkpoint_that_powershell_saved_is_read(book, path, tmp_path, code_page):
    book.remember(text="one")
    shown = book.checkpoint().text.encode().decode(code_page, "replace").replace("\ufffd", "?")
    saved = tmp_path / "head.txt"
    saved.write_bytes(shown.replace("\n", "\r\n").encode("utf-16"))
    assert book.verify(checkpoint=[str(saved)]).verdict == "pass"
    if code_page == "cp437":
        book.close()
        script = ROOT / "scripts" / "verify_ledger.py"
        subprocess.run([sys.executable, script, path, "--checkpoint", saved], check=True)


def test_json_is_printed_in_ascii_on_windows(monkeypatch):
    monkeypatch.setattr(terminal, "_IS_WINDOWS", True)
    printed = terminal.as_json({"é": "\\— 😀"})
    assert printed.isascii() and json.loads(printed) == {"é": "\\— 😀"}
