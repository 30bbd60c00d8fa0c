"""Recall: searching what is in view."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from ..ledger.kinds.base import Scoped
from ..ledger.snapshot import Snapshot
from ..projections.recall import rank
from .arguments import Limit, Name, Offset, Reading, doc, view_of
from .operation import operation
from .results import Page, Result, page


class Hit(Result, frozen=True, kw_only=True):
    id: str
    kind: str
    text: str
    score: float


@operation("read", workflow=True)
def recall(
    snapshot: Snapshot,
    *,
    query: Annotated[str, doc("A question or some words. It is never read as syntax.")],
    kinds: Annotated[Sequence[Name], doc("Only these kinds, such as fact or turn.")] = (),
    limit: Limit = 10,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> Page[Hit]:
    """Search the turns, facts, memories and summaries in view, best match first.

    Call it before answering anything that may depend on what was said or learned earlier.
    """
    view = view_of(snapshot, reading)
    ranked = rank(view, query, kinds)
    hits = []
    for seq, score in ranked[offset : offset + limit]:
        event, body, _ = view.load(seq, Scoped)
        hits.append(Hit(id=event.id, kind=body.KIND, text=body.display_text(), score=score))
    return page(hits, len(ranked), offset)
