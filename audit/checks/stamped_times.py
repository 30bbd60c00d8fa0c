"""Do the recorded times agree with what a timestamp authority signed? A part of `anchor`.

What a stamp covers existed by its time. What follows a stamp in the chain was written after it.
"""

from array import array
from collections.abc import Iterable

from ...ledger.base import clock
from ...ledger.crypto import checkpoint, stamps, tree
from ...ledger.crypto.stamps import BadStamp, Stamp
from ...ledger.event import Event
from ...ledger.kinds.timestamps import TimestampBody
from ..reports.report import Timestamped
from .check import Check, Problem

_ASK = "Ask the operator why the clock was wrong. Trust the stamp, not these events' times."
NOT_VERIFIED = Problem(
    "timestamp_not_verified",
    "fail",
    "a stamp of this ledger's head, from an authority under the given root",
    "{0}",
    "If the ledger has used several authorities, put all of their roots in the file.",
)
DATED_LATE = Problem(
    "dated_after_timestamp",
    "fail",
    "times no later than {0}, when the stamp {1} shows that these events already existed",
    "{2} event(s) dated up to {3}",
    _ASK,
)
BACKDATED = Problem(
    "dated_before_timestamp",
    "fail",
    "times no earlier than {0}, since these events were written after the stamp in {1} was made",
    "{2} event(s) dated back to {3}",
    _ASK,
)
ERASED = Problem(
    "timestamp_erased",
    "warn",
    "every timestamp to be kept",
    "that one was erased, so the times around it cannot be compared with it",
    "Ask the operator why. `erasures` has the reason that was given.",
)
NOT_STAMPED = Problem(
    "not_timestamped",
    "warn",
    "a timestamp to check with the given root",
    "none, so every time rests on the writer's clock",
    "Have the operator run `tallybook timestamp --url TSA`.",
)
PROBLEMS = (NOT_VERIFIED, DATED_LATE, BACKDATED, ERASED, NOT_STAMPED)


class StampedTimes:
    """It reports through the check that it is a part of."""

    def __init__(self, check: Check) -> None:
        self._check, self._exam = check, check.exam
        self._seen = 0
        # By seq. An event that damage hid has 0.
        self._latest_times = array("q", [0])
        self._covered = 0
        # The verified stamp with the latest time, and the events since that are dated before it.
        self._last: tuple[str, Stamp] | None = None
        self._backdated: list[tuple[int, int]] = []
        self.result: Timestamped | None = None

    def see(self, events: Iterable[Event]) -> None:
        latest = self._latest_times
        for event in events:
            header = event.header
            if header.kind == TimestampBody.KIND:
                self._see_stamp(event)
            earliest, last = sorted((header.recorded_at, header.written_at))
            latest.extend([0] * (header.seq - len(latest)) + [last])
            if self._last and earliest < self._last[1].earliest_after:
                self._backdated.append((header.seq, earliest))

    def finish(self) -> None:
        self._report_backdated()
        if not self._seen:
            self._check.found(NOT_STAMPED)

    def _see_stamp(self, event: Event) -> None:
        self._seen += 1
        if not isinstance(body := event.body, TimestampBody):
            self._check.found(ERASED, [event.id])
            return
        try:
            stamp = self._verified(event, body)
        except BadStamp as cause:
            self._check.found(NOT_VERIFIED, [event.id], cause)
            return
        self._check.counts["timestamps"] += 1
        is_latest = self._last is None or stamp.time >= self._last[1].time
        # Events that an earlier time already covers need no second look.
        times = self._latest_times
        seqs = range(self._covered + 1 if is_latest else 1, min(body.size + 1, len(times)))
        if late := [(seq, times[seq]) for seq in seqs if times[seq] > stamp.latest_before]:
            self._report(DATED_LATE, event.id, stamp, late, max(time for _, time in late))
        if is_latest:
            self._report_backdated()
            self._last = event.id, stamp
        if body.size > self._covered:
            self._covered = body.size
            self.result = Timestamped(
                id=event.id,
                events=body.size,
                existed_by=clock.to_datetime(stamp.existed_by),
                authority=stamp.authority,
            )

    def _verified(self, event: Event, body: TimestampBody) -> Stamp:
        head = self._exam.head()
        is_earlier = 0 < body.size < event.seq <= head.checkpoint.size
        if not is_earlier or tree.range_root(head.tree.node, 0, body.size) != body.root:
            raise BadStamp("a stamp of a head that this ledger never had")
        text = checkpoint.text_of(head.checkpoint.origin, body.size, body.root)
        return stamps.verified(body.response, text, self._exam.options.tsa_roots)

    def _report_backdated(self) -> None:
        if self._last and self._backdated:
            worst = min(time for _, time in self._backdated)
            self._report(BACKDATED, *self._last, self._backdated, worst)
        self._backdated = []

    def _report(
        self, problem: Problem, by: str, stamp: Stamp, dated: list[tuple[int, int]], worst: int
    ) -> None:
        ids = self._exam.ids_of(*(seq for seq, _ in dated[: problem.most_ids]))
        when = clock.to_text(stamp.time)
        self._check.found(problem, ids, when, by, len(dated), clock.to_text(worst))
