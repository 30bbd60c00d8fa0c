"""Ranking the records in view against a question."""

from collections.abc import Iterable

import msgspec

from ..projections.state import outdated
from ..projections.state.outdated import Outdated
from ..projections.state.view import View
from ..projections.tables import features
from .filters import Filters

_UNFILTERED = Filters()


class Match(msgspec.Struct, frozen=True):
    """`words` are the query's words that it has, and `signals` the raw values behind `score`."""

    seq: int
    score: float
    words: list[str]
    signals: dict[str, float]


class Ranking(msgspec.Struct, frozen=True):
    matches: list[Match]
    total: int
    unavailable: dict[str, str]
    vectors_missing: int


def rank(
    view: View, query: str, filters: Filters = _UNFILTERED, limit: int | None = None
) -> list[tuple[int, float]]:
    """The (seq, score) of the records that hold and match, best first. A `limit` saves time."""
    # Imported here, because it brings numpy, which no write and no other read needs.
    from .scoring import Scoring

    scoring = Scoring(view, query, filters)
    places = scoring.best(limit)
    seqs, scores = scoring.candidates.seqs[places], scoring.scores[places]
    return list(zip(seqs.tolist(), scores.tolist(), strict=True))


def explained(view: View, query: str, filters: Filters, limit: int, offset: int) -> Ranking:
    """One page of the same ranking, with what each score is made of."""
    from .scoring import Scoring

    scoring = Scoring(view, query, filters)
    matches = [
        Match(
            int(scoring.candidates.seqs[place]),
            float(scoring.scores[place]),
            scoring.lexical.words_of(int(scoring.candidates.seqs[place])),
            scoring.signals_at(place),
        )
        for place in scoring.best(offset + limit)[offset:].tolist()
    ]
    return Ranking(matches, scoring.total(), scoring.unavailable, scoring.vectors_missing)


def listed(view: View, filters: Filters, limit: int, offset: int) -> Ranking:
    """With no query: one page of what passes the filters, the latest first."""
    import numpy as np

    from .candidates import candidates

    found = candidates(view, filters)
    seqs = found.seqs[np.lexsort((-found.seqs, -found.start))]
    if not filters.include_past:
        judge, kinds = Outdated(view), map(features.code, outdated.KINDS)
        doubted = found.seqs[np.isin(found.kind, [*kinds])].tolist()
        gone = [seq for seq in doubted if judge.share(view.snapshot.event(seq)) == 1]
        seqs = seqs[~np.isin(seqs, gone)]
    matches = [Match(seq, 0.0, [], {}) for seq in seqs[offset : offset + limit].tolist()]
    return Ranking(matches, len(seqs), {}, 0)


def totals(view: View, kinds: Iterable[str]) -> list[int]:
    """How many records of each kind a query searches. Beside one, this is quicker than SQL."""
    from .candidates import candidates

    return list(map(candidates(view, _UNFILTERED).count, kinds))


def findable(view: View) -> list[int]:
    """Every record that some query could recall."""
    from .candidates import candidates

    judge = Outdated(view)
    seqs = candidates(view, _UNFILTERED).seqs.tolist()
    return [seq for seq in seqs if judge.share(view.snapshot.event(seq)) < 1]
