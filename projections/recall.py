"""Ranking the records in view against a question."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..ledger.kinds.records import FactBody, MemoryBody
from . import search
from .view import View

_MAX_QUERY_WORDS = 200


def rank(
    view: View, query: str, kinds: Sequence[str] = (), limit: int | None = None
) -> list[tuple[int, float]]:
    """The (seq, score) of every record that holds and matches, best first. Pass `limit`."""
    overridden = [*view.overridden(FactBody.KIND), *view.overridden(MemoryBody.KIND)]
    within = replace(view.holding(*kinds), without=overridden)
    return search.matches(view.snapshot.db, search.terms(query)[:_MAX_QUERY_WORDS], within)[:limit]
