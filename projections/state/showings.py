"""What agents were shown, from the showings that were recorded."""

from collections.abc import Iterator

from ...ledger.base.errors import misplaced
from ...ledger.event import Event, seq_of
from ...ledger.kinds.base import Scope
from ...ledger.kinds.showings import ShownBody
from ...ledger.snapshot import Snapshot
from ..tables import names, records
from ..tables.records import Selection


def already_shown(snapshot: Snapshot, scope: Scope, episode: str) -> set[int]:
    """The seqs that a conversation has been given since it last started afresh."""
    db = snapshot.db
    scope_number = names.scope_number(db, scope)
    episode_number = names.episode_number(db, scope.project, episode)
    if scope_number is None or episode_number is None:
        return set()
    seqs: set[int] = set()
    for event, body in latest_first(
        snapshot, Selection(scopes=[scope_number], episodes=[episode_number], kinds=["shown"])
    ):
        if (body.scope(), body.episode) != (scope, episode):
            raise misplaced(event.id)
        # A server's `context` names the episode to read from, which may not be the reader's.
        if body.read is None:
            seqs.update(map(seq_of, body.ids))
        if body.afresh:
            break
    return seqs


def latest_first(snapshot: Snapshot, showings: Selection) -> Iterator[tuple[Event, ShownBody]]:
    """By when they were shown, since one may have waited to be written."""
    for event in map(snapshot.event, records.find(snapshot.db, showings, records.LATEST_FIRST)):
        if not isinstance(event.body, ShownBody):
            raise misplaced(event.id)
        yield event, event.body
