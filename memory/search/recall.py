"""Recall: searching what is in view."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Unpack

from msgspec import Meta

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput, misplaced
from ...ledger.kinds.base import Scoped, SourceClass
from ...ledger.kinds.decisions import DecisionBody, Status
from ...ledger.kinds.graph import EntityBody
from ...ledger.kinds.records import TurnBody
from ...ledger.snapshot import Snapshot
from ...projections.state import decisions
from ...projections.state.conflicts import contradicted_by
from ...projections.state.graph import Graph
from ...projections.state.outdated import Outdated, changed_since
from ...projections.state.sentences import text_of
from ...projections.state.standing import State
from ...projections.state.view import View
from ...projections.tables import strength, trust, uses
from ...recall.filters import Filters, searchable_kinds
from ...recall.ranking import Match, explained, listed
from ..core.arguments import Limit, Name, Offset, OnlyEpisode, Time, Weighing, doc, view_of
from ..core.operation import operation
from ..core.results import Page, Result, next_offset
from ..graph.profile import describe_entity

_NEAR_COSINE = 0.2

MinScore = Annotated[
    Annotated[float, Meta(ge=0, le=1000)] | None,
    doc("Only hits that score at least this. The best scores about 1.5."),
]


class Hit(Result, frozen=True, kw_only=True):
    """A recalled record. `scores` has the raw value of each signal that counted for it.

    `superseded_facts` are the facts drawn from this turn that no longer hold. `status` is a
    decision's.
    """

    id: str
    kind: str
    text: str
    score: float
    scores: dict[str, float]
    reasons: list[str]
    state: State
    valid_from: datetime
    source_class: SourceClass
    tier: strength.Tier = "working"
    status: Status | None = None
    key: str | None = None
    episode: str | None = None
    author: str | None = None
    superseded_facts: Sequence[str] = ()
    role: str | None = None
    user: str | None = None
    type: str | None = None
    tags: Sequence[str] = ()
    metadata: dict[str, Any] = {}


class Recalled(Page[Hit], frozen=True, kw_only=True):
    """A page of hits. `unavailable` names each signal that could not be used, and says why.

    `vectors_missing` counts the records that were searched by words alone, for want of a vector.
    """

    unavailable: dict[str, str]
    vectors_missing: int = 0


@operation("read", workflow=True)
def recall(
    snapshot: Snapshot,
    *,
    query: Annotated[
        str | None,
        doc("A question or some words, never read as syntax. Default: list the latest first."),
    ] = None,
    kinds: Annotated[Sequence[Name], doc("Only these kinds, such as fact or turn.")] = (),
    tags: Annotated[Sequence[Name], doc("Only memories with all of these tags.")] = (),
    episode: OnlyEpisode = None,
    since: Annotated[Time | None, doc("Only what was said or began at or after this time.")] = None,
    until: Annotated[Time | None, doc("Only what was said or began by this time.")] = None,
    include_past: Annotated[bool, doc("Also what was replaced, retracted or abandoned.")] = False,
    min_score: MinScore = None,
    limit: Limit = 10,
    offset: Offset = 0,
    **weighing: Unpack[Weighing],
) -> Recalled:
    """Search the turns, facts, memories and other records in view, best match first, with reasons.

    Call it before answering anything that may depend on what was said or learned earlier.
    """
    _require_searchable(kinds)
    filters = Filters(
        kinds=kinds,
        tags=tags,
        episode=episode,
        since=clock.parse_optional("since", since),
        until=clock.parse_optional("until", until),
        min_trust=weighing.get("min_trust"),
        half_life_days=weighing.get("half_life_days") or trust.HALF_LIFE_DAYS,
        include_past=include_past,
        min_score=min_score or 0,
    )
    if filters.since is not None and filters.until is not None and filters.since > filters.until:
        raise InvalidInput("`since` is later than `until`, so nothing could match. Swap them.")
    view = view_of(snapshot, weighing)
    if query is None:
        ranking = listed(view, filters, limit, offset)
    else:
        ranking = explained(view, query, filters, limit, offset)
    outdated = Outdated(view)
    hits = [_hit(view, match, filters, outdated) for match in ranking.matches]
    return Recalled(
        items=hits,
        total=ranking.total,
        next_offset=next_offset(offset, len(hits), ranking.total),
        unavailable=ranking.unavailable,
        vectors_missing=ranking.vectors_missing,
    )


def _require_searchable(kinds: Sequence[str]) -> None:
    searchable = searchable_kinds()
    if unknown := [kind for kind in kinds if kind not in searchable]:
        raise InvalidInput(
            f"`kinds` has {unknown[0][:60]!r}, which recall does not search. "
            f"It searches: {', '.join(sorted(searchable))}."
        )


def _hit(view: View, match: Match, filters: Filters, outdated: Outdated) -> Hit:
    snapshot, moment = view.snapshot, view.moment
    event, body, standing = view.load(match.seq, Scoped)
    trusted = trust.trust_of(snapshot, event, moment, filters.half_life_days).value
    if not filters.admit(event, body, standing, trusted):
        raise misplaced(event.id)
    author = getattr(body, "author", None)
    reasons = _reasons(match, author)
    if standing.state != "live":
        reasons.append(f"is {standing.state}")
    elif share := outdated.share(event):
        reasons.append(f"has been {'' if share == 1 else 'partly '}replaced or overruled")
    elif stronger := contradicted_by(view, event):
        reasons.append(f"contradicts {stronger.id}, from a stronger source")
    status = None
    if isinstance(body, DecisionBody):
        status = decisions.state_of(snapshot, event, body, moment).status
        if status not in decisions.IN_FORCE:
            reasons.append(f"has the status {status}")
    superseded = (
        [one.id for one in changed_since(view, event)] if body.KIND == TurnBody.KIND else []
    )
    if superseded:
        reasons.append("states a fact that no longer holds")
    scores = {"lexical": 0.0} | match.signals | {"trust": trusted}
    return Hit(
        id=event.id,
        kind=body.KIND,
        text=text_of(snapshot, body),
        score=_rounded(match.score),
        scores={name: _rounded(value) for name, value in scores.items()},
        reasons=reasons,
        state=standing.state,
        valid_from=clock.to_datetime(event.header.start),
        source_class=body.source_class,
        tier=strength.strength_at(uses.of_record(snapshot.db, event.seq, moment), moment.at).tier,
        status=status,
        key=body.slot_key(),
        episode=body.episode,
        author=author,
        superseded_facts=superseded,
        role=getattr(body, "role", None),
        user=body.user,
        type=_type_of(view, event.seq, body),
        tags=getattr(body, "tags", ()),
        metadata=getattr(body, "metadata", {}),
    )


def _type_of(view: View, seq: int, body: Scoped) -> str | None:
    if isinstance(body, EntityBody):
        return describe_entity(Graph(view), seq).type
    return getattr(body, "type", None)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _reasons(match: Match, author: str | None) -> list[str]:
    if not (signals := match.signals) and not match.score:
        return ["passes the filters"]
    used, hops = signals.get("reinforcement", 0), signals.get("graph_distance")
    is_near = signals.get("meaning", 0) >= _NEAR_COSINE
    reasons = {
        f"has the words: {', '.join(match.words)}": bool(match.words),
        "is near in meaning": is_near,
        "is an open to-do": "open_todo" in signals,
        f"is by {author}, whom the query names": "author" in signals,
        "is from a date that the query names": "date" in signals,
        "is next to a turn that matches": "neighbours" in signals,
        "is cited by a fact or memory that matches": "cited_by_match" in signals,
        "belongs to an entity that matches": hops == 0,
        "is related to a match": hops == 1,
        "is two relations from a match": hops == 2,
        "was used together with a match": "used_together" in signals,
        "has helped before": used >= strength.FADED_BELOW,
        "has misled before": used <= -strength.FADED_BELOW,
    }
    found = [reason for reason, applies in reasons.items() if applies]
    if not (match.words or is_near or signals.keys() & {"neighbours", "cited_by_match"}):
        if signals.get("meaning", 0) > 0:
            found.insert(0, "is faintly near in meaning")
        elif "episode" in signals:
            found.insert(0, "is in an episode that matches")
    return found
