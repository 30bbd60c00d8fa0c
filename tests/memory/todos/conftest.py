from itertools import count

import pytest

from tallybook.ledger.base import clock


@pytest.fixture
def travel(monkeypatch):
    """Sets this process's clock. It starts on Wednesday 4 March 2026, and ticks on each reading."""

    def to(moment):
        monkeypatch.setattr(clock, "now", count(clock.parse("moment", moment), 10).__next__)

    to("2026-03-04T12:00Z")
    return to
