"""Each finding code is caused by a test. `support/findings.py` says how to declare one."""

import ast
import os
import re
import subprocess
import sys

from support import ROOT
from support.findings import ALL_CODES
from support.tampering import FAULTS


def marked_codes(source):
    """The codes of the `causes` marks in the decorators of a file's tests."""
    return {
        ast.literal_eval(code)
        for test in ast.parse(source).body
        if isinstance(test, ast.FunctionDef) and test.name.startswith("test_")
        for decorator in test.decorator_list
        for node in ast.walk(decorator)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "pytest.mark.causes"
        for code in node.args
    }


def test_every_finding_is_caused_by_a_test():
    # test_tampering.py asserts that each of the faults causes its code.
    caused = {code for _, code in FAULTS.values()}
    for path in (ROOT / "tests").rglob("test_*.py"):
        if "mark.causes" in (source := path.read_text("utf-8")):
            caused |= marked_codes(source)
    missing = sorted(ALL_CODES - caused)
    assert not missing, f'Put @pytest.mark.causes("CODE") on a test that causes each of {missing}.'


MARKED_TESTS = """
import pytest, tallybook

def audit_a_claim(folder, **support):
    with tallybook.open(folder / "book.db") as book:
        book.record_fact(key="city", value="Porto", **support)
        book.verify()

@pytest.mark.causes("unsupported_claim")
def test_caused(tmp_path):
    audit_a_claim(tmp_path)

@pytest.mark.causes("unsupported_claim")
def test_not_caused(tmp_path):
    audit_a_claim(tmp_path, sources=["a form"])

@pytest.mark.causes("gap")
def test_skipped():
    pytest.skip()

@pytest.mark.xfail
@pytest.mark.causes("gap")
def test_expected_to_fail():
    pass

# @pytest.mark.causes("forked")
def test_only_quoted():
    assert "forked"
"""


def test_a_mark_passes_only_if_the_audit_reports_its_code(tmp_path):
    assert marked_codes(MARKED_TESTS) == {"unsupported_claim", "gap"}
    (tmp_path / "test_marked.py").write_text(MARKED_TESTS)
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-v", "-p", "support.findings"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
    )
    assert dict(re.findall(r"::test_(\w+) (PASSED|FAILED)", result.stdout)) == {
        "caused": "PASSED",
        "not_caused": "FAILED",
        "skipped": "FAILED",
        "expected_to_fail": "FAILED",
        "only_quoted": "PASSED",
    }
