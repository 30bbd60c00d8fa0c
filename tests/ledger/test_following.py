"""An event means the same wherever it is applied."""

import shutil

import pytest
from msgspec.structs import replace

import tallybook
from support import sql, verify
from tallybook.ledger.snapshot import load_head
from tallybook.ledger.sqlite import file
from tallybook.ledger.transaction import Transaction
from tallybook.projections.tables import catalog


@pytest.fixture
def follow(healthy, tmp_path):
    """A copy of the ledger falls behind, and then takes the events that it missed."""
    copy = shutil.copyfile(healthy.path, tmp_path / "follower.db")

    def follow(change=lambda stored: stored):
        db = file.connect_writable(copy, create=False)
        with tallybook.open(healthy.path) as book, book._store.read() as ahead, db:
            behind = Transaction(db, load_head(db, None), catalog.Projector(), anchored=False)
            for stored in ahead.stored_range(behind.size + 1):
                behind.take(change(stored))
            behind.accept(ahead.head.checkpoint)
        db.close()
        return copy

    return follow


def test_taking_an_erasure_erases(healthy, follow):
    with tallybook.open(healthy.path) as book:
        book.erase(ids=[book.remember(text="Brief").id, healthy.memory.id])
    copy = follow()
    assert sql(copy, "SELECT * FROM bodies WHERE seq = ?", healthy.memory.seq) == []
    assert verify(copy, only=["chain", "replay", "conservation"]).verdict == "pass"


@pytest.mark.parametrize("change", [{"body": b'{"text":"Other"}'}, {"hash": bytes(32)}])
def test_a_changed_event_is_not_taken(healthy, follow, change):
    with tallybook.open(healthy.path) as book:
        book.remember(text="True")
    with pytest.raises(tallybook.IntegrityError):
        follow(lambda stored: replace(stored, **change))
