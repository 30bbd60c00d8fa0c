"""Is this the ledger that was seen before, and not an older or another one?"""

from collections.abc import Sequence

from ...ledger import anchor
from ...ledger.base.errors import InvalidInput
from ...ledger.crypto.checkpoint import Checkpoint
from ...ledger.event import Event
from ...ledger.kinds.backups import RestoreBody
from ...ledger.kinds.control import GenesisBody, HeadRef, KeyBody, Replacement
from ...ledger.kinds.timestamps import TimestampBody
from ...ledger.snapshot import Head
from ..evidence.examination import Examination
from ..reports.report import Timestamped
from . import shared_log, stamped_times
from .check import Check, Problem

_WITNESS = {
    code: Problem(code, "fail", "{0}", "{1}", anchor.ADOPT_ADVICE)
    for code in ("replaced", "rolled_back", "forked", "key_not_accepted")
}
NOT_EXTENDED = Problem(
    "checkpoint_not_extended",
    "fail",
    "{0}, as in the checkpoint",
    "{1}",
    "Ask the operator for the ledger that the checkpoint was taken from.",
)
ABANDONED = Problem(
    "checkpoint_abandoned",
    "fail",
    "a ledger that extends the checkpoint of {0} events",
    "that the {1} {2} dropped events which the checkpoint covers",
    "Ask the operator why. If you accept the answer, keep a new checkpoint in place of this one.",
)
FOREIGN_CHECKPOINT = Problem(
    "checkpoint_key_unknown",
    "fail",
    "a checkpoint signed by one of this ledger's keys",
    "one signed only by keys that the ledger does not have",
    "The checkpoint is another ledger's, or this ledger was remade under another key.",
)
WRONG_KEY = Problem(
    "wrong_key",
    "fail",
    "a head signed by {0}, or by a key that it endorsed",
    "a head signed by {1}",
    "Ask the operator who holds that key. A takeover is never followed.",
)
TAKEN_OVER = Problem(
    "taken_over",
    "warn",
    "a head signed by a key that the checkpoint covers, or by one that such a key endorsed",
    "a head signed by {0}, which anyone with the file could have added",
    "Ask the operator who holds that key. Events after the checkpoint rest on it alone.",
)
UNANCHORED = Problem(
    "unanchored",
    "warn",
    "a witness, a checkpoint or a key to compare with",
    "nothing outside the file, so an older or remade copy would look the same",
    "Verify with --checkpoint FILE or --key KEY, or on the machine that writes the ledger.",
)


class Anchor(Check):
    ID = "anchor"
    PROBLEMS = (
        *_WITNESS.values(),
        NOT_EXTENDED,
        ABANDONED,
        FOREIGN_CHECKPOINT,
        WRONG_KEY,
        TAKEN_OVER,
        UNANCHORED,
        *stamped_times.PROBLEMS,
        *shared_log.PROBLEMS,
    )
    READS_EVENTS = False

    def __init__(self, exam: Examination) -> None:
        super().__init__(exam)
        self._times = stamped_times.StampedTimes(self) if exam.options.tsa_roots else None
        self._shared_events = 0
        self._has_stamps = False

    @property
    def timestamp(self) -> Timestamped | None:
        return self._times.result if self._times and not any(self.failures()) else None

    def see(self, events: Sequence[Event]) -> None:
        if self._times is None:
            self._has_stamps |= any(one.header.kind == TimestampBody.KIND for one in events)
        elif self.exam.mode != "episode":
            self._shared_events += len(events)
            self._times.see(events)

    def finish(self) -> None:
        exam, options = self.exam, self.exam.options
        self.counts.update(
            witness=int(exam.witnessed is not None),
            checkpoints=len(options.checkpoints),
            keys=int(options.key is not None),
        )
        self.examined = self.counts.total() - self.counts["timestamps"]
        head = exam.head()
        if exam.mismatch:
            self.found(
                _WITNESS[exam.mismatch.code], (), exam.mismatch.expected, exam.mismatch.found
            )
        extended = [kept.size for kept in options.checkpoints if self._compare(head, kept)]
        # The witness or a given key normally says whose signature counts. With neither, the
        # checkpoint's signer does.
        is_only_anchor = extended and not (options.key or exam.witnessed)
        if is_only_anchor and not _is_vouched_for(head, max(extended)):
            self.found(TAKEN_OVER, (), head.signer)
        if options.key and head.signer not in head.controls.endorsed_from([str(options.key)]):
            self.found(WRONG_KEY, (), options.key, head.signer)
        for problem, ids, details in shared_log.findings(exam, self.notes):
            self.found(problem, ids, *details)
        if not self.examined:
            self.found(UNANCHORED)
        elif exam.witnessed is None and not options.checkpoints:
            self.notes.append("A key shows who signed, not that this is the latest copy.")
        self._finish_times()

    def _finish_times(self) -> None:
        if self._times is None:
            if self._has_stamps:
                self.notes.append("The ledger's timestamps were not checked. Give --tsa-root.")
            return
        if not self._shared_events:
            # The shared pass was not made, or covered one episode. Stamps bear on every event.
            self._times.see(self.exam.readable().events())
        self._times.finish()
        self.examined += self.counts["timestamps"]
        if stamp := self.timestamp:
            self.notes.append(
                f"The first {stamp.events} of {self.exam.size} events existed by "
                f"{stamp.existed_by:%Y-%m-%d %H:%M:%S} UTC, as stamped by {stamp.authority}."
            )

    def _compare(self, head: Head, kept: Checkpoint) -> bool:
        """Whether the ledger extends the checkpoint."""
        keys = [*head.controls.all_keys.values(), *filter(None, [self.exam.options.key])]
        signer = kept.signer_among(keys)
        claimed = {(line.name, line.key_id) for line in kept.signatures}
        if signer is None and any((key.name, key.id) in claimed for key in keys):
            raise InvalidInput(
                f"The signature on the checkpoint of {kept.size} events is wrong, so it was "
                "changed or damaged after it was signed. Use an intact copy."
            )
        mismatch = anchor.divergence(head, HeadRef(kept.ledger_id, kept.size, kept.root))
        if mismatch and (event := _abandoned_by(head, kept)):
            self.found(ABANDONED, [event.id], kept.size, event.header.kind, event.id)
        elif signer is None:
            self.found(FOREIGN_CHECKPOINT)
        elif mismatch:
            self.found(NOT_EXTENDED, (), mismatch.expected, mismatch.found)
        return signer is not None and mismatch is None


def _is_vouched_for(head: Head, size: int) -> bool:
    """By the keys that the ledger had within its first `size` events."""
    bodies = (event.body for event in head.controls.events if event.seq <= size)
    keys = [body.key for body in bodies if isinstance(body, GenesisBody | KeyBody)]
    return head.signer in head.controls.endorsed_from(keys)


def _abandoned_by(head: Head, kept: Checkpoint) -> Event | None:
    """The event that admits to dropping what the checkpoint covers."""
    for event, body in reversed(head.controls.of_kind(Replacement)):
        left = body.abandoned
        covers = bool(left and left.ledger_id == kept.ledger_id and kept.size <= left.size)
        if isinstance(body, RestoreBody) and kept.ledger_id == head.controls.ledger_id:
            if not body.common_size:
                # The ledger's own file was lost or unreadable, so how far it went is unknown.
                covers = kept.size > body.backup_size
            else:
                covers = covers and kept.size > body.common_size
        if covers:
            return event
    return None
