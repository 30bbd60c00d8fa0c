"""All that the ledger holds on one person."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Literal

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.base import DEPENDENT_LINKS, Scoped
from ...ledger.kinds.records import TurnBody
from ...ledger.kinds.showings import ShownBody
from ...ledger.snapshot import Snapshot
from ...projections.state.holds import held_among
from ...projections.state.mentions import mentioning
from ...projections.state.standing import moment_of
from ...projections.tables import names
from ...projections.tables.names import ScopeFilter
from ...text.folding import Phrases, squash
from ..core.arguments import Limit, Name, Offset, doc
from ..core.operation import operation
from ..core.results import Page, Record, Result, next_offset
from ..erasure.lineage import trace
from ..history.showings import TimesShown, times_shown
from ..records.facts import describe_checked

Connection = Literal["own", "mentions", "evidence", "derived"]

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")


class SubjectRecord(Result, frozen=True, kw_only=True):
    """`connection` says why it is listed. `hold` is the id of a legal hold that protects it.

    `shown` says when agents were shown it, if that was recorded.
    """

    record: Record
    connection: Connection
    concerns_others: bool
    hold: str | None
    shown: TimesShown | None = None


class Subject(Page[SubjectRecord], frozen=True, kw_only=True):
    """`ids` is what to give to `erase`: every record that is theirs or names them, on any page.

    It includes the `showings` that are filed under their name. Those hold only ids, so they are
    not among the items.
    """

    user: str | None
    identifiers: list[str]
    ids: list[str]
    counts: dict[str, int]
    projects: dict[str, int]
    own: int
    concerning_others: int
    held: int
    ledger_id: str
    events: int
    searched_at: datetime
    showings: int = 0

    def render(self) -> str:
        """One self-contained HTML page of these items, to read or print."""
        from .subject_page import page

        return page(self)


@operation("read")
def subject(
    snapshot: Snapshot,
    *,
    user: Annotated[Name | None, doc("The person's user name.")] = None,
    identifiers: Annotated[
        Sequence[Name], doc("Their names, e-mail addresses and numbers, found as whole words.")
    ] = (),
    limit: Annotated[Limit | None, doc("The most items to return. Null gives all.")] = 100,
    offset: Offset = 0,
) -> Subject:
    """Find all that is held on one person, in every field of every project, with its history.

    Call it for an access or erasure request. Items marked `concerns_others` need a person's review
    before they are handed over or erased.
    """
    if user is None and not identifiers:
        raise InvalidInput("Say who to look for: give `user`, `identifiers` or both.")
    if not all(map(squash, identifiers)):
        raise InvalidInput("Each identifier must hold at least one letter or digit.")
    person = Phrases([*filter(None, [user]), *identifiers])
    # From the bodies and not from the projections, so that editing those hides nothing. A user
    # name with no letter or digit is not a phrase, so then every event is looked at.
    candidates = mentioning(snapshot, person) if user is None or squash(user) else snapshot.events()
    direct = [one for one in candidates if _is_own(one, user) or _names(one, person)]
    worded = [one for one in direct if not isinstance(one.body, ShownBody)]
    found = _with_connected(snapshot, worded, user)
    events = [event for event, _ in found]
    others = _Others(snapshot, user, identifiers, events)
    shared = {event.seq for event in events if others.are_in(event)}
    held = held_among(snapshot.db, snapshot.controls, snapshot.event, (e.seq for e in events))
    moment = moment_of(snapshot)
    listed = found[offset:][:limit]
    shown = times_shown(snapshot, [event.id for event, _ in listed], snapshot.size)
    items = [
        SubjectRecord(
            record=describe_checked(snapshot, event, moment),
            connection=connection,
            concerns_others=event.seq in shared,
            hold=held.get(event.seq),
            shown=shown.get(event.id),
        )
        for event, connection in listed
    ]
    return Subject(
        items=items,
        total=len(found),
        next_offset=next_offset(offset, len(items), len(found)),
        user=user,
        identifiers=list(identifiers),
        ids=[event.id for event in direct],
        counts=dict(Counter(event.header.kind for event in events)),
        projects=dict(Counter(e.body.project for e in events if isinstance(e.body, Scoped))),
        own=sum(connection == "own" for _, connection in found),
        concerning_others=len(shared),
        held=len(held),
        ledger_id=snapshot.controls.ledger_id,
        events=snapshot.size,
        searched_at=clock.to_datetime(snapshot.now),
        showings=len(direct) - len(worded),
    )


def _is_own(event: Event, user: str | None) -> bool:
    return user is not None and isinstance(event.body, Scoped) and event.body.user == user


def _names(event: Event, person: Phrases) -> bool:
    return event.body is not None and person.found_in_any(event.body.user_text())


def _with_connected(
    snapshot: Snapshot, direct: list[Event], user: str | None
) -> list[tuple[Event, Connection]]:
    """With their sources, and with all that erasing them would take."""
    found: dict[int, tuple[Event, Connection]] = {
        event.seq: (event, "own" if _is_own(event, user) else "mentions") for event in direct
    }
    for seq in {seq for event in direct for seq in event.header.linked("cites")} - found.keys():
        if (cited := snapshot.event(seq)).body is not None:
            found[seq] = cited, "evidence"
    for seq, event in trace(snapshot, direct).events.items():
        found.setdefault(seq, (event, "derived"))
    return [found[seq] for seq in sorted(found)]


class _Others:
    """The other people whom the ledger knows: its users, and whoever else spoke in these turns."""

    def __init__(
        self, snapshot: Snapshot, user: str | None, identifiers: Sequence[str], events: list[Event]
    ) -> None:
        self._snapshot, self._user = snapshot, user
        known_as = [*filter(None, [user]), *identifiers]
        self._theirs = {squash(name) for name in known_as}
        speakers = _speakers(events)
        # "Ana" in a turn is the "Ana Silva" who was asked for, and so is her only speaker.
        self._theirs |= {squash(one) for one in speakers if Phrases([one]).found_in_any(known_as)}
        if len(own := _speakers(one for one in events if _is_own(one, user))) == 1:
            self._theirs.add(squash(own.pop()))
        users = {scope.user for scope in names.scopes(snapshot.db, ScopeFilter()).values()}
        self._names = Phrases(
            name for name in users | speakers if name and squash(name) not in self._theirs
        )

    def are_in(self, event: Event) -> bool:
        linked = event.header.all_links()
        sources = (seq for name in DEPENDENT_LINKS for seq in linked.get(name, ()))
        if any(map(self._is_anothers, [event, *map(self._snapshot.event, sources)])):
            return True
        texts = event.body.user_text() if event.body is not None else []
        addresses = (found for text in texts if "@" in text for found in _ADDRESS.findall(text))
        return self._names.found_in_any(texts) or any(
            squash(address) not in self._theirs for address in addresses
        )

    def _is_anothers(self, event: Event) -> bool:
        return isinstance(event.body, Scoped) and event.body.user not in (None, self._user)


def _speakers(events: Iterable[Event]) -> set[str]:
    turns = (event.body for event in events if isinstance(event.body, TurnBody))
    machines = ("assistant", "system", "tool")
    return {turn.author for turn in turns if turn.author and turn.role not in machines}
