"""Erasing by age: the rules, and applying them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput, NotFound
from ...ledger.event import Event, Header, seq_of
from ...ledger.kinds import RECORD_KINDS, kinds_with
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...ledger.kinds.holds import RetentionBody
from ...ledger.kinds.records import NoteBody, TurnBody
from ...ledger.remembered import original_of
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ..core.arguments import Actor, Limit, Name, Offset, OnlyProject, Project, Reason, doc
from ..core.operation import operation
from ..core.results import Page, Result, page
from ..core.writing import append_note, refuse_in_batch
from ..erasure.lineage import trace_dependents
from ..erasure.plan import Plan, plan
from ..erasure.procedure import CaseReference, DryRun, Erasure, Previewed, carry_out, preview_of
from ..erasure.selection import Selectors, select
from ..erasure.values import erased_values, refuse_quotation
from ..history.inventory import note_of
from .holds import terms_of

Days = Annotated[int, Meta(ge=1, le=365_000)]

# An event about a record lasts as long as that record.
_KINDS = sorted((*RECORD_KINDS, *kinds_with("trace")))


class RetentionRule(Result, frozen=True, kw_only=True):
    """Without `kind`, it governs every kind that has no rule of its own."""

    id: str
    project: str
    kind: str | None
    days: int | None
    reason: str | None
    actor: str | None
    set_at: datetime
    token_id: str | None = None


@operation("destroy")
def set_retention(
    transaction: Transaction,
    *,
    days: Annotated[Days | None, doc("Keep records for this many days.")] = None,
    remove: Annotated[bool, doc("Remove the rule instead.")] = False,
    project: Project = DEFAULT_PROJECT,
    kind: Annotated[Name | None, doc("Only this kind, such as turn. Default: all.")] = None,
    reason: Reason = None,
    actor: Actor = None,
) -> RetentionRule:
    """Record how long a project keeps a kind of record, in place of any earlier rule.

    Call it only when a person gives you the policy. Nothing is erased until `apply_retention`.
    """
    if remove == (days is not None):
        raise InvalidInput("Give either `days` or `remove`.")
    if kind is not None and kind not in _KINDS:
        raise InvalidInput(f"There is no record kind {kind!r}. The kinds: {', '.join(_KINDS)}.")
    earlier = [seq_of(one.id) for one in _rules(transaction, project) if one.kind == kind]
    if remove and not earlier:
        raise NotFound("There is no such rule to remove. `retention_rules` lists them.")
    links = {"terms": [transaction.append(NoteBody(details={"project": project})).seq]}
    links |= append_note(transaction, NoteBody(actor=actor, reason=reason))
    if earlier:
        links["replaces"] = earlier
    body = RetentionBody(record_kind=kind, days=days)
    return _shown(transaction, transaction.append(body, links=links), body, project)


@operation("read")
def retention_rules(
    snapshot: Snapshot, *, project: OnlyProject = None, limit: Limit = 50, offset: Offset = 0
) -> Page[RetentionRule]:
    """List the retention rules in force.

    Call it when asked how long records are kept.
    """
    rules = _rules(snapshot, project)
    return page(rules[offset:][:limit], len(rules), offset)


@operation("destroy")
def apply_retention(
    store: Store,
    *,
    project: OnlyProject = None,
    reason: CaseReference = None,
    actor: Actor = None,
    dry_run: DryRun = False,
    previewed: Previewed = None,
) -> Erasure:
    """Erase the records that are older than their retention rule allows.

    Call it only when asked to, and preview it with `dry_run` first. Facts outlive the turns that
    they cite; summaries do not. Records under a legal hold stay, and are listed as `outstanding`.
    """
    refuse_in_batch(store, "apply_retention")
    note = NoteBody(actor=actor, reason=reason)

    def prepare(snapshot: Snapshot) -> tuple[Plan, Erasure]:
        rules = _rules(snapshot, project)
        if not rules:
            raise NotFound("There is no retention rule to apply. Make one with `set_retention`.")
        planned = plan(snapshot, list(_overdue(snapshot, rules)), trace_dependents, previewed)
        if reason is not None:
            refuse_quotation(
                NoteBody(reason=reason), planned.lineage, erased_values(planned.lineage)
            )
        return planned, preview_of(snapshot, planned)

    return carry_out(store, prepare, selectors=("retention",), note=note, dry_run=dry_run)


def _rules(snapshot: Snapshot, project: str | None) -> list[RetentionRule]:
    """A rule ends when it is replaced, or when its project's name is erased."""
    events = snapshot.controls.of_kind(RetentionBody)
    replaced = {seq for event, _ in events for seq in event.header.linked("replaces")}
    rules = []
    for event, body in events:
        if body.days is not None and event.seq not in replaced:
            name = terms_of(snapshot, event).get("project")
            if name is not None and project in (None, name):
                rules.append(_shown(snapshot, event, body, name))
    return rules


def _shown(snapshot: Snapshot, event: Event, body: RetentionBody, project: str) -> RetentionRule:
    note = note_of(snapshot, event.header)
    return RetentionRule(
        id=event.id,
        project=project,
        kind=body.record_kind,
        days=body.days,
        reason=note.reason,
        actor=note.actor,
        token_id=note.token_id,
        set_at=clock.to_datetime(original_of(event).at),
    )


def _overdue(snapshot: Snapshot, rules: list[RetentionRule]) -> Iterator[Event]:
    for rule in rules:
        own_rule = {one.kind for one in rules if one.project == rule.project}
        kinds = [rule.kind] if rule.kind else [kind for kind in _KINDS if kind not in own_rule]
        cutoff = min(snapshot.now, clock.now()) - (rule.days or 0) * clock.DAY
        for event in select(snapshot, Selectors(project=rule.project)).events:
            # Redacting a record does not make it younger.
            first = snapshot.controls.erasures.place(event.seq)
            header = event.header if first == event.seq else snapshot.header(first)
            if header.kind in kinds and _aged_from(snapshot, header) < cutoff:
                yield event


def _aged_from(snapshot: Snapshot, header: Header) -> int:
    """A turn is as old as what was said. A fact that has been true for years may be new here."""
    is_turn = header.kind == TurnBody.KIND
    # A commit time that has come is never too early, as the reading of a slow clock would be.
    written = header.recorded_at if header.recorded_at <= snapshot.now else header.written_at
    return min(header.valid_from, written) if is_turn and header.valid_from is not None else written
