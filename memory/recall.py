"""Recall: searching what is in view."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Unpack

from ..ledger import clock
from ..ledger.kinds.base import Scoped, SourceClass
from ..ledger.snapshot import Snapshot
from ..projections.recall import rank
from ..projections.standing import State
from .arguments import Limit, Name, Offset, Reading, doc, view_of
from .operation import operation
from .results import Page, Result, next_offset


class Hit(Result, frozen=True, kw_only=True):
    """A recalled record. `scores` has the raw value of each signal that counted for it.

    `superseded_facts` are the facts drawn from this turn that no longer hold.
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
    key: str | None = None
    episode: str | None = None
    author: str | None = None
    superseded_facts: Sequence[str] = ()


class Recalled(Page[Hit], frozen=True, kw_only=True):
    """A page of hits. `unavailable` names each signal that could not be used, and says why."""

    unavailable: dict[str, str]
    vectors_missing: int = 0


@operation("read", workflow=True)
def recall(
    snapshot: Snapshot,
    *,
    query: Annotated[str, doc("A question or some words. It is never read as syntax.")],
    kinds: Annotated[Sequence[Name], doc("Only these kinds, such as fact or turn.")] = (),
    limit: Limit = 10,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Recalled:
    """Search the turns, facts, memories and summaries in view, best match first.

    Call it before answering anything that may depend on what was said or learned earlier.
    """
    view = view_of(snapshot, reading)
    ranked = rank(view, query, kinds)
    hits = []
    for seq, score in ranked[offset : offset + limit]:
        event, body, standing = view.load(seq, Scoped)
        hits.append(
            Hit(
                id=event.id,
                kind=body.KIND,
                text=body.display_text(),
                score=score,
                scores={"lexical": score},
                reasons=["has words of the query"],
                state=standing.state,
                valid_from=clock.to_datetime(event.header.start),
                source_class=body.source_class,
                key=body.slot_key(),
                episode=body.episode,
                author=getattr(body, "author", None),
            )
        )
    return Recalled(
        items=hits,
        total=len(ranked),
        next_offset=next_offset(offset, len(hits), len(ranked)),
        unavailable={"meaning": "Embeddings are off."},
    )
