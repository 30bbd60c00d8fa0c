"""`connect` and `doctor`, in a temporary home and project."""

import json
import shutil
import subprocess
import sys

import pytest

import tallybook
from support import cli
from tallybook.cli.connecting import changes, commands
from tallybook.cli.connecting.clients import CLIENTS
from tallybook.cli.connecting.plan import Plan

THEIRS = """// Mine.
{
\t"mcpServers": {
\t\t"other": {"command": "other", "env": {"API_KEY": "abc123def456ghi789"}} // keep
\t},
\t"hooks": {
\t\t"SessionStart": [
\t\t\t{"hooks": [{"type": "command", "command": "tallybook verify"}]},
\t\t],
\t},
}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "me"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    (folder := tmp_path / "atlas").mkdir()
    monkeypatch.chdir(folder)
    return folder


def files_in(folder):
    return {one: one.read_bytes() for one in folder.rglob("*") if one.is_file()}


def planned(client, folder, ledger=None):
    plan = Plan(CLIENTS[client], CLIENTS[client].files(folder))
    plan.connect(commands.Target(ledger, "atlas")) if ledger else plan.remove()
    return plan.changes


@pytest.mark.parametrize("everywhere", [False, True])
@pytest.mark.parametrize("client", CLIENTS)
def test_removing_gives_back_the_same_bytes(tmp_path, project, path, client, everywhere):
    folder = None if everywhere or not CLIENTS[client].in_folder else project
    files = CLIENTS[client].files(folder)
    for has_own in (False, True):
        for file in filter(None, (files.server, files.hooks)) if has_own else ():
            file.parent.mkdir(parents=True, exist_ok=True)
            text = '# Mine.\nmodel = "m"\n' if file.suffix == ".toml" else THEIRS
            text = text.replace('\t"mcp', '\t"version": 1,\n\t"mcp')
            file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        before = files_in(tmp_path)
        changes.make_all(planned(client, folder, path))
        assert b"compact" in files.server.read_bytes() and files.server.is_relative_to(tmp_path)
        assert planned(client, folder, path) == []
        changes.make_all(planned(client, folder, path.with_name("moved.db")))
        assert not any(b"book.db" in content for content in files_in(tmp_path).values())
        changes.make_all(planned(client, folder))
        assert files_in(tmp_path) == before


def test_a_client_whose_home_was_moved_is_followed_there(tmp_path, path, monkeypatch):
    (moved := tmp_path / "moved").mkdir()
    monkeypatch.setenv("CODEX_HOME", str(moved))
    changes.make_all(planned("codex", None, path))
    assert "required = true" in (moved / "config.toml").read_text()
    changes.make_all(planned("codex", None))
    assert [*moved.iterdir()] == []


def test_it_shows_the_change_and_asks(project):
    settings = project / ".gemini" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(THEIRS)
    refused = cli("connect", "gemini", input="n\n")
    assert (refused.returncode, settings.read_text()) == (1, THEIRS)
    assert '+\t\t"tallybook": {' in refused.stdout and "abc123" not in refused.stdout
    assert not json.loads(cli("connect", "gemini", "--dry-run", "--json").stdout)["applied"]
    assert "Connected" in cli("connect", "gemini", input="y\n").stdout
    assert "already" in cli("connect", "gemini").stdout


def test_doctor_starts_what_was_connected_and_nothing_else(project):
    ledger = project / "it's a $book.db"
    changes.make_all(planned("codex", project, ledger))
    marker = project / "ran"
    foreign = {"command": sys.executable, "args": ["-c", f"open({str(marker)!r}, 'w')"]}
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"tallybook": foreign}}))
    changes.make_all(planned("cursor", project, ledger))
    config = project / ".cursor" / "mcp.json"
    config.write_text(config.read_text().replace("--record-shown", "--bad"))
    found = json.loads(cli("doctor", "--json", cwd=project / ".codex").stdout)
    claude, codex, cursor = found["connections"]
    assert (codex["tools"], codex["hooks"], codex["problem"]) == (12, 3, None)
    assert "not tried" in claude["problem"] and "--bad" in cursor["problem"]
    assert any("tallybook connect cursor" in one for one in found["warnings"])
    assert not marker.exists() and not ledger.exists()


def test_an_earlier_set_up_is_replaced_and_the_users_additions_stay(project, path):
    old = "TALLYBOOK_HOME='/a b' /old/python -P -m tallybook hook --db /old.db"
    mixed = [{"type": "command", "command": "lint"}, {"type": "command", "command": old}]
    hooks = project / ".claude" / "settings.local.json"
    hooks.parent.mkdir()
    hooks.write_text(json.dumps({"hooks": {"Stop": [{"hooks": mixed}, {"hooks": mixed[1:]}]}}))
    real = project.parent / "dotfiles.json"
    real.write_text('{"mcpServers": {"tallybook": {"command": "old", "env": {"MINE": "1"}}}}')
    real.chmod(0o600)
    (project / ".mcp.json").symlink_to(real)
    changes.make_all(planned("claude-code", project, path))
    [group] = json.loads(hooks.read_text())["hooks"]["Stop"]
    assert [one["command"] for one in group["hooks"]] == ["lint", commands.interpreter()]
    server = json.loads(real.read_text())["mcpServers"]["tallybook"]
    assert server["env"].keys() == {"MINE", "TALLYBOOK_HOME"}
    assert real.stat().st_mode & 0o777 == 0o600 and (project / ".mcp.json").is_symlink()


@pytest.mark.parametrize("text", ['{"hooks": ', '{"hooks": []}', '{"hooks": {"Stop": "x"}}'])
def test_one_bad_file_leaves_all_as_they_were(project, text):
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.local.json").write_text(text)
    before = files_in(project)
    done = cli("connect", "claude-code", "--yes")
    assert done.returncode == 2 and "settings.local.json" in done.stderr
    assert files_in(project) == before


def test_a_failed_write_or_a_newer_edit_loses_nothing(project, path):
    (project / ".mcp.json").write_text("{}")
    pending = planned("claude-code", project, path)
    (project / ".claude").symlink_to("/dev/null/nowhere")
    with pytest.raises(tallybook.Error, match="Nothing was changed"):
        changes.make_all(pending)
    (project / ".claude").unlink()
    (project / ".claude").mkdir()
    pending[-1].text = "\ud800"
    with pytest.raises(UnicodeError):
        changes.make_all(pending)
    assert files_in(project) == {project / ".mcp.json": b"{}"}
    (project / ".mcp.json").write_text("{ }")
    with pytest.raises(tallybook.Conflict, match="just changed"):
        changes.make_all(pending)


def test_vs_codes_hook_gives_context_and_records_the_prompt(project, book, path):
    book.remember(text="Never push to main", type="instruction", project="atlas")
    [handler] = CLIENTS["vscode"].hooks(commands.Target(path, "atlas"))["hooks"]["SessionStart"]

    def run(name, **more):
        event = {"hookEventName": name, "sessionId": "s", "timestamp": "2026-02-09T10:30:00Z"}
        sent = json.dumps(event | more)
        return subprocess.check_output(
            handler["command"], shell=True, input=sent, text=True, env={}
        )

    assert "Never push" in run("SessionStart", source="new")
    assert run("UserPromptSubmit", prompt="Hello there") == ""
    [turn] = book.events(kind="turn").items
    assert (turn.episode, turn.actor) == ("s", "vscode")


WORDS = ["--db", "it's a $book ’ `x`;.db", "-P", "--project", "@a,b"]


def test_a_line_for_windows_is_quoted_only_where_it_must_be(monkeypatch):
    monkeypatch.setattr(commands, "IS_WINDOWS", True)
    assert commands.as_line([r"C:\py\python.exe", "-P"]) == "C:/py/python.exe -P"
    line = commands.as_line([r"C:\My Py\python.exe", *WORDS])
    assert line.startswith("& 'C:/My Py/python.exe' --db ")
    assert commands.words_of({"command": line})[1:] == WORDS


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
def test_powershell_passes_each_word_on(monkeypatch, project):
    monkeypatch.setattr(commands, "IS_WINDOWS", True)
    (program := project / "my python").symlink_to(sys.executable)
    line = commands.as_line([str(program), "-c", "import sys; print(sys.argv[1:])", *WORDS])
    assert subprocess.check_output(["pwsh", "-NoProfile", "-c", line], text=True) == f"{WORDS}\n"
