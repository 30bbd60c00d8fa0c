"""Making a new ledger file from a ledger export."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import apsw

from ...ledger import home
from ...ledger.base.errors import Conflict, Error, InvalidInput
from ...ledger.event import is_known
from ...ledger.snapshot import Head, StoredEvent
from ...ledger.sqlite import file
from ...ledger.transaction import Transaction, before_genesis
from ...ledger.witness import Witness, WitnessUnavailable
from ...memory.backups.carrying import carry_over
from ...memory.core import files
from ...memory.core.results import Result
from ...memory.erasure import completion
from ...projections.tables import catalog
from .reading import Reader, SignedHead, reading


class LedgerImport(Result, frozen=True, kw_only=True):
    """`checkpoint` is the export's own, unless `erased_again` records had to be erased."""

    path: str
    ledger_id: str
    events: int
    erased_again: int
    checkpoint: str
    dry_run: bool
    warnings: list[str]


def import_ledger(source: Path, destination: Path, *, dry_run: bool = False) -> LedgerImport:
    """Make the ledger at `destination`, which must not exist, from an export. All or nothing."""
    destination = files.resolved(destination, "destination")
    for taken in filter(os.path.lexists, files.ledger_files(destination)):
        raise Conflict(
            f"{taken} already exists. A ledger export keeps its own history, so it goes into a "
            "new ledger only. Name a new path with --db."
        )
    with closing(Witness(home.home_folder())) as witness:
        witnessed = witness.head(destination)
        sizes = [witnessed.head.size] if witnessed else []
        with reading(source, sizes) as reader:
            arrival = _Arrival(reader, witness, destination)
            if not dry_run:
                return arrival.land()
            for _ in arrival.events():
                pass
            signed = arrival.accepted_head().checkpoint
            return arrival.report(signed.size, signed.note, arrival.unerased, dry_run=True)


class _Arrival:
    def __init__(self, reader: Reader, witness: Witness, destination: Path) -> None:
        if reader.opening.content != "all":
            flag = "--mask" if reader.opening.content == "masked" else "--headers-only"
            raise InvalidInput(
                f"Line 1 says that this export was made with {flag}, so it lacks content and "
                "cannot become a ledger. Check it with `tallybook check-export`, or export again "
                "without that flag."
            )
        self._reader = reader
        self._witness = witness
        self._destination = destination
        self._ledger_id = reader.opening.ledger_id
        self._known = witness.remembered(self._ledger_id)
        self._erased = set(self._known.erased)
        self._warnings: list[str] = []
        self._is_trusted = False
        # The records that are whole in the export, and that this home saw erased.
        self.unerased = 0
        # Whether it holds events that a restore had dropped when a later erasure was made.
        self._is_unseen = False
        self._spans = {span for act in self._known.acts for span in act.blind_spans}

    def events(self) -> Iterator[StoredEvent]:
        for event in self._reader.events():
            header = event.header
            if not is_known(header):
                raise InvalidInput(
                    f"{header.id} is a {header.kind!r} event from a later Tallybook. Upgrade it."
                )
            self.unerased += event.body is not None and (header.seq, event.hash) in self._erased
            self._is_unseen |= any(a < header.recorded_at < b for a, b in self._spans)
            yield event

    def accepted_head(self) -> SignedHead:
        head = self._reader.head()
        if witnessed := self._witness.head(self._destination):
            kept = witnessed.head
            if (kept.ledger_id, kept.root) != (self._ledger_id, self._reader.roots.get(kept.size)):
                raise Conflict(
                    f"This home saw a ledger of {kept.size} events at {self._destination}, which "
                    "the export does not extend. Import it to another path. If it must be here, "
                    "move it afterwards and run `tallybook adopt`."
                )
        accepted = self._witness.accepted_keys(self._ledger_id)
        self._is_trusted = head.signer in head.controls.endorsed_from(accepted)
        if not accepted:
            self._warnings.append(
                "This home has never written this ledger, so erasures made after the export are "
                "unknown here. Check who signed it with `tallybook verify --key KEY`."
            )
        elif not self._is_trusted:
            stranger = f"The export is signed by {head.signer}, which this home has not accepted."
            if self.unerased or self._is_unseen:
                # Erasing would put this home's signature on a head that it does not trust.
                raise Conflict(
                    f"{stranger} It also holds records that were erased here. If you trust it, "
                    "import it with TALLYBOOK_HOME set to an empty folder, then run `tallybook "
                    "adopt` on it in this home, which erases them again."
                )
            self._warnings.append(f"{stranger} Reads are refused until `tallybook adopt`.")
        revived = [
            f"The key {change.endorsed_by} was retired after the export, and is valid again in "
            "the new ledger."
            for change in self._known.key_changes
            if change.retires_endorser and change.endorsed_by in head.controls.active_keys
        ]
        self._warnings += revived
        self._is_trusted &= not revived
        return head

    def land(self) -> LedgerImport:
        destination = self._destination
        try:
            destination.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(".partial", ".tallybook-", destination.parent) as work:
                draft = Path(work, "ledger.db")
                head, erased = self._build(draft), 0
                if self.unerased or self._is_unseen:
                    head, erased = self._erase_again(draft)
                files.publish(draft, destination)
        except (OSError, apsw.Error) as cause:
            raise file.explain_failure(cause, destination) from None
        if self._is_trusted:
            self._anchor(head)
        return self.report(head.checkpoint.size, head.checkpoint.note, erased)

    def _anchor(self, head: Head) -> None:
        """The whole chain was just checked, under a key that this home accepts."""
        try:
            self._witness.advance(self._destination, head.ref(), head.recorded_at)
        except WitnessUnavailable as cause:
            self._warnings.append(f"It is unanchored until its first write, as {cause}.")

    def report(
        self, events: int, checkpoint: str, erased_again: int, *, dry_run: bool = False
    ) -> LedgerImport:
        return LedgerImport(
            path=str(self._destination),
            ledger_id=self._ledger_id,
            events=events,
            erased_again=erased_again,
            checkpoint=checkpoint,
            dry_run=dry_run,
            warnings=self._warnings,
        )

    def _build(self, draft: Path) -> Head:
        with closing(file.connect_writable(draft, create=True)) as db:
            with db:
                file.lay_out(db)
                catalog.create(db)
                filling = Transaction(db, before_genesis(db), catalog.Projector(), anchored=False)
                for event in self.events():
                    filling.take(event)
                head = filling.accept(self.accepted_head().checkpoint)
            file.use_wal(db)
        return head

    def _erase_again(self, draft: Path) -> tuple[Head, int]:
        with closing(catalog.open_store(draft, create=False)) as store:
            with store.write() as transaction:
                try:
                    carried = carry_over(transaction, self._known, "stop")
                except Conflict as doubt:
                    raise Conflict(
                        f"{doubt} That flag belongs to `adopt`: import the export with "
                        "TALLYBOOK_HOME set to an empty folder, then adopt it in this home."
                    ) from None
            if obstacle := completion.finish(store):
                raise Error(f"Nothing was imported: an erasure could not finish, as {obstacle}.")
            with store.read() as snapshot:
                head = snapshot.head
        self._warnings += carried.warnings
        if erased := len(carried.erased):
            self._warnings.append(
                f"The export holds {erased} record(s) that were erased after it was made. They "
                "are erased in the new ledger, but are still in the export. Delete it."
            )
        return head, erased
