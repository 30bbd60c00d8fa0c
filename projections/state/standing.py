"""Where one record stands at a moment, and why."""

from datetime import date
from typing import Literal

import apsw
import msgspec

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Header
from ...ledger.kinds.records import SummaryBody
from ...ledger.snapshot import Snapshot
from ..tables import links, records
from ..tables.records import Moment, Selection

State = Literal["live", "scheduled", "expired", "superseded", "retracted", "erased"]


class Standing(msgspec.Struct, frozen=True):
    state: State
    ended_at: int | None = None
    # The seq of the event that put it in this state.
    cause: int | None = None


LIVE = Standing("live")


def moment_of(
    snapshot: Snapshot, as_of: str | date | None = None, known_at: int | str | date | None = None
) -> Moment:
    """Without `as_of`, `known_at` gives the answer that the ledger gave then."""
    at, known, is_present = snapshot.now, snapshot.size, False
    if isinstance(known_at, date) or (isinstance(known_at, str) and not known_at.isdecimal()):
        at = min(at, clock.parse("known_at", known_at))
        known, is_present = snapshot.size_by_clock(at), True
    elif known_at is not None:
        if len(str(known_at)) > 18 or int(known_at) < 0:
            raise InvalidInput("`known_at` must be a time, or a seq of 0 or more.")
        known = snapshot.whole_commits_in(int(known_at))
        at = min(at, snapshot.header(known).written_at) if known else at
        is_present = True
    if as_of is not None:
        at, is_present = clock.parse("as_of", as_of), False
    misdated = snapshot.misdated_starts() if is_present or at >= snapshot.now else frozenset()
    return Moment(at, known, known == snapshot.size, as_of is not None, misdated)


def standing_of(snapshot: Snapshot, header: Header, moment: Moment) -> Standing:
    if erasure := snapshot.controls.erased.get(header.seq):
        return Standing("erased", None, erasure)
    return standing_in(snapshot.db, header, moment)


def standing_in(db: apsw.Connection, header: Header, moment: Moment) -> Standing:
    """For a surviving record: the first of retracted, superseded and expired that fits."""
    ended = moment.endings(db, header)
    if header.kind == SummaryBody.KIND and not ended:
        # A summary is also superseded for as long as another that covers it holds.
        covers = links.sources(db, header.seq, "covers")
        if covers and (holding := records.find(db, Selection(seqs=covers, holding_at=moment))):
            return Standing("superseded", None, holding[0])
    if ended:
        state, _, cause = ended[0]
        return Standing(state, min(at for _, at, _ in ended), cause)
    return LIVE if moment.has_begun(header) else Standing("scheduled")
