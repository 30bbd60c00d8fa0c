"""What an agent had been shown when it made a decision."""

from collections import Counter
from datetime import datetime

from ...ledger.base import clock
from ...ledger.event import Event, Header, seq_of
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.showings import ShownBody
from ...ledger.snapshot import Snapshot
from ...projections.state.showings import latest_first
from ...projections.state.standing import State
from ...projections.tables import names
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Moment, Selection
from ..core.results import Page, Result, describe, next_offset

# How long a showing counts for, when no shared episode ties it to the decision.
_RECENT_HOURS = 12
_RECENT = _RECENT_HOURS * clock.DAY // 24


class ShownRecord(Result, frozen=True, kw_only=True):
    """A record that the agent was shown `times` times, the last of them in the event `showing`.

    `state` is its state now. With `before_compaction`, the agent may no longer have had it.
    """

    id: str
    kind: str
    text: str
    state: State
    times: int
    shown_at: datetime
    showing: str
    via: str | None
    before_compaction: bool


class Shown(Page[ShownRecord], frozen=True, kw_only=True):
    """The latest shown come first. `basis` says which showings were counted.

    If some were erased, the agent may have been shown more than is listed.
    """

    basis: str
    showings: int
    showings_erased: int


class ShownBefore:
    """The showings that count for one decision.

    They are those of its episode, and recent ones outside any. A decision with no episode is taken
    to belong to the conversation that was last shown something.
    """

    def __init__(self, snapshot: Snapshot, event: Event, body: Scoped, moment: Moment) -> None:
        self._snapshot, self._moment = snapshot, moment
        self._decision, self._body = event.header, body
        self._made_at = min(event.header.start, event.header.recorded_at)
        self._episode, self._episode_number = body.episode, event.header.episode
        scopes = names.scopes(snapshot.db, ScopeFilter(body.project))
        self._scopes = [number for number, one in scopes.items() if self._is_its_reader(one)]
        self._showings = self._find()
        self._erased = self._count_erased()
        self._times = Counter(one for _, shown in self._showings for one in self._listed(shown))

    def verdicts(self) -> tuple[set[int], bool]:
        """The seqs that were shown, and whether the others are known not to have been."""
        return set(map(seq_of, self._times)), bool(self._showings) and not self._erased

    def page(self, limit: int, offset: int) -> Shown | None:
        if not self._showings and not self._erased:
            return None
        latest: dict[str, tuple[Event, ShownBody, bool]] = {}
        was_compacted = False
        for event, shown in self._showings:
            for record_id in self._listed(shown):
                latest.setdefault(record_id, (event, shown, was_compacted))
            was_compacted = was_compacted or shown.afresh
        items = [self._item(one, *latest[one]) for one in [*latest][offset : offset + limit]]
        basis = f"Outside any episode, the {_RECENT_HOURS} hours before it."
        if self._episode is not None:
            whose = "Its own episode" if self._body.episode else "The episode last shown anything"
            basis = f"{whose}, {self._episode!r}, up to the decision. {basis}"
        return Shown(
            items=items,
            total=len(latest),
            next_offset=next_offset(offset, len(items), len(latest)),
            basis=basis,
            showings=len(self._showings),
            showings_erased=self._erased,
        )

    def _listed(self, shown: ShownBody) -> list[str]:
        """With each redacted record's replacement in its place."""
        erasures = self._snapshot.controls.erasures
        return [
            self._snapshot.header(erasures.latest_form(seq_of(one))).id
            if seq_of(one) in erasures.replacements
            else one
            for one in shown.ids
        ]

    def _is_its_reader(self, reader: Scope) -> bool:
        """What was shown for another user, agent or run does not count."""
        mine = self._body
        pairs = ((reader.agent, mine.agent), (reader.run, mine.run))
        return (
            reader.project == mine.project
            and reader.user in (None, mine.user)
            and all(None in pair or pair[0] == pair[1] for pair in pairs)
        )

    def _counts(self, header: Header) -> bool:
        if header.episode is None:
            return self._came_before(header) and header.start >= self._made_at - _RECENT
        return self._came_before(header) and header.episode == self._episode_number

    def _came_before(self, header: Header) -> bool:
        is_earlier = (header.start, header.seq) < (self._made_at, self._decision.seq)
        return is_earlier and header.seq <= self._moment.known

    def _find(self) -> list[tuple[Event, ShownBody]]:
        snapshot, then = self._snapshot, Moment(self._made_at, self._moment.known, knows_all=False)
        found = {}
        recent = Selection(scopes=self._scopes, kinds=[ShownBody.KIND], begun_by=then)
        for event, shown in latest_first(snapshot, recent):
            if event.header.start < self._made_at - _RECENT:
                break
            if self._episode is None and self._came_before(event.header):
                self._episode, self._episode_number = shown.episode, event.header.episode
            found[event.seq] = event, shown
        if self._episode_number is not None:
            own = Selection(
                scopes=self._scopes, kinds=[ShownBody.KIND], episodes=[self._episode_number]
            )
            found |= {event.seq: (event, shown) for event, shown in latest_first(snapshot, own)}
        counted = [
            (event, shown)
            for event, shown in found.values()
            if self._counts(event.header) and self._is_its_reader(shown.scope())
        ]
        return sorted(counted, key=lambda one: (one[0].header.start, one[0].seq), reverse=True)

    def _count_erased(self) -> int:
        """Their headers still give their scope, episode and time."""
        snapshot, erased = self._snapshot, self._snapshot.controls.erased
        if not erased:
            return 0
        first = snapshot.size_at(self._made_at - _RECENT)
        first = min(first, self._episode_number or first)
        seqs = snapshot.unproved_matches(first, snapshot.size, ShownBody.KIND, self._scopes)
        return sum(self._counts(snapshot.header(seq)) for seq in seqs if seq in erased)

    def _item(self, record_id: str, event: Event, shown: ShownBody, is_lost: bool) -> ShownRecord:
        record = describe(self._snapshot, self._snapshot.by_id(record_id), self._moment)
        return ShownRecord(
            id=record_id,
            kind=record.kind,
            text=record.text,
            state=record.state,
            times=self._times[record_id],
            shown_at=clock.to_datetime(event.header.start),
            showing=event.id,
            via=shown.via,
            before_compaction=is_lost,
        )
