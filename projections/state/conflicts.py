"""Conflicts: a current fact that a weaker source put in place of a stronger source's value.

A conflict ends when the weaker fact is confirmed by a strong enough source, when either fact is
retracted or expires, or when a strong enough source records a value.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import product

import msgspec

from ...ledger.base.errors import misplaced
from ...ledger.event import Event, Header
from ...ledger.kinds.base import Scope
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ..tables import names, records, strong_claims, trust
from ..tables.names import ScopeFilter
from ..tables.records import Moment, Selection
from ..tables.trust import Strength
from .view import View, precedence

# Within a source class it takes twice the confidence to be stronger, so above this nothing is.
_OUTWEIGHED_AT = 0.5


class Contradiction(msgspec.Struct, frozen=True):
    fact: Event
    stronger: Event


def contradicted_by(view: View, fact: Event) -> Event | None:
    """As `stronger_fact`, but one look-up first rules out most keys."""
    if not isinstance(body := fact.body, FactBody):
        return None
    rank = trust.claimed(body).rank
    if body.confidence > _OUTWEIGHED_AT and not strong_claims.any_above(
        view.snapshot.db, body.key, rank
    ):
        return None
    return stronger_fact(view, fact)


def may_be_contradicted(transaction: Transaction, body: FactBody) -> bool:
    """False rules a conflict out. Unlike `contradicted_by`, it leaves a batch's events waiting."""
    if body.confidence <= _OUTWEIGHED_AT:
        return True
    waiting = transaction.waiting.strong_claims
    if not waiting and not transaction.file_has(trust.any_weighed):
        return False
    db, rank = transaction.db_without_waiting, trust.claimed(body).rank
    if waiting and waiting.keys() & product((body.key, ""), range(rank + 1, len(trust.RANKS))):
        return True
    if not strong_claims.any_above(db, body.key, rank):
        return False
    # That claim may be in another user's scope, or confirm another key.
    scopes = names.scopes(db, _inherited(body.scope()))
    versions = Selection(scopes=[*scopes], kinds=[FactBody.KIND], key=body.key)
    now = Moment(transaction.now, transaction.size, True, misdated=transaction.misdated_starts())
    return any(one.rank > rank for one in trust.strengths(db, versions, now).values())


def _inherited(own: Scope) -> ScopeFilter:
    return ScopeFilter(own.project, own.user, own.agent, own.run, inherits=True)


def stronger_fact(view: View, event: Event) -> Event | None:
    """The proved fact that this current one contradicts from a weaker source, if there is one."""
    snapshot, body = view.snapshot, event.body
    if not isinstance(body, FactBody) or not trust.any_weighed(snapshot.db):
        return None
    strongest = None
    for seq in _rivals(view, event, body):
        rival = snapshot.event(seq)
        held = rival.body
        if not isinstance(held, FactBody) or (held.project, held.key) != (body.project, body.key):
            raise misplaced(rival.id)
        strength = trust.strength_of(snapshot, rival, view.moment)
        if strongest is None or strength > strongest[0]:
            strongest = strength, rival
    if (
        strongest is None
        or has_same_value(snapshot, event, strongest[1])
        or not trust.strength_of(snapshot, event, view.moment).is_weaker_than(strongest[0])
    ):
        return None
    return strongest[1]


def in_view(view: View) -> list[Contradiction]:
    """Every conflict among the view's current facts, by key."""
    snapshot = view.snapshot
    everywhere = ScopeFilter(view.scope_filter.project)
    # A filter's facts can override broader scopes that the filter itself leaves out.
    scopes = view.scopes if view.scope_filter.inherits else names.scopes(snapshot.db, everywhere)
    facts = Selection(scopes=[*scopes], kinds=[FactBody.KIND], keyed=True, begun_by=view.moment)
    found = []
    for key in sorted(trust.unevenly_claimed(snapshot.db, facts)):
        for seq in records.find(snapshot.db, view.current(FactBody.KIND, key)):
            event, _ = view.load_live(seq, FactBody, key=key)
            if stronger := stronger_fact(view, event):
                found.append(Contradiction(event, stronger))
    return found


def real_value(snapshot: Snapshot, fact: Event) -> object:
    """To judge by, and never to show: under a mask, it is what the mask hides."""
    if not isinstance(body := snapshot.unmasked(fact).body, FactBody):
        raise misplaced(fact.id)
    return body.value


def has_same_value(snapshot: Snapshot, fact: Event, other: Event) -> bool:
    return is_same_value(real_value(snapshot, fact), real_value(snapshot, other))


def is_same_value(one: object, other: object) -> bool:
    """As JSON values: 1 equals 1.0, and never true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same_value(one[k], other[k]) for k in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same_value, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and one == other


def _rivals(view: View, event: Event, body: FactBody) -> Iterator[int]:
    """The value that stands in the fact's own slot, then in each that it overrides."""
    snapshot = view.snapshot
    heads = [event.header]
    if broader := _overridden_scopes(view, body.scope()):
        for scope in broader:
            held = Selection(
                scopes=[scope], kinds=[FactBody.KIND], key=body.key, holding_at=view.moment
            )
            heads += map(snapshot.header, records.find(snapshot.db, held))
    for head in heads:
        if (seq := _standing_value(view, head)) not in (None, event.seq):
            yield seq


def _overridden_scopes(view: View, own: Scope) -> list[int]:
    if not any(closeness := precedence(own)):
        return []
    scopes = view.scopes
    if not view.scope_filter.inherits:
        scopes = names.scopes(view.snapshot.db, _inherited(own))
    lower = [n for n, s in scopes.items() if s.project == own.project and precedence(s) < closeness]
    return sorted(lower, key=lambda number: precedence(scopes[number]), reverse=True)


def _standing_value(view: View, head: Header) -> int | None:
    """The last version up to `head` that only weaker sources have followed."""
    db, moment = view.snapshot.db, view.moment
    if head.slot is None:
        raise misplaced(head.id)
    versions = records.versions_of(db, [head.slot], moment.known)
    if head.seq not in versions:
        raise misplaced(head.id)
    del versions[versions.index(head.seq) + 1 :]
    if len(versions) == 1:
        return head.seq
    strengths = trust.strengths(db, Selection(seqs=versions), moment)
    is_upheld = cache(partial(_is_upheld, view))
    standing: tuple[int, Strength] | None = None
    for seq in versions:
        if (strength := strengths.get(seq)) is None:
            # An erased version may have settled it, and erasing brings nothing back.
            standing = None
        elif not (standing and strength.is_weaker_than(standing[1]) and is_upheld(standing[0])):
            standing = seq, strength
    return standing[0] if standing else None


def _is_upheld(view: View, seq: int) -> bool:
    """Neither retracted nor expired, though it may be superseded."""
    moment = view.moment
    end = view.snapshot.header(seq).valid_to
    retraction = records.first_retraction(view.snapshot.db, seq, moment.known)
    return (end is None or end > moment.at) and (retraction is None or retraction[1] > moment.at)
