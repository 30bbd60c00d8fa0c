"""A faster audit catches each way of tampering, or says that it did not look there."""

import pytest

import tallybook
from support import check, cli, codes, sql, verify
from support.ledgers import copy_file, write_healthy
from support.tampering import FAULTS
from tallybook.audit.engine import CHECKS
from tallybook.audit.evidence import examination

# All that a part may miss: these edit only the projection rows of ana's older records.
ROWS_ONLY = {
    "projection hides a value",
    "projection loses a record",
    "projection revives a value",
    "projection moves a record",
    "link deleted",
}


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(examination, "is_quicker_in_part", lambda *_, **__: True)


def checkpoint_of(path):
    with tallybook.open(path) as book:
        return book.checkpoint().text


def failures(report):
    return {f.code for one in report.checks for f in one.findings if f.severity == "fail"}


def require_named(report):
    assert "Not looked at: the projection rows of the other" in report.covers
    assert "their projections" in report.caveat
    for format in ("text", "json", "junit", "html"):
        assert report.caveat in report.render(format)


@pytest.mark.parametrize("fault", FAULTS)
def test_tampering_with_what_is_examined_is_caught(path, as_if_large, fault):
    start, (tamper, code) = checkpoint_of(path), FAULTS[fault]
    tamper(write_healthy(path))
    assert code in failures(verify(path, since=start))
    user = "bo" if fault == "projection renames a scope" else "ana"
    assert code in failures(verify(path, user=user))


@pytest.mark.parametrize("fault", FAULTS)
def test_tampering_with_the_rest_is_caught_or_named(healthy, as_if_large, fault):
    start = checkpoint_of(healthy.path)
    with tallybook.open(healthy.path) as book:
        book.record_turn(episode="e3", text="Hello again.", user="cy")
    FAULTS[fault][0](healthy)
    for report in (verify(healthy.path, since=start), verify(healthy.path, user="cy")):
        if fault in ROWS_ONLY | {"projection renames a scope"}:
            require_named(report)
        elif fault == "index entry added" and "user 'cy'" in report.covers:
            assert "words added to the search index" in report.covers
        else:
            assert report.verdict == "fail"


@pytest.mark.parametrize("fault", FAULTS)
def test_one_check_alone_finds_what_it_finds_among_all(healthy, fault):
    FAULTS[fault][0](healthy)
    whole = verify(healthy.path)
    for name in (one.ID for one in CHECKS):
        alone = verify(healthy.path, only=[name])
        assert codes(alone) >= codes(whole, name) - {"damaged_file"}
        assert all(
            one.ID in alone.covers.partition("Not run:")[2] for one in CHECKS if name != one.ID
        )


def test_a_healthy_ledger_passes_and_the_report_counts_what_was_examined(healthy, tmp_path):
    (kept := tmp_path / "kept.txt").write_text(checkpoint_of(healthy.path), encoding="utf-8")
    assert (
        "the 0 events after the checkpoint, and 0 older" in verify(healthy.path, since=kept).covers
    )
    with tallybook.open(healthy.path) as book:
        facts = [{"key": "plan", "value": "Team"}]
        book.record_turn(episode="e3", text="My plan is Team.", user="ana", facts=facts)
    report = verify(healthy.path, since=kept)
    assert (report.verdict, check(report, "chain").examined) == ("pass", report.events)
    # The fact that it supersedes, and that one's turn.
    assert "the 2 events after the checkpoint, and 2 older" in report.covers
    assert f"the other {report.events - 4} events" in report.covers
    done = cli("verify", "--db", healthy.path, "--since", kept, "--strict")
    assert (done.returncode, report.caveat in done.stdout) == (0, True)


def test_a_checkpoint_that_the_ledger_does_not_extend_fails(healthy, tmp_path):
    older = copy_file(healthy.path, tmp_path / "older.db")
    with tallybook.open(healthy.path) as book:
        book.remember(text="Prefers rain")
    for start in (checkpoint_of(healthy.path), checkpoint_of(tmp_path / "another.db")):
        report = verify(older, since=start)
        assert check(report, "anchor").status == "fail"
        assert "examined too, because the ledger does not extend" in report.covers


def test_a_probe_is_looked_for_in_older_records_too(healthy):
    report = verify(healthy.path, since=checkpoint_of(healthy.path), probe=["Porto"])
    assert ("probe_in_record" in codes(report), report.caveat) == (True, None)


@pytest.mark.parametrize("more", [{"episode": "e1"}, {"only": ["chain"]}])
def test_since_is_refused_where_it_would_not_count(healthy, more):
    with pytest.raises(tallybook.InvalidInput, match="since"):
        verify(healthy.path, since=checkpoint_of(healthy.path), **more)


def test_a_user_of_a_small_ledger_is_audited_with_all_of_its_projections(healthy):
    sql(healthy.path, "DELETE FROM links WHERE seq = ?", healthy.ghent.seq)
    assert codes(verify(healthy.path, user="bo")) == {"projection_missing"}


def test_an_unknown_user_is_an_error(healthy, as_if_large):
    with pytest.raises(tallybook.NotFound):
        verify(healthy.path, user="nobody")
