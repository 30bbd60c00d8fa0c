"""Which decisions are due and which attempts failed, without judging them all on every call.

Only the answers yes and no are kept. Whatever is then shown is read and judged afresh.
"""

from functools import partial

import msgspec

from ...ledger.base.clock import FOREVER
from ...ledger.kinds.decisions import AttemptBody, DecisionBody, OutcomeBody, ReviewDateBody
from ...ledger.kinds.records import FactBody, MemoryBody, SummaryBody, TurnBody
from ...ledger.kinds.reinforcement import ReinforcementBody
from ...ledger.kinds.showings import ShownBody
from ...ledger.kinds.timestamps import TimestampBody
from ..tables import cache, records, rule_keys
from ..tables.projection import json_list
from .outdated import closed_decisions
from .review import Reviewer
from .view import View

# No event of these kinds makes an earlier decision due, or settles one.
_BYSTANDERS = (
    *(TurnBody, SummaryBody, MemoryBody, DecisionBody, AttemptBody),
    *(ReinforcementBody, ShownBody, TimestampBody),
)
# Verdicts are cached only from this many decisions on. With fewer, judging them again is quicker
# than working out when the cache would expire.
_MANY_DECISIONS = 50


class _Verdicts(msgspec.Struct):
    """True from `since` until the first review date or other moment at which anything changes."""

    since: int
    is_due: dict[int, bool] = {}
    until: int = FOREVER
    has_seen_all_times: bool = False

    def end_by(self, moment: int | None) -> None:
        if moment is not None and moment > self.since:
            self.until = min(self.until, moment)


def open_decisions(view: View) -> list[int]:
    """Those that are not abandoned, superseded or archived, newest first."""
    seqs = records.find(view.snapshot.db, view.holding(DecisionBody.KIND), records.NEWEST_FIRST)
    closed = set(closed_decisions(view, seqs))
    return [seq for seq in seqs if seq not in closed]


def due_decisions(view: View, reviewer: Reviewer, among: list[int]) -> list[int]:
    """Which of these decisions have a breach that nobody has acknowledged, in the same order."""
    seqs = _possibly_due(view, among) if among else []
    verdicts = _kept(view) if len(seqs) >= _MANY_DECISIONS else _Verdicts(view.moment.at)
    for seq in seqs:
        if seq not in verdicts.is_due:
            assessment = reviewer.assess(*view.load_live(seq, DecisionBody))
            verdicts.end_by(assessment.state.review_after)
            verdicts.is_due[seq] = bool(assessment.open_breaches)
    return [seq for seq in seqs if verdicts.is_due[seq]]


def _possibly_due(view: View, seqs: list[int]) -> list[int]:
    """Only a rule, an outcome or a review date that has come can make a decision due."""
    query = f"""SELECT given.value FROM json_each(:seqs) AS given
        LEFT JOIN bodies AS b ON b.seq = given.value
        WHERE given.value IN (SELECT seq FROM rule_keys)
        OR NOT coalesce(json_valid(b.body), 0)
        OR unixepoch(b.body ->> '$.review_after') <= :at / 1000000 + 1
        OR EXISTS (SELECT 1 FROM links AS l CROSS JOIN records AS r USING (seq)
            WHERE l.target = given.value AND l.type = 'about'
            AND r.kind IN ('{OutcomeBody.KIND}', '{ReviewDateBody.KIND}'))
        ORDER BY given.key"""
    rows = view.snapshot.db.execute(query, {"seqs": json_list(seqs), "at": view.moment.at})
    return [seq for (seq,) in rows]


def failed_attempts(view: View) -> list[int]:
    """Newest first."""
    seqs = records.find(view.snapshot.db, view.holding(AttemptBody.KIND), records.LATEST_FIRST)
    if not seqs:
        return []
    has_failed: dict[int, bool] = cache.of(view.snapshot).get(
        "failed attempts", dict, extend=lambda known, _: known
    )
    for seq in seqs:
        if seq not in has_failed:
            has_failed[seq] = view.load_live(seq, AttemptBody)[1].result == "failed"
    return [seq for seq in seqs if has_failed[seq]]


def _kept(view: View) -> _Verdicts:
    at = view.moment.at
    if view.moment.dated or not view.moment.knows_all:
        return _Verdicts(at)
    verdicts: _Verdicts = cache.of(view.snapshot).get(
        "due decisions", partial(_Verdicts, at), extend=partial(_after_new_events, view)
    )
    if at < verdicts.since:
        return _Verdicts(at)
    if at >= verdicts.until:
        verdicts.is_due, verdicts.until, verdicts.has_seen_all_times = {}, FOREVER, False
    # Finding when the cache expires takes a scan, so it waits until the cache is first reused.
    if verdicts.is_due and not verdicts.has_seen_all_times:
        verdicts.end_by(view.snapshot.unproved_next_change(verdicts.since))
        verdicts.has_seen_all_times = True
        return _kept(view)
    verdicts.since = at
    return verdicts


def _after_new_events(view: View, verdicts: _Verdicts, size_before: int) -> _Verdicts:
    snapshot = view.snapshot
    for event in map(snapshot.event, range(size_before + 1, snapshot.size + 1)):
        if isinstance(event.body, _BYSTANDERS):
            continue
        if not isinstance(event.body, FactBody):
            return _Verdicts(view.moment.at)
        for seq in rule_keys.decisions_naming(snapshot.db, event.body.key):
            verdicts.is_due.pop(seq, None)
        for moment in (event.header.valid_from, event.header.valid_to):
            # A decision that is yet to be recorded may name this key.
            if moment is not None and moment > view.moment.at:
                verdicts.end_by(moment)
    return verdicts
