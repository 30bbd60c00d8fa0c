import json
import os
import shutil
import subprocess

import pytest

import tallybook
from support import TALLYBOOK, cli, raw_bytes, sql, verify
from support.ledgers import edit_body, faulty_writer, remake_under_another_key
from tallybook.exchange.ledgers.checking import check_export
from tallybook.exchange.ledgers.importing import import_ledger
from tallybook.ledger.kinds.records import NoteBody
from tallybook.memory.erasure.destruction import destroy
from tallybook.memory.proofs.checking import check_proof


@pytest.fixture
def file(tmp_path):
    return tmp_path / "export.jsonl"


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "new" / "copy.db"


def export(path, file, **options):
    with tallybook.open(path) as book:
        return book.export(file=file, **options)


def head(path):
    return sql(path, "SELECT checkpoint FROM head")[0][0]


def key(path):
    return sql(path, "SELECT body ->> 'key' FROM bodies WHERE seq = 1")[0][0]


def rows(path):
    return [sql(path, f"SELECT * FROM {table}") for table in ("events", "bodies", "tree", "head")]


@pytest.mark.parametrize("in_new_home", [False, True])
def test_an_import_is_the_same_ledger(healthy, path, file, copy, monkeypatch, in_new_home):
    with tallybook.open(path) as book:
        book.remember(text='Zoë \u2028 "東京" \\ \0 \x85 🎉', metadata={"n": 1.0, "big": 2**70})
    result = export(path, file)
    assert result.checkpoint == head(path)
    assert file.stat().st_mode & 0o777 == 0o600
    opening, *_, closing = map(json.loads, file.read_text("utf-8").splitlines())
    assert (opening["format"], closing["checkpoint"]) == ("tallybook-ledger", head(path))
    if in_new_home:
        monkeypatch.setenv("TALLYBOOK_HOME", str(file.parent / "elsewhere"))
    preview = import_ledger(file, copy, dry_run=True)
    assert (preview.checkpoint, copy.parent.exists()) == (head(path), False)
    imported = import_ledger(file, copy)
    assert (imported.checkpoint, bool(imported.warnings)) == (head(path), in_new_home)
    assert (os.listdir(copy.parent), copy.stat().st_mode & 0o777) == ([copy.name], 0o600)
    assert rows(copy) == rows(path)
    assert verify(copy, key=key(path)).verdict == "pass"
    with tallybook.open(copy) as book:
        assert book.current(user="ana", key="city").items[0].value == "Ghent"
        book.remember(text="It takes writes")


@pytest.mark.parametrize("since", ["nothing", "an erasure", "a new home"])
def test_an_import_is_anchored_in_the_home_that_wrote_it(book, file, copy, monkeypatch, since):
    memory = book.remember(text="Prefers tea")
    book.export(file=file)
    if since == "an erasure":
        book.erase(ids=[memory.id])
    elif since == "a new home":
        monkeypatch.setenv("TALLYBOOK_HOME", str(file.parent / "elsewhere"))
    import_ledger(file, copy)
    (anchor,) = (one for one in verify(copy).checks if one.id == "anchor")
    assert anchor.status == ("warn" if since == "a new home" else "pass")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_another_way_still_imports(healthy, path, file, copy, encoding):
    export(path, file)
    file.write_bytes(file.read_text("utf-8").strip().replace("\n", "\r\n\r\n").encode(encoding))
    assert import_ledger(file, copy).checkpoint == head(path)


def test_later_erasures_are_applied_again(healthy, path, file, copy):
    export(path, file)
    before = head(path)
    with tallybook.open(path) as book:
        erasure = book.erase(key="city", user="ana")
    assert import_ledger(file, copy, dry_run=True).erased_again == erasure.total
    assert import_ledger(file, copy).erased_again == erasure.total
    assert b"ghent" not in raw_bytes(copy).lower()
    added = sql(copy, "SELECT kind FROM events WHERE seq > ?", int(before.split("\n")[1]))
    assert added == [("erasure",), ("erasure_completion",)]
    assert verify(copy, checkpoint=[before], probe=["Ghent"]).verdict == "pass"


def without(field_names, lines, number):
    line = json.loads(lines[number])
    return {number: json.dumps({k: v for k, v in line.items() if k not in field_names}) + "\n"}


DAMAGE = {
    "body": (lambda ls: {2: ls[2].replace("Porto", "Paris")}, "line 3: the content of r2-"),
    "header": (lambda ls: {2: ls[2].replace("turn", "fact")}, "line 3: the header of event 2"),
    "dropped": (lambda ls: {3: ""}, "line 4: expected event 3, found event 4"),
    "emptied": (lambda ls: without(("salt", "body"), ls, 2), "line 3: event 2 has no content"),
    "no_salt": (lambda ls: without(("salt",), ls, 2), "line 3: the content of"),
    "no_keys": (lambda ls: without(("salt", "body"), ls, 1), "line 2: control event"),
    "no_head": (lambda ls: {-1: ""}, "cut short before the signed head"),
    "cut": (lambda ls: {-2: ls[-2][:50], -1: ""}, r"line \d+: the file is cut short inside event"),
    "more": (lambda ls: {-1: ls[-1] + ls[2]}, "more after the signed head"),
    "signature": (lambda ls: {-1: ls[-1][:-30] + "A" * 8 + ls[-1][-22:]}, "not signed by"),
    "not_json": (lambda ls: {4: "hello\n"}, "line 5: this is not event 4"),
    "version": (lambda ls: {0: ls[0].replace('"version":1', '"version":2')}, "Upgrade"),
    "other_id": (lambda ls: {0: ls[0].replace('_id":"', '_id":"0')}, "line 1: it names another"),
    "other_file": (lambda ls: {0: ""}, "not a ledger export"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_refused_with_its_line_and_leaves_nothing(healthy, path, file, copy, name):
    change, cause = DAMAGE[name]
    export(path, file)
    lines = file.read_text("utf-8").splitlines(keepends=True)
    for number, line in change(lines).items():
        lines[number] = line
    file.write_text("".join(lines), "utf-8")
    for dry_run in (True, False):
        with pytest.raises((tallybook.IntegrityError, tallybook.InvalidInput), match=cause):
            import_ledger(file, copy, dry_run=dry_run)
    assert list(copy.parent.glob("*")) == []
    with pytest.raises(tallybook.Error, match=cause):
        check_export(file=file)


def test_no_changed_byte_passes(book, file):
    book.remember(text="Prefers tea")
    book.export(file=file)
    whole = file.read_bytes()
    for place in range(0, len(whole) - 1, 3):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with pytest.raises((tallybook.IntegrityError, tallybook.InvalidInput)):
            check_export(file=file)


def test_erased_content_that_is_put_back_is_refused(healthy, path, file):
    export(path, file)
    lines = file.read_text("utf-8").splitlines()
    seq, salt, body = healthy.erased_rows[0]
    lines[seq] = json.dumps(json.loads(lines[seq]) | {"salt": salt.hex(), "body": body})
    file.write_text("\n".join(lines), "utf-8")
    with pytest.raises(tallybook.IntegrityError, match=f"event {seq} was erased"):
        check_export(file=file)


def test_an_import_needs_a_new_path(healthy, path, file):
    export(path, file)
    with tallybook.open(path) as book:
        book.remember(text="Later")
    with pytest.raises(tallybook.Conflict, match="already exists"):
        import_ledger(file, path)
    for one in path.parent.glob("book.db*"):
        one.unlink()
    with pytest.raises(tallybook.Conflict, match="does not extend"):
        import_ledger(file, path)
    assert not path.exists()


def test_a_lost_ledger_comes_back_from_its_latest_export(healthy, path, file):
    export(path, file)
    path.unlink()
    import_ledger(file, path)
    assert verify(path).verdict == "pass"


def test_a_strangers_head_is_never_signed_by_this_home(healthy, path, file, copy, monkeypatch):
    shutil.copy(path, away := path.with_name("away.db"))
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TALLYBOOK_HOME", str(path.parent / "elsewhere"))
        with tallybook.open(away) as book:
            book.remember(text="After a takeover")
            book.export(file=file)
    assert "adopt" in import_ledger(file, copy, dry_run=True).warnings[0]
    with tallybook.open(path) as book:
        book.erase(ids=[healthy.memory.id])
    with pytest.raises(tallybook.Conflict, match="has not accepted"):
        import_ledger(file, copy)


def test_headers_only_has_no_content_and_checks(healthy, path, file, copy):
    early = head(path)
    with tallybook.open(path) as book:
        book.remember(text="Later")
    before = head(path)
    result = export(path, file, headers_only=True)
    assert (result.id, result.warnings, head(path)) == (None, [], before)
    assert not any(word in file.read_text("utf-8") for word in ("Ghent", "case-17", '"ana'))
    assert check_export(file=file).verdict == "warn"
    checked = check_export(file=file, key=key(path), checkpoint=[early, before])
    assert (checked.verdict, checked.shown, checked.erased) == ("pass", 3, 2)
    with pytest.raises(tallybook.InvalidInput, match="--headers-only"):
        import_ledger(file, copy)


def test_an_old_forked_or_remade_export_fails_the_reviewers_check(healthy, path, file, monkeypatch):
    trusted = key(path)
    shutil.copy(path, fork := path.with_name("fork.db"))
    export(fork, file, headers_only=True)
    with tallybook.open(path) as book:
        book.remember(text="Later")
    with pytest.raises(tallybook.IntegrityError, match="ahead of the export"):
        check_export(file=file, checkpoint=[head(path)])
    export(fork, file, overwrite=True)
    with pytest.raises(tallybook.IntegrityError, match="other events"):
        check_export(file=file, checkpoint=[head(path)])
    remake_under_another_key(fork)
    monkeypatch.setenv("TALLYBOOK_HOME", str(path.parent / "elsewhere"))
    export(fork, file, overwrite=True)
    with pytest.raises(tallybook.IntegrityError, match="not your key"):
        check_export(file=file, key=trusted)
    with pytest.raises(tallybook.IntegrityError, match="no valid signature"):
        check_export(file=file, checkpoint=[head(path)])


def test_the_first_key_still_checks_after_a_rotation(healthy, path, file, copy):
    export(path, old := file.with_name("old.jsonl"))
    with tallybook.open(path) as book:
        book.rotate_key()
        book.export(file=file, headers_only=True)
    checked = check_export(file=file, key=key(path))
    assert (checked.verdict, checked.signed_by != key(path)) == ("pass", True)
    assert "was retired after the export" in import_ledger(old, copy).warnings[0]


def test_a_masked_ledger_withholds_whole_records(book, file, copy):
    book.remember(text="Write to ana@example.com")
    book.record_fact(key="password", value="hunter2")
    book.remember(text="Prefers tea")
    result = book.export(file=file, mask=True)
    text = file.read_text("utf-8")
    assert ("Prefers tea" in text, "ana@" in text, "hunter2" in text) == (True, False, False)
    assert check_export(file=file).withheld == result.counts["withheld"] == 2
    assert any("people's names" in one for one in result.warnings)
    with pytest.raises(tallybook.InvalidInput, match="--mask"):
        import_ledger(file, copy)


def test_a_receipt_lists_the_export(book, path, file):
    memory = book.remember(text="Prefers tea")
    result = book.export(file=file)
    assert "Erasure cannot reach" in result.warnings[-1]
    erasure = book.erase(ids=[memory.id])
    (listed,) = check_proof(proof=book.prove(id=erasure.id), key=key(path)).erasure.copies
    assert (listed.id, listed.kind, listed.path) == (result.id, "export", str(file))


@pytest.mark.parametrize("cause", ["read-only", "no key"])
def test_a_copy_that_cannot_be_recorded_says_so(healthy, path, file, monkeypatch, cause):
    before = head(path)
    if cause == "no key":
        monkeypatch.setenv("TALLYBOOK_HOME", str(path.parent / "elsewhere"))
    with tallybook.open(path, read_only=cause == "read-only") as book:
        result = book.export(file=file)
    assert (result.id, result.checkpoint, head(path)) == (None, before, before)
    assert cause in result.warnings[0]


def test_refusals_write_and_record_nothing(book, path, file, home):
    book.remember(text="Prefers tea")
    file.write_text("mine")
    (link := path.with_name("link")).symlink_to(path)
    os.link(path, twin := path.with_name("twin"))
    before, names = head(path), sorted(os.listdir(path.parent))
    with pytest.raises(tallybook.Conflict, match="--overwrite"):
        book.export(file=file)
    own = [path, link, twin, f"{path}-wal", f"{path}-journal", home / "witness.db"]
    for target in (*own, *home.glob("keys/*"), path.parent, file / "x", "", "a\0"):
        with pytest.raises(tallybook.InvalidInput):
            book.export(file=target, overwrite=True)
    for options in (
        {"user": "ana"},
        {"format": "csv", "headers_only": True},
        {"format": "json", "as_of": "soon"},
        {"format": "json", "project": "absent"},
        {"format": "mcp-memory", "kinds": ["fact"]},
    ):
        with pytest.raises((tallybook.InvalidInput, tallybook.NotFound)):
            book.export(file=file, overwrite=True, **options)
    assert (head(path), sorted(os.listdir(path.parent)), file.read_text()) == (
        before,
        names,
        "mine",
    )


def test_a_failed_export_leaves_the_old_file(healthy, path, file):
    file.write_text("mine")
    edit_body(path, healthy.memory.seq, "tea", "gin")
    with pytest.raises(tallybook.IntegrityError):
        export(path, file, overwrite=True)
    assert (file.read_text(), list(path.parent.glob("*.partial"))) == ("mine", [])


def test_the_commands(healthy, path, file, copy):
    with file.open("wb") as stdout:
        command = [TALLYBOOK, "export", "--db", path]
        done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, check=True)
    assert b"Erasure cannot reach" in done.stderr
    done = cli("check-export", file, "--key", key(path), "--json")
    assert (done.returncode, json.loads(done.stdout)["checkpoint"]) == (0, head(path))
    assert cli("import", file, "--db", copy).returncode == 0
    assert rows(copy) == rows(path)
    assert cli("check-export", file, "--strict").returncode == 1
    file.write_text(file.read_text("utf-8").replace("Ghent", "Paris"), "utf-8")
    assert cli("check-export", file).returncode == 1
    assert cli("export", "--db", path.with_name("absent.db")).returncode == 2
    assert not path.with_name("absent.db").exists()


def test_a_reviewers_copy_is_exported_as_it_is(healthy, path, file, monkeypatch):
    with faulty_writer(path) as transaction:
        targets = [transaction.event(healthy.memory.seq)]
        destroy(transaction, targets, selectors=("ids",), note=NoteBody())
    before = head(path)
    monkeypatch.setenv("TALLYBOOK_HOME", str(path.parent / "elsewhere"))
    assert "holds no key" in cli("export", file, "--db", path).stderr
    checked = check_export(file=file, key=key(path))
    assert (checked.verdict, checked.unfinished_erasures, head(path)) == ("warn", 1, before)
