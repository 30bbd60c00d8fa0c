import os
import shutil

import pytest

import tallybook
from support import cli
from support.ledgers import edit_body
from tallybook.memory.proofs.checking import check_proof


@pytest.fixture
def files(book, tmp_path):
    book.record_fact(key="city", value="Porto", user="ana", sources=["form"])
    made = [tmp_path / f"{day}.backup" for day in range(4)]
    for one in made:
        book.backup(file=one)
    return made


def states(book, **options):
    return [one.state for one in book.backups(**options).items]


def test_each_backup_is_listed_with_its_state(book, files):
    files[0].unlink()
    files[1].write_text("hello")
    shutil.copyfile(files[3].with_name("2.backup"), files[3])
    book.erase(user="ana")
    assert states(book) == ["replaced", "present", "damaged", "missing"]
    assert book.backups().items[1].erased_since == 1
    assert states(book, verify=str(files[2])) == ["verified"]
    edit_body(files[2], 2, "Porto", "Oslo")
    assert states(book, verify=book.backups().items[1].id) == ["damaged"]
    assert cli("backups", "--verify", files[2], "--db", book.file).returncode == 1


def test_a_purge_keeps_the_newest_sound_ones_and_records_the_rest(book, files):
    edit_body(files[3], 2, "Porto", "Oslo")
    assert len(book.purge_backups(keep=1, dry_run=True).purged) == 2
    assert cli("purge-backups", 1, "--db", book.file, input="n\n").returncode == 1
    assert all(one.exists() for one in files)
    purge = book.purge_backups(keep=1, actor="dpo")
    assert [one.exists() for one in files] == [False, False, True, True]
    assert [(one.state, one.destroyed_by) for one in purge.purged] == [("destroyed", "dpo")] * 2
    assert [one.state for one in purge.left] == ["damaged"]
    book.restore(file=files[2])
    assert states(book) == ["present", "present", "destroyed", "destroyed"]
    assert book.verify().verdict == "pass"


def test_a_purge_spares_a_backup_that_became_a_ledger_or_has_a_held_record(book, files, tmp_path):
    with tallybook.open(files[0]) as other:
        other.remember(text="Written here")
    book.remember(text="Disputes the invoice", user="ana")
    book.backup(file=tmp_path / "only.backup")
    book.restore(file=files[3])
    book.hold(user="ana", reason="suit-4")
    left = book.purge_backups(keep=0).left
    assert [os.path.basename(one.path) for one in left] == ["only.backup", "0.backup"]
    assert "legal hold" in left[0].because
    assert sorted(one.name for one in tmp_path.glob("*.backup")) == ["0.backup", "only.backup"]


def test_later_receipts_say_that_a_copy_was_destroyed(book, files, tmp_path):
    exported = book.export(file=tmp_path / "out.csv")
    with pytest.raises(tallybook.Conflict, match="still there"):
        book.record_destruction(copy=exported.id)
    with pytest.raises(tallybook.NotFound):
        book.record_destruction(copy="r999-00000000")
    os.unlink(exported.path)
    recorded = book.record_destruction(copy=exported.path, actor="dpo")
    assert book.record_destruction(copy=exported.id) == recorded
    receipt, key = book.erase(user="ana").receipt, book.key().key
    copies = check_proof(proof=receipt, key=key).erasure.copies
    assert [one.destroyed_at for one in copies] == [None] * 4 + [recorded.destroyed_at]
    assert "Destroyed on" in receipt.render(key=key)


def test_reports_list_restores_even_those_that_a_restore_dropped(book, files):
    book.restore(file=files[2], reason="drill-1", actor="ops")
    done = book.restore(file=files[1], reason="incident-2", actor="ops")
    report = book.verify()
    assert [one.reason for one in report.overview.restores] == ["incident-2", None]
    assert done.id in report.render("text")
    assert "incident-2" in report.render("html")
