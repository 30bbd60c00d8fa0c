"""What a restore keeps of all that happened after the backup."""

import shutil

import pytest

import tallybook
from support import codes, raw_bytes, sql, verify
from tallybook.ledger.home import home_folder
from tallybook.memory.backups.restore import restore_to
from tallybook.memory.proofs.verifiers import create_verifier_key


@pytest.fixture
def monday(tmp_path):
    return tmp_path / "monday.db"


@pytest.fixture
def tuesday(tmp_path):
    return tmp_path / "tuesday.db"


def fact(book, key, value, **scope):
    return book.record_fact(key=key, value=value, sources=["form"], **scope)


def values(book):
    return {one.value for one in book.current(all_scopes=True).items}


def lose(path):
    for leftover in path.parent.glob(f"{path.name}*"):
        leftover.unlink()


def rulings(book):
    return (
        [(h.selectors, h.reason, h.actor, h.placed_at) for h in book.holds().items],
        [(r.project, r.kind, r.days, r.set_at) for r in book.retention_rules().items],
        [(v.name, v.trusted, v.trusted_at, v.revoked_at) for v in book.verifiers().items],
        [(e.erased_at, e.reason, e.actor, e.counts) for e in book.erasures().items],
    )


@pytest.mark.parametrize("lost", ["nothing", "the ledger", "the witness"])
def test_holds_rules_verifiers_and_the_register_survive(path, monday, tmp_path, lost):
    keys = [create_verifier_key(key_file=tmp_path / name).key for name in "ab"]
    with tallybook.open(path) as book:
        for user in ("ana", "bo", "cy", "di"):
            fact(book, "city", f"City of {user}", user=user)
        book.trust_verifier(name="old", key=keys[0])
        book.set_retention(days=30)
        released = book.hold(user="bo", reason="suit-1")
        book.backup(file=monday)
        book.hold(user="ana", reason="suit-2", actor="legal")
        book.release_hold(id=released.id)
        first = book.erase(user="bo", reason="case-17", actor="dpo")
        book.erase(user="cy", reason="case-18", actor="clerk")
        book.release_hold(id=book.hold(user="di", reason="suit-3").id)
        book.set_retention(days=900)
        book.revoke_verifier(verifier="old")
        book.trust_verifier(name="new", key=keys[1])
        before = rulings(book)
    if lost != "nothing":
        lose(path if lost == "the ledger" else home_folder() / "witness.db")
    for _ in range(2):
        done = restore_to(path, file=monday)
        assert (done.carried["hold"], done.carried["erasure"], done.erased_again) == (2, 2, 2)
        with tallybook.open(path) as book:
            assert rulings(book) == before
            assert book.erasures().items[-1].carried_from == first.id
            assert book.erasures().items[-1].receipt.erased_at == before[3][-1][0]
            assert book.prove(id=first.id).id == book.erasures().items[-1].id
            assert book.erase(user="ana").status == "blocked"
        assert verify(path).verdict == "pass"


def test_an_erasure_of_records_newer_than_the_backup_stays_in_the_register(book, monday):
    book.backup(file=monday)
    fact(book, "city", "Porto", user="ana")
    book.erase(user="ana", reason="case-17", actor="dpo")
    book.restore(file=monday)
    assert [(e.reason, e.actor, e.counts) for e in book.erasures().items] == [
        ("case-17", "dpo", {})
    ]
    assert book.verify().verdict == "pass"


@pytest.mark.parametrize("edit", [None, "DELETE FROM records", "DELETE FROM head"])
def test_a_restore_refuses_to_drop_a_held_record(path, monday, tmp_path, edit):
    with tallybook.open(path) as book:
        book.backup(file=monday)
        held = book.remember(text="Disputes the March invoice", user="eve")
        book.hold(ids=[held.id], reason="case-9")
    if edit:
        sql(path, edit)
    for dry_run in (True, False):
        with pytest.raises(tallybook.Conflict, match="legal hold"):
            restore_to(path, file=monday, dry_run=dry_run)
    assert b"March invoice" in raw_bytes(path)
    restore_to(tmp_path / "beside.db", file=monday)
    with tallybook.open(tmp_path / "beside.db") as book:
        assert [(one.reason, one.matches) for one in book.holds().items] == [("case-9", 0)]


def test_an_erased_note_leaves_the_home_and_every_history(book, path, monday, tuesday, tmp_path):
    book.remember(text="Prefers tea", user="anastasia")
    book.backup(file=monday)
    hold = book.hold(user="anastasia", reason="suit-4")
    book.backup(file=tuesday)
    book.release_hold(id=hold.id)
    book.restore(file=monday)
    witness = home_folder() / "witness.db"
    assert b"anastasia" in raw_bytes(witness)
    assert "anastasia" not in book.erasure_list().text
    book.erase(text="anastasia")
    assert b"anastasia" not in raw_bytes(witness)
    book.restore(file=tuesday)
    assert b"anastasia" not in raw_bytes(witness) + raw_bytes(path)
    assert book.verify().verdict == "pass"


def test_a_new_machine_learns_of_revocations_and_is_told_of_holds(book, monday, monkeypatch):
    folder = monday.parent
    book.remember(text="Prefers tea", user="ana")
    book.trust_verifier(name="ci", key=create_verifier_key(key_file=folder / "ci.pem").key)
    book.backup(file=monday)
    book.revoke_verifier(verifier="ci")
    hold = book.hold(user="ana", reason="suit-4")
    (folder / "list").write_text(book.erasure_list().text)
    monkeypatch.setenv("TALLYBOOK_HOME", str(folder / "new home"))
    done = restore_to(folder / "new.db", file=monday, erasures=folder / "list")
    assert f"The hold event {hold.id} cannot be carried over" in done.warnings[-1]
    with tallybook.open(folder / "new.db") as restored:
        assert not restored.verifiers().items[0].trusted


def test_a_witness_from_before_it_kept_rulings_still_serves(path, monday, tmp_path):
    with tallybook.open(path) as book:
        fact(book, "pin", "quokka", user="ana")
        book.backup(file=monday)
        book.erase(user="ana")
    sql(home_folder() / "witness.db", "DROP TABLE acts; DROP TABLE notes")
    lose(path)
    done = restore_to(path, file=monday)
    assert done.erased_again == 1
    assert "does not know of legal holds" in done.warnings[0]
    assert verify(path, probe=["quokka"]).verdict == "pass"


@pytest.fixture
def met(book, monday):
    """A turn, a fact and a summary in Monday's backup. The turn was redacted since."""
    turn = book.record_turn(episode="e", user="bob", text="I met Zenobia and Quill on Friday")
    book.record_fact(key="day", value="Friday", evidence=[turn.id], user="bob")
    summary = book.record_summary(text="Met Zenobia at Ombria", covers=[turn.id], user="bob")
    book.backup(file=monday)
    done = book.redact(id=turn.id, text="Zenobia", reason="case-1")
    return done.replacement_id, done.replacements[summary.id]


def said(book):
    events = book.events(limit=100).items
    return [one.text for one in events if one.kind in ("turn", "summary") and one.state != "erased"]


def test_a_redaction_is_made_again(book, path, monday, met):
    book.redact(id=met[1], text="Ombria")
    book.redact(id=met[0], text="Quill")
    for _ in range(2):
        assert book.restore(file=monday).warnings == []
        assert said(book) == [
            "I met [redacted] and [redacted] on Friday",
            "Met [redacted] at [redacted]",
        ]
        [day] = book.current(key="day", user="bob").items
        assert [one.text for one in book.evidence(id=day.id).items] == said(book)[:1]
        assert b"Zenobia" not in raw_bytes(path)
        assert book.verify(probe=["Zenobia", "Quill", "Ombria"]).verdict == "pass"
    assert book.erase(episode="e").counts == {"turn": 1, "fact": 1, "summary": 1}


@pytest.mark.parametrize("erased, left", [(0, 0), (1, 1)])
def test_a_replacement_that_was_erased_is_not_made_again(book, monday, met, erased, left):
    book.erase(ids=[met[erased]])
    book.restore(file=monday)
    assert len(said(book)) == left
    assert book.verify(only=["deletion"], probe=["Ombria"]).verdict == "pass"


def test_without_the_live_file_a_redacted_record_is_erased_whole(book, path, monday, met):
    book.close()
    path.unlink()
    assert "erased whole" in tallybook.restore_to(path, file=monday).warnings[-1]
    assert b"Zenobia" not in raw_bytes(path)


@pytest.mark.parametrize("removal", ["redact", "erase"])
def test_what_left_a_replacement_does_not_return_with_its_twin(book, monday, tuesday, met, removal):
    book.backup(file=tuesday)
    book.restore(file=monday)
    turn = book.events(kind="turn").items[-1]
    if removal == "redact":
        book.redact(id=turn.id, text="Quill")
    else:
        book.erase(ids=[turn.id])
    with pytest.raises(tallybook.Conflict, match=met[0]):
        book.restore(file=tuesday)
    book.restore(file=tuesday, if_unsure="erase")
    assert book.verify(only=["deletion"], probe=["Quill"]).verdict == "pass"


def test_a_fact_that_was_erased_is_not_extracted_again_after_a_restore(book, monday):
    turn = book.record_turn(episode="e", text="I live in Valparaiso")
    book.backup(file=monday)
    book.extract()
    assert book.erase(key="location", cascade=False).mentions == [turn.id]
    book.restore(file=monday)
    book.extract()
    assert values(book) == set()
    assert codes(book.verify(), "deletion") == {"mention_remains"}


def test_a_hold_is_released_by_the_id_that_it_had_before_a_restore(book, monday):
    fact(book, "city", "Porto", user="eve")
    book.backup(file=monday)
    hold = book.hold(user="eve", reason="suit-4")
    book.restore(file=monday)
    book.release_hold(id=hold.id)
    assert book.holds().total == 0


def test_a_version_that_a_redaction_never_saw_is_in_doubt(book, monday, tuesday):
    todo = book.record_todo(text="Call Zenobia")
    book.backup(file=monday)
    later = book.update_todo(id=todo.id, priority="high")
    book.backup(file=tuesday)
    book.restore(file=monday)
    book.redact(id=todo.id, text="Zenobia")
    with pytest.raises(tallybook.Conflict, match=later.id):
        book.restore(file=tuesday)
    book.restore(file=tuesday, if_unsure="erase")
    assert book.verify(probe=["Zenobia"]).verdict == "pass"


def test_an_adoption_keeps_a_hold_too(path, tmp_path):
    with tallybook.open(path) as book:
        book.remember(text="Prefers tea", user="ana")
    shutil.copyfile(path, tmp_path / "old")
    with tallybook.open(path) as book:
        book.hold(user="ana", reason="suit-4")
    shutil.copyfile(tmp_path / "old", path)
    with tallybook.open(path) as book:
        book.adopt()
        assert book.erase(user="ana").status == "blocked"


@pytest.fixture
def rolled_back(book, monday, tuesday):
    """Tuesday's backup holds records that the ledger, restored to Monday's, does not."""
    fact(book, "email", "zen@example.org", user="zen")
    book.backup(file=monday)
    fact(book, "diagnosis", "sarcoidosis", user="zen", run="visit-2")
    fact(book, "city", "Porto", user="bob")
    book.backup(file=tuesday)
    book.export(file=tuesday.with_suffix(".jsonl"))
    book.restore(file=monday)
    return book


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_newer_backup_does_not_bring_back_an_erased_user(rolled_back, path, tuesday, is_lost):
    rolled_back.erase(user="zen", reason="case-1")
    rolled_back.close()
    if is_lost:
        lose(path)
    assert restore_to(path, file=tuesday).erased_again == 2
    with tallybook.open(path) as book:
        assert values(book) == {"Porto"}
    assert verify(path, probe=["sarcoidosis"]).verdict == "pass"


def test_nor_does_a_newer_ledger_export(rolled_back, tuesday, tmp_path):
    rolled_back.erase(user="zen", reason="case-1")
    tallybook.import_ledger(tuesday.with_suffix(".jsonl"), tmp_path / "new.db")
    with tallybook.open(tmp_path / "new.db") as book:
        assert values(book) == {"Porto"}


@pytest.mark.parametrize(
    ("request_", "if_unsure", "left"),
    [
        ("by ids", "erase", {"Porto"}),
        ("by ids", "keep", {"Porto", "sarcoidosis"}),
        ({"text": "zen@example.org"}, "erase", set()),
        ({"user": "bob"}, "keep", {"Porto", "sarcoidosis", "zen@example.org"}),
    ],
)
def test_where_it_cannot_tell_it_stops(rolled_back, tuesday, request_, if_unsure, left):
    book = rolled_back
    if request_ == "by ids":
        request_ = {"ids": [book.current(user="zen").items[0].id]}
    book.erase(**request_)
    before = book.checkpoint()
    with pytest.raises(tallybook.Conflict, match="may have been meant for"):
        book.restore(file=tuesday)
    assert book.checkpoint() == before
    done = book.restore(file=tuesday, if_unsure=if_unsure)
    assert values(book) == left
    assert bool(done.warnings) == (if_unsure == "keep")
    assert not codes(book.verify(), "deletion")


def test_an_erasure_that_saw_the_records_raises_no_doubt(rolled_back, monday, tuesday):
    rolled_back.restore(file=tuesday)
    rolled_back.erase(text="Porto")
    for backup in (monday, tuesday):
        assert rolled_back.restore(file=backup).warnings == []
    assert values(rolled_back) == {"zen@example.org", "sarcoidosis"}
