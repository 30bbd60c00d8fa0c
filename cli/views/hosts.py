"""Shared ledgers."""

from ...memory.hosts.sharing import Sharing, Unsharing
from ..output.layout import cell
from .registry import view


@view(Sharing)
def _sharing(sharing: Sharing) -> str:
    """What the file now is, and the next step."""
    next_step = (
        f"On another host: tallybook join URL --db FILE --key {sharing.key}"
        if sharing.is_enrolled
        else "It can read. To write, run `tallybook request-key` here, and `tallybook enrol-key` "
        f"on a host that writes.\nKey: {sharing.key}"
    )
    lines = [
        f"{cell(sharing.path)} is the replica {sharing.name}, with {sharing.events:,} events.",
        f"Shared log: {cell(sharing.log)}",
        next_step,
    ]
    return "\n".join([*lines, *(f"Warning: {one}" for one in sharing.warnings)])


@view(Unsharing)
def _unsharing(done: Unsharing) -> str:
    headline = f"The ledger is one file again, with {done.events:,} events. Recorded as {done.id}."
    return "\n".join([headline, *(f"Warning: {one}" for one in done.warnings)])
