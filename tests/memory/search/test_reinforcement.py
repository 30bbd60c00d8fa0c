from datetime import UTC, datetime, timedelta

import pytest

import tallybook
from support import codes, sql, verify
from tallybook.exchange.ledgers.importing import import_ledger


def in_days(days):
    return datetime.now(UTC) + timedelta(days)


def ids(book, query, **arguments):
    return [hit.id for hit in book.recall(query=query, **arguments).items]


@pytest.fixture
def notes(book):
    texts = ("deploy with the canary", "deploy by hand", "rollback needs approval")
    return [book.remember(text=text).id for text in texts]


def test_use_moves_a_record_up_or_down(book, notes):
    longer, shorter, _ = notes
    assert ids(book, "deploy") == [shorter, longer]
    helped = book.reinforce(ids=[longer])
    book.reinforce(ids=[longer])
    assert ids(book, "deploy") == [longer, shorter]
    assert "has helped before" in book.recall(query="deploy").items[0].reasons
    assert ids(book, "deploy", known_at=int(helped.id[1:].split("-")[0]) - 1) == [shorter, longer]
    book.reinforce(ids=[longer], helpful=False)
    assert ids(book, "deploy") == [shorter, longer]
    assert ids(book, "rollback") == notes[2:]


def test_records_used_together_are_recalled_together_until_the_link_fades(book, notes):
    canary, _, rollback = notes
    book.reinforce(ids=[canary, rollback])
    once = book.recall(query="canary").items[1]
    assert (once.id, once.reasons[0]) == (rollback, "was used together with a match")
    book.reinforce(ids=[canary, rollback])
    assert book.recall(query="canary").items[1].score > once.score
    assert ids(book, "canary", as_of=in_days(60)) == [canary]
    assert ids(book, "rollback", as_of=in_days(6000)) == [rollback]


def test_enough_use_lasts(book, notes):
    tiers = [book.reinforce(ids=notes[::2]).records[0].tier for _ in range(5)]
    assert tiers == ["working", "session", "session", "session", "long_term"]
    later = book.recall(query="canary", as_of=in_days(300)).items
    assert [(hit.id, hit.tier) for hit in later] == [(one, "long_term") for one in notes[::2]]
    assert book.consolidation().links.items[0].lasting


def test_a_link_never_crosses_a_scope_or_a_filter(book, notes):
    private = book.remember(text="salary", user="bo")
    book.reinforce(ids=[notes[0], private.id])
    assert ids(book, "canary") == notes[:1]
    assert book.consolidation().links.total == 0
    assert ids(book, "canary", user="bo") == [notes[0], private.id]


def test_erasing_one_record_keeps_the_reinforcement_of_the_others(book, path, notes):
    private = book.remember(text="canary salary", user="bo")
    book.reinforce(ids=[private.id, notes[0], notes[2]])
    rows = sql(path, "SELECT * FROM uses WHERE target = ?", private.seq)
    assert book.erase(user="bo").total == 1
    assert ids(book, "canary", all_scopes=True) == notes[::2]
    assert book.verify(probe=["salary"]).verdict == "pass"
    sql(path, "INSERT INTO uses VALUES (?, ?, ?, ?)", *rows[0])
    assert "erased_rows_present" in codes(verify(path), "deletion")


def test_erasing_a_reinforcement_undoes_it(book, notes):
    book.erase(ids=[book.reinforce(ids=notes).id])
    assert ids(book, "canary") == notes[:1]
    assert book.verify().verdict == "pass"


def test_a_retry_writes_nothing(book, notes):
    first = book.reinforce(ids=notes, idempotency_key="k")
    assert book.reinforce(ids=notes, idempotency_key="k") == first
    with pytest.raises(tallybook.Conflict, match="other content"):
        book.reinforce(ids=notes, helpful=False, idempotency_key="k")


def test_bad_input_writes_nothing(book, notes):
    event = book.reinforce(ids=notes[:1]).id
    book.erase(ids=notes[2:])
    size = book.verify().events
    for arguments, error in (
        ({"ids": []}, tallybook.InvalidInput),
        ({"ids": [event]}, tallybook.InvalidInput),
        ({"ids": notes[:1], "at": in_days(9)}, tallybook.InvalidInput),
        ({"ids": [notes[0], "r99-00000000"]}, tallybook.NotFound),
        ({"ids": notes}, tallybook.Conflict),
    ):
        with pytest.raises(error):
            book.reinforce(**arguments)
    assert book.verify().events == size


def test_consolidation_reports_what_rose_faded_and_repeats(book, notes):
    for _ in range(2):
        book.reinforce(ids=notes[:1])
        book.reinforce(ids=notes[1:2], at=in_days(-35))
    copy = book.remember(text="A rollback needs approval.")
    for text in (
        "we do ship the app on every other Friday at 9",
        "we do not ship the app on every other Friday at 9",
    ):
        book.remember(text=text)
    report = book.consolidation()
    assert [(one.id, one.tier_before, one.tier) for one in report.rose.items] == [
        (notes[0], "working", "session")
    ]
    assert [one.id for one in book.consolidation(since=in_days(-30)).faded.items] == notes[1:2]
    assert [(one.id, one.earlier_id) for one in report.duplicates.items] == [(copy.id, notes[2])]
    assert report.tiers == {"working": 4, "session": 2, "long_term": 0}
    assert book.memories(as_of=in_days(9000)).total == 6


def test_use_survives_an_export_and_an_import(book, notes, tmp_path):
    for _ in range(2):
        book.reinforce(ids=notes)
    book.erase(ids=[notes[1]], reason="r")
    book.export(file=tmp_path / "ledger.jsonl", format="ledger")
    import_ledger(tmp_path / "ledger.jsonl", tmp_path / "copy.db")
    with tallybook.open(tmp_path / "copy.db", read_only=True) as copy:
        hits = copy.recall(query="canary").items
        assert [(hit.id, hit.tier) for hit in hits] == [(one, "session") for one in notes[::2]]
        assert copy.verify().verdict != "fail"
