import pytest

import tallybook
from support.ledgers import write_healthy

pytest_plugins = ["support.findings", "support.hosts"]


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test may reach the real home or the real default ledger."""
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("TALLYBOOK_HOME", str(folder / "home"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
    for client_home in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(client_home, str(folder / client_home))
    monkeypatch.delenv("TALLYBOOK_DB", raising=False)
    return folder / "home"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.db"


@pytest.fixture
def book(path):
    with tallybook.open(path) as opened:
        yield opened


@pytest.fixture
def healthy(path):
    return write_healthy(path)
