import random
import subprocess
import sys
import unicodedata

import apsw
import pytest

import tallybook
from support import codes, raw_bytes, sql
from tallybook.memory.proofs.receipt_page import page as receipt_page


def erased(result):
    return {item.id for item in result.items}


def test_no_selector_is_an_error(book):
    for selectors in ({}, {"ids": []}, {"text": "?!"}, {"all_projects": True}):
        with pytest.raises(tallybook.InvalidInput):
            book.erase(**selectors)


def test_selectors_combine_with_and(book):
    def fact(key, **scope):
        return book.record_fact(key=key, value=f"the {key}", **scope).id

    old, new = fact("a", user="u"), fact("a", user="u", episode="e")
    narrower, sibling = fact("b", user="u", run="r"), fact("a", user="v")
    elsewhere = fact("a", user="u", project="p")

    def preview(**selectors):
        return erased(book.erase(dry_run=True, **selectors))

    assert preview(key="a") == {old, new, sibling}
    assert preview(user="u") == {old, new, narrower}
    assert preview(user="u", key="a") == {old, new}
    assert preview(episode="e") == {new}
    assert preview(project="p") == preview(ids=[elsewhere]) == {elsewhere}
    assert preview(text="THE B") == preview(run="r") == {narrower}
    assert preview(ids=[old, sibling], user="v") == {sibling}
    assert preview(user="u", key="a", all_projects=True) == {old, new, elsewhere}
    assert book.erase(user="u", dry_run=True).in_other_projects == 1
    assert book.erase(user="nobody").status == "nothing_to_erase"
    assert book.store_info().events == 6


def test_lineage(book):
    turn, other = (
        book.record_turn(episode="e", text=text) for text in ("alpha and beta", "beta again")
    )
    alpha = book.record_fact(key="a", value="alpha", evidence=[turn.id])
    beta = book.record_fact(key="b", value="beta", evidence=[turn.id, other.id])
    summary = book.record_summary(text="s", carries=[alpha.id])
    outer = book.record_summary(text="s2", covers=[summary.id])
    book.retract(id=alpha.id, reason="private")
    retraction = book.events(kind="retraction").items[0]
    gone = {turn.id, alpha.id, summary.id, outer.id, retraction.id}
    for selected in (turn, alpha):
        preview = book.erase(ids=[selected.id], dry_run=True)
        assert (erased(preview), preview.still_citing) == (gone, [beta.id])
    assert erased(book.erase(ids=[alpha.id])) == gone
    assert [one.state for one in book.evidence(id=beta.id).items] == ["erased", "live"]
    assert book.verify(probe=["alpha", "private"]).verdict == "pass"
    assert erased(book.erase(ids=[other.id])) == {other.id, beta.id}


def test_erased_means_gone_on_both_axes_and_revives_nothing(book):
    book.record_fact(key="k", value="old", valid_from="2020-01-01")
    new = book.record_fact(key="k", value="new", valid_from="2021-01-01")
    book.erase(ids=[new.id], reason="case-1", actor="dpo")
    for _ in range(2):
        assert book.current().items == book.current(known_at=new.seq).items == []
        assert [fact.value for fact in book.history(key="k").items] == ["old"]
        book.rebuild()
    (tombstone,) = book.tombstones().items
    assert (tombstone.id, tombstone.reason, tombstone.actor) == (new.id, "case-1", "dpo")
    assert book.erase(ids=[new.id]).already_erased == [new.id]


def test_erasing_a_retraction_revives_nothing(book):
    fact = book.record_fact(key="k", value=1, sources=["x"])
    book.retract(id=fact.id, reason="said by Marguerite")
    assert book.erase(text="marguerite").counts == {"retraction": 1}
    book.rebuild()
    assert book.current().items == []


@pytest.mark.parametrize("count", [3, 60, 700])
def test_the_bytes_are_gone_while_the_book_is_open(book, path, count):
    rng = random.Random(count)
    secrets = [f"zq{rng.getrandbits(48):x}" for _ in range(count)]
    with book.batch():
        for secret in secrets:
            scope = {"user": "zqperson", "run": secret, "episode": f"{secret}e"}
            book.record_fact(
                key=f"{secret}k", value=f"{secret} " * rng.choice([1, 30, 900]), **scope
            )
            book.remember(text=f"kept {rng.getrandbits(40)}")
    assert secrets[0].encode() in raw_bytes(path)
    result = book.erase(user="zqperson")
    assert (result.status, result.total) == ("finished", count)
    assert result.receipt is not None
    data = raw_bytes(path)
    assert b"zqperson" not in data
    assert not [secret for secret in secrets if secret[2:9].encode() in data]
    assert book.verify().verdict == "pass"


def test_what_another_program_left_in_the_file_is_removed(book, path):
    book.record_fact(key="zqkey", value="zqsecret")
    db = apsw.Connection(str(path))
    db.pragma("secure_delete", "OFF")
    db.execute("CREATE TABLE copy AS SELECT * FROM bodies; ANALYZE")
    result = book.erase(key="zqkey")
    assert (result.status, result.receipt) == ("unfinished", None)
    assert "'copy'" in result.unfinished_because
    db.execute("DROP TABLE copy")
    db.close()
    book.remember(text="the next write")
    assert book.store_info().unfinished_erasures == 0
    assert b"zqsecret" not in raw_bytes(path)
    assert b"zqkey" not in raw_bytes(path)


def test_an_open_reader_leaves_it_unfinished_until_the_next_write(book, path, monkeypatch):
    monkeypatch.setattr("tallybook.memory.erasure.completion.finish.__defaults__", (0.05,))
    book.record_fact(key="k", value="zqsecret")
    reader = apsw.Connection(str(path))
    reader.execute("BEGIN; SELECT count(*) FROM events").fetchall()
    result = book.erase(key="k")
    assert (result.status, result.receipt) == ("unfinished", None)
    book.remember(text="a write while the reader is still there")
    assert codes(book.verify()) == {"erasure_unfinished"}
    assert "probe_in_bytes" in codes(book.verify(probe=["zqsecret"]))
    reader.close()
    book.remember(text="the next write")
    assert book.verify(probe=["zqsecret"]).verdict == "pass"
    assert b"zqsecret" not in raw_bytes(path)


def test_the_next_writer_finishes_after_a_crash(path):
    code = """import os, sys, tallybook
from tallybook.memory.erasure import completion
completion.finish = lambda *a: os._exit(9)
book = tallybook.open(sys.argv[1])
book.erase(ids=[book.remember(text="zqsecret").id])"""
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert b"zqsecret" in raw_bytes(path)
    with tallybook.open(path) as book:
        assert book.verify().verdict == "pass"
        assert b"zqsecret" not in raw_bytes(path)


@pytest.mark.causes("mention_remains")
def test_mentions_are_found_across_case_accents_width_and_spacing(book):
    fact = book.record_fact(key="name", value="Zoë Varga", sources=["x"])
    forms = [
        "ZOË VARGA",
        unicodedata.normalize("NFD", "Zoë Varga"),
        "Ｚｏｅ Ｖａｒｇａ",
        "Zoe\u00a0Varga",
        "zoe\nvarga",
        "ZoeVarga",
    ]
    mentions = [book.remember(text=f"ask {form} first", project="p").id for form in forms]
    book.remember(text="Chloe Vargas and Zoe Vargason")
    assert book.erase(ids=[fact.id]).mentions == mentions
    report = book.verify()
    assert codes(report) == {"mention_remains"}
    assert "varga" not in str(report).lower()
    book.erase(ids=mentions)
    assert book.verify().verdict == "pass"


@pytest.mark.parametrize("reason", ["remove 555 0142", "she said: call me after six please"])
def test_a_reason_may_not_quote_what_is_erased(book, reason):
    memory = book.remember(text="Call me after six please, on 555-0142")
    with pytest.raises(tallybook.InvalidInput, match="quotes"):
        book.erase(ids=[memory.id], reason=reason)
    assert book.memories().total == 1


def test_control_events_stay_and_their_notes_can_go(book, path):
    first = book.erase(ids=[book.remember(text="tea").id], reason="asked by Marguerite")
    with pytest.raises(tallybook.InvalidInput, match="cannot be erased"):
        book.erase(ids=[first.id])
    book.erase(text="Marguerite")
    assert book.tombstones().items[0].reason is None
    assert b"Marguerite" not in raw_bytes(path)


def test_a_wholly_erased_name_starts_anew(book, path):
    book.record_fact(key="k", value="future", user="u", valid_from="2100-01-01")
    book.erase(user="u")
    book.record_fact(key="k", value="again", user="u", sources=["x"])
    assert book.current(user="u", as_of="2200-01-01").items[0].value == "again"
    assert sql(path, "SELECT count(DISTINCT scope), count(DISTINCT slot) FROM events") == [(2, 2)]
    assert book.verify().verdict == "pass"


def test_what_many_users_have_in_common_is_no_mention(book):
    for user in ("ana", "bo", "cy"):
        book.record_turn(
            episode=user,
            user=user,
            text=f"My city is Lisbon, says {user}",
            reply="Thank you, I have noted that.",
            facts=[{"key": "city", "value": "Lisbon"}],
        )
    assert book.erase(user="ana", dry_run=True).mentions == []
    assert len(book.erase(user="ana", text="Lisbon", dry_run=True).mentions) == 4

    def contact(user):
        return book.record_fact(key="contact", value="a@example.org", user=user).id

    contact("ana")
    telling = [
        contact("bo"),
        contact("cy"),
        book.remember(text="Ana lives in Lisbon", user="bo").id,
        book.remember(text="Somebody lives in Lisbon").id,
    ]
    assert book.erase(user="ana").mentions == telling


def test_a_dismissal_does_not_answer_for_a_later_erasure(book):
    for key, value in (("locker", "4417"), ("pin", "9021")):
        book.record_fact(key=key, value=value, sources=["form"])
    finding = f"mention_remains:{book.remember(text='Try 4417, then 9021').id}"
    for key in ("locker", "pin"):
        book.erase(key=key)
        assert codes(book.verify()) == {"mention_remains"}
        book.dismiss(finding=finding, reason="Another door")
        assert book.verify().verdict == "pass"


def test_a_note_that_mentions_a_value_is_erased_not_dismissed(book):
    book.record_fact(key="pet", value="Quokka", sources=["form"])
    book.rotate_key(reason="Quokka asked")
    (note,) = book.erase(key="pet").mentions
    with pytest.raises(tallybook.InvalidInput, match="Erase the note"):
        book.dismiss(finding=f"mention_remains:{note}", reason="Fine")
    book.erase(ids=[note])
    assert book.verify().verdict == "pass"


def test_an_actor_that_would_keep_an_erased_value_is_refused(book):
    book.record_fact(key="email", value="ana@example.org", user="ana")
    book.record_fact(key="role", value="admin", user="ana")
    with pytest.raises(tallybook.InvalidInput, match="`actor` holds"):
        book.erase(user="ana", actor="ana@example.org")
    assert book.erase(user="ana", actor="admin").total == 2


@pytest.mark.parametrize("is_retracted", [False, True])
def test_an_entity_takes_the_duplicates_merged_into_it(book, path, is_retracted):
    for name in ("Keptname", "Twinname", "Thirdname", "Partedname"):
        book.record_entity(name=name, observations=[f"{name} rows"])
    book.merge(entity="Thirdname", into="Twinname")
    book.merge(entity="Twinname", into="Keptname")
    book.retract(id=book.merge(entity="Partedname", into="Keptname").id)
    aside = book.remember(text="Call Thirdname")
    if is_retracted:
        book.retract_entity(entity="Keptname")
    result = book.erase(key="Keptname")
    assert [one.cause for one in result.items].count("merged_into_selected") == 2
    assert result.mentions == [aside.id]
    assert [one.name for one in book.entities().items] == ["Partedname"]
    assert b"twinname" not in raw_bytes(path).lower()


def test_a_receipt_lists_what_still_cites_an_erased_record(book):
    first, second = (book.record_turn(episode="e1", text=text) for text in ("Hello", "Goodbye"))
    memory = book.remember(text="Is polite", evidence=[first.id, second.id])
    erasure, key = book.erase(ids=[first.id]), book.checkpoint().key
    assert tallybook.check_proof(proof=erasure.receipt, key=key).erasure.still_citing == [memory.id]
    assert memory.id in erasure.receipt.render(key=key)
    assert "polite" not in erasure.receipt.to_json()
    book.erase(ids=[memory.id])
    later = book.prove(id=erasure.id)
    assert tallybook.check_proof(proof=later, key=key).erasure.still_citing == []


def test_a_retried_duplicate_is_not_written_after_erasure(book, path):
    memory = book.remember(text="Prefers zqtea")
    repeat = {"text": "Prefers zqtea", "idempotency_key": "k1"}
    assert book.remember(**repeat).id == memory.id
    size = book.store_info().events
    assert (book.remember(**repeat).id, book.store_info().events) == (memory.id, size)
    with pytest.raises(tallybook.Conflict, match="idempotency"):
        book.remember(text="Prefers coffee", idempotency_key="k1")
    assert book.verify().verdict == "pass"
    book.erase(ids=[memory.id])
    again = book.remember(**repeat)
    assert (again.id, again.state) == (memory.id, "erased")
    assert b"zqtea" not in raw_bytes(path)


def test_a_retried_duplicate_is_not_written_after_a_restore(book, tmp_path):
    memory = book.remember(text="Prefers tea")
    book.backup(file=tmp_path / "backup.db")
    book.remember(text="Prefers tea", idempotency_key="k1")
    book.erase(ids=[memory.id])
    book.restore(file=tmp_path / "backup.db")
    assert book.remember(text="Prefers tea", idempotency_key="k1").state == "erased"


@pytest.mark.parametrize("field", ["reason", "actor"])
def test_the_note_of_a_users_erasure_may_not_name_them(book, field):
    book.remember(text="Prefers tea", key="drink", user="ana@example.org")
    request = {"user": "ana@example.org", field: "ana@example.org asked"}
    with pytest.raises(tallybook.InvalidInput, match="names the user"):
        book.erase(**request)
    assert book.erase(key="drink", dry_run=True, **request).total == 1


def test_an_erasure_applied_again_says_that_it_sought_no_mentions(book, tmp_path):
    book.record_fact(key="locker", value="4417", sources=["form"])
    book.backup(file=tmp_path / "backup.db")
    first, key = book.erase(key="locker"), book.checkpoint().key
    assert "none were looked for" not in first.receipt.render(key=key)
    book.restore(file=tmp_path / "backup.db")
    again = book.prove(id=book.tombstones().items[0].erasure_id)
    assert "none were looked for" in receipt_page(again, key)
