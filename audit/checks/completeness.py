"""I4: was what people stated captured? The detector is independent of any extractor."""

from collections.abc import Sequence

import msgspec

from ...ledger.base.values import leaves, value_text
from ...ledger.event import Event
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.records import AboutBody, FactBody, MemoryBody, SummaryBody, TurnBody
from ...projections.tables import links, names, records, search
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Selection
from ...text.folding import Phrases, squash, words
from ..evidence.examination import Examination, ExpectedFact
from ..language.statements import Statement, find_statements
from ..language.value_match import is_captured, is_quantity_in
from .check import Check, Problem

_NOT_PEOPLE = frozenset(
    {"assistant", "agent", "ai", "model", "bot", "system", "developer", "tool", "function"}
)
_MOST_CANDIDATES = 25
_DISTINCTIVE_CHARS = 4
_QUOTED_CHARS = 200

UNCAPTURED = Problem(
    "uncaptured_statement",
    "warn",
    "a fact or a memory for what a turn states",
    "nothing that captures {0}",
    "Record it with this turn as evidence, or dismiss this warning.",
    dismissible=True,
    withheld="it",
)
BELOW_MINIMUM = Problem(
    "below_minimum",
    "fail",
    "at least {0:g}% of stated facts to be captured",
    "{1} of {2} captured",
    "Record the facts that the warnings list, and look at why the extractor missed them.",
)
EXPECTED_MISSING = Problem(
    "expected_missing",
    "fail",
    "entry {0} of the expected facts to be current",
    "{1}",
    "Record the fact, or correct the list. `history` shows what became of it.",
)


def _stored_text(body: Scoped) -> str:
    if isinstance(body, FactBody):
        # A yes or a no is said by the key: `vegetarian = true`.
        return body.key if isinstance(body.value, bool) else " ".join(leaves(body.value))
    return body.search_text() or ""


def _captures(body: Scoped, statement: Statement) -> bool:
    if isinstance(body, FactBody):
        parts = body.value.values() if isinstance(body.value, dict) else [body.value]
        numbers = [one for one in parts if type(one) in (int, float)]
        if any(is_quantity_in(statement, one) for one in numbers):
            return True
        # Without its punctuation, 1.5 would be 15.
        if not numbers and squash(value_text(body.value)) == squash(statement.value):
            return True
    return is_captured(statement, _stored_text(body))


def _can_capture(body: object) -> bool:
    return isinstance(body, Scoped) and not isinstance(body, TurnBody | SummaryBody | AboutBody)


class Completeness(Check):
    ID = "completeness"
    PROBLEMS = (UNCAPTURED, BELOW_MINIMUM, EXPECTED_MISSING)

    def __init__(self, exam: Examination) -> None:
        super().__init__(exam)
        self.notes.append("Only English statements by people are examined, and some are missed.")
        self.counts.update(stated=0, captured=0)
        self._probes = Phrases(exam.options.probes)
        self._open: dict[int, list[Statement]] = {}
        self._known: dict[tuple[Scope, Statement], bool] = {}

    def see(self, events: Sequence[Event]) -> None:
        admits = self.exam.subset.admits if self.exam.subset else None
        for event in events:
            body = event.body
            if isinstance(body, TurnBody):
                if body.role.lower() not in _NOT_PEOPLE and (admits is None or admits(body)):
                    self.examined += 1
                    if statements := find_statements(body.text):
                        self.counts["stated"] += len(statements)
                        self._open[event.header.seq] = statements
            elif self._open and event.header.links:
                for seq in event.header.linked("cites"):
                    self._tick_off(seq, event)

    def _tick_off(self, turn: int, citing: Event) -> None:
        body = citing.body
        if turn not in self._open:
            return
        if citing.header.seq in self.exam.erased:
            # What it captured cannot be known any more, and asking for it again would undo that.
            remaining = []
        elif isinstance(body, Scoped) and _can_capture(body):
            remaining = [one for one in self._open[turn] if not _captures(body, one)]
        else:
            return
        if remaining:
            self._open[turn] = remaining
        else:
            del self._open[turn]

    def finish(self) -> None:
        exam = self.exam
        if exam.mode == "episode":
            # Records of other episodes may cite these turns too.
            for turn, link, seq in links.incoming(exam.file_db, list(self._open)):
                if link == "cites" and (citing := exam.event(seq)):
                    self._tick_off(turn, citing)
        missed = sum(self._report(seq, statements) for seq, statements in self._open.items())
        stated, floor = self.counts["stated"], exam.options.min_completeness
        self.counts["captured"] = stated - missed
        if floor is not None and stated and (stated - missed) / stated < floor:
            self.found(BELOW_MINIMUM, (), floor * 100, stated - missed, stated)
        for number, expected in enumerate(exam.options.expected or (), 1):
            self.examined += 1
            self._look_for(number, expected)

    def _report(self, seq: int, statements: list[Statement]) -> int:
        turn = self.exam.event(seq)
        if turn is None or not isinstance(turn.body, TurnBody):
            return 0
        if self.exam.state_of(turn.header) in ("retracted", "erased"):
            self.counts["stated"] -= len(statements)
            return 0
        missed = [one for one in statements if not self._is_known(turn.body.scope(), one)]
        if missed:
            quoted = "; ".join(f"{one.subject} = {one.value}" for one in missed)
            if len(quoted) > _QUOTED_CHARS:
                quoted = f"{quoted[:_QUOTED_CHARS]} (cut; `explain` shows the turn)"
            is_private = seq in self.exam.mentioned or self._probes.found_in(turn.body.text)
            self.found(UNCAPTURED, [turn.id], "it" if is_private else quoted)
        return len(missed)

    def _is_known(self, scope: Scope, statement: Statement) -> bool:
        """People repeat themselves, and not every record cites its turn."""
        if (scope, statement) not in self._known:
            db = self.exam.trusted_db
            seen = ScopeFilter(scope.project, scope.user, scope.agent, scope.run, inherits=True)
            scopes = names.scopes(db, seen) | names.scopes(
                db, ScopeFilter(*msgspec.structs.astuple(scope))
            )
            # Another user's value is not this one's.
            own = [
                n
                for n, one in scopes.items()
                if scope.user is None or one.user in (None, scope.user)
            ]
            within = Selection(scopes=own, kinds=[FactBody.KIND, MemoryBody.KIND])
            seqs = {
                seq
                for text in (statement.value, statement.subject)
                for seq in search.having_all(db, text, within, _MOST_CANDIDATES)
            }
            bodies = (event.body for event in filter(None, map(self.exam.event, seqs)))
            self._known[scope, statement] = any(
                _captures(body, statement) and _is_about(body, statement)
                for body in bodies
                if isinstance(body, Scoped)
            )
        return self._known[scope, statement]

    def _look_for(self, number: int, expected: ExpectedFact) -> None:
        exam = self.exam
        project, user = expected.project or exam.subset.project, expected.user or exam.subset.user
        scopes = names.scopes(
            exam.trusted_db, ScopeFilter(project, user, expected.agent, expected.run)
        )
        holding = Selection(
            scopes=[*scopes], kinds=[FactBody.KIND], key=expected.key, holding_at=exam.moment
        )
        facts = list(filter(None, map(exam.event, records.find(exam.trusted_db, holding))))
        values = [value_text(one.body.value) for one in facts if isinstance(one.body, FactBody)]
        if not values:
            self.found(EXPECTED_MISSING, (), number, f"no current value of {expected.key!r}")
        elif expected.value is not msgspec.UNSET and _plain(value_text(expected.value)) not in map(
            _plain, values
        ):
            ids = [one.id for one in facts]
            self.found(EXPECTED_MISSING, ids, number, f"another value of {expected.key!r}")


def _is_about(body: Scoped, statement: Statement) -> bool:
    """Whether a record that does not cite the turn has its value by more than chance."""
    shares_subject = not set(words(statement.subject)).isdisjoint(words(body.display_text()))
    is_distinctive = len(squash(statement.value)) >= _DISTINCTIVE_CHARS
    return shares_subject or (
        is_distinctive and (statement.form == "statement" or not body.evidence)
    )


def _plain(text: str) -> str | bytes:
    """An object's keys may come in any order."""
    if text.startswith(("{", "[")):
        try:
            return msgspec.json.encode(msgspec.json.decode(text), order="sorted")
        except (ValueError, RecursionError):
            pass
    return text
