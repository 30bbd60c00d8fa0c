import pytest

import tallybook
from support import cli
from tallybook.memory.proofs.checking import check_proof


@pytest.fixture
def erasure(book):
    book.record_fact(key="locker", value="4417", user="ana")
    held = book.remember(text="Prefers tea", user="ana")
    book.remember(text="The spare key opens 4417", user="bob")
    book.hold(ids=[held.id], reason="case-9")
    return book.erase(user="ana", reason="gdpr-17", actor="<Dana>")


def test_the_receipt_is_a_proof(book, erasure):
    receipt = erasure.receipt
    proved = check_proof(proof=receipt.to_json(), key=book.checkpoint().key).erasure
    assert (receipt.erasure_id, receipt.completion_id) == (erasure.id, proved.completion_id)
    assert (receipt.completed_at, receipt.checked) == (proved.completed_at, proved.checked)


def test_the_page_says_what_remains_and_holds_no_content(book, erasure):
    page = erasure.receipt.render(key=book.checkpoint().key)
    wanted = ("gdpr-17", "&lt;Dana&gt;", "1 fact", "1 record left outstanding", *erasure.mentions)
    assert [part for part in wanted if part not in page] == []
    assert "locker" not in page


def test_the_command_prints_only_a_receipt_that_holds(book, erasure, tmp_path):
    key, file = book.checkpoint().key, tmp_path / "receipt.json"
    with tallybook.open(tmp_path / "other.db") as other:
        other_key = other.checkpoint().key
    text = erasure.receipt.to_json()
    cases = [
        (text, key, 0),
        (text, other_key, 1),
        (text.replace("gdpr-17", "gdpr-18"), key, 1),
        (text[:200], key, 2),
        (book.prove(id=erasure.mentions[0]).to_json(), key, 2),
    ]
    for content, given, status in cases:
        file.write_text(content)
        result = cli("receipt", file, "--key", given)
        assert (result.returncode, "Erasure receipt" in result.stdout) == (status, status == 0)
