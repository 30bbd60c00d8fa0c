"""The ledger's events, in the order that they were recorded."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Annotated

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds import BODIES
from ...ledger.snapshot import Snapshot
from ...projections.state.standing import moment_of
from ...projections.state.subset import Subset
from ...projections.tables import links
from ...projections.tables.records import Moment
from ..core.arguments import Limit, Name, Offset, OnlyEpisode, OnlyProject, OnlyUser, Time, doc
from ..core.operation import operation
from ..core.results import Page, Record, page
from ..records.facts import describe_checked
from .inventory import note_of


@operation("read")
def events(
    snapshot: Snapshot,
    *,
    kind: Annotated[Name | None, doc("Only this kind, such as fact or erasure.")] = None,
    actor: Annotated[Name | None, doc("Only what this actor did.")] = None,
    record: Annotated[Name | None, doc("Only this record and the events that link to it.")] = None,
    since: Annotated[Time | None, doc("Only events recorded at or after this time.")] = None,
    until: Annotated[Time | None, doc("Only events recorded at or before this time.")] = None,
    project: OnlyProject = None,
    user: OnlyUser = None,
    episode: OnlyEpisode = None,
    newest_first: Annotated[bool, doc("Start with the latest event.")] = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[Record]:
    """List the raw events in the order that they were recorded, each proved against the head.

    Call it to see who did what and when, or to read an episode from its start.
    """
    first = 1 if since is None else snapshot.size_by_clock(clock.parse("since", since) - 1) + 1
    last = snapshot.size if until is None else snapshot.size_by_clock(clock.parse("until", until))
    if kind is not None and kind not in BODIES:
        raise InvalidInput(
            f"There is no event kind {kind!r}. The kinds: {', '.join(sorted(BODIES))}."
        )
    subset = Subset(project, user, episode)
    within = subset.selection(snapshot.db)
    seqs: Sequence[int] = range(first, last + 1)
    if kind is not None or subset or actor is not None:
        seqs = snapshot.unproved_matches(first, last, kind, within.scopes, within.episodes, actor)
    if record is not None:
        seqs = sorted(
            seq for seq in _concerning(snapshot, snapshot.by_id(record)) if _is_among(seq, seqs)
        )
    shown = (seqs[::-1] if newest_first else seqs)[offset : offset + limit]
    moment = moment_of(snapshot)
    return page([_line(snapshot, snapshot.event(seq), moment) for seq in shown], len(seqs), offset)


def _line(snapshot: Snapshot, event: Event, moment: Moment) -> Record:
    record = describe_checked(snapshot, event, moment)
    if not event.header.linked("note"):
        return record
    # A control event holds no user text, so its actor is in its note.
    note = note_of(snapshot, event.header)
    return replace(record, actor=note.actor, token_id=note.token_id)


def _is_among(seq: int, ordered: Sequence[int]) -> bool:
    return (place := bisect_left(ordered, seq)) < len(ordered) and ordered[place] == seq


def _concerning(snapshot: Snapshot, event: Event) -> set[int]:
    seqs = {event.seq, *(seq for _, _, seq in links.incoming(snapshot.db, [event.seq]))}
    erasure = snapshot.controls.erased.get(event.seq)
    return seqs if erasure is None else seqs | {erasure}
