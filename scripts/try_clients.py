"""Connect real Claude Code and Codex in a temporary home, and run each against a mock model.

    npm install --prefix /tmp/clients @anthropic-ai/claude-code @openai/codex
    .venv/bin/python scripts/try_clients.py /tmp/clients/node_modules/.bin

It needs no account and no network. The exit status is 1 if anything is missing.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mock_model import ANSWER, MockModel, tools_in

RULE = "Never push to main"
PROMPT = "Which port does staging use?"
SCRIPT = [
    ("record_fact", {"key": "staging.port", "value": 8443, "sources": ["deploy.yml"]}),
    ("record_decision", {"title": "Database", "chosen": "SQLite", "status": "executed"}),
    ("show", {"what": "current"}),
]


def claude_code(programs, model, home, project):
    variables = {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    return [programs / "claude", "-p", PROMPT, "--allowedTools", "mcp__tallybook"], variables


def codex(programs, model, home, project):
    """The trust that it asks a person for, in the folder and the hooks, is given in advance."""
    (home / ".codex").mkdir()
    (home / ".codex" / "config.toml").write_text(f"""
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.mock = {{ name = "mock", base_url = "{model.url}/v1", wire_api = "responses" }}
projects.{json.dumps(str(project))}.trust_level = "trusted"
""")
    flags = ["--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
    return [programs / "codex", "exec", *flags, PROMPT], {}


def trial(client, start, programs, folder):
    home, project = folder / "home", folder / "my project"
    home.mkdir()
    project.mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}

    def run(*command, variables=None):
        return subprocess.run(
            command,
            cwd=project,
            env=environment | (variables or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def tallybook(*arguments):
        return json.loads(run(sys.executable, "-m", "tallybook", *arguments, "--json").stdout)

    tallybook("init")
    tallybook("remember", RULE, "--type", "instruction")
    tallybook("connect", client, "--yes")
    with MockModel(SCRIPT) as model:
        command, variables = start(programs, model, home, project)
        done = run(*command, variables=variables)
        model.shutdown()
    if not model.requests:
        print(done.stdout, done.stderr)
        return {"reached the model": False}
    first, last = (json.dumps(model.requests[at]) for at in (0, -1))
    turns = [one["text"] for one in tallybook("events", "--kind", "turn")["items"]]
    [connection] = tallybook("doctor")["connections"]
    results = {
        "12 tools in the first request": len(tools_in(model.requests[0])) == 12,
        "the hook's context in the first request": RULE in first,
        "the skill in the first request": "- tallybook: " in first,
        "the model saw the short reply": "staging.port = 8443 [" in last,
        "the decision was kept": tallybook("decisions", "--status", "executed")["total"] == 1,
        "the prompt and the answer were kept": turns == [PROMPT, ANSWER],
        "the ledger verifies": tallybook("verify")["verdict"] == "pass",
        "doctor finds it working": connection["problem"] is None,
    }
    if not all(results.values()):
        print(done.stdout, done.stderr)
    tallybook("connect", client, "--remove", "--yes")
    return results | {"--remove leaves only the ledger": os.listdir(project) == [".tallybook"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("programs", type=Path, help="The folder that has `claude` and `codex`.")
    programs, failed = parser.parse_args().programs.absolute(), False
    for client, start in (("claude-code", claude_code), ("codex", codex)):
        with tempfile.TemporaryDirectory() as folder:
            for claim, holds in trial(client, start, programs, Path(folder).resolve()).items():
                print(f"{'ok  ' if holds else 'FAIL'} {client}: {claim}")
                failed |= not holds
    sys.exit(failed)


if __name__ == "__main__":
    main()
