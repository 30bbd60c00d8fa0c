"""Each way of tampering fails the right check, and no read serves the false record."""

import contextlib

import msgspec
import pytest

import tallybook
from support import check, codes, sql, verify
from support.ledgers import (
    copy_file,
    delete_events,
    edit_body,
    recompute,
    remake_under_another_key,
)

FALSE = "Oslo"


def set_header(path, seq, column, expression):
    sql(path, f"UPDATE events SET {column} = {expression} WHERE seq = ?", seq)


def swap(path, first, second):
    for table in ("events", "bodies"):
        for old, new in ((first, -1), (second, first), (-1, second)):
            sql(path, f"UPDATE {table} SET seq = ? WHERE seq = ?", new, old)


def append_copy(path, seq):
    ((last,),) = sql(path, "SELECT max(seq) + 1 FROM events")
    for table in ("events", "bodies", "records"):
        for _, *cells in sql(path, f"SELECT * FROM {table} WHERE seq = ?", seq):
            sql(path, f"INSERT INTO {table} VALUES (?{', ?' * len(cells)})", last, *cells)
    return last


def put_back(h, row, seq=None):
    sql(h.path, "INSERT INTO bodies VALUES (?, ?, ?)", seq or row[0], *row[1:])


def forged(h):
    edit_body(h.path, append_copy(h.path, h.ghent.seq), "Ghent", FALSE)


def forged_and_rehashed(h):
    forged(h)
    recompute(h.path)


def edited_and_rehashed(h):
    edit_body(h.path, h.ghent.seq, "Ghent", FALSE)
    recompute(h.path)


def remade(h):
    edit_body(h.path, h.ghent.seq, "Ghent", FALSE)
    remake_under_another_key(h.path)


def salt_shifted(h):
    sql(
        h.path,
        "UPDATE bodies SET salt = CAST(salt || '{' AS BLOB), body = substr(body, 2) WHERE seq = ?",
        h.ghent.seq,
    )


def everything_of_a_value_edited(h):
    for record in (h.ghent, h.ghent_turn, h.ghent_summary):
        edit_body(h.path, record.seq, "Ghent", FALSE)


def episode_deleted(h):
    delete_events(
        h.path, *(seq for (seq,) in sql(h.path, "SELECT seq FROM records WHERE episode = 2"))
    )


def old_value_made_current(h):
    sql(h.path, "UPDATE records SET until = 9e18 WHERE seq = ?", h.porto.seq)
    sql(h.path, "UPDATE records SET until = 0 WHERE seq = ?", h.ghent.seq)


def erasure_seq(h):
    return int(h.erasure.id[1:].split("-")[0])


def drop_body(h, record):
    sql(h.path, "DELETE FROM bodies WHERE seq = ?", record.seq)


FAULTS = {
    "current value edited": (
        lambda h: edit_body(h.path, h.ghent.seq, "Ghent", FALSE),
        "wrong_commitment",
    ),
    "superseded value edited": (
        lambda h: edit_body(h.path, h.porto.seq, "Porto", FALSE),
        "wrong_commitment",
    ),
    "value changed to text found elsewhere": (
        lambda h: edit_body(h.path, h.ghent.seq, "Ghent", "Porto"),
        "wrong_commitment",
    ),
    "value, turn and summary edited together": (everything_of_a_value_edited, "wrong_commitment"),
    "turn edited": (
        lambda h: edit_body(h.path, h.ghent_turn.seq, "Ghent", FALSE),
        "wrong_commitment",
    ),
    "summary edited": (
        lambda h: edit_body(h.path, h.ghent_summary.seq, "Ghent", FALSE),
        "wrong_commitment",
    ),
    "bytes moved from body to salt": (salt_shifted, "wrong_commitment"),
    "current fact deleted": (
        lambda h: sql(h.path, "DELETE FROM events WHERE seq = ?", h.ghent.seq),
        "gap",
    ),
    "superseded fact deleted": (lambda h: delete_events(h.path, h.porto.seq), "gap"),
    "only fact of a key deleted": (lambda h: delete_events(h.path, h.plan.seq), "gap"),
    "episode deleted": (episode_deleted, "gap"),
    "last event deleted": (lambda h: delete_events(h.path, h.seat.seq), "head_mismatch"),
    "tail cut": (lambda h: delete_events(h.path, h.seat.seq, h.seat.seq - 1), "head_mismatch"),
    "cited turn deleted": (
        lambda h: delete_events(h.path, h.ghent_turn.seq),
        "evidence_unresolved",
    ),
    "uncited turn deleted": (lambda h: delete_events(h.path, h.small_talk.seq), "gap"),
    "summary deleted": (lambda h: delete_events(h.path, h.plain_summary.seq), "gap"),
    "content deleted": (lambda h: drop_body(h, h.ghent), "body_missing"),
    "versions swapped": (lambda h: swap(h.path, h.porto.seq, h.ghent.seq), "wrong_hash"),
    "old value postdated": (
        lambda h: set_header(h.path, h.porto.seq, "valid_from", "2e15"),
        "wrong_hash",
    ),
    "all times moved back": (
        lambda h: sql(h.path, "UPDATE events SET recorded_at = recorded_at - 31536e9"),
        "wrong_hash",
    ),
    "event replayed": (lambda h: append_copy(h.path, h.porto.seq), "wrong_hash"),
    "event forged": (forged, "wrong_hash"),
    "event forged and chained": (forged_and_rehashed, "head_mismatch"),
    "value edited and chain recomputed": (edited_and_rehashed, "head_mismatch"),
    "chain remade under another key": (remade, "forked"),
    "erased value put back": (lambda h: put_back(h, h.erased_rows[1]), "erased_body_present"),
    "erased turn put back": (lambda h: put_back(h, h.erased_rows[0]), "erased_body_present"),
    "erased turn put back under a new id": (
        lambda h: put_back(h, h.erased_rows[0], 999),
        "stray_body",
    ),
    "erasure deleted": (lambda h: delete_events(h.path, erasure_seq(h)), "body_missing"),
    "erasure's counts edited": (
        lambda h: edit_body(h.path, erasure_seq(h), ":1", ":0"),
        "wrong_commitment",
    ),
    "tree node edited": (
        lambda h: sql(h.path, "UPDATE tree SET hash = zeroblob(32)"),
        "tree_mismatch",
    ),
    "head deleted": (lambda h: sql(h.path, "DELETE FROM head"), "bad_head"),
    "signature edited": (
        lambda h: sql(
            h.path,
            "UPDATE head SET checkpoint = substr(checkpoint, 1, length(checkpoint) - 9) || ?",
            "AAAAAAA=\n",
        ),
        "bad_head",
    ),
    "projection hides a value": (
        lambda h: sql(h.path, "DELETE FROM records WHERE seq = ?", h.plan.seq),
        "unreachable",
    ),
    "projection loses a record": (
        lambda h: sql(h.path, "DELETE FROM records WHERE seq = ?", h.memory.seq),
        "unbalanced",
    ),
    "projection revives a value": (old_value_made_current, "projection_differs"),
    "projection moves a record": (
        lambda h: sql(h.path, "UPDATE records SET key = 'city' WHERE seq = ?", h.plan.seq),
        "projection_differs",
    ),
    "projection renames a scope": (
        lambda h: sql(
            h.path, "UPDATE scopes SET project = 'default', user = NULL WHERE user = 'bo'"
        ),
        "projection_differs",
    ),
    "link deleted": (
        lambda h: sql(h.path, "DELETE FROM links WHERE seq = ?", h.ghent.seq),
        "projection_missing",
    ),
    "index entry added": (
        lambda h: sql(
            h.path, "INSERT INTO search (rowid, text) VALUES (?, '555 0142')", h.phone.seq
        ),
        "erased_rows_present",
    ),
    "index emptied": (
        lambda h: sql(h.path, "INSERT INTO search (search) VALUES ('delete-all')"),
        "projection_missing",
    ),
    "index option switched off": (
        lambda h: sql(h.path, "INSERT INTO search (search, rank) VALUES ('secure-delete', 0)"),
        "projection_differs",
    ),
    "table dropped": (lambda h: sql(h.path, "DROP TABLE links"), "schema_differs"),
    "events dropped": (lambda h: sql(h.path, "DROP TABLE events"), "damaged_file"),
}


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


def test_a_fork_and_another_ledger_are_told_apart(healthy, tmp_path):
    fork = copy_file(healthy.path, tmp_path / "fork.db")
    for path in (healthy.path, fork, tmp_path / "other.db"):
        with tallybook.open(path) as book:
            book.remember(text=path.name)
    copy_file(fork, healthy.path)
    assert codes(verify(healthy.path)) == {"forked"}
    copy_file(tmp_path / "other.db", healthy.path)
    assert codes(verify(healthy.path)) == {"replaced"}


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
        book.rebuild()
        assert book.verify(probe=["555-0142"]).verdict == "pass"


def test_a_finding_names_a_record_whose_content_is_no_longer_json(healthy):
    sql(healthy.path, "UPDATE bodies SET body = '{' WHERE seq = ?", healthy.ghent.seq)
    (finding,) = check(verify(healthy.path), "chain").findings
    assert (finding.code, finding.ids) == ("wrong_commitment", [healthy.ghent.id])
