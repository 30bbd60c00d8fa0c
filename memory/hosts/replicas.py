"""The replicas of a shared ledger: how each stands, and giving one up."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated

from ...ledger.base import clock
from ...ledger.base.errors import Conflict, NotFound
from ...ledger.kinds.records import NoteBody
from ...ledger.kinds.replicas import ReplicaBody
from ...ledger.shared import reports
from ...ledger.shared.replica import holds_key, replica_of
from ...ledger.shared.rows import LogUnavailable
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ..core import writing
from ..core.arguments import Actor, Name, Reason, doc
from ..core.operation import operation
from ..core.results import Result
from ..history.inventory import note_of
from ..proofs.receipt_replicas import SHORT_ID, ReplicaState, states_in


class Replicas(Result, frozen=True, kw_only=True):
    """`log` and `this_replica` are null for a single file.

    This file had every write as of `current_as_of`. `stale_because` says why that is not now.
    """

    log: str | None
    this_replica: str | None
    is_enrolled: bool
    events: int
    current_as_of: datetime
    stale_because: str | None
    replicas: list[ReplicaState]


@operation("read", local=True)
def replicas(store: Store) -> Replicas:
    """List the replicas of a shared ledger, and whether each has checked every erasure.

    Like any read it first brings this replica up to date, so it suits a scheduled job on a host
    that is otherwise idle.
    """
    with store.read() as snapshot:
        replica, states = replica_of(store), _recorded(snapshot)
        member, stale = (replica.member, replica.stale) if replica else (None, None)
        if replica and not stale and store.open_transaction is None:
            last = reports.last_erasure(snapshot.controls)
            with suppress(LogUnavailable):
                for one in reports.news_in(snapshot, replica.log().reports()):
                    short = one.replica[:SHORT_ID]
                    is_checked = one.checked_through >= last
                    state = ReplicaState(
                        id=short, name=one.name, state="checked" if is_checked else "lagging"
                    )
                    states[short] = state
        return Replicas(
            log=member.log().place if member else None,
            this_replica=member.replica[:SHORT_ID] if member else None,
            is_enrolled=holds_key(store.home, snapshot.controls),
            events=snapshot.size,
            current_as_of=clock.to_datetime(stale.as_of if stale else clock.now()),
            stale_because=stale.message if stale else None,
            replicas=list(states.values()),
        )


@operation("write", local=True)
def remove_replica(
    store: Store,
    *,
    replica: Annotated[Name, doc("Its name or id, as `replicas` lists it.")],
    reason: Reason = None,
    actor: Actor = None,
) -> ReplicaState:
    """Record that a replica is out of use, so that receipts no longer wait for it.

    It deletes nothing and shuts nobody out. Destroy the file, and take away the host's access to
    the database.
    """
    with store.write() as transaction:
        named = [one for one in _recorded(transaction).values() if replica in (one.id, one.name)]
        named = [one for one in named if one.state != "removed"] or named[-1:]
        if not named:
            raise NotFound("No replica has that name or id. `tallybook replicas` lists them.")
        if len(named) > 1:
            ids = ", ".join(one.id for one in named)
            raise Conflict(f"Several replicas have that name. Give one of their ids: {ids}.")
        standings = reports.standings(transaction.controls).values()
        last = next(one for one in standings if one.replica.startswith(named[0].id))
        if store.replica and last.replica == store.replica.id:
            raise Conflict("That is this replica. Remove it from another host, or `unshare`.")
        if not last.removed:
            body = ReplicaBody(
                replica=last.replica, checked_through=last.checked_through, removed=True
            )
            note = NoteBody(actor=actor, reason=reason)
            transaction.append(body, links=writing.append_note(transaction, note))
        return ReplicaState(id=named[0].id, name=named[0].name, state="removed")


def _recorded(snapshot: Snapshot) -> dict[str, ReplicaState]:
    events = [event for event, _ in snapshot.controls.of_kind(ReplicaBody)]
    last = reports.last_erasure(snapshot.controls)
    states = states_in(events, last, lambda event: note_of(snapshot, event.header))
    gone = {
        one[:SHORT_ID] for one, body in reports.standings(snapshot.controls).items() if body.removed
    }
    return {
        one.id: ReplicaState(id=one.id, name=one.name, state="removed") if one.id in gone else one
        for one in states
    }
