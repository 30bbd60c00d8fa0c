"""What agents were shown, from the showings that were recorded."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ...ledger.base.errors import misplaced
from ...ledger.event import Event, seq_of
from ...ledger.kinds.base import Scope
from ...ledger.kinds.records import TurnBody
from ...ledger.kinds.showings import ShownBody
from ...ledger.snapshot import Snapshot
from ..tables import names, records
from ..tables.records import Selection
from .view import View


class Had(NamedTuple):
    """What a conversation has had since it last started afresh, by seq."""

    shown: Collection[int] = ()
    turns: Collection[int] = ()


def had_by(view: View, scope: Scope, episode: str) -> Had:
    snapshot, db = view.snapshot, view.snapshot.db
    episode_number = names.episode_number(db, scope.project, episode)
    if episode_number is None:
        return Had()
    scopes = [number for number, one in view.scopes.items() if one == scope]
    showings = Selection(scopes=scopes, episodes=[episode_number], kinds=[ShownBody.KIND])
    shown, since = set[int](), None
    for event, body in latest_first(snapshot, showings):
        if (body.scope(), body.episode) != (scope, episode):
            raise misplaced(event.id)
        # A server's `context` names the episode to read from, which may not be the reader's.
        if body.read is None:
            shown.update(map(seq_of, body.ids))
        if body.afresh:
            since = event.header.start
            break
    own = replace(view.holding(TurnBody.KIND), episodes=[episode_number])
    turns = set(records.find(db, own))
    if since is not None:
        before = replace(view.moment, at=since, dated=True)
        turns.difference_update(records.find(db, replace(own, holding_at=before)))
    return Had(shown, turns)


def latest_first(snapshot: Snapshot, showings: Selection) -> Iterator[tuple[Event, ShownBody]]:
    """By when they were shown, since one may have waited to be written."""
    for event in map(snapshot.event, records.find(snapshot.db, showings, records.LATEST_FIRST)):
        if not isinstance(event.body, ShownBody):
            raise misplaced(event.id)
        yield event, event.body
