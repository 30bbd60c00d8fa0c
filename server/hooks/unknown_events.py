"""Saying once that a hook is set up for an event that Tallybook does nothing with."""

from contextlib import suppress

from blake3 import blake3

from ...ledger.base.errors import InvalidInput
from ...ledger.home import home_folder
from .clients import CLIENTS

_MOST_NAME_CHARS = 60


def report_once(name: str) -> None:
    """An empty file in the home stands for each event that has been reported."""
    home = home_folder()
    marker = home / "reported-events" / blake3(ascii(name).encode()).hexdigest(8)
    if marker.exists():
        return
    with suppress(OSError):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
    served = dict.fromkeys(event for client in CLIENTS.values() for event in client.events)
    raise InvalidInput(
        f"It does nothing for the event {name[:_MOST_NAME_CHARS]!r}, and will not say so again. "
        f"It serves {', '.join(served)}."
    )
