import json
from contextlib import closing

import apsw
import pytest

from support import check, cli, codes, raw_bytes, sql

PHONE = "555-0142"
TOMBSTONE = "UPDATE fact_ledger SET erased = 1, value = '', reason = 'gdpr' WHERE "


@pytest.fixture
def source(sample):
    return sample("memory3l-sample.db")


def test_current_values_and_histories_are_the_sources(book, source, sample):
    book.import_file(path=source)
    expected = json.loads(sample("memory3l-sample.expected.json").read_text("utf-8"))["episodes"]
    assert {one.episode for one in book.list_episodes().items} == set(expected)
    for run, answers in expected.items():
        current = {fact.key: fact.value for fact in book.current(run=run).items}
        assert current == {one["slot"]: one["value"] for one in answers["current"]["values"]}
        for key, history in answers["history"].items():
            values = [one["value"] for one in history["history"] if not one["erased"]]
            assert [fact.value for fact in book.history(key=key, run=run).items] == values


def test_the_only_finding_is_the_statement_that_the_source_missed(book, source):
    book.import_file(path=source)
    report = book.verify(probe=[PHONE])
    assert len(report.checks) == 8 and all(one.examined for one in report.checks)
    assert codes(report) == {"uncaptured_statement"}
    (finding,) = check(report, "completeness").findings
    assert "report format" in finding.found


def test_the_erased_number_is_left_out_and_reported(book, path, source):
    report = book.import_file(path=source)
    assert [one.place for one in report.skips.items] == [
        "summary support/ines/s004@6c8564",
        "index entry support/ines/idx009@794f3c",
    ]
    assert report.erased == book.tombstones().total == 1
    assert PHONE.encode() not in raw_bytes(path)


def test_facts_cite_their_turns_and_name_the_import(book, source):
    book.import_file(path=source)
    (fact,) = book.current(run="support/ines", key="city").items
    assert [book.explain(id=one).record.text for one in fact.evidence] == ["I moved to Ghent."]
    assert fact.sources[0].startswith("import:memory3l:r")
    assert fact.valid_from.isoformat() == "2026-12-25T05:24:52.446584+00:00"
    assert "Starter" not in book.context(run="support/ines", episode="support/ines").text


def test_the_source_is_unchanged_and_nothing_is_left_beside_it(book, source):
    before = source.read_bytes()
    book.import_file(path=source)
    assert source.read_bytes() == before and list(source.parent.iterdir()) == [source]


def test_a_moved_copy_adds_nothing(book, source):
    first, size = book.import_file(path=source), book.verify().events
    again = book.import_file(path=source.rename(source.with_name("other.db")))
    assert (again.id, again.already_present) == (None, first.imported)
    assert book.verify().events == size


def test_other_copies_of_the_number_stay_out(book, path, source):
    sql(source, "UPDATE raw_records SET agent_msg = 'Ring ５５５ 0142' WHERE turn_index = 13")
    sql(
        source,
        "INSERT INTO sliding_window (episode_id, position, reference_id, user_msg, agent_msg, "
        "turn_index, timestamp) "
        "VALUES ('support/ines', 9, 'support/ines/raw003@80ad77', ?, '', 3, 1)",
        f"My phone is {PHONE}",
    )
    assert book.import_file(path=source).skipped == 4
    assert check(book.verify(probe=[PHONE]), "deletion").status == "pass"


def test_a_mention_in_another_episode_is_a_warning(book, source):
    sql(source, "UPDATE raw_records SET agent_msg = ? WHERE user_msg LIKE '%Tromsø%'", PHONE)
    book.import_file(path=source)
    assert codes(book.verify(), "deletion") == {"mention_remains"}


def test_what_the_source_erases_later_is_erased_here(book, path, source):
    reply = "UPDATE raw_records SET agent_msg = ? WHERE reference_id LIKE ?"
    sql(source, reply, "Lindqvist it is", "project/heron/raw009%")
    sql(source, reply, "Ask Tomas Lindqvist", "project/heron/raw010%")
    book.import_file(path=source)
    sql(source, TOMBSTONE + "slot = 'reviewer'")
    sql(source, "DELETE FROM raw_records WHERE reference_id LIKE 'project/heron/raw009%'")
    assert book.import_file(path=source).counts == {"tombstone": 1}
    assert b"Lindqvist" not in raw_bytes(path)
    assert book.import_file(path=source).id is None and book.verify().verdict != "fail"


def test_a_legal_hold_outranks_the_sources_erasure(book, source):
    book.import_file(path=source)
    book.hold(key="reviewer", reason="case 12")
    sql(source, TOMBSTONE + "slot = 'reviewer'")
    assert any("legal hold" in one.reason for one in book.import_file(path=source).skips.items)
    assert book.current(run="project/heron", key="reviewer").total == 1
    assert book.verify().verdict != "fail"


def test_an_erased_newest_value_does_not_bring_back_the_older(book, source):
    sql(source, TOMBSTONE + "value = 'Ghent'")
    book.import_file(path=source)
    assert not book.current(run="support/ines", key="city").items
    assert [one.value for one in book.history(run="support/ines", key="city").items] == ["Porto"]
    assert book.verify().verdict == "warn"


def test_what_was_erased_here_stays_erased(book, path, source):
    book.import_file(path=source)
    book.erase(key="destination", run="trip")
    assert book.import_file(path=source).imported == 0
    assert "Tromsø".encode() not in raw_bytes(path)


def test_an_older_file_without_the_erasure_columns(book, source):
    sql(source, "DELETE FROM fact_ledger WHERE erased")
    for column in ("erased", "residual_mentions"):
        sql(source, f"ALTER TABLE fact_ledger DROP COLUMN {column}")
    assert book.import_file(path=source).counts["fact"] == 24


def test_writes_that_are_still_in_the_sources_wal_are_read(book, source):
    with closing(apsw.Connection(str(source))) as writer:
        writer.execute("UPDATE fact_ledger SET value = 'Bodø' WHERE slot = 'destination'")
        book.import_file(path=source)
    assert book.current(run="trip", key="destination").items[0].value == "Bodø"


def test_the_command(path, source):
    dry = cli("import", source, "--db", path, "--dry-run", "--from", "memory3l")
    assert "Nothing was written" in dry.stdout and not path.exists()
    done = cli("import", source, "--db", path)
    assert "124 read from memory3l = 122 imported + 0 already present + 2 skipped" in done.stdout
    assert "idx009" in done.stdout and PHONE not in done.stdout
    assert json.loads(cli("verify", "--db", path, "--json").stdout)["verdict"] == "warn"
