"""Erasing stays cheap because finished erasures are passed over. That must hide nothing."""

import json
import subprocess
import sys

import pytest

import tallybook
from support import ROOT, sql
from tallybook.ledger import snapshot
from tallybook.ledger.controls import Controls
from tallybook.ledger.kinds.control import Recap


def erase_some(book, count):
    return [book.erase(ids=[book.remember(text=f"note {n}").id]) for n in range(count)]


def test_a_receipt_of_the_first_release_still_checks():
    kept = json.loads((ROOT / "tests/fixtures/receipt-1.json").read_text())
    erasure = tallybook.check_proof(proof=json.dumps(kept["receipt"]), key=kept["key"]).erasure
    assert (erasure.reason, erasure.actor, erasure.counts) == ("case-17", "dpo", {"turn": 1})
    assert (len(erasure.remaining), len(erasure.still_citing)) == (1, 1)


def test_opening_erasing_and_proving_read_no_more_events_after_many_erasures(path, monkeypatch):
    read, original = [], snapshot._read_stored
    monkeypatch.setattr(snapshot, "_read_stored", lambda *a: read.append(a[2]) or original(*a))

    def cost_after(count):
        with tallybook.open(path) as book:
            first = erase_some(book, count)[0]
        read.clear()
        with tallybook.open(path) as book:
            book.current()
            book.prove(id=first.id)
            receipt = erase_some(book, 1)[0].receipt
        return len(read), len(receipt.events)

    assert cost_after(2) == cost_after(30)


def test_a_receipt_lists_copies_from_between_erasures_and_none_can_be_left_out(book, tmp_path):
    erase_some(book, 3)
    backup = book.backup(file=tmp_path / "copy.db")
    erase_some(book, 3)
    book.rotate_key()
    receipt, key = erase_some(book, 3)[-1].receipt, book.key().root
    assert [c.id for c in tallybook.check_proof(proof=receipt, key=key).erasure.copies] == [
        backup.id
    ]
    whole = json.loads(receipt.to_json())
    for n, event in enumerate(whole["events"]):
        bare = {name: one for name, one in event.items() if name not in ("salt", "body")}
        for instead in ([], [bare])[: 1 + ("body" in event)]:
            events = whole["events"][:n] + instead + whole["events"][n + 1 :]
            with pytest.raises(tallybook.IntegrityError):
                tallybook.check_proof(proof=json.dumps(whole | {"events": events}), key=key)


def test_a_reopened_ledger_lists_every_erasure_with_or_without_the_index(path):
    with tallybook.open(path) as book:
        made = [one.id for one in erase_some(book, 4)]
    for _ in range(2):
        with tallybook.open(path) as book:
            assert [one.erasure_id for one in book.tombstones().items] == made
            assert [one.receipt.id for one in book.erasures().items] == made[::-1]
            assert book.verify().verdict == "pass"
        sql(path, "DROP INDEX IF EXISTS events_erasures")


def test_editing_a_passed_over_erasure_does_not_revive_its_record(path):
    with tallybook.open(path) as book:
        first = erase_some(book, 20)[3]
    seq = int(first.id[1:].partition("-")[0])
    sql(path, f"DROP TRIGGER events_no_update; UPDATE events SET links = '{{}}' WHERE seq = {seq}")
    with tallybook.open(path) as book, pytest.raises(tallybook.IntegrityError):
        book.current()


def test_a_recap_that_passes_over_a_backup_fails_both_verifiers(path, tmp_path, monkeypatch):
    with tallybook.open(path) as book:
        book.backup(file=tmp_path / "copy.db")
        with monkeypatch.context() as patch:
            patch.setattr(Controls, "recap", lambda self: Recap(1, self.erasures.digest()))
            erase_some(book, 1)
        assert book.verify().verdict == "fail"
    command = [sys.executable, ROOT / "scripts/verify_ledger.py", path]
    assert "a recap is false" in subprocess.run(command, capture_output=True, text=True).stderr
