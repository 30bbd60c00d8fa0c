"""I2: can an agent get at every current value, memory and decision?

This goes through the real read path.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from ...ledger.base.errors import IntegrityError
from ...ledger.base.values import leaves
from ...ledger.event import Event
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.decisions import DecisionBody
from ...ledger.kinds.records import FactBody, MemoryBody, SummaryBody
from ...projections.state import outdated
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables import links, pins, records, search
from ...projections.tables.names import ScopeFilter
from ...recall import context, ranking
from ..evidence.examination import Examination
from ..language.value_match import value_occurs
from .check import Check, Problem

T = TypeVar("T")

_MOST_VALUES = 1_000
_MOST_CONTEXTS = 25
_BUDGET = 2_000
_RECALL_HITS = 10

UNREACHABLE = Problem(
    "unreachable",
    "fail",
    "a current value to be in the context, or returned by looking up or recalling its key",
    "none of the three returns it",
    "Put right what `chain` and `replay` found. If only `replay` fails, run `tallybook rebuild`.",
)
NOT_RECALLED = Problem(
    "not_recalled",
    "fail",
    "a current memory or a standing decision to be listed, and to be found by its own words",
    "that it is not",
    "Put right what `chain` and `replay` found. If only `replay` fails, run `tallybook rebuild`.",
)
PINNED_LEFT_OUT = Problem(
    "pinned_left_out",
    "warn",
    "a pinned memory to be in every context of its scope",
    f"that a context of {_BUDGET:,} tokens leaves it out",
    "Retract or shorten some pinned memories. If your agent's budget is larger, dismiss this.",
    dismissible=True,
)
STALE_SUMMARY = Problem(
    "stale_summary",
    "warn",
    "a superseded value in the context to have the current one beside it",
    "a summary that states a superseded value, and no current one",
    "Cover or retract the summary, or dismiss this warning.",
    dismissible=True,
)


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    """An even sample that includes the newest."""
    if len(items) <= most:
        return items
    return [items[(n + 1) * len(items) // most - 1] for n in range(most)]


class Reachability(Check):
    ID = "reachability"
    PROBLEMS = (UNREACHABLE, NOT_RECALLED, PINNED_LEFT_OUT, STALE_SUMMARY)

    def __init__(self, exam: Examination) -> None:
        super().__init__(exam)
        self._views: dict[Scope, View] = {}
        self._contexts: dict[tuple[Scope, str | None], None] = {}
        self._pinned: dict[Scope, list[Event]] = defaultdict(list)

    def see(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(body := event.body, SummaryBody) and self.exam.subset.admits(body):
                self._contexts[body.scope(), body.episode] = None

    def finish(self) -> None:
        exam = self.exam
        current = records.find(
            exam.selected_db, replace(exam.selection, keyed=True, holding_at=exam.moment)
        )
        sample = _spread(current, _MOST_VALUES)
        self.examined = len(sample)
        self.counts.update(current_values=len(current), sampled=len(sample))
        if len(sample) < len(current):
            self.notes.append(f"{len(sample):,} of {len(current):,} current values were tried.")
        for event in filter(None, map(exam.event, sample)):
            if isinstance(body := event.body, Scoped):
                self._contexts.setdefault((body.scope(), exam.subset.episode))
                if not self._is_reachable(event, body):
                    self.found(UNREACHABLE, [event.id])
        self._try_memories_and_decisions()
        contexts = _spread(list(self._contexts), _MOST_CONTEXTS)
        if len(contexts) < len(self._contexts):
            self.notes.append(f"{len(contexts)} of {len(self._contexts):,} contexts were built.")
        self.counts.update(contexts=len(contexts))
        self._check_contexts(contexts)
        self._check_pinned()

    def _try_memories_and_decisions(self) -> None:
        exam, db = self.exam, self.exam.selected_db
        holding = replace(exam.selection, holding_at=exam.moment)
        memories = records.find(db, replace(holding, kinds=[MemoryBody.KIND]))
        pinned = sorted(set(pins.every(db)).intersection(memories))
        decisions = records.find(db, replace(holding, kinds=[DecisionBody.KIND]))
        if decisions:
            everything = View(exam.readable(), ScopeFilter(), exam.moment)
            decisions = sorted(
                set(decisions) - set(outdated.closed_decisions(everything, decisions))
            )
        groups = {"memories": memories, "pinned": pinned, "standing_decisions": decisions}
        tried: set[int] = set()
        for name, seqs in groups.items():
            self.counts[name] = len(seqs)
            tried.update(sample := _spread(seqs, _MOST_VALUES))
            if len(sample) < len(seqs):
                what = "pinned memories" if name == "pinned" else name.replace("_", " ")
                self.notes.append(f"{len(sample):,} of {len(seqs):,} {what} were tried.")
        for event in filter(None, map(exam.event, sorted(tried))):
            if isinstance(body := event.body, Scoped):
                # One with a key was counted among the values.
                self.examined += body.slot_key() is None
                if not self._is_recalled(event, body):
                    self.found(NOT_RECALLED, [event.id])
                elif isinstance(body, MemoryBody) and body.pinned:
                    self._pinned[body.scope()].append(event)

    def _is_recalled(self, event: Event, body: Scoped) -> bool:
        view = self._view(body.scope())
        db, listed = view.snapshot.db, replace(view.holding(body.KIND), seqs=[event.seq])
        try:
            view.load_live(event.seq, Scoped)
        except IntegrityError:
            return False
        return bool(records.find(db, listed)) and search.finds(db, event)

    def _check_pinned(self) -> None:
        scopes = _spread(list(self._pinned), _MOST_CONTEXTS)
        if len(scopes) < len(self._pinned):
            total = len(self._pinned)
            self.notes.append(
                f"Pinned memories were looked for in {len(scopes)} of {total:,} scopes."
            )
        for scope in scopes:
            shown = {one.seq for one in context.build(self._view(scope), _BUDGET).shown["pinned"]}
            for event in self._pinned[scope]:
                if event.seq not in shown:
                    self.found(PINNED_LEFT_OUT, [event.id])

    def _view(self, scope: Scope) -> View:
        if scope not in self._views:
            snapshot = self.exam.readable()
            seen = ScopeFilter(scope.project, scope.user, scope.agent, scope.run, inherits=True)
            self._views[scope] = View(snapshot, seen, moment_of(snapshot))
        return self._views[scope]

    def _is_reachable(self, event: Event, body: Scoped) -> bool:
        view, key = self._view(body.scope()), body.slot_key() or ""
        try:
            if event.seq not in records.find(view.snapshot.db, view.current(body.KIND, key)):
                block = context.build(view, _BUDGET)
                recalled = [seq for seq, _ in ranking.rank(view, key)[:_RECALL_HITS]]
                if event.seq not in recalled and event not in block.shown["current_values"]:
                    return False
            view.load_live(event.seq, Scoped, key=key)
        except IntegrityError:
            return False
        return True

    def _check_contexts(self, contexts: Sequence[tuple[Scope, str | None]]) -> None:
        stale: dict[str, list[str]] = {}
        for scope, episode in contexts:
            block = context.build(self._view(scope), _BUDGET, episode)
            values = block.shown["current_values"]
            self.counts.update(in_context=len(values), left_out=block.left_out["current_values"])
            beside = {event.header.slot for event in values}
            for section in ("active_summaries", "older_summaries"):
                for summary in block.shown[section]:
                    if isinstance(body := summary.body, SummaryBody) and self.exam.subset.admits(
                        body
                    ):
                        self.examined += 1
                        text = (
                            body.text if section == "active_summaries" else body.title or body.text
                        )
                        facts = [
                            one
                            for one in self._facts_behind(summary)
                            if one.header.slot not in beside
                        ]
                        if replaced := [one.id for one in facts if self._is_stale(one, text)]:
                            stale[summary.id] = replaced
        for summary_id, fact_ids in stale.items():
            self.found(STALE_SUMMARY, [summary_id, *fact_ids])

    def _facts_behind(self, summary: Event) -> list[Event]:
        """Those it carries, and those drawn from the turns that it covers."""
        citing = links.incoming(self.exam.trusted_db, summary.header.linked("covers"))
        seqs = {
            *summary.header.linked("carries"),
            *(seq for _, link, seq in citing if link == "cites"),
        }
        return list(filter(None, map(self.exam.event, sorted(seqs))))

    def _is_stale(self, fact: Event, text: str) -> bool:
        exam, body = self.exam, fact.body
        if not isinstance(body, FactBody) or exam.state_of(fact.header) != "superseded":
            return False
        holding = records.Selection(
            scopes=[fact.header.scope or 0], kinds=[body.KIND], key=body.key, holding_at=exam.moment
        )
        current = filter(None, map(exam.event, records.find(exam.trusted_db, holding)))
        is_current_stated = any(
            _states(one.body, text) for one in current if isinstance(one.body, FactBody)
        )
        return _states(body, text) and not is_current_stated


def _states(fact: FactBody, text: str) -> bool:
    return any(value_occurs(leaf, text) for leaf in leaves(fact.value, keys=False))
