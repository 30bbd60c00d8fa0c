"""Restoring a backup: all is prepared in a private copy, which then replaces the live file."""

import os
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import apsw
import msgspec

from ...ledger import anchor, home
from ...ledger.base import clock
from ...ledger.base.errors import Conflict, Error, IntegrityError, InvalidInput, NotFound
from ...ledger.crypto.keys import VerifierKey
from ...ledger.kinds.backups import RestoreBody
from ...ledger.kinds.records import NoteBody
from ...ledger.remembered import Remembered, remembered_of
from ...ledger.snapshot import Head, Snapshot, load_head
from ...ledger.sqlite import file as ledger_file
from ...ledger.sqlite import swap, wal
from ...ledger.store import Store, no_rewinding
from ...ledger.walk import require_sound_chain
from ...ledger.witness import Witness
from ...projections.tables.catalog import open_store
from ..core import writing
from ..core.arguments import Actor, FilePath, Reason, doc
from ..core.operation import declaration_of, operation
from ..core.results import Result
from ..erasure import completion
from . import erasure_list
from .backup import verified_head
from .carrying import Carried, has_standing_hold
from .cautions import cautions
from .copies import dropped_copies
from .preparation import prepare, rehearse, stowaways
from .replaced import Replaced, inspect
from .unseen import IfUnsure, IfUnsureArgument


class Restore(Result, frozen=True, kw_only=True):
    """`dropped` counts the events after the backup, and is null if nothing here knows of them.

    `carried` counts the holds, rules and other such events that are recorded again, by kind.
    """

    status: Literal["preview", "restored"]
    id: str | None = None
    ledger_id: str
    backup_events: int
    dropped: int | None
    erased_again: int
    warnings: list[str]
    unfinished_because: str | None = None
    carried: dict[str, int] = {}


@operation("destroy", local=True)
def restore(
    store: Store,
    *,
    file: Annotated[FilePath, doc("The backup.")],
    erasures: Annotated[FilePath | None, doc("A file that `erasure-list` printed.")] = None,
    key: Annotated[
        FilePath | None, doc("A verifier key, or its file, that must have signed the backup.")
    ] = None,
    reason: Reason = None,
    actor: Actor = None,
    dry_run: Annotated[bool, doc("Only verify the backup and show what would happen.")] = False,
    if_unsure: IfUnsureArgument = "stop",
) -> Restore:
    """Replace the ledger with a backup, and erase again all that was erased since.

    The backup is verified first, and the ledger is untouched if anything fails. Events recorded
    after the backup are dropped, except legal holds, retention rules, verifier changes and
    erasures, which are recorded again. It refuses to drop a record that is under a hold.
    """
    writing.refuse_in_batch(store, "restore")
    if store.read_only and not dry_run:
        raise Conflict("This book was opened read-only. Open it without read_only to restore.")
    note = NoteBody(actor=actor, reason=reason)
    return _restore(store.path, store.home, _Request(file, erasures, key, note, dry_run, if_unsure))


def restore_to(
    path: str | os.PathLike[str],
    *,
    file: FilePath,
    erasures: FilePath | None = None,
    key: FilePath | None = None,
    reason: str | None = None,
    actor: str | None = None,
    dry_run: bool = False,
    if_unsure: IfUnsure = "stop",
) -> Restore:
    """`Book.restore` for a ledger that cannot be opened: lost, damaged, or on a new machine."""
    given = {"file": file, "erasures": erasures, "key": key, "dry_run": dry_run}
    given["if_unsure"] = if_unsure
    checked = declaration_of(restore).validate(given | {"reason": reason, "actor": actor})
    note = NoteBody(actor=checked.pop("actor"), reason=checked.pop("reason"))
    return _restore(ledger_file.resolve(path), home.home_folder(), _Request(note=note, **checked))


@dataclass
class _Request:
    file: FilePath
    erasures: FilePath | None
    key: FilePath | None
    note: NoteBody
    dry_run: bool
    if_unsure: IfUnsure


def _restore(path: Path, home_folder: Path, request: _Request) -> Restore:
    try:
        source = _source(os.fspath(request.file), path)
        _refuse_replica(path)
        verified = verified_head(source, home_folder, f"The backup {source}")
        with closing(Witness(home_folder)) as witness, closing(swap.private_copy(source)) as copy:
            job = _Job(path, source, copy, witness, request)
            if job.backup.ref() != verified.ref():
                raise Conflict(f"{source} changed while it was read. Nothing was restored.")
            # Checked once before taking the lock too, so that a refusal does not even create the
            # file.
            replaced = job.inspect()
            known = job.known(replaced)
            carried = rehearse(copy, known, request.if_unsure, replaced.replacements)
            preview = job.preview(replaced, carried, known)
            if request.dry_run:
                return preview
            restored = job.run(home_folder)
    except (apsw.Error, OSError) as cause:
        raise ledger_file.explain_failure(cause, path) from cause
    return msgspec.structs.replace(restored, unfinished_because=_settle(path, home_folder))


def _refuse_replica(path: Path) -> None:
    with (
        suppress(apsw.Error, UnicodeDecodeError),
        closing(ledger_file.connect_read_only(path)) as db,
    ):
        if ledger_file.is_replica(db):
            raise no_rewinding("restore")


def _source(name: str, path: Path) -> Path:
    if not os.path.isfile(os.path.expanduser(name)):
        raise NotFound(f"There is no backup file at {name[:200]!r}. Check its path.")
    source = ledger_file.resolve(name)
    if not source.stat().st_size:
        raise InvalidInput(f"The backup {source} is empty. Nothing was restored.")
    if path.is_dir():
        raise InvalidInput(f"{path} is a folder. Name the ledger's file.")
    if ledger_file.identity(source) == ledger_file.identity(path):
        raise InvalidInput(f"{source} is the ledger itself. Name a backup of it.")
    return source


class _Job:
    def __init__(
        self, path: Path, source: Path, copy: apsw.Connection, witness: Witness, request: _Request
    ) -> None:
        self.path, self.source, self.copy, self.witness = path, source, copy, witness
        self.note, self.if_unsure = request.note, request.if_unsure
        self.backup = backup = load_head(copy, None)
        require_sound_chain(copy, backup)
        self.ledger_id = backup.controls.ledger_id
        self.accepted = witness.accepted_keys(self.ledger_id)
        self.key = _required_key(backup, self.accepted, request.key)
        self.stowaways = stowaways(copy)
        self.listed = None
        if request.erasures is not None:
            texts = {*backup.controls.all_keys, *self.accepted}
            trusted = map(VerifierKey.parse, texts)
            self.listed = erasure_list.read(os.fspath(request.erasures), self.ledger_id, trusted)

    def known(self, replaced: Replaced) -> Remembered:
        known = self.witness.remembered(self.ledger_id) | (replaced.remembered or Remembered())
        return known | self.listed.remembered() if self.listed else known

    def inspect(self) -> Replaced:
        replaced = inspect(self.path, self.witness, self.backup)
        if replaced.held:
            record, hold = next(iter(replaced.held.items()))
            raise Conflict(
                f"This would drop {len(replaced.held)} record(s) under a legal hold, such as "
                f"{record} under {hold}. Nothing was restored. Restore to another path with --db "
                "and keep this ledger, or try again once the hold is released."
            )
        if replaced.held is None and has_standing_hold(self.backup.controls, self.known(replaced)):
            raise Conflict(
                f"A legal hold stands, and {self.path} is too damaged to tell whether it has held "
                "records that the backup lacks. Nothing was restored. Move it and its -wal file "
                "to a safe place, and restore again."
            )
        return replaced

    def preview(self, replaced: Replaced, carried: Carried, known: Remembered) -> Restore:
        backup = self.backup
        held = home.held_signers(self.witness.path.parent, self.ledger_id)
        return Restore(
            status="preview",
            ledger_id=self.ledger_id,
            backup_events=backup.checkpoint.size,
            dropped=replaced.dropped,
            erased_again=len(carried.erased),
            carried=dict(carried.counts),
            warnings=cautions(
                backup,
                replaced,
                known,
                held={one.key_text for one in held},
                accepted=self.accepted,
                stowaways=self.stowaways,
                has_key=self.key is not None,
                listed_at=clock.to_text(self.listed.made_at) if self.listed else None,
            )
            + carried.warnings,
        )

    def run(self, home_folder: Path) -> Restore:
        witness, path, backup = self.witness, self.path, self.backup
        with swap.locked(path, self.copy) as put_in_place:
            replaced = self.inspect()
            known = self.known(replaced)
            body = RestoreBody(
                abandoned=replaced.abandoned(backup),
                backup_size=backup.checkpoint.size,
                common_size=replaced.common_size,
            )
            after = replaced.latest_time()
            prepared = prepare(
                self.copy,
                body,
                self._note(known),
                known,
                home_folder=home_folder,
                after=after,
                if_unsure=self.if_unsure,
                replacements=replaced.replacements,
            )
            head = prepared.head
            # All that the witness learns here is true whether or not the swap follows. It must
            # hold exactly the head that is abandoned, or a kill after the swap would raise alarm.
            witness.remember(self.ledger_id, known)
            if replaced.live and replaced.is_accepted:
                witness.advance(path, replaced.live.head, replaced.live.recorded_at)
            witness.accept_keys(self.ledger_id, self._keys_to_accept(head, replaced))
            if body.abandoned:
                witness.archive(path)
            put_in_place()
        with suppress(Error):
            witness.advance(path, head.ref(), head.recorded_at)
            restored = Snapshot(self.copy, head, anchored=False)
            added = head.controls.events[len(backup.controls.events) :]
            witness.remember(self.ledger_id, remembered_of(added, restored.event, head.controls))
        preview = self.preview(replaced, prepared.carried, known)
        return msgspec.structs.replace(preview, status="restored", id=prepared.restore_id)

    def _keys_to_accept(self, restored: Head, replaced: Replaced) -> set[str]:
        if self.accepted:
            return {restored.signer}
        # A home that accepted any key until now must still accept the live file if the swap fails.
        keys = set(restored.controls.active_keys)
        if replaced.live_signer and replaced.remembered is not None:
            keys.add(replaced.live_signer)
        return keys

    def _note(self, known: Remembered) -> NoteBody:
        details: dict[str, Any] = {"path": str(self.source)}
        if dropped := dropped_copies(Snapshot(self.copy, self.backup, anchored=False), known):
            details["dropped_copies"] = msgspec.to_builtins(dropped)
        return msgspec.structs.replace(self.note, details=details)


def _required_key(backup: Head, accepted: set[str], given: FilePath | None) -> VerifierKey | None:
    from ...audit.evidence.inputs import read_key

    key = None if given is None else read_key(os.fspath(given))
    if anchor.key_mismatch(backup, accepted if key is None else {str(key)}):
        whose = "this home accepts" if key is None else "the given key is or endorsed"
        raise IntegrityError(
            f"The backup is signed by {backup.signer}, which is no key that {whose}. Nothing was "
            "restored. If you know that key to be yours, pass it as --key."
        )
    return key


def _settle(path: Path, home_folder: Path) -> str | None:
    """Get the replaced pages off the disk, and finish the erasures that were applied again."""
    try:
        with closing(open_store(path, create=False, home_folder=home_folder)) as store:
            with store.connection() as db:
                wal.truncate(db, 0)
            return completion.finish(store)
    except Error as cause:
        return str(cause).rstrip(".")
