"""What the ledger knew when a decision was made, and what has become of it."""

from collections.abc import Container
from typing import Any, Literal

from msgspec.structs import replace

from ...ledger.event import Event
from ...ledger.kinds.base import Scope
from ...ledger.kinds.decisions import DecisionBody
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ...projections.state.conflicts import has_same_value
from ...projections.state.review import Reviewer
from ...projections.state.standing import standing_in, standing_of
from ...projections.state.view import View
from ...projections.tables import records
from ...projections.tables.records import Moment, Selection
from ..core.results import Page, Result, next_offset

Role = Literal["evidence", "rule", "background"]
Fate = Literal["unchanged", "restated", "changed", "retracted", "expired", "erased"]


class KnownFact(Result, frozen=True, kw_only=True):
    """A fact that held when the decision was made, or that it cites.

    `role` says whether the decision cites it, has a rule on its key, or neither. `since` is what
    has become of it: `restated` means recorded again with the same value. `now_id` and `now_value`
    are what holds for its key now. An erased one has only its id. `shown` says whether the agent
    had been shown it, and is null where that was not recorded.
    """

    id: str
    key: str | None = None
    value: Any = None
    role: Role
    since: Fate
    now_id: str | None = None
    now_value: Any = None
    shown: bool | None = None


class Knowledge(Page[KnownFact], frozen=True, kw_only=True):
    """What the decision relied on comes first, then what is no longer current, then the rest.

    `not_shown` counts the facts that were on record and that the agent had not been shown.
    """

    no_longer_current: int
    not_shown: int | None = None


def knowledge_behind(
    snapshot: Snapshot,
    event: Event,
    body: DecisionBody,
    moment: Moment,
    limit: int,
    offset: int,
    shown: Container[int] = (),
    is_all_shown: bool = False,
) -> Knowledge:
    """`is_all_shown` says that the agent was shown nothing but the seqs in `shown`."""
    db, header = snapshot.db, event.header
    erasures = snapshot.controls.erasures
    then = Reviewer(snapshot, Moment(header.start, erasures.place(event.seq) - 1, knows_all=False))
    now = Reviewer(snapshot, moment)
    view = then.view(body.scope())
    ruled = (then.fact(body.scope(), key) for key in body.rule_keys())
    roles: dict[int, Role] = {found[0].seq: "rule" for found in ruled if found}
    for seq in map(erasures.latest_form, header.linked("cites")):
        if snapshot.header(seq).kind == FactBody.KIND:
            roles[seq] = "evidence"
    surviving = set(records.find(db, view.current(FactBody.KIND)))
    held = {*surviving, *map(erasures.latest_form, _erased_since(view, event))}
    current = set(records.find(db, now.view(body.scope()).current(FactBody.KIND)))
    # A cited fact may be of another scope, where it is current for as long as it holds.
    current.update(records.find(db, Selection(seqs=[*roles.keys() - held], holding_at=moment)))
    seqs = sorted(held | roles.keys(), key=lambda seq: (seq not in roles, seq in current, seq))
    items = []
    for seq in seqs[offset : offset + limit]:
        from_projection = seq in surviving and seq not in roles
        fact = view.load_live(seq, FactBody)[0] if from_projection else snapshot.event(seq)
        scope = body.scope() if seq in held else None
        known = _known_fact(snapshot, now, fact, roles.get(seq, "background"), scope)
        items.append(replace(known, shown=seq in shown) if is_all_shown or seq in shown else known)
    return Knowledge(
        items=items,
        total=len(seqs),
        next_offset=next_offset(offset, len(items), len(seqs)),
        no_longer_current=sum(seq not in current for seq in seqs),
        not_shown=sum(seq not in shown for seq in seqs) if is_all_shown else None,
    )


def _erased_since(then: View, decision: Event) -> list[int]:
    """The facts that held in its scopes and were erased later. Their headers still say so."""
    snapshot = then.snapshot
    made = snapshot.controls.erasures.place(decision.seq)
    later = {seq for seq, erasure in snapshot.controls.erased.items() if erasure > made}
    if not later:
        return []
    facts = snapshot.unproved_matches(1, made, FactBody.KIND, [*then.scopes])
    return [
        header.seq
        for header in map(snapshot.header, later.intersection(facts))
        if standing_in(snapshot.db, header, then.moment).state == "live"
    ]


def _known_fact(
    snapshot: Snapshot, now: Reviewer, fact: Event, role: Role, seen_from: Scope | None
) -> KnownFact:
    body = fact.body
    if not isinstance(body, FactBody):
        return KnownFact(id=fact.id, role=role, since="erased")
    state = standing_of(snapshot, fact.header, now.moment).state
    found = now.fact(seen_from or body.scope(), body.key)
    since: Fate = "changed"
    if state == "retracted" or state == "expired":
        since = state
    elif state == "scheduled" or (found and found[0].seq == fact.seq):
        since = "unchanged"
    elif found and has_same_value(snapshot, found[0], fact):
        since = "restated"
    return KnownFact(
        id=fact.id,
        key=body.key,
        value=body.value,
        role=role,
        since=since,
        now_id=found[0].id if found else None,
        now_value=found[1].value if found else None,
    )
