"""Questions about one record: where it stands, and what it rests on."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta

from ...ledger.base import clock
from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds import RECORD_KINDS
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.decisions import AttemptBody, DecisionBody
from ...ledger.snapshot import Snapshot
from ...projections.state.conflicts import contradicted_by
from ...projections.state.graph import Graph
from ...projections.state.review import Reviewer
from ...projections.state.standing import Standing, moment_of, standing_of
from ...projections.state.view import View
from ...projections.tables import links, records
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Moment
from ..core.arguments import AsOf, KnownAt, Limit, Offset, RecordId
from ..core.operation import operation
from ..core.results import Page, Record, Result, describe, known_record, next_offset
from ..decisions.grounds import Knowledge, knowledge_behind
from ..decisions.results import Decision, attempt_at, decision_at
from ..graph.results import weight
from ..records.facts import describe_checked
from .decision_showings import Shown, ShownBefore

_MOST_RELATED = 20


class Explanation(Result, frozen=True, kw_only=True):
    """`related` holds the latest records that link to this one; `related_total` counts them all.

    For a decision, `knew` lists the facts that the ledger held when it was made, and `shown` the
    records that its maker had been shown. `shown` is null if no showing was recorded.
    A record that holds has a `trust`, and a fact may be `disputed_by` one from a stronger source.
    """

    record: Record
    state: str
    why: str
    caused_by: Record | None
    replaced: Record | None
    replaced_by: Record | None
    related: list[Record]
    related_total: int
    knew: Knowledge | None = None
    shown: Shown | None = None
    trust: float | None = None
    disputed_by: Record | None = None


class Evidence(Page[Record], frozen=True, kw_only=True):
    """The records that one cites, covers or carries, and its outside `sources`."""

    record: Record
    sources: list[str]


class Content(Result, frozen=True, kw_only=True):
    id: str
    text: str
    total_chars: int
    next_offset: int | None


@operation("read", workflow=True)
def explain(
    snapshot: Snapshot,
    *,
    id: RecordId,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    limit: Limit = 20,
    offset: Offset = 0,
) -> Explanation:
    """Explain one record: its state, why it no longer holds, what it replaced and what replaced it.

    Call it when a value is missing or surprising, or to read one record by its id. For a decision,
    `knew` pages through the facts then on record, and says which have changed since. `shown` is
    what the agent had been shown.
    """
    moment = moment_of(snapshot, as_of, known_at)
    event = known_record(snapshot, id, moment)
    header, db = event.header, snapshot.db
    standing = standing_of(snapshot, header, moment)
    replaced = replaced_by = None
    if header.slot is not None:
        replaced = _version(snapshot, event, records.previous_version(db, header, moment.known))
        following = records.next_version(db, header, moment.known)
        replaced_by = _version(snapshot, event, following[0] if following else None)
    cause = None if standing.cause is None else snapshot.event(standing.cause)
    if standing.state == "superseded":
        replaced_by = cause
    erasures = snapshot.controls.erasures
    if event.seq < (latest := erasures.latest_form(event.seq)) <= moment.known:
        replaced_by = snapshot.event(latest)
    forms = erasures.forms(event.seq)
    if forms[1:]:
        replaced = snapshot.event(forms[1])
    linking = {seq for _, _, seq in links.incoming(db, forms) if seq <= moment.known}
    related = sorted(linking - snapshot.controls.erased.keys() - {event.seq})

    def shown(one: Event | None) -> Record | None:
        return None if one is None else _as_it_stands(snapshot, one, moment)

    record, why, knew = _as_it_stands(snapshot, event, moment), _why(standing, event, cause), None
    before = None
    if isinstance(event.body, DecisionBody) and isinstance(record, Decision):
        before = ShownBefore(snapshot, event, event.body, moment)
        knew = knowledge_behind(
            snapshot, event, event.body, moment, limit, offset, *before.verdicts()
        )
        if standing.state == "live":
            why = f"It is {record.status}."
        if record.superseded_by is not None:
            replaced_by = snapshot.by_id(record.superseded_by)
        if record.supersedes:
            replaced = snapshot.by_id(record.supersedes[-1])
    trust, stronger = (
        _weighed(snapshot, event, moment) if standing.state == "live" else (None, None)
    )
    return Explanation(
        record=record,
        state=standing.state,
        why=why,
        caused_by=shown(cause),
        replaced=shown(replaced),
        replaced_by=shown(replaced_by),
        related=[
            _as_it_stands(snapshot, one, moment)
            for one in _linked(snapshot, event, related[-_MOST_RELATED:])
        ],
        related_total=len(related),
        knew=knew,
        shown=before.page(limit, offset) if before else None,
        trust=trust,
        disputed_by=shown(stronger),
    )


def _weighed(snapshot: Snapshot, event: Event, moment: Moment) -> tuple[float | None, Event | None]:
    """Its trust, and the stronger fact that it contradicts, as its own scope sees them."""
    if not isinstance(body := event.body, Scoped) or body.KIND not in RECORD_KINDS:
        return None, None
    own = ScopeFilter(body.project, body.user, body.agent, body.run, inherits=True)
    view = View(snapshot, own, moment)
    return weight(Graph(view), event)["trust"], contradicted_by(view, event)


@operation("read", workflow=True)
def evidence(
    snapshot: Snapshot, *, id: RecordId, limit: Limit = 20, offset: Offset = 0
) -> Evidence:
    """Show what a record rests on: the turns and records that it cites, verbatim, and its sources.

    Call it to check who said something before you trust it. Erased evidence is listed without
    content, and redacted evidence by its replacement.
    """
    event = snapshot.by_id(id)
    # An erased record's links would show which surviving turns were about it.
    linked = event.header.all_links() if event.body is not None else {}
    cited = [
        *dict.fromkeys(
            snapshot.controls.erasures.latest_form(seq)
            for name in ("cites", "covers", "carries")
            for seq in linked.get(name, ())
        )
    ]
    items = [_as_it_stands(snapshot, snapshot.event(seq)) for seq in cited[offset : offset + limit]]
    return Evidence(
        record=_as_it_stands(snapshot, event),
        sources=[*event.body.sources] if isinstance(event.body, Scoped) else [],
        items=items,
        total=len(cited),
        next_offset=next_offset(offset, len(items), len(cited)),
    )


@operation("read", workflow=True)
def content(
    snapshot: Snapshot,
    *,
    id: RecordId,
    limit: Annotated[int, Meta(ge=1, le=2**20, description="The most characters.")] = 8000,
    offset: Offset = 0,
) -> Content:
    """Read a long record's text in parts.

    Call it when another reply says that a text was cut.
    """
    text = describe(snapshot, snapshot.by_id(id)).text
    part = text[offset : offset + limit]
    following = next_offset(offset, len(part), len(text))
    return Content(id=id, text=part, total_chars=len(text), next_offset=following)


def _as_it_stands(snapshot: Snapshot, event: Event, moment: Moment | None = None) -> Record:
    moment = moment or moment_of(snapshot)
    if isinstance(event.body, DecisionBody):
        return decision_at(snapshot, event, moment)
    if isinstance(event.body, AttemptBody):
        return attempt_at(snapshot, event, Reviewer(snapshot, moment))
    return describe_checked(snapshot, event, moment)


def _version(snapshot: Snapshot, event: Event, seq: int | None) -> Event | None:
    version = None if seq is None else snapshot.event(seq)
    if version is not None and version.header.slot != event.header.slot:
        raise misplaced(version.id)
    return version


def _linked(snapshot: Snapshot, target: Event, seqs: Iterable[int]) -> list[Event]:
    events = [snapshot.event(seq) for seq in seqs]
    forms = set(snapshot.controls.erasures.forms(target.seq))
    for event in events:
        if not any(forms.intersection(targets) for targets in event.header.all_links().values()):
            raise misplaced(event.id)
    return events


def _why(standing: Standing, event: Event, cause: Event | None) -> str:
    since = (
        "" if standing.ended_at is None else f" It last held at {clock.to_text(standing.ended_at)}."
    )
    by = cause.id if cause else ""
    match standing.state:
        case "erased":
            return f"It was erased by {by}. Only its header remains."
        case "retracted":
            return f"It was retracted by {by}.{since}"
        case "superseded" if event.header.slot is None:
            return f"The later summary {by} covers it."
        case "superseded":
            return f"It was superseded by {by}.{since}"
        case "expired":
            return f"It expired.{since}"
        case "scheduled":
            return f"It does not hold until {clock.to_text(event.header.start)}."
        case "live":
            return "It holds."
