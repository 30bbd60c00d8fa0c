"""Legal holds: placing, listing and releasing them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

import msgspec

from ...ledger.base import clock
from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.event import Event, seq_of
from ...ledger.kinds.holds import HoldBody, ReleaseBody
from ...ledger.kinds.records import NoteBody
from ...ledger.remembered import original_of
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.holds import Terms, place_of, releases
from ...text.folding import squash
from ..core.arguments import Actor, Limit, Name, Offset, OnlyProject, Reason, Text, doc
from ..core.operation import operation
from ..core.results import Page, Result, page
from ..core.writing import append_note
from ..erasure.selection import Selectors, select
from ..history.inventory import note_of

# It keeps the hold's event small. The audit also learns places from the records that survive.
_MOST_PLACES = 1_000


class Hold(Result, frozen=True, kw_only=True):
    """`matches` counts the records that its selectors name now. It is 0 once released."""

    id: str
    selectors: dict[str, Any]
    matches: int
    reason: str | None
    actor: str | None
    placed_at: datetime
    released_at: datetime | None
    token_id: str | None = None


@operation("write")
def hold(
    transaction: Transaction,
    *,
    reason: Annotated[Name, doc("Why, or a case reference.")],
    ids: Annotated[Sequence[Name] | None, doc("These records.")] = None,
    key: Annotated[Name | None, doc("Every version of this key.")] = None,
    text: Annotated[Text | None, doc("Records that hold these whole words in any field.")] = None,
    episode: Annotated[Name | None, doc("This episode's records.")] = None,
    project: OnlyProject = None,
    user: Annotated[Name | None, doc("This user's records.")] = None,
    agent: Annotated[Name | None, doc("This agent's records.")] = None,
    run: Annotated[Name | None, doc("This run's records.")] = None,
    actor: Actor = None,
) -> Hold:
    """Place a legal hold: what it covers, now or later, cannot be erased until it is released.

    Call it only when a person asks for records to be preserved. Selectors combine with AND.
    """
    terms = Terms(
        ids=ids,
        key=key,
        text=text,
        episode=episode,
        project=project,
        user=user,
        agent=agent,
        run=run,
    )
    details = msgspec.to_builtins(terms)
    if not details or (ids is not None and not ids):
        raise InvalidInput(
            "Say what to hold: give `ids`, `key`, `text`, `episode`, `user`, `agent`, `run` or "
            "`project`."
        )
    if text is not None and not squash(text):
        raise InvalidInput("`text` must hold at least one letter or digit.")
    for record_id in dict.fromkeys(ids or ()):
        event = transaction.by_id(record_id)
        latest = transaction.event(transaction.controls.erasures.latest_form(event.seq))
        if event.body is None and latest.body is not None:
            raise Conflict(f"{record_id} was redacted. Hold its replacement, {latest.id}.")
        if event.body is None:
            raise Conflict(f"{record_id} was already erased, so it cannot be held.")
    if not (matches := _matches(transaction, details)):
        # A misspelt name would otherwise look like protection and give none.
        raise NotFound("No record matches these selectors, so no hold was placed. Names are exact.")
    links = {"terms": [transaction.append(NoteBody(details=details)).seq]}
    links |= append_note(transaction, NoteBody(actor=actor, reason=reason))
    places = {place_of(one.header, details): one.seq for one in matches}
    body = HoldBody(selectors=(*details,), matched=(*places.values(),)[:_MOST_PLACES])
    return _shown(transaction, transaction.append(body, links=links))


@operation("destroy")
def release_hold(
    transaction: Transaction,
    *,
    id: Annotated[Name, doc("The id of the hold.")],
    reason: Reason = None,
    actor: Actor = None,
) -> Hold:
    """Release a legal hold, so that what it covered can be erased again.

    Call it only when the person responsible for the hold says so. It erases nothing itself.
    """
    # A restore gives a hold a new id, and the case file has the first.
    placed = {original_of(one).id: one for one, _ in transaction.controls.of_kind(HoldBody)}
    event = placed.get(id) or transaction.by_id(id)
    if not isinstance(event.body, HoldBody):
        raise InvalidInput(f"{id} is a {event.header.kind}, not a hold. `holds` lists them.")
    if event.seq not in releases(transaction.controls):
        note = append_note(transaction, NoteBody(actor=actor, reason=reason))
        transaction.append(ReleaseBody(), links={"releases": [event.seq]} | note)
    return _shown(transaction, event)


@operation("read")
def holds(
    snapshot: Snapshot,
    *,
    include_released: Annotated[bool, doc("Also list the holds that were released.")] = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[Hold]:
    """List the legal holds that stand, oldest first.

    Call it when an erasure reports records as held.
    """
    hidden = {} if include_released else releases(snapshot.controls)
    found = [event for event, _ in snapshot.controls.of_kind(HoldBody) if event.seq not in hidden]
    return page([_shown(snapshot, one) for one in found[offset:][:limit]], len(found), offset)


def terms_of(snapshot: Snapshot, control: Event) -> dict[str, Any]:
    """Empty once they are erased."""
    bodies = (snapshot.event(seq).body for seq in control.header.linked("terms"))
    return next((body.details for body in bodies if isinstance(body, NoteBody)), {})


def _matches(snapshot: Snapshot, details: dict[str, Any]) -> list[Event]:
    if "ids" in details:
        # A hold outlives a restore after its ledger was lost, and then may name what is not here.
        details = details | {"ids": [one for one in details["ids"] if _exists(snapshot, one)]}
    return select(snapshot, Selectors(**details), all_projects="project" not in details).events


def _exists(snapshot: Snapshot, record_id: str) -> bool:
    seq = seq_of(record_id)
    return seq <= snapshot.size and snapshot.event(seq).id == record_id


def _shown(snapshot: Snapshot, event: Event) -> Hold:
    release = releases(snapshot.controls).get(event.seq)
    note, details = note_of(snapshot, event.header), terms_of(snapshot, event)
    own = {*event.header.linked("terms"), *event.header.linked("note")}
    return Hold(
        id=event.id,
        selectors=details,
        matches=0 if release else sum(one.seq not in own for one in _matches(snapshot, details)),
        reason=note.reason,
        actor=note.actor,
        token_id=note.token_id,
        placed_at=clock.to_datetime(original_of(event).at),
        released_at=clock.to_datetime(original_of(release).at) if release else None,
    )
