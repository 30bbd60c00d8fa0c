"""Consolidation: a report of what use has done to the memory. It changes nothing."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Unpack, get_args

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds import TRAITS
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.showings import ShownBody
from ...ledger.snapshot import Snapshot
from ...projections.state.view import View
from ...projections.tables import records, uses
from ...projections.tables.strength import FADED_BELOW, Strength, Tier, Use, strength_at
from ...text.near_copies import near_copies
from ..core.arguments import Limit, Offset, Reading, Time, doc, view_of
from ..core.operation import operation
from ..core.results import Page, Result, page

_DEFAULT_PERIOD = 7 * clock.DAY
_NOTICEABLE = 0.05
_COMPARED_KINDS = tuple(kind for kind, traits in TRAITS.items() if traits.compared)
_MOST_COMPARED = 10_000


class StrengthChange(Result, frozen=True, kw_only=True):
    """A record's strength and tier, now and at the start of the period."""

    id: str
    text: str
    strength: float
    strength_before: float
    tier: Tier
    tier_before: Tier


class UseLink(Result, frozen=True, kw_only=True):
    """Two records that helped together."""

    id: str
    other_id: str
    strength: float
    lasting: bool


class NearCopy(Result, frozen=True, kw_only=True):
    """`overlap` is the share of their words that the two have in common."""

    id: str
    text: str
    earlier_id: str
    earlier_text: str
    overlap: float


class Consolidation(Result, frozen=True, kw_only=True):
    """`not_compared` counts older records that were not searched for duplicates."""

    since: datetime
    tiers: dict[str, int]
    rose: Page[StrengthChange]
    faded: Page[StrengthChange]
    links: Page[UseLink]
    duplicates: Page[NearCopy]
    not_compared: int


@operation("read")
def consolidation(
    snapshot: Snapshot,
    *,
    since: Annotated[Time | None, doc("The start of the period. Default: a week ago.")] = None,
    limit: Limit = 20,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Consolidation:
    """Report which records rose or faded with use, which are linked, and which look duplicated.

    Call it to tidy a memory. It deletes nothing: `retract` a duplicate that you do not want.
    """
    view = view_of(snapshot, reading)
    db, now = snapshot.db, view.moment.at
    start = now - _DEFAULT_PERIOD if since is None else clock.parse("since", since)
    start = max(start, clock.parse("since", datetime.min))
    if start > now:
        raise InvalidInput("`since` is later than the moment asked about. Give an earlier time.")
    used = records.find(db, replace(view.holding(), seqs=uses.used_records(db)))
    history = {seq: uses.of_record(db, seq, view.moment) for seq in used}
    after = {seq: strength_at(history[seq], now) for seq in used}
    earlier = replace(view.moment, at=start)
    before = {seq: strength_at(uses.of_record(db, seq, earlier), start) for seq in used}
    moves = {seq: _move(before[seq], after[seq]) for seq in used}
    tiers = Counter[str](strength.tier for strength in after.values())
    held = records.count(db, view.holding()) - records.count(db, view.holding(ShownBody.KIND))
    tiers["working"] += held - len(used)

    def changes(sign: int) -> Page[StrengthChange]:
        moved = sorted((s for s in used if moves[s] * sign > 0), key=lambda s: -abs(moves[s]))
        shown = [_change(view, seq, before[seq], after[seq]) for seq in moved[offset:][:limit]]
        return page(shown, len(moved), offset)

    duplicates, not_compared = _duplicates(view)
    return Consolidation(
        since=clock.to_datetime(start),
        tiers={tier: tiers[tier] for tier in get_args(Tier)},
        rose=changes(1),
        faded=changes(-1),
        links=_links(view, history, limit, offset),
        duplicates=page(duplicates[offset:][:limit], len(duplicates), offset),
        not_compared=not_compared,
    )


def _move(before: Strength, after: Strength) -> float:
    """How far a record rose, or fell if negative. A bad mark that wears off is no rise."""
    moved = after.value - before.value
    tier_steps = get_args(Tier).index(after.tier) - get_args(Tier).index(before.tier)
    if tier_steps:
        return tier_steps + moved / 2
    is_noticeable = abs(moved) >= _NOTICEABLE and (moved < 0 or after.net_uses > before.net_uses)
    return moved if is_noticeable else 0


def _change(view: View, seq: int, before: Strength, after: Strength) -> StrengthChange:
    event, body, _ = view.load(seq, Scoped)
    return StrengthChange(
        id=event.id,
        text=body.display_text(),
        strength=round(after.value, 4),
        strength_before=round(before.value, 4),
        tier=after.tier,
        tier_before=before.tier,
    )


def _links(view: View, history: dict[int, list[Use]], limit: int, offset: int) -> Page[UseLink]:
    found = [
        (strength, seq, other)
        for seq, own in history.items()
        for other, together in uses.shared(view.snapshot.db, own, seq).items()
        if other > seq
        and other in history
        and (strength := strength_at(together, view.moment.at)).value >= FADED_BELOW
    ]
    found.sort(key=lambda link: -link[0].value)
    shown = [
        UseLink(
            id=view.load(seq, Scoped)[0].id,
            other_id=view.load(other, Scoped)[0].id,
            strength=round(strength.value, 4),
            lasting=strength.is_lasting,
        )
        for strength, seq, other in found[offset:][:limit]
    ]
    return page(shown, len(found), offset)


def _duplicates(view: View) -> tuple[list[NearCopy], int]:
    db, compared = view.snapshot.db, view.holding(*_COMPARED_KINDS)
    seqs = records.find(db, compared, records.NEWEST_FIRST, _MOST_COMPARED)[::-1]
    loaded = [view.load_live(seq, Scoped) for seq in seqs]
    texts = [body.display_text() for _, body in loaded]
    found = [
        NearCopy(
            id=loaded[later][0].id,
            text=texts[later],
            earlier_id=loaded[first][0].id,
            earlier_text=texts[first],
            overlap=round(overlap, 4),
        )
        for later, first, overlap in near_copies(texts)
    ]
    return sorted(found, key=lambda one: -one.overlap), records.count(db, compared) - len(seqs)
