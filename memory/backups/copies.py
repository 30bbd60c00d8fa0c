"""The copies of a ledger: listing and checking them, purging backups, and recording their end."""

import os
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import apsw
import msgspec
from msgspec import Meta
from msgspec.structs import replace

from ...ledger import anchor
from ...ledger.base import clock
from ...ledger.base.disk import sync_folder
from ...ledger.base.errors import Conflict, Error, InvalidInput, NotFound
from ...ledger.kinds.backups import BackupBody, DestructionBody, RestoreBody
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import NoteBody
from ...ledger.remembered import COPY_BODIES, Remembered, original_of
from ...ledger.snapshot import Snapshot, bodies_among, load_head
from ...ledger.sqlite import file
from ...ledger.store import Store
from ...projections.state import holds
from ..core import files, writing
from ..core.arguments import Actor, Limit, Name, Offset, Reason, doc
from ..core.operation import operation
from ..core.results import Page, Result, page
from ..history.inventory import note_of
from ..proofs.receipt import Copy, copies_in
from .backup import verified_head
from .replaced import common_size

_COPY_KINDS = {body.KIND for body in COPY_BODIES}

State = Literal["present", "verified", "damaged", "replaced", "missing", "unknown", "destroyed"]


class CopyState(Result, frozen=True, kw_only=True):
    """`erased_since` counts a backup's records that were erased after it was taken.

    `replaced` means that another file has its path, and `unknown` that its path is not known.
    """

    id: str
    kind: str
    recorded_at: datetime
    path: str | None
    state: State
    because: str | None = None
    erased_since: int | None = None
    destroyed_at: datetime | None = None
    destroyed_by: str | None = None


class Purge(Result, frozen=True, kw_only=True):
    """`left` are older backups that were not deleted. Each says why."""

    dry_run: bool
    purged: list[CopyState]
    kept: list[CopyState]
    left: list[CopyState]


@operation("read", local=True)
def backups(
    store: Store,
    *,
    verify: Annotated[Name | None, doc("Verify the backup with this id or path.")] = None,
    all_copies: Annotated[bool, doc("Also list exports, import sources and restores.")] = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[CopyState]:
    """List the backups, newest first, each with its state. Or verify one."""
    with store.read() as snapshot:
        found = [one for one in recorded(snapshot)[::-1] if all_copies or one.kind == "backup"]
        if verify is not None:
            if (copy := _named(snapshot, verify)).kind != "backup":
                raise InvalidInput(f"{copy.id} is no backup. `tallybook backups` lists them.")
            return page([_verified(store, _state(store, snapshot, copy))], 1, 0)
        shown = [_state(store, snapshot, one) for one in found[offset:][:limit]]
    return page(shown, len(found), offset)


@operation("write", local=True)
def record_destruction(
    store: Store,
    *,
    copy: Annotated[Name, doc("The copy's id or path, as a receipt or `backups` lists it.")],
    reason: Reason = None,
    actor: Actor = None,
) -> CopyState:
    """Record that a backup, export or import source was destroyed, so that later receipts say so.

    It deletes nothing, and is refused while the file is still there.
    """
    with store.write() as transaction:
        named = _named(transaction, copy)
        if (state := _state(store, transaction, named).state) in ("present", "damaged"):
            raise Conflict(f"{named.path} is still there. Destroy it first.")
        if state != "destroyed":
            note = NoteBody(actor=actor, reason=reason)
            # A restore lists the file that it read, and an import its source each time.
            for one in _same_file(transaction, named):
                links = writing.append_note(transaction, note)
                transaction.append(DestructionBody(copy=one.id), links=links)
        return _state(store, transaction, named)


@operation("destroy", local=True)
def purge_backups(
    store: Store,
    *,
    keep: Annotated[int, Meta(ge=0), doc("How many of the newest sound backups to keep.")],
    reason: Reason = None,
    actor: Actor = None,
    dry_run: Annotated[bool, doc("Only show what would be deleted.")] = False,
) -> Purge:
    """Delete all but the newest backups, and record each deletion.

    Only a backup that verifies counts as kept. A file is deleted only if it is that very backup.
    """
    writing.refuse_in_batch(store, "purge_backups")
    purge = Purge(dry_run=dry_run, purged=[], kept=[], left=[])
    with store.read() as snapshot:
        copies = [one for one in recorded(snapshot)[::-1] if one.kind == "backup"]
        states = [_state(store, snapshot, one) for one in copies]
    for copy, state in zip(copies, states, strict=True):
        if state.state == "present" and len(purge.kept) < keep:
            state = _verified(store, state)
        if state.state == "verified":
            purge.kept.append(state)
        elif state.state == "present":
            state = _purge(store, copy, state, NoteBody(actor=actor, reason=reason), dry_run)
            (purge.left if state.because else purge.purged).append(state)
        elif state.state != "destroyed":
            purge.left.append(state)
    return purge


def recorded(snapshot: Snapshot) -> list[Copy]:
    """Oldest first, with those whose events a restore dropped."""
    events = [one for one in snapshot.controls.others if one.header.kind in _COPY_KINDS]
    found = {c.id: c for one in events for c in copies_in(one, note_of(snapshot, one.header))}
    return sorted(found.values(), key=lambda one: one.recorded_at)


def dropped_copies(backup: Snapshot, known: Remembered) -> list[Copy]:
    """The copies that are known, and that the backup does not list."""
    listed, notes = {one.id for one in recorded(backup)}, known.note_bodies()
    dropped: dict[str, Copy] = {}
    for act in known.acts:
        if act.kind in _COPY_KINDS:
            details = (notes.get((act.id, "note")) or NoteBody()).details
            for one in msgspec.convert(details.get("dropped_copies", []), list[Copy]):
                dropped.setdefault(one.id, one)
            at = clock.to_datetime(act.original.at)
            dropped[act.id] = Copy(
                id=act.id, kind=act.kind, recorded_at=at, path=details.get("path")
            )
    return [one for one in dropped.values() if one.id not in listed]


def _named(snapshot: Snapshot, name: str) -> Copy:
    path = str(files.resolved(name, "copy"))
    found = [one for one in recorded(snapshot) if name == one.id or path == one.path]
    if not found:
        raise NotFound("No copy has that id or path. `tallybook backups --all-copies` lists them.")
    return ([one for one in found if one.kind != RestoreBody.KIND] or found)[-1]


def _same_file(snapshot: Snapshot, copy: Copy) -> list[Copy]:
    """A backup never overwrites, so an earlier one at its path was moved, and is another file."""
    gone = {body.copy for _, body in snapshot.controls.of_kind(DestructionBody)}
    same = [copy]
    others = [one for one in recorded(snapshot) if one.path == copy.path and one.id != copy.id]
    for one in others if copy.path else ():
        if copy.kind == one.kind == "import":
            same.append(one)
        elif one.recorded_at > copy.recorded_at:
            if one.kind in ("backup", "export"):
                break
            same.append(one)
    return [one for one in same if one.id not in gone]


def _state(store: Store, snapshot: Snapshot, copy: Copy) -> CopyState:
    found = CopyState(
        id=copy.id, kind=copy.kind, recorded_at=copy.recorded_at, path=copy.path, state="present"
    )
    for event, body in snapshot.controls.of_kind(DestructionBody):
        if body.copy == copy.id:
            at, by = clock.to_datetime(original_of(event).at), note_of(snapshot, event.header).actor
            return replace(found, state="destroyed", destroyed_at=at, destroyed_by=by)
    if copy.path is None:
        return replace(found, state="unknown", because="its path was not recorded, or was erased")
    if not os.path.exists(copy.path):
        return replace(found, state="missing", because="there is no file at its path")
    return _opened(store, snapshot, found, Path(copy.path)) if copy.kind == "backup" else found


def _opened(store: Store, live: Snapshot, found: CopyState, path: Path) -> CopyState:
    another = replace(found, state="replaced", because="another file has its path")
    if path.is_symlink() or not path.is_file() or file.identity(path) == file.identity(store.path):
        return another
    try:
        with closing(file.connect_read_only(path)) as db:
            if not file.holds_ledger(db, path):
                return replace(found, state="damaged", because="the file is empty")
            head = load_head(db, None)
            taken = [event.id for event, _ in head.controls.of_kind(BackupBody)]
            if found.id not in taken or head.controls.ledger_id != live.controls.ledger_id:
                return another
            if store.witness.head(path) is not None:
                return replace(another, because="it has been written to, as a ledger")
            common = common_size(live.head, head)
            erased = {seq for seq in live.controls.erased if seq <= common}
            erased.update(
                seq
                for seq, digest in store.witness.erased(head.controls.ledger_id)
                if common < seq <= head.tree.size and head.tree.event_hash(seq) == digest
            )
            return replace(found, erased_since=len(bodies_among(db, erased)))
    except (Error, apsw.Error, OSError, UnicodeDecodeError) as cause:
        return replace(found, state="damaged", because=str(cause))


def _verified(store: Store, found: CopyState) -> CopyState:
    if found.state != "present" or found.path is None:
        return found
    try:
        head = verified_head(Path(found.path), store.home, "It")
    except Error as cause:
        return replace(found, state="damaged", because=str(cause).partition(", so no copy")[0])
    if anchor.key_mismatch(head, store.witness.accepted_keys(head.controls.ledger_id)):
        return replace(found, state="damaged", because="this home has not accepted its signer")
    return replace(found, state="verified")


def _purge(store: Store, copy: Copy, state: CopyState, note: NoteBody, dry_run: bool) -> CopyState:
    path = Path(copy.path or "")
    if dry_run:
        with store.read() as snapshot:
            return replace(state, because=_hold_on(snapshot, path))
    # The file goes before the commit, so the ledger never says so of a file that is still there.
    with store.write() as transaction:
        if because := _hold_on(transaction, path):
            return replace(state, because=because)
        try:
            for one in files.ledger_files(path):
                one.unlink(missing_ok=True)
            sync_folder(path.parent)
        except OSError as cause:
            return replace(state, because=f"it cannot be deleted: {cause.strerror}")
        for same in _same_file(transaction, copy):
            links = writing.append_note(transaction, note)
            transaction.append(DestructionBody(copy=same.id, purged=True), links=links)
        return _state(store, transaction, copy)


def _hold_on(live: Snapshot, path: Path) -> str | None:
    """After a restore, a backup may be the only place where a held record is."""
    standing = [holds.StandingHold(one, live.event) for one in holds.standing(live.controls)]
    if standing:
        with closing(file.connect_read_only(path)) as db:
            backup = Snapshot(db, load_head(db, None), anchored=False)
            for event in backup.events(common_size(live.head, backup.head) + 1):
                for hold in standing:
                    if isinstance(event.body, Scoped) and hold.matches(event):
                        return f"only it has {event.id}, under the legal hold {hold.event.id}"
    return None
