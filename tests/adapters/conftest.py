import pytest


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    """Whatever the developer's shell has set, no framework may report to another host."""
    for product in ("LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{product}_TRACING", "false")
        monkeypatch.setenv(f"{product}_TRACING_V2", "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "true")
