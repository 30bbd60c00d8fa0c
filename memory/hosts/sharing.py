"""Moving a ledger's log to PostgreSQL, and taking it back into one file."""

import re
from contextlib import closing, suppress
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from ...ledger import anchor
from ...ledger.base.errors import Conflict, Error, InvalidInput
from ...ledger.kinds.control import HeadRef
from ...ledger.kinds.records import NoteBody
from ...ledger.kinds.replicas import ReplicaBody
from ...ledger.shared import membership, reports
from ...ledger.shared.following import checkpoint_of
from ...ledger.shared.membership import Mark, Membership
from ...ledger.shared.replica import Replica, holds_key, replica_of
from ...ledger.shared.rows import LogHead, LogUnavailable, rows_in
from ...ledger.snapshot import Snapshot
from ...ledger.sqlite import file
from ...ledger.store import Store
from ...ledger.walk import require_sound_chain
from ..core import writing
from ..core.arguments import Actor, Reason, doc
from ..core.operation import operation
from ..core.results import Result
from ..proofs.keys import key

DEFAULT_SCHEMA = "tallybook"
Url = Annotated[str, doc("postgresql://USER:PASSWORD@HOST/DATABASE. Only this home keeps it.")]
Schema = Annotated[
    str,
    Meta(pattern="^[a-z_][a-z0-9_]{0,62}$"),
    doc("The PostgreSQL schema for this ledger, in lower case. Each ledger has its own."),
]
ReplicaName = Annotated[
    str | None, doc("What receipts call this replica. Default: the machine's name.")
]


class Sharing(Result, frozen=True, kw_only=True):
    """`key` is what other hosts give to `join`. This host may write only if it `is_enrolled`."""

    path: str
    log: str
    name: str
    ledger_id: str
    events: int
    checkpoint: str
    key: str
    is_enrolled: bool
    warnings: list[str] = []


class Unsharing(Result, frozen=True, kw_only=True):
    """`id` is the event that records it."""

    id: str
    events: int
    warnings: list[str]


@operation("write", local=True)
def share(
    store: Store, *, url: Url, schema: Schema = DEFAULT_SCHEMA, name: ReplicaName = None
) -> Sharing:
    """Move the ledger's log to PostgreSQL, so that other hosts can join it.

    No event is added, so the root stays the same. This file becomes the first replica. On a
    replica, it writes the log afresh from this file, which repairs a damaged or lost database.
    """
    writing.refuse_in_batch(store, "share")
    member = member_for(store, url, schema, name)
    with suppress(Error), store.read():
        pass  # A replica catches up if it can. If it cannot, this may be the repair.
    with store.write(local=True) as transaction:
        replica = replica_of(store)
        if not holds_key(store.home, transaction.head.controls):
            raise Conflict(
                "This home holds none of the ledger's keys. Run `share` where the ledger is "
                "written, or set TALLYBOOK_HOME to that home."
            )
    with closing(member.log()) as log:
        if replica and replica.member and replica.member.log().place != log.place:
            raise Conflict(
                "This ledger already has a shared log, and two would drift apart. To move it, "
                "run `unshare` first. If only its address has changed, run `join` with the new one."
            )
        try:
            log.lay_out()
            theirs = log.lock(file.BUSY_SECONDS)
            with store.write(local=True) as transaction:
                head = transaction.head
                _refuse_overwriting(transaction, theirs, log.place, is_replica=bool(replica))
                require_sound_chain(transaction.db, head)
                log.fill(rows_in(transaction.db), head.checkpoint.note)
                log.post(member.replica, reports.signed(member, head.controls.ledger_id))
                member.save(store.home)
                # The log first: a file that is ahead of it can simply be shared again.
                log.commit()
                membership.put_mark(transaction.db, Mark(member.replica, 0))
        except LogUnavailable as cause:
            raise Error(f"The ledger was not shared: {cause}.") from None
        return described(store, member, log.place, [])


@operation("write", local=True)
def unshare(
    store: Store,
    *,
    force: Annotated[
        bool, doc("Leave the database alone, as when it is lost. Hosts that use it drift apart.")
    ] = False,
    reason: Reason = None,
    actor: Actor = None,
) -> Unsharing:
    """Take a shared ledger back into this one file.

    It catches up, closes the shared log to every other host, and deletes the events there. The
    other replicas keep what they had, and can no longer write.
    """
    writing.refuse_in_batch(store, "unshare")
    with store.write(local=True) as transaction:
        replica, mark = replica_of(store), membership.mark_in(transaction.db)
    if replica is None or mark is None:
        raise Conflict("This ledger is not shared. It is a single file already.")
    if not force:
        _close_log(store, replica)
    with store.connection() as db:
        # The log is about to go, so this commit must not wait for a checkpoint to be on disk.
        file.prepare_for_writing(db)
    member = membership.saved(store.home, mark.replica)
    member = member if member and member.path == bytes(store.path) else None
    with store.write(local=True) as transaction:
        membership.put_mark(transaction.db, None)
        transaction.signer = store.signer_for(transaction)
        note = NoteBody(actor=actor, reason=reason)
        if member and member.replica not in reports.standings(transaction.controls):
            note = replace(note, details={"name": member.name, "log": member.log().place})
        # A copy of a replica does not speak for that replica, which may still be running.
        body = ReplicaBody(replica=member.replica if member else "", unshared=True)
        event = transaction.append(body, links=writing.append_note(transaction, note))
    warnings = ["The other replicas keep their content, and erasures no longer reach them."]
    if force:
        warnings.append("Writes that this file had not seen are not in it. The log is untouched.")
    elif member:
        try:
            with closing(member.log()) as log:
                if log.lock(file.BUSY_SECONDS).closed_by == member.replica:
                    log.empty()
                    log.commit()
        except Error as cause:
            warnings.append(f"The events are still in PostgreSQL, so drop its schema: {cause}")
    if member:
        membership.entry_path(store.home, member.replica).unlink(missing_ok=True)
    return Unsharing(id=event.id, events=event.seq, warnings=warnings)


def member_for(store: Store | None, url: str, schema: str, name: str | None) -> Membership:
    """A replica stays the same one when its URL changes or its file is moved."""
    import socket

    if name is not None and not re.match(reports.NAME_PATTERN, name):
        raise InvalidInput("`name` must be up to 64 letters, digits, dots and dashes.")
    host = re.sub(r"[^\w.-]", "-", socket.gethostname())[:64] or "host"
    new = Membership(path=b"", name=name or host, url=url.strip(), schema=schema)
    if store is None:
        return new
    with store.connection() as db:
        mark = membership.mark_in(db)
    old = membership.saved(store.home, mark.replica) if mark else None
    if old and (old.path == bytes(store.path) or not old.file_exists()):
        new = replace(new, seed=old.seed, name=old.name)
    return replace(new, path=bytes(store.path))


def described(store: Store, member: Membership, place: str, warnings: list[str]) -> Sharing:
    with store.read() as snapshot:
        return Sharing(
            path=str(store.path),
            log=place,
            name=member.name,
            ledger_id=snapshot.controls.ledger_id,
            events=snapshot.size,
            checkpoint=snapshot.head.checkpoint.note,
            key=key(snapshot).root,
            is_enrolled=holds_key(store.home, snapshot.controls),
            warnings=warnings,
        )


def _refuse_overwriting(ours: Snapshot, theirs: LogHead, place: str, *, is_replica: bool) -> None:
    if theirs.closed_by is not None and is_replica:
        raise Conflict(
            "The shared ledger was taken back into one file. Run `share` on that file. If it is "
            "lost, run `unshare --force` on this one first."
        )
    if not theirs.checkpoint:
        return
    signed = checkpoint_of(theirs)
    if signed.ledger_id != ours.controls.ledger_id:
        raise Conflict(f"{place} holds another ledger. Name another `schema`, or `join` that one.")
    if anchor.divergence(ours.head, HeadRef(signed.ledger_id, signed.size, signed.root)):
        raise Conflict(
            f"{place} has events that this file lacks, and sharing would lose them. Use `join`, "
            "or run this on the replica that has them. If they are forged, drop that schema first."
        )


def _close_log(store: Store, replica: Replica) -> None:
    try:
        log = replica.log()
        # An earlier attempt may have stopped half way.
        if log.head().closed_by == replica.id:
            return
        while True:
            # An empty write proves that this host is enrolled, and records the waiting reports.
            with store.write() as transaction:
                if transaction.size == transaction.head.checkpoint.size:
                    require_sound_chain(transaction.db, transaction.head)
                    log.close_log(replica.id)
                    log.commit()
                    return
    except LogUnavailable as cause:
        raise Error(
            f"The ledger was not unshared: {cause}. If the log is gone for good, use `force` on "
            "the replica with the most events."
        ) from None
