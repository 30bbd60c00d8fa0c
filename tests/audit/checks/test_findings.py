"""Findings that need no tampering: what an honest ledger can get wrong."""

import json

import apsw
import pytest

import tallybook
from support import ROOT, check, codes, sql, verify
from support.ledgers import copy_file, faulty_writer, recompute
from tallybook.audit.checks.provenance import Provenance
from tallybook.ledger.base import clock
from tallybook.ledger.base.errors import tampered
from tallybook.ledger.kinds.control import ErasureBody
from tallybook.ledger.kinds.records import FactBody


def only_finding(book, code, **options):
    report = book.verify(**options)
    assert codes(report) == {code}
    (finding,) = (finding for one in report.checks for finding in one.findings)
    assert report.verdict == finding.severity
    return finding


def test_a_new_ledger_passes_with_empty_checks(book):
    report = book.verify()
    assert report.verdict == "pass"
    assert [one.status for one in report.checks] == ["pass"] * 3 + ["empty"] * 5


@pytest.mark.parametrize(
    "subset",
    [{"episode": "e1 "}, {"user": "Ana"}, {"project": "x"}, {"project": "other", "user": "ana"}],
)
def test_an_unknown_name_is_an_error(healthy, subset):
    with pytest.raises(tallybook.NotFound):
        verify(healthy.path, **subset)


def test_a_subset_reports_only_its_own_warnings(healthy):
    with tallybook.open(healthy.path) as book:
        book.record_turn(episode="e2", project="other", user="bo", text="My city is Lima.")
        verdicts = {
            str(subset): book.audit(**subset).verdict
            for subset in (
                {},
                {"user": "bo"},
                {"user": "ana"},
                {"project": "default"},
                {"episode": "e1"},
                {"episode": "e2"},
            )
        }
        assert list(verdicts.values()) == ["warn", "warn", "pass", "pass", "pass", "warn"]
        assert "2 events" in book.audit(episode="e2").covers
        summary = book.audit_summary(limit=1, offset=1)
        assert (summary.total, summary.items[0].episode, summary.items[0].verdict) == (
            2,
            "e2",
            "warn",
        )


def test_the_books_balance_with_each_record_in_the_first_state_that_fits(book):
    def fact(key, **more):
        return book.record_fact(key=key, value=1, sources=["x"], **more)

    book.retract(id=fact("a").id)
    fact("a")
    fact("b", valid_from="2020-01-01", valid_to="2021-01-01")
    fact("b", valid_from="2022-01-01", valid_to="2023-01-01")
    fact("future", valid_from="2999-01-01")
    book.erase(ids=[fact("c").id])
    first = book.record_summary(text="one")
    book.record_summary(text="two", covers=[first.id])
    result = check(book.verify(), "conservation")
    assert result.status == "pass"
    assert result.counts == {
        "recorded": 8,
        "erased": 1,
        "retracted": 1,
        "superseded": 2,
        "expired": 1,
        "live": 3,
    }


@pytest.mark.causes("summary_dropped_fact")
def test_a_summary_that_drops_a_current_fact(book):
    fact = book.record_fact(key="city", value="Porto", sources=["form"])
    first = book.record_summary(text="Lives in Porto.", carries=[fact.id])
    second = book.record_summary(text="Lives somewhere.", covers=[first.id])
    assert only_finding(book, "summary_dropped_fact").ids == [second.id, fact.id]
    book.record_summary(text="Still in Porto.", covers=[second.id], carries=[fact.id])
    assert book.verify().verdict == "pass"


@pytest.mark.causes("stale_summary")
def test_a_summary_with_a_superseded_value_and_no_current_one(book):
    old = book.record_fact(key="city", value="Porto", sources=["form"])
    summary = book.record_summary(text="Lives in Porto.", carries=[old.id])
    new = book.record_fact(key="city", value="Ghent", sources=["form"])
    assert book.verify().verdict == "pass"
    book.retract(id=new.id)
    assert only_finding(book, "stale_summary").ids == [summary.id, old.id]


def test_values_left_out_of_the_context_are_counted_and_sampled(book):
    with book.batch():
        for number in range(1100):
            book.record_fact(key=f"k{number}", value=number, sources=["x"])
    result = check(book.verify(), "reachability")
    assert (result.status, result.examined) == ("pass", 1000)
    assert result.counts["in_context"] + result.counts["left_out"] == 1100
    assert "1,000 of 1,100" in result.notes[0]


@pytest.mark.parametrize(
    ("value", "is_stated"),
    [
        ("4417", True),
        (4417, True),
        ({"n": 4417}, True),
        (True, True),
        pytest.param("441", False, marks=pytest.mark.causes("value_not_in_evidence")),
        (4418, False),
    ],
)
def test_a_value_must_occur_in_its_evidence(book, value, is_stated):
    turn = book.record_turn(episode="e", role="tool", text="locker 4417 assigned")
    book.record_fact(key="locker", value=value, evidence=[turn.id])
    assert codes(book.verify()) == (set() if is_stated else {"value_not_in_evidence"})


@pytest.mark.causes("unsupported_claim")
def test_an_unsupported_claim_can_be_retracted_or_dismissed(book):
    book.record_fact(key="seen", value=1, source_class="tool_observed")
    first, _ = (book.record_fact(key=key, value=1) for key in "ab")
    book.retract(id=first.id)
    book.dismiss(finding=only_finding(book, "unsupported_claim").id, reason="known")
    result = check(book.verify(), "provenance")
    assert (result.status, result.dismissed, result.findings_total) == ("pass", 1, 0)


def test_a_failure_cannot_be_dismissed(book):
    fact = book.record_fact(key="a", value=1)
    with pytest.raises(tallybook.InvalidInput, match="not a warning"):
        book.dismiss(finding=f"unreachable:{fact.id}", reason="please")


@pytest.mark.causes("blanket_citation")
def test_many_facts_citing_one_large_batch(book):
    turns = [book.record_turn(episode="e", role="tool", text=f"reading {n}").id for n in range(10)]
    for number in range(10):
        assert book.verify().verdict == "pass"
        book.record_fact(key=f"k{number}", value=number, evidence=turns)
    assert len(only_finding(book, "blanket_citation").ids) == 10


def test_findings_are_paged(book):
    facts = [book.record_fact(key=f"k{n}", value=n).id for n in range(5)]
    result = check(book.verify(limit=2, offset=3), "provenance")
    assert (result.findings_total, [one.ids[0] for one in result.findings]) == (5, facts[3:])


@pytest.mark.causes("uncaptured_statement", "below_minimum")
def test_an_uncaptured_statement_and_the_minimum(book):
    book.record_turn(
        episode="e", text="My city is Porto.", facts=[{"key": "city", "value": "Porto"}]
    )
    book.record_turn(episode="e", text="As I said, my city is Porto.")
    book.record_turn(episode="e", role="assistant", text="My name is Robo.")
    turn = book.record_turn(episode="e", text="I changed my report format to CSV.")
    finding = only_finding(book, "uncaptured_statement")
    assert finding.ids == [turn.id]
    assert "report format = CSV" in finding.found
    assert book.verify(min_completeness=0.5).verdict == "warn"
    assert "below_minimum" in codes(book.verify(min_completeness=0.9))
    book.record_fact(key="format", value="csv", evidence=[turn.id])
    assert book.verify(min_completeness=1).verdict == "pass"


def test_another_users_fact_captures_nothing(book):
    book.record_fact(key="city", value="Porto", user="bo", sources=["form"])
    book.record_turn(episode="e", user="ana", text="My city is Porto.")
    assert only_finding(book, "uncaptured_statement")


@pytest.mark.parametrize(
    ("text", "is_met"),
    [
        (json.dumps([{"key": "city", "value": "Ghent", "user": "ana"}, {"key": "plan"}]), True),
        ('{"key": "city"}\r\n{"key": "seat", "value": "aisle"}\r\n', True),
        ('\ufeff{"city": "Ghent"}', True),
        ("Key;Value\ncity;Ghent\n", True),
        ("city = Ghent\n", True),
        pytest.param('{"city": "Porto"}', False, marks=pytest.mark.causes("expected_missing")),
        ('[{"key": "phone"}]', False),
        ('[{"key": "city", "user": "bo"}]', False),
    ],
)
def test_expected_facts(healthy, tmp_path, text, is_met):
    (tmp_path / "expected").write_bytes(text.encode())
    assert codes(verify(healthy.path, expect=tmp_path / "expected")) == (
        set() if is_met else {"expected_missing"}
    )


@pytest.mark.parametrize("text", ["", "[]", "[1]", '[{"kee": 1}]', "{broken", "a,b\n1,2"])
def test_a_bad_list_of_expected_facts_is_an_error(healthy, tmp_path, text):
    (tmp_path / "expected").write_text(text)
    with pytest.raises(tallybook.InvalidInput):
        verify(healthy.path, expect=tmp_path / "expected")


@pytest.mark.causes("unanchored", "erased_elsewhere")
def test_a_copy_is_unanchored_and_shows_what_was_erased_since(healthy, tmp_path):
    copy = copy_file(healthy.path, tmp_path / "copy.db")
    assert codes(verify(copy)) == {"unanchored"}
    with tallybook.open(healthy.path) as book:
        book.erase(key="plan")
    assert codes(verify(copy)) == {"unanchored", "erased_elsewhere"}


@pytest.mark.parametrize("change", ["projections = 0", "unicode = '1.0.0'"])
@pytest.mark.causes("projection_version")
def test_projections_of_another_version_warn_and_are_remade(healthy, change):
    sql(healthy.path, f"UPDATE projection_versions SET {change}")
    assert codes(verify(healthy.path)) == {"projection_version"}
    with tallybook.open(healthy.path) as book:
        assert book.recall(query="tea", user="ana").items[0].id == healthy.memory.id
        book.remember(text="new")
        assert book.verify().verdict == "pass"


def test_a_false_version_does_not_hide_an_edit(healthy):
    sql(healthy.path, "DELETE FROM records WHERE seq = ?", healthy.plan.seq)
    sql(healthy.path, "UPDATE projection_versions SET unicode = '1.0.0'")
    assert verify(healthy.path).verdict == "fail"
    sql(healthy.path, "UPDATE projection_versions SET projections = 0")
    with tallybook.open(healthy.path, read_only=True) as book:
        assert book.current(user="ana", key="plan").total == 1


@pytest.mark.causes("foreign_table")
def test_a_foreign_table_warns(healthy):
    sql(healthy.path, "CREATE TABLE mine AS SELECT * FROM bodies")
    assert codes(verify(healthy.path)) == {"foreign_table"}


@pytest.mark.causes("time_backwards")
def test_time_running_backwards(healthy):
    with faulty_writer(healthy.path) as transaction:
        signer = transaction.signer
    sql(healthy.path, "UPDATE events SET recorded_at = 5 WHERE seq = ?", healthy.seat.seq)
    recompute(healthy.path, signer)
    assert codes(verify(healthy.path), "chain") == {"time_backwards"}


@pytest.mark.causes("malformed_event")
def test_a_signed_event_that_is_malformed(healthy):
    with faulty_writer(healthy.path) as transaction:
        signer = transaction.signer
    sql(healthy.path, "UPDATE bodies SET body = '[]' WHERE seq = ?", healthy.plan.seq)
    recompute(healthy.path, signer)
    assert "malformed_event" in codes(verify(healthy.path), "chain")


@pytest.mark.causes("ambiguous_name")
def test_a_key_filed_under_a_second_slot(healthy):
    with faulty_writer(healthy.path) as transaction:
        body = FactBody(key="plan", value="Team", user="ana", sources=["x"])
        transaction.append(
            body, scope=transaction.header(healthy.plan.seq).scope, slot=transaction.size + 1
        )
    assert "ambiguous_name" in codes(verify(healthy.path), "conservation")


@pytest.mark.causes("dependent_survives")
def test_a_summary_that_outlives_what_it_carries(healthy):
    with faulty_writer(healthy.path) as transaction:
        fact = transaction.event(healthy.ghent.seq)
        transaction.append(ErasureBody(selectors=(), counts={}), links={"erases": [fact.seq]})
    assert "dependent_survives" in codes(verify(healthy.path), "deletion")


@pytest.mark.causes("erasure_unfinished", "erasure_abandoned")
def test_an_unfinished_erasure_warns_and_then_fails(healthy, monkeypatch):
    monkeypatch.setattr("tallybook.memory.erasure.completion.finish", lambda store: "it crashed")
    with tallybook.open(healthy.path) as book:
        assert book.erase(key="plan").status == "unfinished"
    assert codes(verify(healthy.path)) == {"erasure_unfinished"}
    later = clock.now() + clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    assert codes(verify(healthy.path)) == {"erasure_abandoned"}


@pytest.mark.causes("probe_in_record")
def test_probes_match_whole_words_in_any_field(book):
    memory = book.remember(text="order 144170", metadata={"to": ["Zoë  Varga"]})
    assert book.verify(probe=["4417", "events"]).verdict == "pass"
    finding = only_finding(book, "probe_in_record", probe=["ZOE VARGA"])
    assert finding.ids == [memory.id]
    assert "varga" not in str(finding).lower()


@pytest.mark.causes("probe_in_bytes")
def test_a_probe_finds_bytes_that_another_program_left(healthy):
    db = apsw.Connection(str(healthy.path))
    db.pragma("secure_delete", "OFF")
    db.execute("CREATE TABLE t AS SELECT 'call 555-0142 now'; DROP TABLE t")
    db.close()
    with tallybook.open(healthy.path) as book:
        assert only_finding(book, "probe_in_bytes", probe=["555-0142"])
        book.rebuild()
        assert book.verify(probe=["555-0142"]).verdict == "pass"


@pytest.mark.causes("could_not_check")
def test_only_runs_the_named_checks_and_never_passes_damage(healthy):
    report = verify(healthy.path, only=["chain"])
    assert [one.id for one in report.checks] == ["chain"]
    assert "Not run: anchor" in report.covers
    sql(healthy.path, "UPDATE bodies SET body = '{}' WHERE seq = ?", healthy.memory.seq)
    assert codes(verify(healthy.path, only=["provenance"])) == {"could_not_check"}


@pytest.mark.causes("not_proved")
def test_an_episodes_audit_names_a_record_that_it_cannot_prove(book, path):
    turn = book.record_turn(episode="e1", text="Hello", reply="Hi")
    assert book.verify(episode="e1").verdict == "pass"
    sql(path, "UPDATE bodies SET body = replace(body, 'Hello', 'Hullo') WHERE seq = ?", turn.seq)
    assert "not_proved" in codes(verify(path, episode="e1"), "chain")


def test_a_finding_gives_an_errors_whole_cause_and_none_of_its_advice(healthy, monkeypatch):
    def fail(self):
        raise tampered("The ledger at J. Doe/book.db is damaged")

    monkeypatch.setattr(Provenance, "finish", fail)
    (finding,) = check(verify(healthy.path), "provenance").findings
    assert finding.found == "The ledger at J. Doe/book.db is damaged"


def test_only_a_stored_table_is_said_to_have_gone_unsearched(path):
    note = "Projections of another version were not searched."
    copy_file(ROOT / "tests" / "fixtures" / "format-1.db", path)
    deletion = check(verify(path), "deletion")
    assert (deletion.examined > 0, note in deletion.notes) == (True, False)
    sql(path, "UPDATE projection_versions SET projections = 0")
    assert note in check(verify(path), "deletion").notes
