import os

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tallybook
from support import cli, raw_bytes
from tallybook.exchange.markdown import file as markdown_file
from tallybook.ledger.kinds.records import MemoryBody


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "notes"


def sync(book, folder, **options):
    return [one.action for one in book.markdown_sync(folder=folder, **options).changes]


def file_of(folder, memory):
    (found,) = folder.glob(f"*{memory.id}.md")
    return found


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")


def texts(book):
    return sorted(one.text for one in book.memories(all_scopes=True, all_projects=True).items)


def everything(book, folder):
    return book.events().total, {one: one.read_bytes() for one in folder.rglob("*.md")}


@pytest.mark.parametrize("key", [None, "drink"])
def test_an_edit_comes_back_as_events_and_history_keeps_the_old_text(book, folder, key):
    old = book.remember(text="Prefers tea", key=key, user="ana", valid_to="2999-01-01")
    assert sync(book, folder) == ["push"]
    file = file_of(folder, old)
    assert (file.stat().st_mode & 0o777, folder.stat().st_mode & 0o777) == (0o600, 0o700)
    edit(file, "Prefers tea", "Prefers coffee")
    edit(file, "tags: []", "tags: [007, no, 2026]\nmetadata: {due: 2026-03-01, rank: 2}")
    before = everything(book, folder)
    assert sync(book, folder, dry_run=True) == ["pull"]
    assert sync(book, folder, mode="push") == ["skip"]
    assert everything(book, folder) == before
    assert sync(book, folder, actor="ana") == ["pull"]
    new, past = book.memories(user="ana", include_past=True).items
    assert (new.text, new.key, new.actor, new.valid_to) == (
        "Prefers coffee",
        key,
        "ana",
        old.valid_to,
    )
    assert (new.tags, new.metadata) == (["007", "no", "2026"], {"due": "2026-03-01", "rank": 2})
    assert (past.id, past.state) == (old.id, "superseded" if key else "retracted")
    before = everything(book, folder)
    assert sync(book, folder) == []
    assert everything(book, folder) == before
    assert book.events(kind="export").total == 1
    assert book.verify().verdict == "pass"


def test_changes_in_the_ledger_reach_files_that_were_moved(book, folder):
    keyed, ended = book.remember(text="v1", key="k"), book.remember(text="gone soon")
    sync(book, folder)
    (folder / "sub").mkdir()
    moved = file_of(folder, keyed).rename(folder / "sub" / "mine.md")
    book.remember(text="v2", key="k")
    book.retract(id=ended.id)
    assert sync(book, folder, mode="pull") == ["skip", "skip"]
    assert sorted(sync(book, folder)) == ["push", "remove"]
    assert list(folder.rglob("*.md")) == [moved]
    assert moved.read_text().endswith("\nv2\n")


def test_deleting_a_file_ends_no_memory(book, folder):
    memory = book.remember(text="Prefers tea")
    sync(book, folder)
    file_of(folder, memory).unlink()
    assert sync(book, folder) == ["push"]
    assert texts(book) == ["Prefers tea"]


def test_only_a_file_that_asks_becomes_a_new_memory(book, folder):
    folder.mkdir()
    (folder / "diary.md").write_text("---\ntitle: mine\n---\nPrivate")
    (folder / "idea.md").write_text("---\ntallybook_id: new\ntags: idea\n---\nTry rooibos\n")
    result = book.markdown_sync(folder=folder, user="ana")
    (memory,) = book.memories(user="ana").items
    assert (memory.text, memory.user, memory.tags, result.ignored) == (
        "Try rooibos",
        "ana",
        ["idea"],
        1,
    )
    book.erase(ids=[memory.id])
    assert sync(book, folder) == ["remove"]
    assert [one.name for one in folder.iterdir()] == ["diary.md"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("user: ana", "user: bo", "scope or key"),
        ("type: note", "type: [", "not valid YAML"),
        ("type: note", "colour: red", "under `metadata`"),
        ("\n---\n", "\n", "two lines of ---"),
        ("second", "", "no text"),
        ("tallybook_id: r", "tallybook_id: r99", "no such memory"),
        ("second", "edited", "since been replaced"),
    ],
)
def test_a_conflict_changes_nothing(book, folder, old, new, cause):
    first, second = book.remember(text="first"), book.remember(text="second", key="k", user="ana")
    sync(book, folder)
    edit(file_of(folder, first), "first", "a good edit")
    edit(file_of(folder, second), old, new)
    book.remember(text="not pushed yet")
    if new == "edited":
        book.remember(text="changed here too", key="k", user="ana")
    before = everything(book, folder)
    assert "conflict" in sync(book, folder, dry_run=True)
    with pytest.raises(tallybook.Conflict, match=cause):
        sync(book, folder)
    assert everything(book, folder) == before


def test_two_edits_of_one_memory_conflict(book, folder):
    memory = book.remember(text="first")
    sync(book, folder)
    file = file_of(folder, memory)
    (folder / "copy.md").write_text(file.read_text() + "one")
    edit(file, "first", "other")
    assert sync(book, folder, dry_run=True) == ["conflict", "conflict"]


def test_an_oversized_edit_undoes_the_other_pulls(book, folder):
    small, large = book.remember(text="first"), book.remember(text="second")
    sync(book, folder)
    edit(file_of(folder, small), "first", "fine")
    edit(file_of(folder, large), "second", "x" * (2 << 20))
    with pytest.raises(tallybook.InvalidInput, match=f"{large.id}.md.*1 MiB"):
        sync(book, folder)
    assert texts(book) == ["first", "second"]


def test_a_sync_that_stopped_after_its_commit_is_not_pulled_twice(book, folder):
    memory = book.remember(text="first")
    sync(book, folder)
    edit(file := file_of(folder, memory), "first", "edited")
    edited = file.read_bytes()
    sync(book, folder)
    file.write_bytes(edited)
    assert sync(book, folder) == ["push"]
    assert texts(book) == ["edited"]


def test_an_erased_memory_never_comes_back(book, path, folder):
    plain, edited = book.remember(text="Locker zq4417"), book.remember(text="Badge zq9021")
    sync(book, folder)
    edit(kept := file_of(folder, edited), "Badge", "My badge")
    book.erase(ids=[plain.id, edited.id])
    result = book.markdown_sync(folder=folder)
    assert [one.action for one in result.changes] == ["remove", "keep_erased"]
    assert f"{kept.name} is still there" in result.warnings[0]
    assert list(folder.iterdir()) == [kept]
    assert texts(book) == []
    assert b"zq9021" not in raw_bytes(path)


def test_names_stay_inside_the_folder(book, folder):
    keys = ["../../up", "/abs", "CON", "con", ".", "a\\b:c*?", "東" * 900, "x\ny\0"]
    for key in keys:
        book.remember(text="text", key=key, project="../p")
    sync(book, folder)
    names = os.listdir(folder)
    assert len({name.lower() for name in names}) == len(keys)
    assert all(name[:-3].replace("-", "").isalnum() and len(name.encode()) < 255 for name in names)
    assert sync(book, folder) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saving_a_file_another_way_is_no_edit(book, folder, encoding):
    memory = book.remember(text="Café\n\n---\nline two\n")
    sync(book, folder)
    file = file_of(folder, memory)
    file.write_bytes(file.read_text("utf-8").rstrip().replace("\n", "\r\n").encode(encoding))
    assert sync(book, folder) == []


def test_other_scopes_files_are_left_alone(book, folder):
    ana = book.remember(text="Ana's", user="ana")
    book.remember(text="Bo's", user="bo", run="r1")
    sync(book, folder, user="ana")
    edit(file_of(folder, ana), "Ana's", "edited")
    assert sync(book, folder, user="bo") == ["push"]
    assert texts(book) == ["Ana's", "Bo's"]


WORDS = st.text(min_size=1) | st.sampled_from(["007", "1e5", "null", "~", "no", "a\n---\nb", "1.5"])
JSON = st.recursive(
    WORDS
    | st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(WORDS, WORDS, st.lists(WORDS, max_size=3), st.dictionaries(WORDS, JSON, max_size=3))
@example("\ufeff\r\n x", "a\x85b\u2028c", ["=", "<<"], {"<<": -0.0, "big": 1e20})
def test_any_memory_reads_back_as_unedited(text, key, tags, metadata):
    body = MemoryBody(text=text, key=key, tags=tags, metadata=metadata)
    rendered = markdown_file.render("r2-0123abcd", body)
    file = markdown_file.parse(rendered)
    assert markdown_file.claimed_id(rendered) == "r2-0123abcd"
    assert markdown_file.digest(file.body) == markdown_file.digest(body) == file.pushed_digest


def test_the_command(book, path, folder):
    memory = book.remember(text="first")
    done = cli("markdown-sync", folder, "--db", path)
    assert (done.returncode, "push: 1" in done.stdout) == (0, True)
    assert "Erasure cannot reach" in done.stderr
    edit(file_of(folder, memory), "project: default", "project: other")
    done = cli("markdown-sync", folder, "--db", path, "--dry-run")
    assert (done.returncode, "Conflict in note-" in done.stdout) == (1, True)
