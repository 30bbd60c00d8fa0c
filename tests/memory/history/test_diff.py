import json

import pytest

import tallybook
from support import cli, sql


def lines(diff):
    return [(one.change, one.text, one.was) for one in diff.items]


def test_each_kind_of_change_between_any_kind_of_point(book):
    book.record_fact(key="city", value="Porto")
    secret = book.record_fact(key="pin", value="quokka-7731")
    tea = book.remember(text="Prefers tea")
    kept = book.checkpoint()
    book.record_fact(key="city", value="Ghent")
    book.retract(id=tea.id)
    erasure = book.erase(ids=[secret.id], actor="dpo")
    book.rotate_key()
    last = book.remember(text="Prefers coffee")
    expected = [
        ("changed", "city = Ghent", "city = Porto"),
        ("retracted", "Prefers tea", None),
        ("erased", None, None),
        ("administered", None, None),
        ("added", "Prefers coffee", None),
    ]
    for since in (kept.text, kept.events, str(kept.events), tea.recorded_at):
        assert lines(book.diff(since=since)) == expected
    assert lines(book.diff(since=kept.text, until=last.seq - 1)) == expected[:-1]
    page = book.diff(since=kept.text, limit=1, offset=2)
    assert (page.total, page.next_offset, sum(page.counts.values())) == (5, 3, 5)
    assert [(one.id, one.by, one.actor) for one in page.items] == [(secret.id, erasure.id, "dpo")]
    assert "quokka" not in str(book.diff(since=0))
    assert book.diff(since=book.checkpoint().text).total == 0


def test_it_narrows_to_a_user_and_says_what_it_cut(book):
    book.remember(text="x" * 1000, user="ana")
    book.remember(text="Prefers tea", user="bo")
    (change,) = book.diff(since=0, user="ana").items
    assert f"cut; `content` with id {change.id}" in change.text
    with pytest.raises(tallybook.NotFound):
        book.diff(since=0, user="nobody")


def test_editing_the_file_hides_no_change(book, path):
    fact = book.record_fact(key="city", value="Porto")
    book.remember(text="Prefers tea")
    sql(path, "UPDATE events SET kind = 'note' WHERE seq = ?", fact.seq)
    with pytest.raises(tallybook.IntegrityError):
        book.diff(since=0)


@pytest.mark.parametrize(
    "points", [{"since": 99}, {"since": -1}, {"since": "soon"}, {"since": 1, "until": 0}]
)
def test_a_bad_point_is_an_error(book, points):
    with pytest.raises(tallybook.InvalidInput):
        book.diff(**points)


def test_only_the_command_reads_files(book, path, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    for file in (first, second):
        file.write_text(book.checkpoint().text, "utf-8")
        book.remember(text=f"after the {file.name}")
    shown = json.loads(cli("diff", first, second, "--db", path, "--json").stdout)
    assert [one["text"] for one in shown["items"]] == ["after the first"]
    with pytest.raises(tallybook.InvalidInput):
        book.diff(since=str(first))
