"""Each way of tampering fails the right check, and no read serves the false record."""

import contextlib

import msgspec
import pytest

import tallybook
from support import check, codes, rebuild_and_review, sql, verify
from support.ledgers import (
    copy_file,
    remake_under_another_key,
)
from support.tampering import FALSE, FAULTS, edited_and_rehashed


def everything_served(path, ids):
    """All that the reads give. A read that refuses gives nothing."""
    served = {}
    with tallybook.open(path, read_only=True) as book:
        reads = {
            "current": lambda: book.current(user="ana"),
            "city": lambda: book.current(user="ana", key="city"),
            "history": lambda: book.history(user="ana", key="city"),
            "temporal": lambda: book.temporal(user="ana"),
            "recall": lambda: book.recall(user="ana", query="city phone moved 555 hello"),
            "context": lambda: book.context(user="ana"),
            "events": lambda: book.events(),
            **{f"explain {one}": lambda one=one: book.explain(id=one) for one in ids},
            **{f"evidence {one}": lambda one=one: book.evidence(id=one) for one in ids},
        }
        for name, read in reads.items():
            with contextlib.suppress(tallybook.IntegrityError):
                served[name] = read()
    return served


@pytest.mark.parametrize("fault", FAULTS)
def test_tampering_fails_verify_and_is_never_served(healthy, fault):
    tamper, code = FAULTS[fault]
    tamper(healthy)
    report = verify(healthy.path)
    assert report.verdict == "fail"
    assert code in codes(report)
    assert len(report.checks) == 8
    served = everything_served(healthy.path, [healthy.ghent.id, healthy.phone.id, healthy.porto.id])
    for text in (msgspec.json.encode(served), msgspec.json.encode(report)):
        assert FALSE.encode() not in text
        assert b"555-0142" not in text
    if "city" in served:
        assert [fact.value for fact in served["city"].items] in (["Ghent"], [])
    assert "Hello there" not in str(served.get("recall")) + str(served.get("context"))


def test_a_healthy_ledger_has_no_finding(healthy):
    report = verify(healthy.path, probe=["555-0142"], min_completeness=1)
    assert [(one.id, one.status, one.findings) for one in report.checks] == [
        (name, "pass", [])
        for name in [
            "chain",
            "anchor",
            "replay",
            "conservation",
            "reachability",
            "provenance",
            "completeness",
            "deletion",
        ]
    ]
    assert all(one.examined for one in report.checks)


@pytest.mark.causes("rolled_back")
def test_an_older_copy_put_back_is_refused_until_adopted(healthy, tmp_path):
    older = copy_file(healthy.path, tmp_path / "older.db")
    with tallybook.open(healthy.path) as book:
        book.erase(key="plan")
    copy_file(older, healthy.path)
    assert codes(verify(healthy.path)) == {"rolled_back"}
    with tallybook.open(healthy.path) as book:
        for attempt in (lambda: book.current(user="ana"), lambda: book.remember(text="x")):
            with pytest.raises(tallybook.IntegrityError, match="tallybook adopt"):
                attempt()
        assert book.adopt(reason="put back on purpose").erased_again == 2
        assert book.current(user="ana", key="plan").items == []
        assert book.verify(probe=["Starter"]).verdict == "pass"


@pytest.mark.causes("forked", "replaced")
def test_a_fork_and_another_ledger_are_told_apart(healthy, tmp_path):
    fork = copy_file(healthy.path, tmp_path / "fork.db")
    for path in (healthy.path, fork, tmp_path / "other.db"):
        with tallybook.open(path) as book:
            book.remember(text=path.name)
    copy_file(fork, healthy.path)
    assert codes(verify(healthy.path)) == {"forked"}
    copy_file(tmp_path / "other.db", healthy.path)
    assert codes(verify(healthy.path)) == {"replaced"}


@pytest.mark.causes("key_not_accepted")
def test_a_remade_copy_is_refused_at_any_path(healthy, tmp_path):
    copy = copy_file(healthy.path, tmp_path / "copy.db")
    remake_under_another_key(copy)
    assert "key_not_accepted" in codes(verify(copy), "anchor")


def test_an_open_book_notices_edits_made_after_its_first_read(healthy):
    with tallybook.open(healthy.path) as book:
        assert book.current(user="ana", key="city").items[0].value == "Ghent"
        edited_and_rehashed(healthy)
        with pytest.raises(tallybook.IntegrityError):
            book.current(user="ana", key="city")
        assert book.verify().verdict == "fail"


@pytest.mark.parametrize("kept", [0.2, 0.5, 0.9])
def test_a_truncated_file_gives_findings(healthy, kept):
    data = healthy.path.read_bytes()
    healthy.path.write_bytes(data[: int(len(data) * kept)])
    assert check(verify(healthy.path), "chain").status == "fail"


@pytest.mark.parametrize(
    "fault",
    [
        "current value edited",
        "current fact deleted",
        "content deleted",
        "erased value put back",
        "link deleted",
        "index emptied",
    ],
)
def test_auditing_one_episode_finds_its_faults(healthy, fault):
    FAULTS[fault][0](healthy)
    assert verify(healthy.path, episode="e1").verdict == "fail"


@pytest.mark.parametrize(
    "fault",
    [
        name
        for name in FAULTS
        if name.startswith(("projection", "index", "link", "table", "erased value"))
    ],
)
def test_rebuild_repairs_what_is_derived(healthy, fault):
    FAULTS[fault][0](healthy)
    with tallybook.open(healthy.path) as book:
        rebuild_and_review(book)
        assert book.verify(probe=["555-0142"]).verdict == "pass"


def test_a_finding_names_a_record_whose_content_is_no_longer_json(healthy):
    sql(healthy.path, "UPDATE bodies SET body = '{' WHERE seq = ?", healthy.ghent.seq)
    (finding,) = check(verify(healthy.path), "chain").findings
    assert (finding.code, finding.ids) == ("wrong_commitment", [healthy.ghent.id])
