import json
import shutil
import subprocess
import sys

import tallybook
from support import ROOT, cli, raw_bytes, sql


def script(name, *arguments, answer=""):
    command = [sys.executable, ROOT / "scripts" / f"{name}.py", *arguments]
    return subprocess.run(command, input=answer, capture_output=True, encoding="utf-8")


def test_the_periodic_review_catches_a_rollback_and_keeps_its_checkpoint(
    path, tmp_path, monkeypatch
):
    with tallybook.open(path) as book:
        key = book.checkpoint().key
    shutil.copy(path, tmp_path / "old.db")
    with tallybook.open(path) as book:
        book.remember(text="Prefers tea")
        head = book.checkpoint().text
    monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "reviewer"))
    folder = tmp_path / "reviews"
    ledgers = (tmp_path / "old.db", path, tmp_path / "old.db")
    results = [script("periodic_review", one, folder, "--key", key) for one in ledgers]
    assert [one.returncode for one in results] == [0, 0, 1]
    assert "checkpoint_not_extended" in results[2].stdout
    assert (folder / "checkpoint.txt").read_text("utf-8") == head
    assert len(list(folder.glob("*.html"))) == 3


def test_the_periodic_review_examines_what_is_new_and_now_and_then_everything(path, tmp_path):
    with tallybook.open(path) as book:
        old, key = book.remember(text="Prefers tea"), book.checkpoint().key

    def review(*more):
        done = script("periodic_review", path, tmp_path / "reviews", "--key", key, *more)
        return done.returncode, "Not looked at" in done.stdout

    assert review() == (0, False)
    sql(path, "DELETE FROM records WHERE seq = ?", old.seq)
    assert review() == (0, True)
    assert review("--whole-every", "0") == (1, False)
    assert review() == (1, False)


def request(book, folder, *more, **options):
    arguments = ["--user", "u17", "--identifiers", "Ana Silva", "--reason", "gdpr-17"]
    arguments += ["--actor", "dana", "--key", book.checkpoint().key]
    return script("erasure_request", book.file, folder, *arguments, *more, **options)


def test_the_erasure_request_ends_in_a_checked_receipt(book, path, tmp_path):
    book.remember(text="Prefers tea", user="u17")
    book.remember(text="Met Ana Silva", user="bob", project="crm")
    assert request(book, tmp_path / "case", "--yes", "--reason", "for ana silva").returncode == 1
    declined = request(book, tmp_path / "case", answer="e\nn\n")
    assert (declined.returncode, book.tombstones().total) == (1, 0)
    assert "also concerns others" in declined.stdout
    assert request(book, tmp_path / "case", answer="e\ny\n").returncode == 0
    assert b"Silva" not in raw_bytes(path)
    assert "2 records erased" in (tmp_path / "case" / "receipt.html").read_text("utf-8")
    checked = cli("check-proof", tmp_path / "case" / "receipt.json", "--key", book.checkpoint().key)
    assert checked.returncode == 0


def test_an_erasure_request_that_meets_a_hold_is_not_a_success(book, tmp_path):
    book.remember(text="Prefers tea", user="u17")
    held = book.remember(text="Plays chess", user="u17")
    book.hold(ids=[held.id], reason="case-9")
    result = request(book, tmp_path / "case", "--yes")
    assert (result.returncode, f"Outstanding: {held.id}" in result.stdout) == (1, True)


def test_the_policy_finds_a_decision_that_rests_on_claims(book, path):
    def decide(title, source_class):
        scope = {"project": "production"}
        fact = book.record_fact(key=title, value=1, source_class=source_class, **scope)
        return book.record_decision(title=title, chosen="yes", evidence=[fact.id], **scope)

    decide("cache", "tool_observed")
    book.record_decision(title="elsewhere", chosen="yes")
    assert script("production_policy", path).returncode == 0
    claimed = decide("queue", "agent_claimed")
    result = script("production_policy", path, "--format", "json")
    findings = json.loads(result.stdout)["checks"][-1]["findings"]
    assert (result.returncode, [one["ids"] for one in findings]) == (1, [[claimed.id]])
    book.update_decision(id=claimed.id, status="abandoned")
    assert script("production_policy", path).returncode == 0
    assert script("production_policy", path, "--project", "prod").returncode == 2
