import copy
import json

import pytest

import tallybook
from support import cli, sql
from tallybook.memory.proofs.checking import check_proof

SECRET = "quokka-7731"
REFUSED = (tallybook.IntegrityError, tallybook.InvalidInput)


def checked(book, **arguments):
    return check_proof(proof=book.prove(**arguments).to_json(), key=book.key().root)


@pytest.fixture
def erasure(book, tmp_path):
    """One that has a note, a mention, an earlier erasure, a backup and a rotation before it."""
    secret = book.record_fact(key="pin", value=SECRET)
    book.remember(text=f"The door opens with {SECRET}")
    book.erase(ids=[book.remember(text="Another matter").id], reason="other-case")
    book.backup(file=tmp_path / "saved.db")
    book.rotate_key()
    return book.erase(ids=[secret.id], reason="case-17", actor="dpo")


def test_a_proof_shows_one_record_and_no_other(book):
    facts = [book.record_fact(key=f"key{n}", value=f"value-{n}-é") for n in range(40)]
    for number, fact in enumerate(facts):
        text = book.prove(id=fact.id).to_json()
        assert text.count("value-") == 1
        record = check_proof(proof=text, key=book.key().key).record
        assert (record.id, record.content["value"]) == (fact.id, f"value-{number}-é")
    hidden = book.prove(id=facts[0].id, header_only=True)
    assert "value-" not in hidden.to_json()
    assert "salt" not in hidden.to_json()
    assert check_proof(proof=hidden, key=book.key().key).record.content is None


def test_a_receipt_states_the_erasure_and_holds_no_erased_content(book, erasure, tmp_path):
    book.backup(file=tmp_path / "clean.db")
    text = book.prove(id=erasure.id).to_json()
    assert not [word for word in (SECRET, "door", "other-case", "clean.db") if word in text]
    proved = checked(book, id=erasure.id).erasure
    assert (proved.reason, proved.actor, proved.counts) == ("case-17", "dpo", {"fact": 1})
    assert proved.remaining == erasure.mentions != []
    assert [(one.kind, one.path) for one in proved.copies] == [
        ("backup", str(tmp_path / "saved.db"))
    ]
    book.erase(ids=erasure.mentions)
    assert checked(book, id=erasure.id).erasure.remaining == []


def test_a_path_that_holds_the_erased_value_is_withheld(book, tmp_path):
    secret = book.record_fact(key="pin", value=SECRET)
    book.backup(file=tmp_path / f"{SECRET}.db")
    erasure = book.erase(ids=[secret.id])
    assert SECRET not in book.prove(id=erasure.id).to_json()
    assert [one.path for one in checked(book, id=erasure.id).erasure.copies] == [None]


def test_an_erased_note_is_accounted_for(book, erasure):
    book.erase(ids=[book.events(kind="note", actor="dpo").items[0].id])
    proved = checked(book, id=erasure.id).erasure
    assert (proved.reason, proved.note_withheld) == (None, True)


def test_an_unfinished_erasure_has_no_receipt(book, path):
    fact = book.record_fact(key="pin", value=SECRET)
    sql(path, "CREATE TABLE theirs (x)")
    erasure = book.erase(ids=[fact.id])
    with pytest.raises(tallybook.Conflict, match="unfinished"):
        book.prove(id=erasure.id)
    assert not checked(book, id=fact.id).record.erasure_finished
    sql(path, "DROP TABLE theirs")
    book.remember(text="The next write")
    proved = checked(book, id=fact.id)
    assert (proved.proves, proved.record.erased_by) == ("erased_record", erasure.id)
    assert (proved.record.content, proved.record.erasure_finished) == (None, True)


def alterations(value):
    """Every copy of a JSON value with one part left out or one character changed."""
    if isinstance(value, str):
        for at in {0, len(value) // 2, len(value) - 4}:
            yield value[:at] + ("B" if value[at] == "A" else "A") + value[at + 1 :]
    elif isinstance(value, bool):
        yield not value
    else:
        for place in value if isinstance(value, dict) else range(len(value)):
            for altered in (None, *alterations(value[place])):
                other = copy.copy(value)
                other[place] = altered
                if altered is None:
                    del other[place]
                yield other


def test_no_part_of_a_receipt_can_be_changed_or_left_out(book, erasure):
    receipt, key = json.loads(book.prove(id=erasure.id).to_json()), book.key().root
    forgeries = [*alterations(receipt), receipt | {"reason": "another-case"}]
    for at, event in enumerate(receipt["events"]):
        if "body" in event:
            forgeries.append(forged := copy.deepcopy(receipt))
            del forged["events"][at]["body"], forged["events"][at]["salt"]
    assert len(forgeries) > 200
    for forged in forgeries:
        with pytest.raises(REFUSED):
            check_proof(proof=json.dumps(forged), key=key)


def test_only_the_key_and_those_it_endorsed_are_believed(book, path, tmp_path, monkeypatch):
    fact, key = book.record_fact(key="city", value="Porto"), book.key().key
    rotated = book.rotate_key().key
    assert check_proof(proof=book.prove(id=fact.id), key=key).signed_by == rotated
    monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "stranger"))
    with tallybook.open(path) as stranger:
        forged = stranger.record_fact(key="city", value="Oslo")
        stranger.rotate_key()
        with pytest.raises(tallybook.IntegrityError, match="not signed by that key"):
            check_proof(proof=stranger.prove(id=forged.id), key=key)


def test_a_consistency_proof_joins_two_checkpoints(book):
    kept = []
    for number in range(20):
        kept.append(book.checkpoint())
        fact = book.remember(text=f"note {number}")
    for since, until in ((0, 19), (3, 15), (7, 7), (15, 16)):
        proved = checked(book, since=kept[since].text, until=kept[until].text)
        assert (proved.proves, proved.since_events) == ("consistency", since + 1)
        assert proved.checkpoint == kept[until].text
    proof, key = book.prove(id=fact.id, since=kept[4].text), kept[0].key
    assert check_proof(proof=proof, key=key, checkpoint=kept[4].text).record.id == fact.id
    with pytest.raises(tallybook.IntegrityError, match="not joined"):
        check_proof(proof=proof, key=key, checkpoint=kept[5].text)
    with pytest.raises(tallybook.IntegrityError, match="does not extend"):
        swapped = json.loads(proof.to_json())
        swapped["since"]["checkpoint"] = kept[5].text
        check_proof(proof=json.dumps(swapped), key=key)
    with pytest.raises(tallybook.InvalidInput, match="Swap"):
        book.prove(since=kept[2].text, until=kept[1].text)


def test_what_cannot_be_proved_is_refused(book, tmp_path):
    book.backup(file=tmp_path / "saved.db")
    book.remember(text="Soon dropped")
    dropped = book.checkpoint().text
    book.restore(file=tmp_path / "saved.db")
    with pytest.raises(tallybook.IntegrityError, match="does not extend"):
        book.prove(since=dropped)
    with tallybook.open(tmp_path / "other.db") as other, pytest.raises(tallybook.InvalidInput):
        other.prove(since=dropped)
    with pytest.raises(tallybook.InvalidInput, match="needs"):
        book.prove()
    with pytest.raises(tallybook.NotFound):
        book.prove(id="r2-00000000")
    with pytest.raises(tallybook.Conflict, match="batch"), book.batch():
        book.prove(id=book.remember(text="Not signed yet").id)


def test_the_commands_need_no_ledger_to_check(book, path, erasure, tmp_path, monkeypatch):
    assert cli("checkpoint", "--db", path).stdout == book.checkpoint().text
    key = cli("key", "--db", path).stdout
    assert key == book.key().key + "\n"
    text, file = cli("prove", erasure.id, "--db", path).stdout, tmp_path / "receipt.json"
    monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "reviewer"))
    for saved, status in ((text, 0), (text.replace("case-17", "case-18"), 1), (text[:-40], 2)):
        file.write_bytes(saved.replace("\n", "\r\n").encode("utf-16"))
        result = cli("check-proof", file, "--key", key)
        assert (result.returncode, "case-1" in result.stdout) == (status, status == 0)
    assert not (tmp_path / "reviewer").exists()
