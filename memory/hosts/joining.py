"""Making a replica of a shared ledger."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import apsw
import msgspec

from ...ledger import anchor, home
from ...ledger.base.errors import Conflict, Error, IntegrityError, InvalidInput
from ...ledger.crypto.keys import VerifierKey
from ...ledger.remembered import remembered_of
from ...ledger.shared import following, membership, reports
from ...ledger.shared.membership import Mark, Membership
from ...ledger.shared.rows import LogUnavailable, still_open
from ...ledger.snapshot import Head
from ...ledger.sqlite import file
from ...ledger.transaction import Transaction, before_genesis
from ...ledger.witness import Witness
from ...projections.tables import catalog
from ..core import files
from ..core.arguments import FilePath
from ..core.operation import declaration_of
from .sharing import DEFAULT_SCHEMA, Sharing, described, member_for, share

if TYPE_CHECKING:
    from ...ledger.shared.postgres import Log

_UNCHECKED = (
    "No `key` was given, so the database was believed about whose ledger this is. Compare the key "
    "with what `tallybook key` prints on the host that shared it."
)


def join(
    path: str | os.PathLike[str],
    *,
    url: str,
    schema: str = DEFAULT_SCHEMA,
    name: str | None = None,
    key: FilePath | None = None,
) -> Sharing:
    """Make a replica of a shared ledger at `path`. It reads at once, and writes once enrolled.

    `key` is the verifier key that `share` printed, or its file. A file that is already there must
    be an earlier state of the same ledger: it catches up, and takes the new URL.
    """
    from ...audit.evidence.inputs import read_key

    declaration_of(share).validate({"url": url, "schema": schema, "name": name})
    trusted = None if key is None else read_key(os.fspath(key))
    path, warnings = files.resolved(path, "path"), []
    try:
        if os.path.lexists(path):
            member = _rejoin(path, url, schema, name, trusted)
        else:
            member = msgspec.structs.replace(member_for(None, url, schema, name), path=bytes(path))
            if not _create(path, member, trusted):
                warnings.append(_UNCHECKED)
    except LogUnavailable as cause:
        raise Error(f"Nothing was joined: {cause}.") from None
    except (OSError, apsw.Error) as cause:
        raise file.explain_failure(cause, path) from None
    with closing(catalog.open_store(path, create=False)) as store:
        return described(store, member, member.log().place, warnings)


def _create(path: Path, member: Membership, trusted: VerifierKey | None) -> bool:
    """Returns whether anything but the database vouches for the ledger."""
    for taken in filter(os.path.lexists, files.ledger_files(path)):
        raise Conflict(f"{taken} is left from another ledger. Delete it, or name another path.")
    folder = home.home_folder()
    with closing(Witness(folder)) as witness, _announced(member, trusted) as log:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", ".tallybook-", path.parent) as work:
            draft = Path(work, "ledger.db")
            with closing(file.connect_writable(draft, create=True)) as db:
                with db, log.snapshot() as theirs:
                    file.lay_out(db)
                    catalog.create(db)
                    taking = Transaction(
                        db, before_genesis(db), catalog.Projector(), anchored=False
                    )
                    head = following.take(taking, still_open(theirs), log.rows_after(0))
                    membership.put_mark(db, Mark(member.replica, 0))
                controls = taking.controls
                accepted = witness.accepted_keys(controls.ledger_id)
                _require_key(head, trusted)
                _require_expected(head, witness, path, accepted)
                known = remembered_of(controls.events, taking.event_as_found, controls)
                file.use_wal(db)
            witness.accept_keys(controls.ledger_id, () if accepted else controls.active_keys)
            witness.remember(controls.ledger_id, known)
            member.save(folder)
            files.publish(draft, path)
        witness.advance(path, head.ref(), head.recorded_at)
    return bool(trusted or accepted)


def _rejoin(
    path: Path, url: str, schema: str, name: str | None, trusted: VerifierKey | None
) -> Membership:
    with closing(catalog.open_store(path, create=False)) as store:
        member = member_for(store, url, schema, name)
        with store.connection() as db, store.as_it_stands(db) as snapshot:
            ledger_id, mark = snapshot.controls.ledger_id, membership.mark_in(db)
        is_same = mark is not None and mark.replica == member.replica
        with _announced(member, trusted, ledger_id, is_new=not is_same) as log:

            def take(transaction: Transaction) -> Head:
                with log.snapshot() as theirs:
                    rows = log.rows_after(transaction.size)
                    head = following.take(transaction, still_open(theirs), rows)
                _require_key(head, trusted)
                if mismatch := store.mismatch(head, store.witnessed_head()):
                    raise IntegrityError(f"The shared log is refused. {mismatch}")
                member.save(store.home)
                if not is_same:
                    membership.put_mark(transaction.db, Mark(member.replica, 0))
                return head

            with store.connection() as db:
                store.extend(db, take)
    return member


@contextmanager
def _announced(
    member: Membership, trusted: VerifierKey | None, expected: str = "", *, is_new: bool = True
) -> Iterator["Log"]:
    """Before any content is copied, so that no erasure's receipt can overlook the replica."""
    with closing(member.log()) as log:
        signed = following.checkpoint_of(still_open(log.lock(file.BUSY_SECONDS)))
        if expected and signed.ledger_id != expected:
            raise Conflict(
                f"{os.fsdecode(member.path)} holds another ledger than the shared one. Name a new "
                "path. To bring its records along, export them and import them there."
            )
        if trusted and trusted.name != signed.origin:
            raise InvalidInput(f"That key is for another ledger than the one at {log.place}.")
        if is_new:
            log.post(member.replica, reports.signed(member, signed.ledger_id))
        log.commit()
        try:
            yield log
        except BaseException:
            if is_new:
                with suppress(Error):
                    log.withdraw(member.replica)
            raise


def _require_key(head: Head, trusted: VerifierKey | None) -> None:
    if trusted and head.signer not in head.controls.endorsed_from([str(trusted)]):
        raise IntegrityError(
            f"The shared log is signed by {head.signer}, which the given key did not endorse. "
            "Nothing was joined. Check the key with the host that shared the ledger."
        )


def _require_expected(head: Head, witness: Witness, path: Path, accepted: set[str]) -> None:
    witnessed = witness.head(path)
    mismatch = anchor.divergence(head, witnessed.head) if witnessed else None
    if mismatch and mismatch.code == "replaced":
        raise Conflict(f"This home saw another ledger at {path}. Name another path.")
    if mismatch := mismatch or anchor.key_mismatch(head, accepted):
        raise IntegrityError(
            f"The shared log is refused. This home expected {mismatch.expected}, and found "
            f"{mismatch.found}. Nothing was joined."
        )
