"""Installing the peers, at fixed versions, into the benchmark's own folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .settings import Settings
from .tables import note

EVENTSOURCING = "eventsourcing==9.5.6"
# What its `postgres` extra adds to psycopg, which Tallybook's own extra installs.
POOL = "psycopg-pool==3.3.4"
MEMORY3L = "memory3l==1.0.1"
MEMORY_SERVER = "@modelcontextprotocol/server-memory@2026.8.31"


def label(requirement: str) -> str:
    name, _, version = requirement.replace("==", "@").rpartition("@")
    return f"`{name}` {version}"


def offer_python_peers(settings: Settings) -> None:
    """Let this process and its children import them, so that all run on one interpreter."""
    folder = settings.folder / "python-peers"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    _install(folder, [*pip, "--upgrade", "--target", str(folder), EVENTSOURCING, POOL, MEMORY3L])
    sys.path.append(str(folder))
    # By default memory3l calls a model.
    os.environ.update(LLM_BACKEND="heuristic", BENCH_PEERS=str(folder))


def memory_server(settings: Settings) -> list[str] | None:
    """The command that starts it, or None without Node.js."""
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm):
        note("The MCP memory server needs node and npm on PATH, so it is left out.")
        return None
    folder = settings.folder / "node-peers"
    quietly = ["--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"]
    _install(folder, [npm, "install", *quietly, "--prefix", str(folder), MEMORY_SERVER])
    return [node, str(folder / "node_modules" / MEMORY_SERVER.rpartition("@")[0] / "dist/index.js")]


def _install(folder: Path, command: list[str]) -> None:
    receipt, wanted = folder / "installed.txt", f"{EVENTSOURCING} {POOL} {MEMORY3L} {MEMORY_SERVER}"
    if receipt.exists() and receipt.read_text() == wanted:
        return
    note(f"Installing {folder.name}")
    folder.mkdir(exist_ok=True)
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise SystemExit("The peers could not be installed. --no-peers measures Tallybook alone.")
    receipt.write_text(wanted)
