"""`init`, `doctor`, `mcp-config`, and finding the ledger."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import tallybook
from support import cli
from tallybook.cli.core import folders
from tallybook.cli.core.location import locate
from tallybook.cli.output import terminal


def test_init_makes_a_ledger_that_subfolders_find(tmp_path):
    below = tmp_path / "src" / "deep"
    below.mkdir(parents=True)
    assert not json.loads(cli("doctor", "--json", cwd=below).stdout)["exists"]
    assert "Created" in cli("init", cwd=tmp_path).stdout
    assert (tmp_path / ".tallybook" / ".gitignore").read_text() == "*\n"
    cli("remember", "Prefers tea", cwd=below)
    assert "already" in cli("init", cwd=tmp_path).stdout
    found = json.loads(cli("doctor", "--json", cwd=below).stdout)
    assert (found["path"], found["events"]) == (str(tmp_path / ".tallybook" / "ledger.db"), 2)
    assert found["last_write_at"]


def test_the_flag_beats_the_variable_which_beats_the_folder(tmp_path, monkeypatch):
    tallybook.open(tmp_path / ".tallybook" / "ledger.db").close()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TALLYBOOK_DB", "~/variable.db")
    assert locate("~/flag.db").path == tmp_path / "flag.db"
    assert locate(None).path == tmp_path / "variable.db"


def test_doctor_warns_of_a_synced_folder(tmp_path):
    path = tmp_path / "OneDrive - Acme" / "book.db"
    tallybook.open(path).close()
    done = cli("doctor", "--db", path)
    assert done.returncode == 0 and "a synced folder" in done.stdout


def test_network_and_shared_mounts_are_recognised():
    mounts = folders.linux_mounts(
        "/dev/a / ext4 rw 0 0\nnas:/x /mnt/my\\040nas nfs4 rw 0 0\n"
        "/dev/b /mnt/my\\040nas/disk xfs rw 0 0\nC: /mnt/c 9p rw 0 0\n"
    ) | folders.bsd_mounts("//ana@nas/x on /Volumes/x (smbfs, nodev, mounted by ana)\n")
    assert "network" in folders.hazard_of(Path("/mnt/my nas/a.db"), mounts)
    assert "network" in folders.hazard_of(Path("/Volumes/x/a.db"), mounts)
    assert "virtual machine" in folders.hazard_of(Path("/mnt/c/a.db"), mounts)
    assert folders.hazard_of(Path("/mnt/my nas/disk/a.db"), mounts) is None
    assert folders.hazard_of(Path("/mnt/cache/a.db"), mounts) is None


@pytest.mark.parametrize("client", ["claude-code", "claude-desktop", "cursor", "codex"])
def test_a_configuration_parses_and_has_absolute_paths(tmp_path, home, client):
    name = 'odd "na\\me" é.db'
    printed = cli("mcp-config", client, "--db", name, cwd=tmp_path).stdout
    config = tomllib.loads(printed) if client == "codex" else json.loads(printed)
    server = config["mcp_servers" if client == "codex" else "mcpServers"]["tallybook"]
    assert Path(server["command"]).is_absolute() and str(tmp_path / name) in server["args"]
    assert server["env"] == {"TALLYBOOK_HOME": str(home)}
    assert "--allow-write" not in server["args"]


def test_a_memory_configuration_starts_a_server_that_writes(path):
    printed = cli("mcp-config", "claude-desktop", "--memory", "--project", "atlas", "--db", path)
    server = StdioServerParameters(**json.loads(printed.stdout)["mcpServers"]["tallybook"])

    async def remember():
        async with Client(server) as client:
            await client.call_tool("remember", {"text": "Prefers tea"})

    anyio.run(remember)
    with tallybook.open(path, read_only=True) as book:
        assert book.memories(project="atlas").items[0].text == "Prefers tea"


def test_the_module_is_the_program():
    printed = subprocess.check_output([sys.executable, "-m", "tallybook", "--version"], text=True)
    assert printed == f"tallybook {tallybook.__version__}\n"


def test_only_long_work_shows_progress(monkeypatch, capsys):
    progress = terminal.Progress()
    for now in (0, 0.5, 2, 3):
        monkeypatch.setattr(terminal.time, "monotonic", lambda now=now: now)
        progress("Checking", int(now * 1000), 9000)
    assert capsys.readouterr() == ("", "Checking: 2,000 of 9,000\n")
