"""The `erase` operation."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from ...ledger.base import caller
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...ledger.kinds.records import NoteBody
from ...ledger.kinds.tokens import TokenBody
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ..core.arguments import Actor, Name, Text, doc
from ..core.operation import operation
from ..core.writing import refuse_in_batch
from .lineage import Lineage, trace, trace_dependents
from .plan import Plan, plan
from .procedure import CaseReference, DryRun, Erasure, Previewed, carry_out, preview_of
from .selection import Selectors, select, user_of
from .values import erased_values, mentions_of, refuse_naming, refuse_quotation

__all__ = ["Erasure", "erase"]


@operation("destroy", workflow=True)
def erase(
    store: Store,
    *,
    ids: Annotated[Sequence[Name] | None, doc("These records.")] = None,
    key: Annotated[Name | None, doc("Every version of this key.")] = None,
    text: Annotated[Text | None, doc("Records that hold these whole words in any field.")] = None,
    episode: Annotated[Name | None, doc("This episode's records.")] = None,
    project: Annotated[
        Name | None, doc('This project. Default: "default", or any for `ids`.')
    ] = None,
    user: Annotated[Name | None, doc("This user's records.")] = None,
    agent: Annotated[Name | None, doc("This agent's records.")] = None,
    run: Annotated[Name | None, doc("This run's records.")] = None,
    all_projects: Annotated[bool, doc("Select in every project.")] = False,
    cascade: Annotated[
        bool, doc("Also take the turns that they cite and what was drawn from them.")
    ] = True,
    reason: CaseReference = None,
    actor: Actor = None,
    dry_run: DryRun = False,
    previewed: Previewed = None,
) -> Erasure:
    """Destroy records for good, with what was drawn from them. Selectors combine with AND.

    Call it only when content must not exist, and preview it with `dry_run` first. For something
    that is merely no longer true, use `retract`. Records under a legal hold stay, and are listed
    as `outstanding`. With `user`, no other user's record goes.
    """
    selectors = Selectors(
        ids=ids,
        key=key,
        text=text,
        episode=episode,
        project=project,
        user=user,
        agent=agent,
        run=run,
    )
    note = NoteBody(actor=actor, reason=reason)
    if ids is not None and not ids:
        raise InvalidInput("`ids` is empty. Name at least one record, or leave it out.")
    refuse_in_batch(store, "erase")

    def prepare(snapshot: Snapshot) -> tuple[Plan, Erasure]:
        selected = select(snapshot, selectors, all_projects=all_projects)
        is_whole_user = set(selectors.used()) <= {"user", "project"}
        if user and is_whole_user and caller.current().within is None:
            # While they have records in other projects, their tokens for those are still needed.
            only = (project or DEFAULT_PROJECT) if selected.in_other_projects else project
            selected.events.extend(_token_terms(snapshot, user, only))
        if cascade:
            may_go = None if user is None else partial(_is_no_others, user)
            planned = plan(snapshot, selected.events, trace, previewed, may_go)
        else:
            planned = plan(snapshot, selected.events, trace_dependents, previewed, _is_part)
        lineage = planned.lineage
        named = [text] if text else []
        values = erased_values(lineage, named)
        refuse_quotation(note, lineage, values)
        if user and is_whole_user:
            refuse_naming(note, user)
        return planned, preview_of(
            snapshot,
            planned,
            mentions=mentions_of(snapshot, lineage, values, named),
            already_erased=selected.already_erased,
            in_other_projects=selected.in_other_projects,
        )

    return carry_out(
        store, prepare, selectors=selectors.used(), note=note, dry_run=dry_run, rehearse=True
    )


def _token_terms(snapshot: Snapshot, user: str, project: str | None) -> list[Event]:
    """The notes that keep tokens to this user, and so name them. Erasing one ends its token."""
    tokens = (event for event, _ in snapshot.controls.of_kind(TokenBody))
    notes = (snapshot.event(seq) for one in tokens for seq in one.header.linked("terms"))
    return [
        one
        for one in notes
        if isinstance(one.body, NoteBody)
        and one.body.details.get("user") == user
        and project in (None, one.body.details.get("project"))
    ]


def _is_no_others(user: str, event: Event, lineage: Lineage) -> bool:
    return user_of(event) in (None, user)


def _is_part(event: Event, lineage: Lineage) -> bool:
    """What only adds to a record of the same user, such as its retraction, is part of it."""
    wholes = (lineage.events.get(seq) for seq in event.header.linked("about"))
    return any(whole and user_of(whole) == user_of(event) for whole in wholes)
