import json

import tallybook
from support import cli, raw_bytes, verify


def test_the_demo_passes_and_its_tampered_copy_fails(path):
    result = cli("demo", "--db", path)
    assert result.returncode == 0, result.stderr
    assert "IntegrityError" in result.stdout
    assert "wrong_commitment" in result.stdout
    assert verify(path).verdict == "pass"
    assert b"555-0142" not in raw_bytes(path)
    with tallybook.open(path) as book:
        assert [item.alternatives for item in book.review().items] == [["PostgreSQL"]]


def test_it_never_writes_over_a_file_or_in_the_usual_ledger(healthy, monkeypatch, tmp_path):
    before = healthy.path.read_bytes()
    assert cli("demo", "--db", healthy.path).returncode == 2
    monkeypatch.setenv("TALLYBOOK_DB", str(healthy.path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert json.loads(cli("demo", "--json").stdout)["path"] != str(healthy.path)
    assert healthy.path.read_bytes() == before
