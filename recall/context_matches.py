"""Which records a query brings into the block for a prompt."""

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
# A longer query shares one word with most turns by chance. The assistant's turns are the longest.
_SHORT_QUERY_WORDS = {"user": 8, "assistant": 2}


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
    needed = 1
    if isinstance(body := event.body, TurnBody):
        if is_small_talk(body.text):
            return False
        needed += len(telling) > _SHORT_QUERY_WORDS.get(body.role, _SHORT_QUERY_WORDS["user"])
    is_near = match.signals.get("meaning", 0) >= _NEAR_COSINE
    is_asked_for = "open_todo" in match.signals
    return is_near or is_asked_for or len(telling.intersection(match.words)) >= needed
