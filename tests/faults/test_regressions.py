"""What the harness has found, without the harness."""

from contextlib import closing

import apsw
import pytest

import tallybook
from support import check, codes, rebuild_and_review, sql, verify
from support.ledgers import recompute
from tallybook.projections.state.view import View


def edit_schema(path, statement):
    with closing(apsw.Connection(str(path))) as db:
        db.pragma("writable_schema", "ON")
        db.execute(statement)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE search_config SET k = 'x' WHERE k = 'version'",
        "DROP TABLE search_config",
        "DROP TABLE search_data",
        "DROP INDEX events_by_episode",
    ],
)
def test_rebuild_mends_what_verify_tells_it_to(path, healthy, damage):
    sql(path, damage)
    assert verify(path).verdict == "fail"
    with tallybook.open(path) as book:
        rebuild_and_review(book)
        assert book.recall(query="tea", user="ana").items[0].id == healthy.memory.id
    assert codes(verify(path)) == set()


def test_a_body_that_became_null_is_no_traceback(path, healthy):
    edit_schema(path, "UPDATE sqlite_schema SET sql = replace(sql, 'TEXT NOT NULL)', 'TEXT)')")
    sql(path, "UPDATE bodies SET body = NULL WHERE seq = ?", healthy.plan.seq)
    with tallybook.open(path) as book, pytest.raises(tallybook.IntegrityError, match="is gone"):
        book.erase(text="tea", dry_run=True)
    assert verify(path).verdict == "fail"


@pytest.mark.parametrize("item", ["x" * 2**19, {"x" * 2**19: 1}], ids=["text", "key"])
def test_a_value_is_measured_before_it_is_encoded(book, item):
    # A hundred gibibytes, once written out.
    with pytest.raises(tallybook.InvalidInput, match="MiB"):
        book.record_fact(key="k", value=[item] * 200_000)


@pytest.mark.parametrize(
    "arguments",
    [{"text": "x" * (2**20 + 1)}, {"text": "tea", "sources": ["s" * 1000] * 20_000}],
    ids=["text", "list"],
)
def test_an_argument_is_measured_before_it_is_used(book, arguments):
    with pytest.raises(tallybook.InvalidInput, match=r"`(text|sources)` .* MiB"):
        book.remember(**arguments)


def test_a_stray_exception_is_put_down_to_damage_only_if_there_is_some(path, healthy, monkeypatch):
    def choke(*arguments, **options):
        raise TypeError("a cell of another type")

    monkeypatch.setattr(View, "load", choke)
    with tallybook.open(path) as book:
        with pytest.raises(TypeError):
            book.current(user="ana")
        sql(path, "DELETE FROM tags")
        with pytest.raises(tallybook.IntegrityError, match="is damaged"):
            book.current(user="ana")


def test_a_lost_page_key_of_the_search_index_fails_verify(path):
    words = [f"w{number}x" for number in range(1000, 3000)]
    with tallybook.open(path) as book:
        book.remember(text=" ".join(words))
    sql(path, "DELETE FROM search_idx WHERE pgno = (SELECT max(pgno) FROM search_idx)")
    (finding,) = check(verify(path), "chain").findings
    assert "page keys" in finding.found and "rebuild" in finding.action
    with tallybook.open(path) as book:
        assert book.recall(query=words[-1]).total == 0
        rebuild_and_review(book)
        assert book.recall(query=words[-1]).total == 1
    assert verify(path).verdict == "pass"


@pytest.mark.parametrize("kind", ["erasure", "erasure_completion", "fact"])
@pytest.mark.parametrize("is_recomputed", [False, True])
def test_links_that_are_not_json_give_a_finding(path, healthy, kind, is_recomputed):
    sql(path, "UPDATE events SET links = '{;' WHERE kind = ?", kind)
    if is_recomputed:
        recompute(path)
    assert check(verify(path), "chain").status == "fail"


def test_a_page_key_of_another_type_does_not_stop_an_erasure(path, healthy):
    sql(path, "INSERT INTO search_idx VALUES (999, 12345, 4)")
    with tallybook.open(path) as book:
        assert book.erase(ids=[healthy.memory.id]).status == "finished"
