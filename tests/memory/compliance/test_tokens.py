"""Creating, listing and revoking named tokens. tests/server/http has what they may do."""

import json

import pytest

import tallybook
from support import cli, raw_bytes
from tallybook.ledger.base import clock


def states(book):
    return [(one.name, one.state) for one in book.tokens().items]


def test_a_token_is_printed_once_and_only_its_hash_is_kept(path, home):
    flags = ("--name", "ana", "--role", "writer", "--user", "u1", "--project", "p", "--db", path)
    made = json.loads(cli("create-token", *flags, "--json").stdout)
    assert (made["name"], made["role"], made["user"], made["project"]) == (
        "ana",
        "writer",
        "u1",
        "p",
    )
    plain = cli("create-token", "--name", "bo", "--role", "reader", "--db", path).stdout
    assert len(plain.split()) == 1
    listed = cli("tokens", "--db", path).stdout
    assert "ana" in listed
    kept = b"".join(one.read_bytes() for one in home.rglob("*") if one.is_file())
    for secret in (made["token"], plain.strip()):
        assert secret[4:].encode() not in raw_bytes(path) + kept + listed.encode()
    assert cli("verify", "--db", path).returncode == 0


def test_it_is_revoked_by_name_by_id_or_by_itself(book):
    made = [book.create_token(name="ana", role=role) for role in ("reader", "writer", "auditor")]
    book.create_token(name="bo", role="reader")
    assert [one.id for one in book.revoke_token(name=made[0].id).items] == [made[0].id]
    assert [one.id for one in book.revoke_token(name=made[1].token).items] == [made[1].id]
    assert book.revoke_token(name="ana").total == 3
    assert states(book) == [("ana", "revoked")] * 3 + [("bo", "active")]
    size = book.checkpoint().events
    book.revoke_token(name="ana")
    assert book.checkpoint().events == size
    with pytest.raises(tallybook.NotFound):
        book.revoke_token(name="cy")


def test_it_expires(book, monkeypatch):
    made = book.create_token(name="ana", role="reader", expires="2 days")
    assert (made.expires_at - made.created_at).days == 2
    later = clock.now() + 3 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    assert states(book) == [("ana", "expired")]
    book.create_token(name="ana", role="reader")


@pytest.mark.parametrize(
    "wrong",
    [{"expires": "2001-01-01"}, {"expires": "30"}, {"expires": "soon"}, {"role": "admin"}]
    + [{"name": name} for name in ("", " ana", "a\nb", "ana\u200b")]
    + [{"user": ""}],
)
def test_bad_input_creates_nothing(book, wrong):
    with pytest.raises(tallybook.InvalidInput):
        book.create_token(**{"name": "ana", "role": "reader"} | wrong)
    assert states(book) == []


def test_a_name_has_one_working_token_for_each_role(book):
    book.create_token(name="ana", role="reader")
    with pytest.raises(tallybook.Conflict, match="Revoke it"):
        book.create_token(name="ana", role="reader")


def test_a_restore_neither_revives_a_token_nor_loses_one(path, tmp_path):
    with tallybook.open(path) as book:
        book.create_token(name="old", role="writer")
        book.backup(file=tmp_path / "copy.db")
        book.revoke_token(name="old")
        book.create_token(name="brief", role="writer")
        book.revoke_token(name="brief")
        new = book.create_token(name="new", role="reader", user="u1")
        book.restore(file=tmp_path / "copy.db")
        assert states(book) == [("old", "revoked"), ("brief", "revoked"), ("new", "active")]
        assert (book.tokens().items[-1].id, book.tokens().items[-1].user) == (new.id, "u1")
        assert book.revoke_token(name=new.id).items[0].state == "revoked"


def test_erasing_its_name_or_user_ends_it(book):
    book.create_token(name="phone", role="writer", user="ines.costa")
    book.erase(text="ines.costa")
    assert states(book) == [(None, "erased")]
    assert book.verify().verdict == "pass"


def test_erasing_a_user_leaves_their_name_in_no_token(book):
    for project in ("shop", "bank"):
        book.remember(text="Likes tea", user="ines.costa", project=project)
        book.create_token(name=f"{project} app", role="writer", user="ines.costa", project=project)
    book.create_token(name="phone", role="reader", user="ines.costa")
    book.create_token(name="other", role="reader", user="bo")
    book.remember(text="Bought a phone through the shop app", user="bo", sources=["till"])
    book.erase(user="ines.costa", project="shop")
    assert [state for _, state in states(book)] == ["erased", "active", "active", "active"]
    book.scoped(user="ines.costa").erase(user="ines.costa", project="bank")
    assert [state for _, state in states(book)] == ["erased", "active", "active", "active"]
    book.erase(user="ines.costa", all_projects=True)
    assert [state for _, state in states(book)] == ["erased", "erased", "erased", "active"]
    assert book.verify(probe=["ines.costa"]).verdict == "pass"
