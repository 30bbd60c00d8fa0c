"""An erasure reaches the log and each replica, and its receipt says how far it has got."""

import msgspec
import pytest

import tallybook
from support import codes, raw_bytes, sql
from tallybook.ledger.shared import reports

SECRET = "Her locker code is zebrafinch"


def proved(team, book, erasure):
    return tallybook.check_proof(proof=book.prove(id=erasure.id), key=team.shared.key).erasure


def states(erasure):
    return {one.name: one.state for one in erasure.replicas}


def test_an_erasure_reaches_the_log_and_every_replica(team):
    b, c = team.writer("b"), team.reader("c", read_only=True)
    memory = b.remember(text=SECRET)
    assert c.memories().total == 1
    erasure = team.a.erase(ids=[memory.id])
    assert team.sql("SELECT salt, body FROM {}.events WHERE seq = %s", memory.seq) == [(None, None)]
    first = tallybook.check_proof(proof=erasure.receipt, key=team.shared.key).erasure
    assert states(first) == {"a": "checked", "b": "lagging", "c": "lagging"}
    assert first.completed_by == team.a.replicas().this_replica
    assert [(one.kind, one.path) for one in first.copies] == [("shared_log", team.shared.log)]
    page = erasure.receipt.render(key=team.shared.key)
    assert "2 replicas may still hold them" in page and "own storage" in page

    for book, lagging in ((b, ["c"]), (c, [])):
        assert b"zebrafinch" in raw_bytes(book.file)
        assert book.memories().total == 0
        assert b"zebrafinch" not in raw_bytes(book.file)
        now = states(proved(team, team.a, erasure))
        assert [name for name, state in now.items() if state != "checked"] == lagging
    assert states(b.erasures().items[0].receipt) == dict.fromkeys("abc", "checked")
    for book in (team.a, b, c):
        assert codes(book.verify(probe=["zebrafinch"])) == set()
    assert team.a.checkpoint() == b.checkpoint() == c.checkpoint()


def test_a_replica_lags_until_its_bytes_are_really_gone(team):
    b, memory = team.writer("b"), team.a.remember(text=SECRET)
    with team.host("b").open(read_only=True)._store.read():
        erasure = team.a.erase(ids=[memory.id])
        assert b.memories().total == 0
        assert b"zebrafinch" in raw_bytes(b.file)
        assert states(proved(team, b, erasure))["b"] == "lagging"
    b._store.replica._tend_after = 0
    assert states(proved(team, b, erasure))["b"] == "checked"
    assert b"zebrafinch" not in raw_bytes(b.file)


def test_a_replica_that_joined_just_before_is_listed_and_a_later_one_is_not(team):
    team.reader("b")
    erasure = team.a.erase(ids=[team.fact.id])
    c = team.writer("c")
    assert states(proved(team, c, erasure)) == {"a": "checked", "b": "lagging"}
    assert b"Ghent" not in raw_bytes(c.file)


def test_the_database_cannot_say_that_a_replica_has_checked(team):
    b = team.reader("b")
    member = b._store.replica.member
    erasure = team.a.erase(ids=[team.fact.id])
    seq = int(erasure.id[1:].split("-")[0])
    ((digest,),) = sql(team.a.file, "SELECT hash FROM events WHERE seq = ?", seq)
    genuine = reports.signed(member, team.shared.ledger_id, seq, digest)
    other_history = reports.signed(member, team.shared.ledger_id, seq, bytes(32))
    for report in (bytes(64) + genuine[64:], other_history, b"\xff", genuine):
        assert states(proved(team, team.a, erasure))["b"] == "lagging"
        team.sql("UPDATE {}.reports SET report = %s WHERE replica = %s", report, member.replica)
        team.sql("UPDATE {}.head SET has_reports = true")
    assert states(proved(team, team.a, erasure))["b"] == "checked"


def test_a_receipt_cannot_leave_out_a_replica(team):
    team.reader("b")
    receipt = team.a.erase(ids=[team.fact.id]).receipt
    places = [n for n, one in enumerate(receipt.events) if '"replica",1' in one.header]
    assert len(places) == 3
    for place in places:
        bare = msgspec.structs.replace(receipt.events[place], body=None, salt=None)
        for kept in ([], [bare]):
            events = [*receipt.events[:place], *kept, *receipt.events[place + 1 :]]
            with pytest.raises(tallybook.IntegrityError):
                cut = msgspec.structs.replace(receipt, events=events)
                tallybook.check_proof(proof=cut, key=team.shared.key)


def test_a_removed_replica_is_named_as_that(team):
    team.reader("b")
    erasure = team.a.erase(ids=[team.fact.id])
    with pytest.raises(tallybook.NotFound):
        team.a.remove_replica(replica="z")
    with pytest.raises(tallybook.Conflict, match="this replica"):
        team.a.remove_replica(replica="a")
    team.a.remove_replica(replica="b", reason="The disk was shredded")
    assert states(proved(team, team.a, erasure)) == {"a": "checked", "b": "removed"}
    assert states(team.a.replicas()) == {"a": "checked", "b": "removed"}


def test_after_unsharing_receipts_still_list_the_log_and_the_other_replicas(team):
    team.reader("b")
    team.a.unshare()
    erasure = proved(team, team.a, team.a.erase(ids=[team.fact.id]))
    assert states(erasure) == {"b": "lagging"}
    assert [one.kind for one in erasure.copies] == ["shared_log"]


def test_a_redaction_reaches_a_replica_that_never_saw_the_original(team):
    b, memory = team.reader("b"), team.a.remember(text=SECRET)
    team.a.redact(id=memory.id, text="zebrafinch")
    assert b.memories().items[0].text.startswith("Her locker code is")
    assert codes(b.verify(probe=["zebrafinch"])) == set()


def test_a_hold_applies_on_every_host(team):
    b = team.writer("b")
    hold = team.a.hold(key="city", reason="case-18")
    assert b.erase(ids=[team.fact.id]).status == "blocked"
    b.release_hold(id=hold.id)
    assert team.a.erase(ids=[team.fact.id]).status == "finished"


def test_a_replicas_home_keeps_an_old_backup_from_undoing_an_erasure(team, tmp_path):
    b = team.writer("b")
    backup = b.backup(file=tmp_path / "b.backup")
    team.a.erase(ids=[team.fact.id])
    b.unshare()
    with team.host("b").at_home():
        assert b.restore(file=backup.path).erased_again == 1
    assert b.current().items == []
