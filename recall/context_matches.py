"""Which records a query brings into the block for a prompt."""

import math
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from ..ledger.event import Event
from ..ledger.kinds.records import TurnBody
from ..projections.state.view import View
from ..text.code_cues import asks_for_code
from ..text.small_talk import is_small_talk, telling_words
from .filters import Filters
from .ranking import Match, explained, rank

_MOST_HITS = 60
_NEAR_COSINE = 0.35
# A long query shares a word with most long turns by chance. So the shared words must be a share of
# the geometric mean of the two lengths, each counted only up to a limit.
_LEAST_SHARE = 1 / 6
_MOST_QUERY_WORDS, _MOST_TURN_WORDS = 12, 50
_READ_CHARS = 1_000


def matches(view: View, query: str, min_score: float | None, without: Collection[int]) -> list[int]:
    """Best first. The turns `without` are not searched, so they cannot outshine the rest."""
    filters = Filters(without=without, without_code=not asks_for_code(query))
    if min_score is None:
        return [seq for seq, _ in rank(view, query, filters, _MOST_HITS)]
    filters = replace(filters, min_score=min_score)
    return [*_grounded(view, query, explained(view, query, filters, _MOST_HITS, 0).matches)]


def _grounded(view: View, query: str, found: list[Match]) -> Iterator[int]:
    """A score is relative to the best hit, which may itself have only the word "use" to show."""
    telling, cited = telling_words(query), set[int]()
    events = {match.seq: view.snapshot.event(match.seq) for match in found}
    grounded = {match.seq for match in found if _has_grounds(events[match.seq], match, telling)}
    for seq in grounded:
        cited.update(events[seq].header.linked("cites"))
    for match in found:
        is_detail = match.signals.get("graph_distance") == 0 and grounded
        if match.seq in grounded or match.seq in cited or is_detail:
            yield match.seq


def _has_grounds(event: Event, match: Match, telling: set[str]) -> bool:
    body, shared = event.body, len(telling.intersection(match.words))
    if isinstance(body, TurnBody) and is_small_talk(body.text):
        return False
    if match.signals.get("meaning", 0) >= _NEAR_COSINE or "open_todo" in match.signals:
        return True
    if shared in (0, len(telling)) or not isinstance(body, TurnBody):
        return shared > 0
    shared += "author" in match.signals
    length = min(len(telling_words(body.text[:_READ_CHARS])), _MOST_TURN_WORDS)
    return shared >= _LEAST_SHARE * math.sqrt(length * min(len(telling), _MOST_QUERY_WORDS))
