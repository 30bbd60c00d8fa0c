"""Which records concern one person, and which of those a request takes without a review."""

from collections.abc import Sequence
from typing import Literal

from ...ledger.event import Event, encode_json
from ...ledger.kinds.base import DEPENDENT_LINKS, Scoped
from ...ledger.kinds.records import NoteBody, TurnBody
from ...ledger.scan import require_intact
from ...ledger.snapshot import Snapshot
from ...projections.state.aliases import aliases_of
from ...projections.state.mentions import mentioning
from ...text.folding import Phrases
from ...text.spellings import spellings
from ..erasure.lineage import evidence_of, linking, trace
from ..erasure.selection import user_of
from .others import Others

Connection = Literal["own", "mentions", "evidence", "derived"]

_RESTS_ON = DEPENDENT_LINKS | {"cites", "attempts"}


class Person:
    """Found from proved bodies and links, so that editing the file hides nothing."""

    def __init__(self, snapshot: Snapshot, user: str | None, identifiers: Sequence[str]) -> None:
        require_intact(snapshot)
        self._snapshot, self._user = snapshot, user
        self.aliases = aliases_of(snapshot, identifiers, user)
        known_as = [*identifiers, *self.aliases]
        self._found: dict[int, tuple[Event, Connection]] = {}
        if user is not None:
            self._add_filed_under(user)
        self._add(list(mentioning(snapshot, Phrases(spellings(known_as)))), "mentions")
        self._add_connected()
        self.records = [self._found[seq] for seq in sorted(self._found)]
        events = [event for event, _ in self.records]
        self._others = others = Others(snapshot, user, known_as, events)
        # The seqs of the records that concern other people too, or instead.
        self.shared = {
            event.seq
            for event, connection in self.records
            if others.are_in(event) or (connection == "mentions" and others.may_be_meant(event))
        }

    def taken(self) -> set[int]:
        """Their own records, and those of nobody's that are about them alone or need those."""
        snapshot, found = self._snapshot, self._found
        newest = {
            seq
            for seq, (_, connection) in found.items()
            if connection == "own" or (connection == "mentions" and seq not in self.shared)
        }
        sources = trace(snapshot, [found[seq][0] for seq in newest]).causes
        newest |= {
            seq
            for seq, cause in sources.items()
            if cause in ("cited_by_selected", "merged_into_selected") and seq not in self.shared
        }
        taken: set[int] = set()
        while newest:
            taken |= newest
            resting = (
                one for one in linking(snapshot, newest, _RESTS_ON) if one.seq not in self.shared
            )
            needing = (
                one for one in linking(snapshot, newest, DEPENDENT_LINKS) if not user_of(one)
            )
            newest = {one.seq for one in (*resting, *needing) if one.seq in found} - taken
        return taken

    def without_others(
        self, records: Sequence[tuple[Event, Connection]]
    ) -> list[tuple[Event, Connection]]:
        """A conversation may be filed under one user, so another speaker's turns go too."""
        return [
            (self._others.left_out_of(event) if event.seq in self.shared else event, connection)
            for event, connection in records
            if event.seq not in self.shared
            or (connection == "own" and not self._others.said_it(event))
        ]

    def _add(self, events: Sequence[Event], connection: Connection) -> None:
        for event in events:
            if event.body is not None:
                self._found.setdefault(event.seq, (event, connection))

    def _add_filed_under(self, user: str) -> None:
        """A user id is matched as a whole field. As a word it could be anything, such as "will"."""
        stored_id = encode_json(user)
        for seq, stored in self._snapshot.unproved_record_bodies():
            if stored_id in stored:
                event = self._snapshot.event(seq)
                if user_of(event) == user:
                    self._add([event], "own")
                elif user in _people_named_by(event):
                    self._add([event], "mentions")

    def _add_connected(self) -> None:
        snapshot, direct = self._snapshot, [event for event, _ in self._found.values()]
        cited = {seq for event in direct for seq in evidence_of(snapshot, event)}
        self._add([snapshot.event(seq) for seq in cited - self._found.keys()], "evidence")
        traced = trace(snapshot, direct).events
        self._add(list(traced.values()), "derived")
        # A turn that is only their evidence may state other things, so it leads no further.
        reached = {seq for seq in traced if self._found[seq][1] != "evidence"}
        newest = set(reached)
        while resting := [e for e in linking(snapshot, newest, _RESTS_ON) if e.seq not in reached]:
            self._add(resting, "derived")
            reached |= (newest := {event.seq for event in resting})


def _people_named_by(event: Event) -> list[str | None]:
    body = event.body
    if isinstance(body, NoteBody):
        return [body.actor, body.details.get("user")]
    if isinstance(body, TurnBody):
        return [body.actor, body.author]
    return [body.actor] if isinstance(body, Scoped) else []
