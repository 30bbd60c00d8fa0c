"""scripts/verify_ledger.py and `verify` agree on every ledger, as far as the format goes."""

import ast
import runpy
import subprocess
import sys

import pytest

import tallybook
from support import ROOT, codes, sql, verify
from support.ledgers import copy_file, edit_body, recompute, remake_under_another_key
from tallybook.ledger import home as homes

SCRIPT = ROOT / "scripts" / "verify_ledger.py"
FAULTS = runpy.run_path(str(ROOT / "tests" / "audit" / "test_tampering.py"))["FAULTS"]
main = runpy.run_path(str(SCRIPT))["main"]


@pytest.fixture
def verdicts(tmp_path, monkeypatch):
    """Whether each of the two passes a ledger, for a reviewer whose home never saw it."""

    def both(path, key=None, kept=()):
        arguments = [str(path)]
        for number, (flag, text) in enumerate([("key", key), *(("checkpoint", t) for t in kept)]):
            if text:
                saved = tmp_path / f"given{number}"
                saved.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
                arguments += [f"--{flag}", str(saved)]
        with monkeypatch.context() as patch:
            patch.setenv("TALLYBOOK_HOME", str(tmp_path / "reviewer"))
            patch.setattr(sys, "argv", ["verify_ledger.py", *arguments])
            try:
                main()
                passes = True
            except SystemExit as stop:
                assert str(stop.code).startswith("fail: ")
                passes = False
            chained = verify(path, key=key, checkpoint=kept, only=["chain", "anchor"])
            bodies = codes(verify(path)) & {"body_missing", "erased_body_present"}
        return passes, chained.verdict != "fail" and not bodies

    return both


def key_of(path):
    with tallybook.open(path, read_only=True) as book:
        return book.key().key


@pytest.mark.parametrize("fault", FAULTS)
def test_they_agree_on_each_way_of_tampering(healthy, fault, verdicts):
    key = key_of(healthy.path)
    FAULTS[fault][0](healthy)
    # Only the projections are derived data that the format does not cover.
    is_derived = fault.startswith(("projection", "index", "link", "table"))
    assert verdicts(healthy.path, key) == (is_derived, is_derived)


def test_they_agree_through_a_ledgers_whole_life(healthy, verdicts, tmp_path, monkeypatch):
    path, key = healthy.path, key_of(healthy.path)
    with tallybook.open(path) as book:
        kept = [book.checkpoint().text]
        book.remember(text='Quotes " \\ and \u2028 ünïcode \U0001f600')
        book.backup(file=tmp_path / "saved.db")
        rotated = book.rotate_key().key
        dropped = book.checkpoint().text
        assert verdicts(path, key, [*kept, dropped]) == (True, True)
        book.restore(file=tmp_path / "saved.db")
        book.hold(user="ana", reason="suit-4")
    assert verdicts(path) == verdicts(path, key, kept) == verdicts(path, rotated) == (True, True)
    assert verdicts(path, key, [dropped]) == (False, False)
    assert verdicts(tmp_path / "saved.db", key, [dropped]) == (False, False)
    remake_under_another_key(remade := copy_file(tmp_path / "saved.db", tmp_path / "remade.db"))
    assert verdicts(remade) == (True, True)
    assert verdicts(remade, key) == verdicts(remade, None, kept) == (False, False)
    monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "stranger"))
    with tallybook.open(path) as book:
        book.remember(text="A takeover")
    assert (verdicts(path), verdicts(path, key)) == ((True, True), (False, False))


@pytest.mark.parametrize("fault", ["retired key signs", "endorsement", "time", "control skipped"])
def test_they_agree_on_faults_under_a_real_key(path, home, verdicts, fault):
    with tallybook.open(path) as book:
        old, ledger_id = book.key().key, book.checkpoint().ledger_id
        new = book.rotate_key().key
        book.remember(text="One")
        book.remember(text="Two")
    signers = {one.key_text: one for one in homes.held_signers(home, ledger_id)}
    if fault == "endorsement":
        edit_body(path, 2, '"retires_endorser":true', '"retires_endorser":false')
    elif fault == "time":
        sql(path, "UPDATE events SET recorded_at = 5 WHERE seq = 4")
    elif fault == "control skipped":
        sql(path, "UPDATE events SET control = 1 WHERE seq = 4")
    recompute(path, signers[new if fault in ("endorsement", "time") else old])
    assert verdicts(path, old) == (False, False)


@pytest.mark.causes("control_skipped")
def test_an_erasure_cannot_be_taken_back_under_a_kept_checkpoint(path, home, verdicts):
    with tallybook.open(path) as book:
        fact = book.record_fact(key="pin", value="4417")
        (row,) = sql(path, "SELECT * FROM bodies WHERE seq = ?", fact.seq)
        book.erase(ids=[fact.id])
        kept, last = book.checkpoint(), book.remember(text="Later")
    sql(path, "INSERT INTO bodies VALUES (?, ?, ?)", *row)
    sql(path, "UPDATE events SET control = 1 WHERE seq = ?", last.seq)
    recompute(path, *homes.held_signers(home, kept.ledger_id))
    assert verdicts(path, kept.key, [kept.text]) == (False, False)
    assert "control_skipped" in codes(verify(path, only=["chain"]))


def test_it_stands_alone(healthy, tmp_path):
    nodes = list(ast.walk(ast.parse(SCRIPT.read_text())))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [one.name for node in nodes if isinstance(node, ast.Import) for one in node.names]
    outside = {name.split(".")[0] for name in names} - sys.stdlib_module_names
    assert outside == {"blake3", "cryptography"}
    for ledger, status in ((healthy.path, 0), (tmp_path / "missing.db", 2), (SCRIPT, 2)):
        result = subprocess.run([sys.executable, SCRIPT, ledger], capture_output=True, text=True)
        assert (result.returncode, "Traceback" in result.stderr) == (status, False)
