"""Remaking projections, and accepting a ledger that this home would refuse."""

from ...ledger.base import caller
from ...ledger.event import is_record_id, seq_of
from ...ledger.kinds.control import AdoptionBody
from ...ledger.kinds.rebuilds import RebuildBody
from ...ledger.kinds.records import NoteBody
from ...ledger.snapshot import bodies_among
from ...ledger.sqlite import file, wal
from ...ledger.store import Store
from ...projections.tables import catalog
from ..core import writing
from ..core.arguments import Actor, Reason
from ..core.operation import operation
from ..core.results import Result
from ..erasure import completion
from .carrying import carry_over
from .unseen import IfUnsureArgument

_MOST_LINKED = 1000


class Rebuilt(Result, frozen=True, kw_only=True):
    """`bodies_removed` counts erased content that had been put back into the file.

    If there were `differences`, the event `id` records them, and `verify` warns until that
    `finding` is dismissed.
    """

    events: int
    bodies_removed: int
    differences: dict[str, int] = {}
    id: str | None = None
    finding: str | None = None


class Adoption(Result, frozen=True, kw_only=True):
    """`accepted` says what this home would have refused. `erased_again` counts records."""

    id: str
    accepted: str | None
    keys: list[str]
    erased_again: int
    unfinished_because: str | None
    warnings: list[str] = []


@operation("write")
def rebuild(store: Store) -> Rebuilt:
    """Remake every projection and the search index from the events.

    Call it when the `replay` check fails or warns. If it finds differences, it records them, and
    `verify` warns of that until a person has reviewed it. Otherwise it adds no event.
    """
    from ...audit import engine
    from ...audit.checks.replay import REBUILT

    writing.refuse_in_batch(store, "rebuild")
    # A sound replica adds no event, so it need not keep the other hosts waiting.
    is_local = store.replica is not None and not engine.damage_in(store.path, store.home)[0]
    with store.write(local=is_local) as transaction:
        # Under the write lock, so that what is compared is what is replaced.
        differences, ids = engine.damage_in(store.path, store.home)
        put_back = bodies_among(transaction.db, transaction.controls.erased)
        transaction.delete_bodies(put_back)
        file.remake_index(transaction.db)
        file.drop_virtual_tables(transaction.db, catalog.TABLES)
        catalog.rebuild(transaction)
        if put_back:
            differences["erased content put back"] = len(put_back)
        trace = None
        if differences:
            seqs = sorted({*map(seq_of, filter(is_record_id, ids)), *put_back})[:_MOST_LINKED]
            body = RebuildBody(differences=differences, via=caller.current().via)
            trace = transaction.append(body, links={"differed": seqs} if seqs else None).id
    with store.connection() as db:
        # Another program's edits may have left content in the file's unused space.
        file.rewrite(db)
        wal.truncate(db, completion.WAIT_SECONDS if transaction.controls.erased else 0)
    completion.finish_in_passing(store)
    return Rebuilt(
        events=transaction.size,
        bodies_removed=len(put_back),
        differences=differences,
        id=trace,
        finding=trace and f"{REBUILT.code}:{trace}",
    )


@operation("destroy", local=True)
def adopt(
    store: Store,
    *,
    reason: Reason = None,
    actor: Actor = None,
    if_unsure: IfUnsureArgument = "stop",
) -> Adoption:
    """Accept this file and its keys although they are not what this home witnessed.

    Use it after you replaced the file on purpose, or to let another machine's key write here. The
    chain must be sound. The adoption is recorded, and whatever this home saw erased is erased
    again. Holds, rules and verifier changes that the file lacks are recorded again.
    """
    writing.refuse_in_batch(store, "adopt")
    with store.write(adopting=True) as transaction:
        head, witnessed = transaction.head, store.witnessed_head()
        mismatch = store.mismatch(head, witnessed)
        is_abandoned = mismatch is not None and mismatch.code != "key_not_accepted"
        keys = tuple(transaction.controls.active_keys)
        adoption = transaction.append(
            AdoptionBody(
                accepted_keys=keys, abandoned=witnessed.head if witnessed and is_abandoned else None
            ),
            links=writing.append_note(transaction, NoteBody(actor=actor, reason=reason)),
        )
        carried = carry_over(
            transaction, store.witness.remembered(head.controls.ledger_id), if_unsure
        )
        store.witness.accept_keys(head.controls.ledger_id, keys)
        if is_abandoned:
            store.witness.archive(store.path)
    return Adoption(
        id=adoption.id,
        accepted=None if mismatch is None else f"{mismatch.found}, not {mismatch.expected}",
        keys=list(keys),
        erased_again=len(carried.erased),
        warnings=carried.warnings,
        unfinished_because=completion.finish(store),
    )
