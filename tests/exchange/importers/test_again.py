"""The balance, all or nothing, and importing a source a second time."""

import json
import random
from typing import get_args

import pytest

import tallybook
from support import cli, raw_bytes
from tallybook.exchange.importers.formats import IMPORTERS
from tallybook.exchange.intake.importing import Format
from tallybook.ledger.base import progress


def table(*rows):
    return "key,value\n" + "".join(f"{row}\n" for row in rows)


def values(book, **scope):
    return {fact.key: fact.value for fact in book.current(**scope).items}


def balance(report):
    assert report.read == report.imported + report.already_present + report.skipped
    return report.imported, report.already_present, report.skipped


def chat(*texts):
    return json.dumps([{"role": "user", "content": text} for text in texts])


def test_every_format_has_an_importer():
    assert set(get_args(Format)) == {*IMPORTERS, "code"}


def test_a_changed_source_adds_only_the_change(book, saved):
    book.import_file(path=saved("f.csv", table("a,1", "b,2")))
    report = book.import_file(path=saved("f.csv", table("new,0", "a,1", "b,3")))
    assert balance(report) == (2, 1, 0) and values(book) == {"new": "0", "a": "1", "b": "3"}


def test_a_value_that_changes_back_becomes_current_again(book, saved):
    for value in "121":
        assert balance(book.import_file(path=saved("f.csv", table(f"a,{value}")))) == (1, 0, 0)
        assert values(book) == {"a": value}
    assert book.import_file(path=saved("f.csv", table("a,1"))).id is None


def test_a_newer_value_from_elsewhere_is_not_overwritten(book, saved):
    source = saved("f.csv", table("a,1", "a,2", "a,1"))
    assert balance(book.import_file(path=source)) == (3, 0, 0)
    book.record_fact(key="a", value="newer")
    assert balance(book.import_file(path=source)) == (0, 3, 0) and values(book) == {"a": "newer"}


def test_a_renamed_copy_adds_nothing_and_another_file_does_not_collide(book, saved):
    book.import_file(path=saved("one/f.csv", table("a,1", "b,secret", "c,3")))
    book.erase(key="b")
    copy = saved("copy.csv", table("a,1", "b,secret", "c,3"))
    assert balance(book.import_file(path=copy)) == (0, 2, 1)
    other = saved("two/f.csv", table("x,1", "y,2", "z,3"))
    assert balance(book.import_file(path=other)) == (3, 0, 0)


def test_transcripts_of_one_name_get_episodes_of_their_own(book, saved):
    book.import_file(path=saved("a/chat.json", chat("Hi", "one", "two")))
    assert book.import_file(path=saved("b/chat.json", chat("Hi", "one", "three"))).imported == 3
    assert book.import_file(path=saved("b/chat.json", chat("Bye", "four"))).imported == 2
    grown = saved("renamed.json", chat("Hi", "one", "two", "more"))
    assert balance(book.import_file(path=grown)) == (1, 3, 0)
    episodes = {one.episode for one in book.list_episodes().items}
    assert episodes == {"chat", "chat (2)", "chat (3)"}


def test_rows_added_away_from_an_erased_place_are_imported(book, path, saved):
    book.import_file(path=saved("f.csv", table("a,1", "b,secret", "c,3")))
    book.erase(key="b")
    report = book.import_file(path=saved("f.csv", table("a,1", "", "b,secret", "c,3", "d,4")))
    assert balance(report) == (1, 2, 1) and report.skips.items[0].place == "line 4"
    assert b"secret" not in raw_bytes(path)


@pytest.mark.parametrize(
    "rows", [("new,0", "a,1", "b,secret"), ("a,1", "new,0", "b,secret"), ("b,secret", "new,0")]
)
def test_a_shifted_source_stops_and_asks(book, path, saved, rows):
    book.import_file(path=saved("f.csv", table("a,1", "b,secret")))
    book.erase(key="b")
    with pytest.raises(tallybook.Conflict, match="--if-shifted"):
        book.import_file(path=saved("f.csv", table(*rows)), skip_invalid=True)
    assert values(book) == {"a": "1"} and b"secret" not in raw_bytes(path)


def test_the_answers_to_a_shift(book, saved):
    book.import_file(path=saved("f.csv", table("a,1", "b,secret")))
    book.erase(key="b")
    book.import_file(path=saved("f.csv", table("a,1", "b,secret", "c,3")), if_shifted="same-places")
    assert values(book) == {"a": "1", "c": "3"}
    book.import_file(path=saved("f.csv", table("a,1", "d,4", "c,3")), if_shifted="import-all")
    book.import_file(path=saved("f.csv", table("e,5", "a,1", "d,4", "c,3")))
    assert sorted(values(book)) == ["a", "c", "d", "e"]


def test_a_moved_source_with_nothing_left_to_compare_asks(book, saved):
    book.import_file(path=saved("f.csv", table("a,secret")))
    book.erase(key="a")
    with pytest.raises(tallybook.Conflict, match="may be a copy"):
        book.import_file(path=saved("g.csv", table("a,secret")))
    assert book.import_file(path=saved("h.csv", table("x,1", "y,2"))).imported == 2


def test_a_repeated_memory_is_held_once_and_stays_erased(book, saved):
    source = saved("m.csv", "text\nsecret one\nother\nsecret one\n")
    assert balance(book.import_file(path=source)) == (2, 1, 0)
    book.erase(text="secret")
    assert balance(book.import_file(path=source)) == (0, 1, 2)


def test_an_erased_record_that_was_here_before_the_import_does_not_return(book, saved):
    book.remember(text="secret one")
    source = saved("m.csv", "text\nsecret one\nother\n")
    assert balance(book.import_file(path=source)) == (1, 1, 0)
    book.erase(text="secret")
    with pytest.raises(tallybook.Conflict):
        book.import_file(path=source)


@pytest.mark.parametrize("seed", range(12))
def test_no_edit_of_the_source_brings_an_erased_row_back(book, saved, seed):
    chance, rows, erased = random.Random(seed), [f"k{n},v{n}" for n in range(4)], set()
    for step in range(4, 14):
        try:
            balance(book.import_file(path=saved("f.csv", table(*rows))))
        except tallybook.Conflict:
            assert erased
        held = values(book)
        assert erased.isdisjoint(held)
        assert erased or {row.split(",")[0] for row in rows} <= held.keys()
        action, position = chance.random(), chance.randrange(len(rows))
        if action < 0.2 and held:
            erased.add(key := chance.choice(sorted(held)))
            book.erase(key=key)
        elif action < 0.7:
            rows.insert(chance.choice([position, len(rows)]), f"k{step},v{step}")
        elif action < 0.8:
            chance.shuffle(rows)
        elif len(rows) > 1:
            del rows[position]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"key": "k", "value": NaN}', "NaN"),
        ('{"key": "k", "value": 1e999}', "infinity"),
        ('{"key": "k", "value": 1, "confidence": 2}', "confidence"),
        ('{"key": "k", "value": 1, "source_class": "rumour"}', "source_class"),
        ('{"key": "k", "value": 1, "value": 2}', "twice"),
        ('{"key": "k", "value": 1, "valid_from": "soon"}', "not a time"),
        ('{"key": "k", "value": 1, "valid_to": "2001-01-01"}', "before it begins"),
        ('{"key": "' + "k" * 1001 + '", "value": 1}', "1,000"),
        ('{"key": "k", "value": ' + "[" * 70 + "]" * 70 + "}", "deeper"),
        ('{"key": "k", "value": ' + "[" * 99_999, "nested"),
        ('{"text": "' + "x" * 2**20 + '"}', "1 MiB"),
        ('{"key": "k"}', "no `value`"),
        ('{"key": "k", "val', "not valid JSON"),
        ("7", "not a JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_record_stops_it_or_is_skipped(book, saved, line, cause):
    source = saved("f.jsonl", f'{{"key": "a", "value": 1}}\n{line}\n{{"key": "b", "value": 2}}')
    with pytest.raises(tallybook.InvalidInput, match=f"f.jsonl, line 2: .*{cause}"):
        book.import_file(path=source)
    assert book.verify().events == 1
    report = book.import_file(path=source, skip_invalid=True)
    assert balance(report) == (2, 0, 1) and report.skips.items[0].place == "line 2"
    assert book.verify().verdict == "pass"


def test_skips_are_a_page(book, saved):
    source = saved("f.csv", table(*["k"] * 1_200))
    assert book.import_file(path=source, skip_invalid=True).skips.next_offset == 1_000
    rest = book.import_file(path=source, skip_invalid=True, dry_run=True, offset=1_000).skips
    assert (len(rest.items), rest.items[0].place, rest.next_offset) == (200, "line 1002", None)


def test_a_dry_run_and_an_interrupted_import_write_nothing(book, saved):
    source = saved("f.csv", table(*(f"k{n},v" for n in range(2_600))))

    def interrupt(work, done, total):
        if done == 2_500:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listening(interrupt):
        book.import_file(path=source)
    assert book.import_file(path=saved("g.csv", table("a,1")), dry_run=True).imported == 1
    report = book.verify()
    assert (report.verdict, report.events) == ("pass", 1)


def test_the_sources_path_can_be_erased(book, path, saved):
    source = saved("marguerite.csv", table("a,1"))
    book.import_file(path=source)
    assert book.erase(text="marguerite").counts == {"note": 1}
    assert b"marguerite" not in raw_bytes(path) and book.import_file(path=source).id is None


def test_what_is_no_source(book, path, saved):
    with pytest.raises(tallybook.NotFound):
        book.import_file(path=path.with_name("absent"))
    with pytest.raises(tallybook.InvalidInput, match="ledger itself"):
        book.import_file(path=path)
    with pytest.raises(tallybook.Conflict), book.batch():
        book.import_file(path=saved("f.csv", table("a,1")))


def test_a_refused_import_makes_no_ledger(path, saved):
    done = cli("import", saved("f.csv", table("a,1", "b")), "--db", path)
    assert done.returncode == 2 and "line 3" in done.stderr and not path.exists()


def test_a_ledgers_export_goes_into_a_new_file(book, path, saved):
    book.record_fact(key="a", value="1")
    export, copy = saved("e.jsonl", cli("export", "--db", path).stdout), path.with_name("copy.db")
    with pytest.raises(tallybook.InvalidInput, match="new file"):
        book.import_file(path=export)
    assert cli("import", export, "--db", copy).returncode == 0
    with tallybook.open(copy, read_only=True) as copied:
        assert copied.current().items[0].id == book.current().items[0].id
