import shutil

import pytest

import tallybook
from support import codes, verify


@pytest.fixture
def container(book, path, tmp_path, monkeypatch):
    """The same ledger, opened from another home."""
    with monkeypatch.context() as patch:
        patch.setenv("TALLYBOOK_HOME", str(tmp_path / "container"))
        opened = tallybook.open(path)
    with opened:
        yield opened


def test_the_old_key_follows_a_rotation(book, path):
    old, kept = book.key().key, book.checkpoint().text
    with tallybook.open(path) as other:
        other.remember(text="Signed by the old key")
        new = book.rotate_key(reason="yearly").key
        other.remember(text="Signed by the new key")
    keys = book.key()
    assert (keys.key, keys.root, keys.active, keys.retired) == (new, old, [new], [old])
    for key in (old, new):
        assert book.verify(key=key, checkpoint=[kept]).verdict == "pass"
    with pytest.raises(tallybook.Conflict, match="retired"):
        book.enrol_key(key=old)


def test_an_enrolled_writer_takes_turns_with_the_first(book, container):
    first, before = book.key().key, book.checkpoint()
    requested = container.request_key().key
    assert (container.request_key().key, book.checkpoint()) == (requested, before)
    assert book.enrol_key(key=requested).endorsed_by == first
    assert book.enrol_key(key=requested).id is None
    for turn, writer in enumerate((container, book, container)):
        writer.remember(text=f"turn {turn}")
        assert book.verify(key=first).verdict == container.verify(key=first).verdict == "pass"
    assert (book.key().key, book.key().root) == (requested, first)


def test_a_takeover_is_not_followed_until_it_is_endorsed(book, container):
    first = book.key().key
    container.remember(text="Written before asking")
    second = container.key().key
    assert codes(container.verify(key=first)) == {"wrong_key"}
    book.adopt()
    book.enrol_key(key=second)
    container.remember(text="Written with leave")
    assert container.verify(key=first).verdict == "pass"


def test_a_home_without_a_key_cannot_endorse(book, container, tmp_path):
    before = book.checkpoint()
    own = container.request_key().key
    for attempt in (container.rotate_key, container.erasure_list):
        with pytest.raises(tallybook.Conflict, match="holds none"):
            attempt()
    with pytest.raises(tallybook.Conflict, match="holds none"):
        container.enrol_key(key=own)
    with tallybook.open(tmp_path / "other.db") as other, pytest.raises(tallybook.InvalidInput):
        book.enrol_key(key=other.key().key)
    assert book.checkpoint() == before


@pytest.mark.causes("taken_over")
def test_a_checkpoint_alone_warns_of_a_later_takeover(book, container, path, tmp_path, monkeypatch):
    kept = book.checkpoint().text
    book.rotate_key()
    monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "reviewer"))
    assert codes(verify(path, checkpoint=[kept])) == set()
    container.remember(text="Appended by whoever had the file")
    assert codes(verify(path, checkpoint=[kept])) == {"taken_over"}
    assert codes(verify(path, checkpoint=[kept, container.checkpoint().text])) == set()


@pytest.mark.causes("checkpoint_not_extended", "checkpoint_key_unknown", "wrong_key")
def test_kept_checkpoints_catch_what_the_reviewers_home_cannot(path, tmp_path, monkeypatch):
    with tallybook.open(path) as book:
        book.remember(text="One")
    shutil.copyfile(path, tmp_path / "old.db")
    with tallybook.open(path) as book, tallybook.open(tmp_path / "other.db") as other:
        book.remember(text="Two")
        kept, foreign = book.checkpoint(), other.checkpoint()
    monkeypatch.setenv("TALLYBOOK_HOME", str(tmp_path / "reviewer"))
    saved, key = tmp_path / "kept.txt", tmp_path / "a+b+c.key"
    for encoding in ("utf-8-sig", "utf-16"):
        saved.write_bytes(kept.text.replace("\n", "\r\n").encode(encoding))
        key.write_bytes(f"{kept.key}\r\n".encode(encoding))
        assert verify(path, checkpoint=[saved], key=key).verdict == "pass"
    assert codes(verify(tmp_path / "old.db", checkpoint=[saved])) == {"checkpoint_not_extended"}
    assert codes(verify(path, checkpoint=[foreign.text])) == {"checkpoint_key_unknown"}
    assert codes(verify(path, key=foreign.key)) == {"wrong_key"}
    for bad in (kept.text.replace("\n3\n", "\n2\n"), kept.text[:-20], kept.text[:60], "\n"):
        with pytest.raises(tallybook.InvalidInput):
            verify(path, checkpoint=[bad])
