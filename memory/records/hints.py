"""What the reply to a write points out, so that an agent does not keep one thing under two names.

A batch gets none of it: each look-up would write out the events that are waiting.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.decisions import DecisionBody, Rule
from ...ledger.kinds.records import FactBody, MemoryBody
from ...ledger.transaction import Transaction
from ...projections.state import lookalikes, outdated
from ...projections.state.review import Reviewer
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables import records, rule_keys
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Selection
from ...text import similar_keys
from ..core.results import Result

_MOST_RULES = 10
_MOST_CHARS = 200


class Lookalike(Result, frozen=True, kw_only=True):
    """A record that a new one may be repeating. Its `text` may be cut."""

    id: str
    key: str | None
    text: str


class WatchingRule(Result, frozen=True, kw_only=True):
    """A rule that would reopen a decision's alternative."""

    decision_id: str
    title: str
    alternative: str
    rule: Rule


def for_facts(transaction: Transaction, facts: Sequence[Event]) -> dict[str, Any]:
    """The fields `similar` and `watched_by`, for facts of one scope."""
    bodies = {event.seq: event.body for event in facts if isinstance(event.body, FactBody)}
    if transaction.is_batch or not bodies:
        return {}
    new_keys = [bodies[one.seq].key for one in facts if one.header.slot == one.seq and one.body]
    first, similar = next(iter(bodies.values())), dict[int, Event]()
    for key in new_keys:
        found = lookalikes.with_similar_keys(_view(transaction, first), FactBody.KIND, key)
        similar |= {event.seq: event for event in found if event.seq not in bodies}
    keys = {body.key for body in bodies.values()}
    rules = [*_watching(transaction, first, keys, new_keys)][:_MOST_RULES]
    return {"similar": _shown([*similar.values()]), "watched_by": rules}


def for_memory(transaction: Transaction, memory: Event) -> dict[str, Any]:
    if transaction.is_batch or not isinstance(body := memory.body, MemoryBody):
        return {}
    view = _view(transaction, body)
    found = lookalikes.similar_memories(view, memory, body)
    if body.key is not None and memory.header.slot == memory.seq:
        found += lookalikes.with_similar_keys(view, MemoryBody.KIND, body.key)
    return {"similar": _shown([*{one.seq: one for one in found}.values()])} if found else {}


def _view(transaction: Transaction, body: Scoped) -> View:
    return Reviewer(transaction, moment_of(transaction)).view(body.scope())


def _shown(events: Sequence[Event]) -> list[Lookalike]:
    return [
        Lookalike(id=event.id, key=body.slot_key(), text=body.display_text()[:_MOST_CHARS])
        for event in events
        if isinstance(body := event.body, Scoped)
    ]


def _watching(
    transaction: Transaction, fact: FactBody, keys: set[str], new_keys: list[str]
) -> Iterator[WatchingRule]:
    """Rules on a key like a new one too, since a fact under the wrong key never sets them off."""
    if not transaction.file_has(rule_keys.exist):
        return
    db = transaction.db
    if new_keys:
        watched = rule_keys.some_keys(db)
        keys = keys.union(*(similar_keys.closest(key, watched) for key in new_keys))
    naming = {seq for key in keys for seq in rule_keys.decisions_naming(db, key)}
    if not naming:
        return
    scopes = ScopeFilter(fact.project, fact.user, fact.agent, fact.run)
    view = View(transaction, scopes, moment_of(transaction))
    selection = Selection(seqs=[*naming], scopes=[*view.scopes], holding_at=view.moment)
    seqs = records.find(db, selection, records.NEWEST_FIRST, 2 * _MOST_RULES)
    closed = set(outdated.closed_decisions(view, seqs))
    for event, body in (view.load_live(seq, DecisionBody) for seq in seqs if seq not in closed):
        for option in body.alternatives:
            for rule in option.reopen_when:
                if isinstance(rule, Rule) and rule.key in keys:
                    yield WatchingRule(
                        decision_id=event.id, title=body.title, alternative=option.label, rule=rule
                    )
