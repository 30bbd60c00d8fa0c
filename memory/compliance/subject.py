"""All that the ledger holds on one person."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.showings import ShownBody
from ...ledger.snapshot import Snapshot
from ...projections.state.holds import held_in
from ...projections.state.standing import moment_of
from ...text.folding import squash
from ..core.arguments import Limit, Name, Offset, doc
from ..core.operation import operation
from ..core.results import Page, Record, Result, next_offset
from ..history.showings import TimesShown, times_shown
from ..records.facts import describe_checked
from .person import Connection, Person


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
    """`ids` is what to give to `erase`, with `cascade` off. `to_review` is the rest, on any page.

    `ids` has their own records, and those of no user that are about them alone. It includes the
    `showings` that are filed under their name, which hold only ids and are not among the items.
    `aliases` are their recorded other names, which were searched for too.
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
    aliases: list[str] = []
    to_review: list[str] = []
    left_out: int = 0

    def render(self) -> str:
        """One self-contained HTML page of these items, to read or print."""
        from .subject_page import page

        return page(self)


@operation("read")
def subject(
    snapshot: Snapshot,
    *,
    user: Annotated[
        Name | None, doc("The person's user id. It is not searched for as a word.")
    ] = None,
    identifiers: Annotated[
        Sequence[Name], doc("Their names, e-mail addresses and numbers, found as whole words.")
    ] = (),
    without_others: Annotated[
        bool, doc("Leave out other people's records, and their names in this person's.")
    ] = False,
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
    person = Person(snapshot, user, identifiers)
    taken, shared = person.taken(), person.shared
    worded = [one for one in person.records if not isinstance(one[0].body, ShownBody)]
    found = person.without_others(worded) if without_others else worded
    events = [event for event, _ in found]
    held = held_in(snapshot, (event.seq for event in events))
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
        ids=[event.id for event, _ in person.records if event.seq in taken],
        counts=dict(Counter(event.header.kind for event in events)),
        projects=dict(Counter(e.body.project for e in events if isinstance(e.body, Scoped))),
        own=sum(connection == "own" for _, connection in found),
        concerning_others=sum(event.seq in shared for event in events),
        held=len(held),
        ledger_id=snapshot.controls.ledger_id,
        events=snapshot.size,
        searched_at=clock.to_datetime(snapshot.now),
        showings=len(person.records) - len(worded),
        aliases=person.aliases,
        to_review=[event.id for event, _ in worded if event.seq not in taken],
        left_out=len(worded) - len(found),
    )
