"""One run over the backlog: read, ask with no lock held, then write all of one answer or none."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from itertools import takewhile

from msgspec.structs import replace

from ...ledger.base import clock, progress
from ...ledger.event import Event, links_of
from ...ledger.kinds.extractions import ExtractionBody
from ...ledger.kinds.records import SummaryBody, TurnBody
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...projections.state.backlog import Backlog
from ...projections.tables import links
from ...projections.tables.records import Selection
from ...recall.endpoint import ModelFailed, ModelUnavailable
from . import contract, requests, turn_taking
from .contract import Answer, Model
from .keeping import Keeper, TodoTexts

_TURNS_FOR_A_MODEL = 12
_TURNS_FOR_THE_RULES = 200
# After this many turns fail one after another, the fault is likely the model's.
_MOST_FAILURES_IN_A_ROW = 5
# When a conversation has this many that no summary covers, so many of the oldest get one.
_SUMMARY_SIZES = {TurnBody.KIND: (30, 20), SummaryBody.KIND: (6, 4)}


class _Stopped(Exception):
    pass


class _KeepsFailing(_Stopped):
    pass


class Run:
    """With no model, the rules read. `is_wanted` lets a closed book end its background run."""

    def __init__(
        self,
        store: Store,
        model: Model | None,
        within: Selection | None = None,
        *,
        after: int = 0,
        limit: int | None = None,
        is_background: bool = False,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        self._store, self._model = store, model
        self._limit, self._is_background, self._is_wanted = limit, is_background, is_wanted
        self._failures_in_a_row = 0
        self._total = 0
        self._todo_texts = TodoTexts()
        self.backlog = Backlog(model is not None, within or Selection(), after)
        self.turns = self.failed = self.dropped = 0
        self.recorded: Counter[str] = Counter()
        self.error: str | None = None

    def go(self, began: Callable[[], None] = lambda: None) -> None:
        """`began` is called once any other run has ended."""
        store = self._store
        with (
            turn_taking.holding(store.home, store.path, "running") if self._model else nullcontext()
        ):
            began()
            with suppress(_Stopped):
                with store.read() as snapshot:
                    self._total = self.backlog.count(snapshot)
                    retries = self._due_for_retry(snapshot) if self._model else []
                self._read_new_turns()
                # Turns that always fail must not hold up the summaries either.
                with suppress(_KeepsFailing):
                    for seq in retries:
                        if self._room():
                            self._extract([seq])
                if self._model and self._room():
                    self._summarise(self._model)

    def _room(self) -> int:
        most = _TURNS_FOR_A_MODEL if self._model else _TURNS_FOR_THE_RULES
        left = most if self._limit is None else self._limit - self.turns - self.failed
        return max(min(most, left), 0)

    def _read_new_turns(self) -> None:
        backlog = self.backlog
        while room := self._room():
            with self._store.read() as snapshot:
                waiting = [snapshot.event(seq) for seq in backlog.unread(snapshot, limit=room)]
            if not waiting:
                return
            batch = self._one_request_of(waiting)
            self._extract(batch)
            backlog = replace(backlog, after=batch[-1])

    def _one_request_of(self, waiting: list[Event]) -> list[int]:
        """The first turns, while they share a scope and an episode and fit."""
        first, room = waiting[0].header, requests.MOST_CHARS
        batch: list[int] = []
        for turn in takewhile(
            lambda one: (one.header.scope, one.header.episode) == (first.scope, first.episode),
            waiting,
        ):
            room -= len(requests.body_of(turn).display_text())
            if batch and room < 0 and self._model:
                break
            batch.append(turn.seq)
        return batch

    def _due_for_retry(self, snapshot: Snapshot) -> list[int]:
        """Those that failed least come first, so that no turn can keep another waiting."""
        failed = self.backlog.unread(snapshot, has_failed=True)
        due = [seq for seq in failed if self._is_due(snapshot, seq)]
        return sorted(due, key=lambda seq: len(links.sources(snapshot.db, seq, "failed")))

    def _is_due(self, snapshot: Snapshot, seq: int) -> bool:
        """The background waits longer after each failure, up to a day. `extract` never waits."""
        failures = links.sources(snapshot.db, seq, "failed")
        if not (failures and self._is_background):
            return True
        wait = min((4 ** min(len(failures) - 1, 6) - 1) * 60 * clock.SECOND, clock.DAY)
        return snapshot.header(failures[-1]).recorded_at + wait <= snapshot.now

    def _unread_among(self, snapshot: Snapshot, seqs: Sequence[int]) -> list[Event]:
        among = Backlog(self._model is not None, Selection(seqs=seqs))
        unread = {*among.unread(snapshot), *among.unread(snapshot, has_failed=True)}
        return [snapshot.event(seq) for seq in sorted(unread)]

    def _extract(self, seqs: Sequence[int]) -> None:
        while True:
            with self._store.read() as snapshot:
                if not (turns := self._unread_among(snapshot, seqs)):
                    return
                head, private = snapshot.head, requests.holding_erased_values(snapshot)
                readable = [turn for turn in turns if turn.seq not in private]
                get_answer = self._question(snapshot, readable)
            try:
                answer = self._asked(get_answer)
            except ModelFailed as cause:
                if len(turns) == 1:
                    self.failed += 1
                    self._note_failure(cause, turns, contract.INSTRUCTIONS, contract.SCHEMA)
                    return
                for turn in turns:
                    self._extract([turn.seq])
                return
            with self._store.write() as transaction:
                # After an erasure or a restore, the answer may hold what is gone: ask again.
                if transaction.has_only_grown_since(head) and turns == self._unread_among(
                    transaction, seqs
                ):
                    keeper = Keeper(transaction, readable or turns, self._name, self._todo_texts)
                    keeper.keep(answer)
                    done = self._event(contract.INSTRUCTIONS, contract.SCHEMA, keeper)
                    done = replace(done, turns=[turn.id for turn in turns])
                    transaction.append(done, links=links_of(done))
                    break
        self.turns += len(turns)
        progress.report("Extracting", self.turns, max(self._total, self.turns))

    def _question(self, snapshot: Snapshot, turns: list[Event]) -> Callable[[], Answer]:
        """The rules answer here and now. A model is asked once the read has ended."""
        if not any(self._model or requests.said(turn).is_by_person for turn in turns):
            return Answer
        if self._model is None:
            from .sentences import sentences_of

            # The rules are slow to load, and have nothing to read in a turn that only asks.
            if not any(any(sentences_of(requests.said(turn).text)) for turn in turns):
                return Answer
            from . import rules

            known = requests.Known(snapshot, requests.body_of(turns[0]).scope())
            return partial(Answer, rules.claims_in(map(requests.said, turns), known))
        return partial(_ask_all, self._model, requests.for_extraction(snapshot, turns))

    def _asked(self, get_answer: Callable[[], Answer]) -> Answer:
        self._stop_unless_wanted()
        try:
            answer = get_answer()
        except ModelUnavailable as cause:
            self.error = str(cause)
            raise _Stopped from None
        finally:
            self._stop_unless_wanted()
        self._failures_in_a_row = 0
        return answer

    def _stop_unless_wanted(self) -> None:
        if not self._is_wanted():
            raise _Stopped

    def _summarise(self, model: Model) -> None:
        with self._store.read() as snapshot:
            conversations = self.backlog.conversations(snapshot)
        for conversation in conversations:
            backlog = Backlog(True, conversation)
            # Rolling up as it goes keeps each roll-up to about the same stretch of talk.
            while any(
                self._summarise_oldest(model, backlog, kind) for kind in reversed(_SUMMARY_SIZES)
            ):
                pass

    def _summarise_oldest(self, model: Model, backlog: Backlog, kind: str) -> bool:
        """Whether to look again."""
        enough, taken = _SUMMARY_SIZES[kind]
        with self._store.read() as snapshot:
            seqs = backlog.unsummarised(snapshot, kind, enough)
            if len(seqs) < enough or not self._is_due(snapshot, seqs[0]):
                return False
            head, oldest = snapshot.head, [snapshot.event(seq) for seq in seqs[:taken]]
            private = requests.holding_erased_values(snapshot)
        covered = [one for one in oldest if one.seq not in private]
        asked = contract.SUMMARY_INSTRUCTIONS, contract.SUMMARY_SCHEMA

        def get_answer() -> Answer:
            claim = covered and contract.summarise(model, asked[0], requests.for_summary(covered))
            return Answer([replace(claim, evidence=[one.id for one in covered])] if claim else [])

        try:
            answer = self._asked(get_answer)
        except ModelFailed as cause:
            self._note_failure(cause, oldest, *asked)
            return False
        with self._store.write() as transaction:
            is_unchanged = backlog.unsummarised(transaction, kind, taken) == seqs[:taken]
            if is_unchanged and transaction.has_only_grown_since(head):
                keeper = Keeper(transaction, oldest, self._name)
                keeper.keep(answer)
                done = replace(self._event(*asked, keeper), summarised=[one.id for one in oldest])
                transaction.append(done, links=links_of(done))
        return True

    def _note_failure(
        self,
        cause: ModelFailed,
        events: Sequence[Event],
        instructions: str,
        schema: dict[str, object],
    ) -> None:
        """The ledger is not told why: a model's error may quote the turn."""
        self.error = str(cause)
        with self._store.write() as transaction:
            size = transaction.size
            ids = [e.id for e in events if e.seq <= size and transaction.event(e.seq) == e]
            if ids:
                failure = replace(self._event(instructions, schema), failed=ids)
                transaction.append(failure, links=links_of(failure))
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            raise _KeepsFailing

    @property
    def _name(self) -> str | None:
        return self._model.name if self._model else None

    def _event(
        self, instructions: str, schema: dict[str, object], keeper: Keeper | None = None
    ) -> ExtractionBody:
        if keeper:
            self.recorded += keeper.counts()
            self.dropped += keeper.dropped
        return ExtractionBody(
            by=self._model.by if self._model else "rules",
            model=self._name,
            instructions=contract.digest(instructions, schema) if self._model else None,
            wrote=[event.id for event in keeper.written()] if keeper else [],
            dropped=keeper.dropped if keeper else 0,
        )


def _ask_all(model: Model, parts: Sequence[contract.Request]) -> Answer:
    answers = [model.ask(request) for request in parts]
    claims = [claim for answer in answers for claim in answer.claims]
    return Answer(claims, sum(answer.malformed for answer in answers))
