"""The `backup` operation, and what it takes for a file to count as a sound backup."""

import os
from contextlib import closing
from pathlib import Path
from typing import Annotated

import apsw

from ...ledger.base import staleness
from ...ledger.base.disk import create_private
from ...ledger.base.errors import Conflict, Error, IntegrityError, InvalidInput
from ...ledger.kinds.backups import BackupBody
from ...ledger.kinds.base import Control
from ...ledger.kinds.records import NoteBody
from ...ledger.snapshot import Head, bodies_among, load_head
from ...ledger.sqlite import file as ledger_file
from ...ledger.store import Store
from ..core import files, writing
from ..core.arguments import Actor, FilePath, Reason, doc
from ..core.operation import operation
from ..core.results import Result
from ..erasure.completion import finish_in_passing

# The other checks judge the records or this home, and must not stand between a user and a backup.
_CHECKS = ("chain", "replay", "conservation")
NO_SPACE = (
    "This copy was not recorded, as the ledger's disk is full. Erasure receipts will not list it, "
    "so keep track of it yourself."
)


class Backup(Result, frozen=True, kw_only=True):
    """`id` is the event that records it, if one does, and `checkpoint` the copy's signed head."""

    id: str | None
    path: str
    events: int
    bytes: int
    checkpoint: str
    warnings: list[str] = []


@operation("write", local=True)
def backup(
    store: Store,
    *,
    file: Annotated[FilePath, doc("Where to write the copy. It must not exist.")],
    reason: Reason = None,
    actor: Actor = None,
) -> Backup:
    """Take a consistent, verified copy in one file, while writers run.

    The backup is recorded with its path, so that later erasure receipts list it.
    """
    writing.refuse_in_batch(store, "backup")
    target = _new_path(os.fspath(file), store.path)
    partial = target.with_name(f"{target.name}.{os.urandom(4).hex()}.partial")
    try:
        create_private(partial).close()
    except OSError as cause:
        raise InvalidInput(f"Cannot write {target}: {cause.strerror}. Name another.") from None
    try:
        finish_in_passing(store)
        note = NoteBody(actor=actor, reason=reason, details={"path": str(target)})
        event_id = record_copy(store, BackupBody(), note)
        with store.connection() as db:
            _copy(db, partial, target)
        head = verified_head(partial, store.home, f"The ledger at {store.path}")
        _publish(partial, target)
    finally:
        partial.unlink(missing_ok=True)
    return Backup(
        id=event_id,
        path=str(target),
        events=head.checkpoint.size,
        bytes=target.stat().st_size,
        checkpoint=head.checkpoint.note,
        warnings=[] if event_id else [NO_SPACE],
    )


def record_copy(store: Store, body: Control, note: NoteBody) -> str | None:
    """The event's id. None on a full disk, which is when a copy is most needed."""
    try:
        with store.write() as transaction:
            return transaction.append(body, links=writing.append_note(transaction, note)).id
    except Error as cause:
        if not ledger_file.is_out_of_space(cause.__cause__):
            raise
    return None


def verified_head(path: Path, home: Path, what: str) -> Head:
    from ...audit import engine
    from ...audit.evidence.examination import Options

    with staleness.expected():
        report = engine.run(path, home, Options(only=_CHECKS))
    for check in report.checks:
        if check.status == "fail":
            first = check.findings[0]
            raise unsound(what, f"{check.id}: expected {first.expected}, found {first.found}")
    with closing(ledger_file.connect_read_only(path)) as db:
        head = load_head(db, None)
        if bodies_among(db, head.controls.erased):
            raise unsound(what, "erased content was put back")
    return head


def unsound(what: str, cause: str) -> IntegrityError:
    return IntegrityError(
        f"{what} does not verify ({cause}), so no copy of it was made. "
        "Run `tallybook verify` on it to see the damage."
    )


def _new_path(name: str, ledger: Path) -> Path:
    target = files.resolved(name, "file")
    if os.path.lexists(os.path.expanduser(name)) or os.path.lexists(target):
        raise Conflict(f"{target} already exists, and a backup never overwrites. Name a new file.")
    if target in files.ledger_files(ledger):
        raise InvalidInput(f"SQLite uses {target} for the ledger itself. Name another file.")
    return target


def _copy(db: apsw.Connection, partial: Path, target: Path) -> None:
    try:
        ledger_file.write_copy(db, partial)
    except (apsw.FullError, apsw.IOError, apsw.CantOpenError) as cause:
        raise Error(f"Cannot write {target}: {cause}. Check the disk's free space.") from None


def _publish(partial: Path, target: Path) -> None:
    try:
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        files.publish(partial, target)
    except OSError as cause:
        raise Error(f"Cannot write {target}: {cause.strerror}.") from None
