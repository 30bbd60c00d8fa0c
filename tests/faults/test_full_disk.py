"""A small filesystem of the test's own, in a mount namespace that ends with it."""

import shutil
import subprocess
import sys

import pytest

ON_A_SMALL_DISK = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m small "$0" && "$@"']
STORY = """
import contextlib, os, pathlib, subprocess, sys, pytest, tallybook
small, other = map(pathlib.Path, sys.argv[1:3])
os.environ["TALLYBOOK_HOME"] = str(small / "home")
path = small / "book.db"
write = f"import os, tallybook; b = tallybook.open({str(path)!r}); b.record_fact(key='city', value='Porto', sources=['form']); {sys.argv[3]}"
subprocess.run([sys.executable, "-c", write], check=True)
with contextlib.suppress(OSError), open(small / "fill", "wb", buffering=0) as fill:
    while True:
        fill.write(bytes(4096))
with tallybook.open(path, read_only=True) as reader, tallybook.open(path) as book:
    for one in (reader, book):
        assert one.current().items[0].value == "Porto"
        assert one.recall(query="Porto").items
        assert one.verify().verdict == "pass"
    with pytest.raises(tallybook.Error, match="free space"):
        book.remember(text="No room")
    assert "disk is full" in " ".join(book.export(file=other / "out.jsonl").warnings)
    assert "disk is full" in book.backup(file=other / "saved.db").warnings[0]
    (small / "fill").unlink()
    book.remember(text="Room again")
    assert reader.memories().total == 1
assert tallybook.restore_to(other / "new.db", file=other / "saved.db").status == "restored"
"""  # noqa: E501


@pytest.mark.parametrize("ending", ["b.close()", "os._exit(0)"])
def test_all_but_writing_works(tmp_path, ending):
    (small := tmp_path / "small").mkdir()
    if not shutil.which("unshare") or subprocess.run([*ON_A_SMALL_DISK, small, "true"]).returncode:
        pytest.skip("a process cannot mount a filesystem of its own here")
    command = [*ON_A_SMALL_DISK, small, sys.executable, "-c", STORY, small, tmp_path, ending]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stderr
