"""Records that still hold as records, though what they say no longer does."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds.decisions import DecisionBody, OutcomeBody
from ...ledger.kinds.graph import RevisionBody
from ...ledger.kinds.records import FactBody, MemoryBody
from ..tables import links, records
from . import decisions
from .claims import Claim, claims_of, settle
from .conflicts import is_same_value
from .graph import Graph
from .standing import standing_of
from .view import View

# The kinds that a later record can replace without ending them.
KINDS = (RevisionBody.KIND, OutcomeBody.KIND)
_MOST_CITING = 100


class Outdated:
    def __init__(self, view: View) -> None:
        self._view, self._graph = view, Graph(view)
        self._claims: dict[int, dict[str | None, Claim]] = {}

    def share(self, event: Event) -> float:
        """How much of what a record says has been replaced or overruled, from 0 to 1."""
        if isinstance(body := event.body, OutcomeBody):
            return float(not self._is_standing_outcome(event, body))
        if not isinstance(body, RevisionBody):
            return 0
        node = self._graph.node_of(self._view.snapshot.by_id(body.about).seq)
        if node not in self._claims:
            self._claims[node] = settle(self._graph, node)[0]
        claims, said = self._claims[node], claims_of(self._graph, event)
        lost = sum(
            field not in claims or not is_same_value(claim.real, claims[field].real)
            for field, claim in said.items()
        )
        return lost / max(len(said), 1)

    def _is_standing_outcome(self, event: Event, body: OutcomeBody) -> bool:
        snapshot, moment = self._view.snapshot, self._view.moment
        decision = snapshot.by_id(body.about)
        if not isinstance(decision.body, DecisionBody):
            raise misplaced(event.id)
        latest = decisions.state_of(snapshot, decision, decision.body, moment).outcome
        return latest == event and standing_of(snapshot, decision.header, moment).state == "live"


def closed_decisions(view: View, seqs: list[int]) -> list[int]:
    """Which of these decisions are abandoned, superseded or archived."""
    statuses = decisions.unproved_statuses(view.snapshot, seqs, view.moment) if seqs else {}
    return [seq for seq, status in statuses.items() if status in decisions.CLOSED]


def changed_since(view: View, turn: Event) -> Iterator[Event]:
    """What was drawn from a turn and has since been replaced by another value, or retracted."""
    snapshot = view.snapshot
    forms = snapshot.controls.erasures.forms(turn.seq)
    citing = (seq for form in forms[::-1] for seq in links.sources(snapshot.db, form, "cites"))
    known = [seq for seq in citing if seq <= view.moment.known]
    for event in map(snapshot.event, known[-_MOST_CITING:]):
        if set(forms).isdisjoint(event.header.linked("cites")):
            raise misplaced(event.id)
        body = event.body
        is_drawn = isinstance(body, FactBody | MemoryBody) and view.scope_filter.admits(body)
        if is_drawn and _has_changed(view, event):
            yield event


def successors(view: View, turn: Event) -> Iterator[int]:
    """What now holds in place of the values that were drawn from a turn."""
    for event in changed_since(view, turn):
        if isinstance(event.body, FactBody | MemoryBody) and event.body.key is not None:
            yield from records.find(view.snapshot.db, view.current(event.body.KIND, event.body.key))


def _has_changed(view: View, event: Event) -> bool:
    """Recording the same value again supersedes a fact, but leaves its turn true."""
    snapshot, header, body = view.snapshot, event.header, event.body
    state = standing_of(snapshot, header, view.moment).state
    if state != "superseded" or not isinstance(body, FactBody | MemoryBody):
        return state == "retracted"
    same_key = replace(view.holding(header.kind, key=body.key), scopes=[header.scope or 0])
    stated = _stated(snapshot.unmasked(event))
    holding = map(snapshot.event, records.find(snapshot.db, same_key))
    return not any(
        one.header.slot == header.slot and is_same_value(_stated(snapshot.unmasked(one)), stated)
        for one in holding
    )


def _stated(event: Event) -> object:
    if not isinstance(body := event.body, FactBody | MemoryBody):
        raise misplaced(event.id)
    return body.value if isinstance(body, FactBody) else body.text
