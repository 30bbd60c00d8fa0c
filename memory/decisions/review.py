"""Finding the decisions that are due."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from ...ledger.event import Event
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...ledger.kinds.decisions import DecisionBody
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.review import Breach, Reviewer, assess_all
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables import records, rule_keys
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Moment, Selection
from ..core import writing
from ..core.arguments import AsOf, InScope, KnownAt, Limit, Offset, doc
from ..core.operation import operation
from ..core.results import Page
from .inputs import ChangedFacts, SuppliedFacts
from .results import Condition, DueDecision, as_due, condition_fields


class Filtering(InScope, total=False):
    """A read whose scope is a filter, and so includes the narrower scopes."""

    all_projects: Annotated[bool, doc("Also see other projects.")]
    as_of: AsOf
    known_at: KnownAt


class Unknown(Condition, frozen=True, kw_only=True):
    """A rule that could not be judged. It reopens nothing."""

    decision_id: str
    title: str
    alternative: str | None


class Review(Page[DueDecision], frozen=True, kw_only=True):
    """`limit` and `offset` page both lists. `acknowledged` counts decisions due but answered."""

    unknowns: list[Unknown]
    unknowns_total: int
    acknowledged: int
    examined: int


def filtered_view(snapshot: Snapshot, filtering: Filtering) -> View:
    project = None if filtering.get("all_projects") else filtering.get("project", DEFAULT_PROJECT)
    scopes = ScopeFilter(
        project, filtering.get("user"), filtering.get("agent"), filtering.get("run")
    )
    moment = moment_of(snapshot, filtering.get("as_of"), filtering.get("known_at"))
    return View(snapshot, scopes, moment)


def reviewer_for(view: View, facts: SuppliedFacts, changed_facts: Sequence[str]) -> Reviewer:
    supplied = writing.json_value("facts", facts or {})
    return Reviewer(view.snapshot, view.moment, supplied, {one.strip() for one in changed_facts})


@operation("read", workflow=True)
def review(
    snapshot: Snapshot,
    *,
    facts: SuppliedFacts = None,
    changed_facts: ChangedFacts = (),
    include_acknowledged: Annotated[bool, doc("Also list what was acknowledged.")] = False,
    limit: Limit = 50,
    offset: Offset = 0,
    **filtering: Unpack[Filtering],
) -> Review:
    """List the decisions that are due: a rule is true, the date has passed or the outcome failed.

    Call it when you start work on a project. Each item names the alternatives to reconsider, and
    the facts and rules behind that. Rules that cannot be judged are in `unknowns`.
    """
    view = filtered_view(snapshot, filtering)
    due, unknowns, acknowledged, examined = [], [], 0, 0
    for assessment in assess_all(view, reviewer_for(view, facts, changed_facts)):
        examined += 1
        acknowledged += bool(assessment.breaches and not assessment.open_breaches)
        if breaches := assessment.breaches if include_acknowledged else assessment.open_breaches:
            due.append((assessment, breaches))
        unknowns += [(assessment.state, judgement) for judgement in assessment.unknowns]
    end = offset + limit
    return Review(
        items=[as_due(*one) for one in due[offset:end]],
        total=len(due),
        next_offset=end if end < max(len(due), len(unknowns)) else None,
        unknowns=[
            Unknown(
                decision_id=state.event.id,
                title=state.body.title,
                alternative=judgement.alternative,
                **condition_fields(judgement),
            )
            for state, judgement in unknowns[offset:end]
        ],
        unknowns_total=len(unknowns),
        acknowledged=acknowledged,
        examined=examined,
    )


def reopened_by(transaction: Transaction, facts: Sequence[Event]) -> list[DueDecision]:
    """The decisions with a rule that these facts, just recorded, have turned into an open breach.

    It is judged as at their commit, so a retry gets the first call's answer.
    """
    db = transaction.db_without_waiting
    if not transaction.file_has(rule_keys.exist):
        return []
    watched = [
        one.body
        for one in facts
        if isinstance(one.body, FactBody) and rule_keys.is_named(db, one.body.key)
    ]
    if not watched:
        return []
    at, last = facts[0].header.recorded_at, facts[-1].seq
    before = Reviewer(transaction, Moment(at, facts[0].seq - 1, knows_all=False))
    after = Reviewer(transaction, Moment(at, last, knows_all=last == transaction.size))
    scope = watched[0]
    scopes = ScopeFilter(scope.project, scope.user, scope.agent, scope.run)
    view = View(transaction, scopes, after.moment)
    naming = {seq for fact in watched for seq in rule_keys.decisions_naming(db, fact.key)}
    selection = Selection(seqs=[*naming], scopes=[*view.scopes], holding_at=view.moment)
    reopened = []
    for seq in records.find(transaction.db, selection):
        decision = view.load_live(seq, DecisionBody)
        assessment = after.assess(*decision)
        caused = [one for one in assessment.open_breaches if one.record in facts]
        already = [*map(_rule_of, before.assess(*decision).open_breaches)] if caused else []
        if fresh := [one for one in caused if _rule_of(one) not in already]:
            reopened.append(as_due(assessment, fresh))
    return reopened


def _rule_of(breach: Breach) -> int | None:
    # By identity, because Python holds a rule on `true` equal to a rule on 1.
    return id(breach.judgement.rule) if breach.judgement else None
