"""What a restore is about to replace, as far as the live file and the witness can tell."""

from bisect import bisect_left
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...ledger import anchor
from ...ledger.base.errors import Conflict, IntegrityError, InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.control import ErasureBody, GenesisBody, HeadRef
from ...ledger.remembered import Remembered, remembered_of
from ...ledger.snapshot import Head, Snapshot, load_head
from ...ledger.sqlite import file
from ...ledger.witness import Witness, WitnessedHead
from ...projections.state import holds

_UNREADABLE = (IntegrityError, *file.DAMAGE)


@dataclass
class Replaced:
    witnessed: WitnessedHead | None
    # The live file's head, if it can be read, and whether this home accepts the file.
    live: WitnessedHead | None = None
    live_signer: str | None = None
    is_accepted: bool = False
    common_size: int | None = None
    dropped: int | None = None
    # The dropped records that a legal hold protects, with that hold. None if damage hides them.
    held: dict[str, str] | None = field(default_factory=dict)
    # None unless the live file is the backup's ledger, under a key that this home accepts.
    remembered: Remembered | None = None
    # What stands for each redacted record today, by the redacted one's hash.
    replacements: dict[bytes, Event] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def abandoned(self, backup: Head) -> HeadRef | None:
        left = self.live if self.is_accepted else self.witnessed or self.live
        return left.head if left and anchor.divergence(backup, left.head) else None

    def latest_time(self) -> int:
        return max((one.recorded_at for one in (self.live, self.witnessed) if one), default=0)


def inspect(path: Path, witness: Witness, backup: Head) -> Replaced:
    replaced = Replaced(witness.head(path))
    witnessed = replaced.witnessed
    exists = path.exists()
    if exists:
        with closing(file.connect_read_only(path)) as db:
            try:
                exists = file.holds_ledger(db, path)
            except InvalidInput:
                # Damage can wipe out the mark of a ledger. Another program's database is kept.
                if witnessed is None or db.read("main", 0, 0, 16)[1] == b"SQLite format 3\0":
                    raise
            with suppress(*_UNREADABLE):
                db.execute("BEGIN")
                live = Snapshot(db, load_head(db, None), anchored=False)
                _compare(replaced, live, backup, witness, path)
                return replaced
    if exists:
        replaced.held = None
        replaced.warnings.append("The live file is damaged, so what it held cannot be compared.")
    if witnessed and witnessed.head.ledger_id == backup.controls.ledger_id:
        replaced.dropped = max(0, witnessed.head.size - backup.checkpoint.size)
    elif witnessed and exists:
        raise _another_ledger(path)
    return replaced


def _compare(
    replaced: Replaced, live: Snapshot, backup: Head, witness: Witness, path: Path
) -> None:
    head, controls, witnessed = live.head, live.controls, replaced.witnessed
    is_same_ledger = controls.ledger_id == backup.controls.ledger_id
    if not (is_same_ledger or _stands_in_for(live, backup, witnessed)):
        raise _another_ledger(path)
    accepted = witness.accepted_keys(controls.ledger_id)
    is_signed = anchor.key_mismatch(head, accepted) is None
    replaced.live = WitnessedHead(head.ref(), head.recorded_at)
    replaced.live_signer = head.signer
    replaced.is_accepted = is_signed and not (
        witnessed and anchor.head_mismatch(head, witnessed.head, accepted)
    )
    # Done first, since damage may stop the comparison half way.
    if is_same_ledger and is_signed:
        replaced.remembered = _remembered(live, replaced.warnings)
    replaced.common_size = common = common_size(head, backup)
    replaced.dropped = live.size - common
    if witnessed and witnessed.head.ledger_id == controls.ledger_id:
        # A file that was rolled back has already lost events that this restore gives up for good.
        replaced.dropped = max(live.size, witnessed.head.size) - common
    replaced.held = _held_after(live, common)
    if is_same_ledger and replaced.is_accepted:
        replaced.replacements = _replacements(live, common)
    erasures = controls.of_kind(ErasureBody)
    if is_same_ledger and not is_signed and any(event.seq > common for event, _ in erasures):
        replaced.warnings.append(
            "The live file is signed by a key that this home has not accepted, so only the "
            "erasures that this home made are re-applied. To keep all, run `tallybook adopt` first."
        )
    if is_same_ledger and common < backup.checkpoint.size and backup.signer in _retired(head):
        replaced.warnings.append(
            "The backup holds events that the live ledger does not, and is signed by a key that "
            "was retired. If that key leaked, the backup may be forged."
        )


def _retired(head: Head) -> set[str]:
    return head.controls.all_keys.keys() - head.controls.active_keys.keys()


def _stands_in_for(live: Snapshot, backup: Head, witnessed: WitnessedHead | None) -> bool:
    """An empty ledger, or one that was made or put where the backup's ledger had been."""
    ((_, genesis),) = live.controls.of_kind(GenesisBody)
    before = filter(None, (genesis.abandoned, witnessed and witnessed.head))
    ids = [one.ledger_id for one in before if isinstance(one, HeadRef)]
    return live.size == 1 or backup.controls.ledger_id in ids


def _another_ledger(path: Path) -> Conflict:
    return Conflict(
        f"The backup is of another ledger than the one at {path}. Nothing was restored. "
        "Restore it to a new path with --db."
    )


def common_size(live: Head, backup: Head) -> int:
    """Each hash covers all before it, so the two agree up to a point and never after it."""

    def differs(seq: int) -> bool:
        return live.tree.event_hash(seq) != backup.tree.event_hash(seq)

    most = min(live.tree.size, backup.tree.size)
    with suppress(*_UNREADABLE):
        if live.tree.root_at(most) == backup.tree.root_at(most):
            return most
    return bisect_left(range(1, most + 1), True, key=differs)


def _remembered(live: Snapshot, warnings: list[str]) -> Remembered:
    def read(seq: int) -> Event | None:
        with suppress(*_UNREADABLE):
            return live.event_as_found(seq)
        return None

    remembered = remembered_of(live.controls.events, read, live.controls)
    if hidden := len(live.controls.erased) - len(set(remembered.erased)):
        warnings.append(
            f"Damage hides {hidden} of the live file's erased events. They are erased again "
            "only if this home or the erasure list knows them."
        )
    return remembered


def _replacements(live: Snapshot, common: int) -> dict[bytes, Event]:
    erasures, found = live.controls.erasures, {}
    for seq in erasures.replacements:
        with suppress(*_UNREADABLE):
            if seq <= common and (latest := live.event(erasures.latest_form(seq))).body:
                found[live.event(seq).hash] = latest
    return found


def _held_after(live: Snapshot, common: int) -> dict[str, str] | None:
    """From the events alone, so that no edit of a projection can hide a held record."""
    if not (standing := holds.standing(live.controls)):
        return {}
    try:
        covering = [holds.StandingHold(event, live.event) for event in standing]
        held: dict[str, str] = {}
        for event in live.events(common + 1):
            if not isinstance(event.body, Scoped):
                continue
            # What a dropped record protects may be kept. What protects it is newer, and so is
            # dropped and found here itself, unless this is an event about an older record.
            about = list(map(live.event, event.header.linked("about")))
            for hold in covering:
                if hold.matches(event) or any(_protects(live, hold, one) for one in about):
                    held.setdefault(event.id, hold.event.id)
    except _UNREADABLE:
        return None
    return held


def _protects(live: Snapshot, hold: holds.StandingHold, event: Event) -> bool:
    return hold.matches(event) or hold.event.id in holds.held_in(live, [event.seq]).values()
