import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import tallybook
from support import TALLYBOOK, cli, raw_bytes, sql


@pytest.fixture
def ledgers(tmp_path):
    for name in ("good", "warned", "edited"):
        with tallybook.open(tmp_path / name) as book:
            book.record_fact(key="drink", value="tea", sources=[] if name == "warned" else ["menu"])
    sql(tmp_path / "edited", "UPDATE bodies SET body = replace(body, 'tea', 'gin')")
    return lambda *words: cli("verify", *words, cwd=tmp_path)


def test_several_ledgers_are_each_reported(ledgers):
    result = ledgers("good", "missing", "edited", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["verdict"]) == (1, "fail")
    assert [one["verdict"] for one in report["ledgers"]] == ["pass", "error", "fail"]
    result = ledgers("good", "missing", "--format", "html")
    assert (result.returncode, "could not be checked" in result.stdout) == (2, True)
    assert ledgers("good", "warned").stdout.endswith("Verdict: warn (2 ledgers)\n")


def test_junit_agrees_with_the_exit_status(ledgers):
    def counts(*words):
        result = ledgers(*words, "--format", "junit")
        root = ElementTree.fromstring(result.stdout)
        return result.returncode, int(root.get("failures")), int(root.get("errors"))

    assert counts("warned") == (0, 0, 0)
    assert counts("warned", "--strict") == (1, 1, 0)
    assert counts("good", "missing") == (2, 0, 1)


@pytest.mark.parametrize("words", [["--db", "warned"], ["--json", "--format", "html"]], ids=str)
def test_contradicting_flags_are_refused(ledgers, words):
    result = ledgers("good", *words)
    assert (result.returncode, result.stdout) == (2, "")


def test_a_probe_from_stdin_is_neither_stored_nor_printed(book, path, home):
    book.remember(text="The code is zebra-4417")
    result = cli("verify", path, "--probe", "-", input="unheard-of\nzebra 4417\n")
    assert (result.returncode, "probe 2" in result.stdout) == (1, True)
    assert "zebra" not in result.stdout + result.stderr
    kept = [raw_bytes(one) for one in (path, *home.rglob("*")) if one.is_file()]
    assert b"unheard" not in b"".join(kept)


def without_root(command):
    """Root writes to a read-only folder unless it gives up that right."""
    if os.geteuid() != 0:
        return command
    drop = ["setpriv", "--bounding-set=-dac_override"]
    if not shutil.which("setpriv") or subprocess.run([*drop, "true"]).returncode:
        pytest.skip("root cannot be kept from writing here")
    return [*drop, *command]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_copy_is_verified_with_the_rows_in_its_wal(book, path, tmp_path):
    book.remember(text="The code is zebra-4417")
    folder = tmp_path / "evidence"
    folder.mkdir()
    subprocess.run(["cp", path, f"{path}-wal", folder], check=True)
    before = {one.name: one.read_bytes() for one in folder.iterdir()}
    assert b"zebra" not in before[path.name]
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    command = [TALLYBOOK, "verify", folder / path.name, "--probe", "zebra", "--json"]
    report = json.loads(subprocess.run(without_root(command), capture_output=True).stdout)
    assert (report["events"], report["checks"][0]["status"]) == (2, "pass")
    assert [one["code"] for one in report["checks"][-1]["findings"]] == ["probe_in_record"]
    assert {one.name: one.read_bytes() for one in folder.iterdir()} == before


@pytest.fixture
def saved(book, path, tmp_path):
    book.remember(text="Prefers tea", user="ana")
    book.remember(text="Met Ana Silva", user="bob", project="crm")
    result = cli("subject", "--db", path, "--user", "ana", "--identifiers", "Ana Silva", "--json")
    (tmp_path / "ana.json").write_text(result.stdout, encoding="utf-8")
    return tmp_path / "ana.json"


def test_erasing_a_subject_reports_what_was_written_since(book, path, saved):
    later = book.remember(text="Called", user="ana", project="phone")
    result = cli("erase", "--db", path, "--subject", saved, "--json", input="y\n")
    erasure = json.loads(result.stdout)
    assert (result.returncode, erasure["total"]) == (1, 1)
    assert [(one["id"], one["because"]) for one in erasure["outstanding"]] == [
        (later.id, "newly_matching")
    ]
    assert "other people's, and are left" in result.stderr


def test_a_bad_subject_file_or_reason_erases_nothing(book, path, saved, tmp_path):
    tallybook.open(tmp_path / "other.db").close()
    (tmp_path / "cut.json").write_text(saved.read_text("utf-8")[:100])
    for words in (
        ["--db", path, "--subject", saved, "--reason", "Ana asked"],
        ["--db", path, "--subject", tmp_path / "cut.json"],
        ["--db", tmp_path / "other.db", "--subject", saved],
    ):
        assert cli("erase", *words, "--yes").returncode == 2
    assert cli("erase", "--db", path, "--subject", saved, "--dry-run").returncode == 0
    assert book.tombstones().total == 0


def test_the_subject_command_lists_more_than_a_page(book, path):
    with book.batch():
        for number in range(1001):
            book.record_fact(key=f"k{number}", value=number, user="ana")
    assert (
        len(json.loads(cli("subject", "--db", path, "--user", "ana", "--json").stdout)["items"])
        == 1001
    )


def test_retention_asks_and_a_hold_is_no_failure(book, path):
    for user in ("ana", "bob"):
        book.record_turn(episode="e1", role="user", text="Hello", at="2020-01-01", user=user)
    book.hold(user="ana", reason="case-9")
    book.set_retention(days=30)
    assert cli("apply-retention", "--db", path, input="n\n").returncode == 1
    assert book.tombstones().total == 0
    assert cli("apply-retention", "--db", path, input="y\n").returncode == 0
    assert book.tombstones().total == 1


def test_an_empty_list_of_things_to_look_for_is_an_error(book, path):
    for arguments in (
        ("verify", "--probe", "-"),
        ("verify", "--checkpoint", "[]"),
        ("subject", "--user", "ana", "--identifiers", "-"),
    ):
        result = cli(*arguments, "--db", path, input="\n \n")
        assert (result.returncode, result.stdout) == (2, "")
        assert arguments[-2] in result.stderr
