"""Everything that rests on a record, however indirectly."""

from collections import Counter, deque
from collections.abc import Iterator
from typing import Literal

from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.decisions import AttemptBody, DecisionBody, EvidenceBody, OutcomeBody, Rule
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ...projections.state.standing import State, moment_of, standing_of
from ...projections.state.view import View
from ...projections.tables import links, records, rule_keys
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Moment
from ..core.arguments import AsOf, KnownAt, Limit, Offset, RecordId
from ..core.operation import operation
from ..core.results import Page, Result, describe, known_record, next_offset
from .showings import TimesShown, times_shown

Through = Literal["evidence", "summary", "relation", "attempt", "rule", "confidence"]

_LINKS: dict[str, Through] = {
    "cites": "evidence",
    "covers": "summary",
    "carries": "summary",
    "from": "relation",
    "to": "relation",
    "attempts": "attempt",
}


class Dependent(Result, frozen=True, kw_only=True):
    """A record that `rests_on` another, `depth` steps from the one that was asked about."""

    id: str
    kind: str
    text: str
    state: State
    depth: int
    rests_on: str
    through: Through
    shown: TimesShown | None = None


class Impact(Page[Dependent], frozen=True, kw_only=True):
    """Nearest first, each record once. `counts` are by kind, over every page.

    `shown` says when agents were shown the record that was asked about, if that was recorded.
    """

    counts: dict[str, int]
    shown: TimesShown | None = None


@operation("read")
def impact(
    snapshot: Snapshot,
    *,
    id: RecordId,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Impact:
    """List all that rests on a fact or another record, directly or through other records.

    Call it before you retract or erase something, or when it turns out to be wrong. It follows
    evidence, summaries, relations, attempts, and the rules that name a fact's key. It also says
    when agents were shown each.
    """
    moment = moment_of(snapshot, as_of, known_at)
    start = known_record(snapshot, id, moment)
    found: list[tuple[Event, int, Event, Through]] = []
    seen, waiting = {start.seq}, deque([(start, 0)])
    while waiting:
        base, depth = waiting.popleft()
        for event, through in _resting_on(snapshot, base, moment):
            is_shown = event.seq <= moment.known and moment.has_begun(event.header)
            if is_shown and event.body is not None and event.seq not in seen:
                seen.add(event.seq)
                found.append((event, depth + 1, base, through))
                waiting.append((event, depth + 1))
    items, listed = [], found[offset : offset + limit]
    shown = times_shown(snapshot, [id, *(event.id for event, *_ in listed)], moment.known)
    for event, depth, base, through in listed:
        record = describe(snapshot, event, moment)
        items.append(
            Dependent(
                id=event.id,
                kind=record.kind,
                text=record.text,
                state=record.state,
                depth=depth,
                rests_on=base.id,
                through=through,
                shown=shown.get(event.id),
            )
        )
    return Impact(
        items=items,
        total=len(found),
        next_offset=next_offset(offset, len(items), len(found)),
        counts=dict(Counter(event.header.kind for event, *_ in found)),
        shown=shown.get(id),
    )


def _resting_on(snapshot: Snapshot, base: Event, moment: Moment) -> Iterator[tuple[Event, Through]]:
    forms = snapshot.controls.erasures.forms(base.seq)
    for target, link_type, seq in sorted(
        links.incoming(snapshot.db, forms), key=lambda row: row[2]
    ):
        # What was redacted rests on it through its replacement.
        if link_type in _LINKS and seq not in snapshot.controls.erasures.replacements:
            event = snapshot.event(seq)
            if target not in event.header.linked(link_type):
                raise misplaced(event.id)
            # An acknowledgement answers a record, and does not rest on it.
            if link_type == "cites" or not event.header.linked("about"):
                yield event, _LINKS[link_type]
    if isinstance(base.body, OutcomeBody | EvidenceBody):
        yield snapshot.by_id(base.body.about), "confidence"
    elif isinstance(base.body, FactBody):
        yield from ((event, "rule") for event in _ruling_on(snapshot, base, base.body, moment))


def _ruling_on(snapshot: Snapshot, event: Event, fact: FactBody, moment: Moment) -> Iterator[Event]:
    """The decisions and attempts whose rules see the fact, unless it had ended before them."""
    db = snapshot.db
    view = View(snapshot, ScopeFilter(fact.project, fact.user, fact.agent, fact.run), moment)
    ended_at = standing_of(snapshot, event.header, moment).ended_at
    seqs = rule_keys.decisions_naming(db, fact.key) + records.find(db, view.begun(AttemptBody.KIND))
    for one in map(snapshot.event, seqs):
        is_in_time = ended_at is None or one.header.start < ended_at
        if (
            isinstance(one.body, Scoped)
            and view.scope_filter.admits(one.body)
            and is_in_time
            and fact.key in _keys(one.body)
        ):
            yield one


def _keys(body: Scoped) -> set[str]:
    if isinstance(body, AttemptBody):
        return {rule.key for rule in body.reusable_when if isinstance(rule, Rule)}
    return body.rule_keys() if isinstance(body, DecisionBody) else set()
