"""`tallybook serve PATH...` and its window, as real processes."""

import json
import os
import subprocess
import sys

import pytest

from support import TALLYBOOK, cli
from support.sources import MAPPING, write_sources

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a script and a terminal")

# A window that asks the server what it shows, and is closed.
WINDOW = """#!{python}
import sys, urllib.request
address, _, token = sys.argv[-1].removeprefix("--app=").partition("/#/")
headers = {{"Authorization": "Bearer " + token.rpartition("=")[2]}}
opener = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
with opener.open(urllib.request.Request(address + "/about", headers=headers)) as reply:
    open({seen!r}, "wb").write(reply.read())
"""


@pytest.fixture
def shown(tmp_path, monkeypatch):
    """Runs `serve` until its window closes, and gives the name of what that showed."""
    write_sources(tmp_path)
    seen, program = tmp_path / "seen", tmp_path / "bin" / "chromium"
    program.parent.mkdir()
    program.write_text(WINDOW.format(python=sys.executable, seen=str(seen)))
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("TALLYBOOK_TOKEN", "TALLYBOOK_DB"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)

    def run(*flags, typed=""):
        keyboard, terminal = os.openpty()
        os.write(keyboard, f"{typed}\n".encode())
        command = [TALLYBOOK, "serve", "--port", "0", *flags]
        subprocess.run(command, stdin=terminal, capture_output=True, check=True, timeout=60)
        os.close(keyboard)
        os.close(terminal)
        return json.loads(seen.read_text())["ledger"]

    return run


def test_the_window_asks_once_remembers_and_can_ask_again(shown, book):
    assert shown("--window", typed="'vault' ") == "vault"
    assert shown("--window") == "vault"
    assert shown("--choose", typed=book.file) == book.file.name


def test_a_database_is_served_through_its_mapping(shown, tmp_path):
    (tmp_path / "mapping.yaml").write_text(MAPPING)
    assert shown("crm.db", "--mapping", "mapping.yaml", "--window") == "crm.db"
    assert [*tmp_path.glob("crm.db*")] == [tmp_path / "crm.db"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["nowhere"], "no file or folder"),
        (["crm.db"], "--mapping"),
        (["vault", "--db", "other.db"], "not both"),
    ],
)
def test_it_refuses_to_start(shown, flags, cause):
    done = cli("serve", "--port", "0", "--no-browser", *flags)
    assert done.returncode == 2 and cause in done.stderr
