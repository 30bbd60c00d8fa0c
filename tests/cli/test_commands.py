"""The generated commands, as real processes."""

import json
import os
import pkgutil
import re
import signal
import subprocess
import sys
from importlib import import_module

import click
import pytest

import tallybook
from support import ROOT, TALLYBOOK, cli, raw_bytes, sql
from tallybook.cli import commands
from tallybook.cli.core.flags import flag_of
from tallybook.cli.main import program
from tallybook.memory.core.operation import REQUIRED
from tallybook.opening import run_once
from tallybook.operations import OPERATIONS


@pytest.fixture(autouse=True)
def ledger(home, path, monkeypatch):
    monkeypatch.setenv("TALLYBOOK_DB", str(path))


def result(*arguments, **options):
    done = cli(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_operation_is_a_command_with_its_flags(name):
    group = program()
    context = click.Context(group)
    found = group.get_command(context, name)
    flags = {flag for one in found.params for flag in one.opts}
    assert flags >= {"--db", "--json"}
    if found.help == OPERATIONS[name].description:
        # Only Python can pass a function.
        assert flags >= set(map(flag_of, OPERATIONS[name].parameters.keys() - {"function"}))
    assert "--db" in found.get_help(click.Context(found))


def test_help_leads_with_a_few_commands_and_names_every_other_once():
    group = program()
    context = click.Context(group, terminal_width=80)
    shown = group.get_help(context).partition("Start here:\n")[2]
    first, _, others = shown.partition("\nOther commands:\n")
    leading = [line.split()[0] for line in first.splitlines()]
    assert {"connect", "verify"} <= set(leading) and len(leading) <= 10
    rest = re.findall(r"(?<= )[a-z][a-z-]*", re.sub(r"(?m)^  \S.*?  ", " ", others))
    assert sorted(leading + rest) == group.list_commands(context)
    assert all(group.get_command(context, name).help for name in leading + rest)


@pytest.mark.parametrize("name", [n for n, one in OPERATIONS.items() if one.effect != "write"])
def test_what_reads_or_destroys_creates_no_ledger(path, name):
    with pytest.raises(tallybook.NotFound, match="no ledger"):
        run_once(path, OPERATIONS[name], {})
    assert not path.exists()


def test_every_read_that_needs_no_argument_prints_and_changes_nothing(path, capsys):
    with tallybook.open(path) as book:
        book.record_turn(episode="e1", text="My city is Porto", facts=[{"key": "city", "value": 1}])
    before = raw_bytes(path)
    for name, one in OPERATIONS.items():
        parameters = one.parameters.values()
        if one.effect == "read" and all(p.default is not REQUIRED for p in parameters):
            group = program()
            try:
                with group.make_context("tallybook", [name]) as context:
                    group.invoke(context)
            except (tallybook.InvalidInput, tallybook.NotFound, click.UsageError):
                assert name not in ("current", "events", "audit_summary", "context", "temporal")
            else:
                assert capsys.readouterr().out.strip(), name
    assert raw_bytes(path) == before


def test_values_lists_objects_and_stdin():
    assert result("record-fact", "pin", "007")["value"] == "007"
    assert result("record_fact", "--key", "n", "--value_json", "[7, null]")["value"] == [7, None]
    memory = result(
        *("remember", "-", "--tags", "[a]", "--tags", '["b", "c"]', "--metadata", '{"page": 3}'),
        input="\ufefftwo\nlines\n",
    )
    assert memory["text"] == "two\nlines"
    assert (sorted(memory["tags"]), memory["metadata"]) == (["[a]", "b", "c"], {"page": 3})
    assert result("current", "--known-at", "2")["total"] == 1
    assert "For more, add --offset 1." in cli("current", "--limit", "1").stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["curent"], "Did you mean `current`?"),
        (["remember", "x", "--tagz", "a"], "--tags"),
        (["remember", "two", "words"], "Quote text"),
        (["remember", "x", "--user", "a", "--user", "b"], "takes one value"),
        (["remember", "x", "--metadata", "{"], "--metadata is not valid JSON"),
        (["remember", "x", "--source-class", "rumour"], "agent_claimed"),
        (["remember", "x", "--valid-from", "soon"], "ISO 8601"),
        (["remember", "x", "--evidence", "r9-00000000"], "r9-00000000"),
        (["remember", "-"], "nothing from stdin"),
        (["record-fact", "k"], "--value is missing"),
        (["current", "--db", ""], "--db is empty"),
        (["rebuild"], "no ledger"),
        (["import", "absent.json"], "absent.json"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing_behind(path, home, arguments, said):
    done = cli(*arguments, input="")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr
    assert not path.exists() and not list(home.glob("keys/*"))


def test_stored_text_stays_text_in_any_locale():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    value = "東京 \x1b[2J\x9b\u202e[bold]x\r\nforged row"
    assert result("record-fact", "k", value, env=ascii_only)["value"] == value
    table = cli("current", env=ascii_only).stdout
    assert "東京 \\u001b[2J\\u009b\\u202e[bold]x\\u000d\\nforged row" in table
    assert table.count("\n") == 2


def test_exit_statuses_of_verify_and_of_a_tampered_read(path):
    assert cli("verify").returncode == 2
    result("record-fact", "city", "Porto")
    warned = cli("verify")
    assert warned.returncode == 0 and "Verdict: warn" in warned.stdout
    assert "unsupported_claim" in warned.stdout
    assert cli("verify", "--strict").returncode == 1
    assert cli("verify", "--strict", "--only", "chain,anchor").returncode == 0
    sql(path, "UPDATE bodies SET body = replace(body, 'Porto', 'Paris')")
    assert cli("verify").returncode == cli("audit").returncode == 1
    refused = cli("--json", "current")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert json.loads(refused.stderr)["error"]["type"] == "IntegrityError"


def ask_to_erase():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([TALLYBOOK, "erase", "--user", "ana"], **pipes)
    shown = b""
    while not shown.endswith(b"[y/N] "):
        more = process.stderr.read1()
        assert more, shown
        shown += more
    return process


def test_erase_asks_and_takes_only_what_it_showed(book):
    book.record_fact(key="old", value="shown first", user="ana")
    assert cli("erase", "--user", "ana", input="").returncode == 2
    assert cli("erase", "--user", "ana", input="no\n").returncode == 1
    assert book.current(user="ana").total == 1
    process = ask_to_erase()
    later = book.record_fact(key="new", value="written later", user="ana")
    said = process.communicate(b"y\n", timeout=60)[0].decode()
    assert "Erased 1 record" in said and later.id in said.partition("outstanding")[2]
    assert process.returncode == 1
    assert [one.key for one in book.current(user="ana").items] == ["new"]
    assert result("erase", "--user", "ana", "--yes")["status"] == "finished"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")
def test_interruption_and_a_closed_pipe_are_quiet(book):
    book.record_fact(key="k", value=1, user="ana")
    with ask_to_erase() as process:
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"Interrupted.\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([TALLYBOOK, "events"], stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_lookup_imports_nothing_heavy(book):
    done = cli("current", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"mcp", "anyio", "rich", "yaml", "numpy", "tallybook.audit.engine"}
    assert not imported & {"wcwidth", "prometheus_client", "tallybook.server"}


def test_the_table_lists_every_command_where_it_is_defined():
    defined = {
        name: module.name
        for module in pkgutil.iter_modules(commands.__path__)
        for name, one in vars(import_module(f"{commands.__name__}.{module.name}")).items()
        if isinstance(one, click.Command)
    }
    assert defined == commands.MODULES


def test_only_commands_about_serving_import_the_server():
    files = (ROOT / "cli").rglob("*.py")
    found = {one.stem for one in files if "..server" in one.read_text("utf-8")}
    assert found == {"serve", "served", "mcp", "hook", "clients", "skill", "export_graph"}


def test_the_reference_is_current():
    script = ROOT / "scripts" / "generate_reference.py"
    done = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
