import apsw
import pytest

import tallybook
from support import codes, sql


def leave_behind(path, text):
    db = apsw.Connection(str(path))
    db.pragma("secure_delete", "OFF")
    db.execute("CREATE TABLE t AS SELECT ?; DROP TABLE t", (text,))
    db.close()


@pytest.mark.parametrize("within", [{}, {"episode": "e1"}])
def test_the_words_of_projections_are_not_residue(book, within):
    facts = [{"key": "city", "value": "Porto"}]
    book.record_turn(episode="e1", text="My city is Porto", facts=facts)
    book.remember(text="Prefers tea")
    book.record_entity(name="Acme")
    words = ["default", "fact", "turn", "memory", "entity", "note", "cites"]
    assert codes(book.verify(probe=words, **within)) == set()


def test_text_planted_in_a_projection_explains_nothing(book, path):
    book.record_fact(key="city", value="Porto", sources=["form"])
    sql(path, "UPDATE records SET key = 'zqsecret'")
    assert codes(book.verify(probe=["zqsecret"], only=["deletion"])) == {"probe_in_bytes"}


def test_a_longer_word_in_a_record_does_not_hide_residue(book, path):
    book.remember(text="order 144170")
    assert book.verify(probe=["4417"]).verdict == "pass"
    leave_behind(path, "My locker is 4417, I think")
    assert codes(book.verify(probe=["4417"])) == {"probe_in_bytes"}


@pytest.mark.parametrize("within", [{"user": "bo"}, {"project": "shop"}, {"episode": "e2"}])
def test_a_narrowed_audit_looks_for_a_probe_everywhere(book, within):
    memory = book.remember(text="Write to zed@example.org", user="zed")
    book.record_turn(episode="e2", text="Hello", user="bo", project="shop")
    (finding,) = book.verify(probe=["zed@example.org"], **within).checks[-1].findings
    assert (finding.code, finding.ids) == ("probe_in_record", [memory.id])
    assert book.verify(probe=["ana@example.org"], **within).verdict == "pass"


def test_another_finding_does_not_quote_a_probe(book):
    book.record_turn(episode="e1", text="My email is zed@example.org")
    assert "zed@" in book.verify().render("json")
    assert "zed@" not in book.verify(probe=["zed@example.org"]).render("json")


def test_an_argument_that_no_check_would_read_is_refused(book, tmp_path):
    head = book.checkpoint()
    (tmp_path / "expected").write_text("city=Porto")
    for given in (
        {"probe": ["4417"]},
        {"key": head.key},
        {"checkpoint": [head.text]},
        {"expect": tmp_path / "expected"},
        {"min_completeness": 0},
    ):
        with pytest.raises(tallybook.InvalidInput, match="`only` leaves out"):
            book.verify(only=["chain"], **given)
    with pytest.raises(tallybook.InvalidInput, match="`only` leaves out"):
        book.audit(only=["chain"], min_completeness=1)
