"""I4: was what people said kept?

A plain statement, such as "my city is Porto", is reported if no record has its value. Other turns
are too loose to judge singly, so an episode is reported if few of them were kept.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import tee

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
from ..evidence.holders import Holders
from ..language import english
from ..language.passages import Roots
from ..language.statement_prose import own_sentences
from ..language.statements import Statement, find_statements
from ..language.value_match import Wording, is_captured, is_quantity_in
from ..language.worth_keeping import Conversations
from ..reports.wording import counted, cut_short
from .check import Check, Problem
from .provenance import LARGE_BATCH

_NOT_PEOPLE = frozenset(
    {"assistant", "agent", "ai", "model", "bot", "system", "developer", "tool", "function"}
)
_NOT_CAPTURING = (TurnBody, SummaryBody, AboutBody)
_MOST_CANDIDATES = 25
_DISTINCTIVE_CHARS = 4
_STATEMENTS_PER_SEARCH = 32
# The guess at which turns are worth keeping is often wrong. So an episode is reported only if at
# least this many were lost, and less than this share was kept.
_LEAST_TURNS = 3
_LOW_SHARE = 0.25

UNCAPTURED = Problem(
    "uncaptured_statement",
    "warn",
    "a fact or a memory for what a turn states",
    "nothing that captures {0}",
    "Record it with this turn as evidence, or dismiss this warning.",
    dismissible=True,
    withheld="it",
)
LITTLE_KEPT = Problem(
    "little_kept",
    "warn",
    "records to cite or hold what people said in an episode",
    "that they do for {0} of the {1} turns that seem worth keeping",
    "Run `extract` with a model, or record what matters citing these turns, or dismiss this.",
    dismissible=True,
    most_ids=500,
)
BELOW_MINIMUM = Problem(
    "below_minimum",
    "fail",
    "at least {0:g}% of the turns that seem worth keeping to be cited or held by a record",
    "{1} of {2}",
    "Run `extract` with a model, or record what matters in the turns that the warnings list.",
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
        # In `vegetarian = true`, the word that the person said is the key, not the value.
        return body.key if isinstance(body.value, bool) else " ".join(leaves(body.value))
    return body.search_text() or ""


def _captures(body: Scoped, statement: Statement, stored: str | Wording) -> bool:
    if isinstance(body, FactBody):
        parts = body.value.values() if isinstance(body.value, dict) else [body.value]
        numbers = [one for one in parts if type(one) in (int, float)]
        if any(is_quantity_in(statement, one) for one in numbers):
            return True
        # `squash` drops punctuation, so it is not used for numbers: 1.5 would equal 15.
        if not numbers and squash(value_text(body.value)) == squash(statement.value):
            return True
    return is_captured(statement, stored)


def _can_capture(body: object) -> bool:
    return isinstance(body, Scoped) and not isinstance(body, _NOT_CAPTURING)


class Completeness(Check):
    ID = "completeness"
    PROBLEMS = (UNCAPTURED, LITTLE_KEPT, BELOW_MINIMUM, EXPECTED_MISSING)

    def __init__(self, exam: Examination) -> None:
        super().__init__(exam)
        self.counts.update(stated=0, captured=0, worth_keeping=0, kept=0)
        self._probes = Phrases(exam.options.probes)
        # Each turn's statements that no record citing it has captured so far.
        self._open: dict[int, list[Statement]] = {}
        self._known: dict[tuple[Scope, Statement], bool] = {}
        self._roots = roots = Roots()
        self._holders = Holders(exam, roots)
        self._conversations = Conversations(roots)
        self._read: set[int] = set()
        self._perhaps_tasks: set[int] = set()
        self._with_an_agent: set[int | None] = set()
        self._withdrawn: set[int] = set()
        self._scanned: set[int] = set()
        # The turns worth keeping, by episode.
        self._worth: dict[int | None, list[int]] = defaultdict(list)
        # Those of them that no record has cited so far, each with the roots of its main words.
        self._uncited: dict[int, frozenset[str]] = {}

    def see(self, events: Sequence[Event]) -> None:
        admits = self.exam.subset.admits if self.exam.subset else None
        episodes = self.exam.part.episodes if self.exam.part else None
        for event in events:
            body = event.body
            if isinstance(body, TurnBody):
                if episodes is not None and event.header.episode not in episodes:
                    continue
                if body.role.lower() in _NOT_PEOPLE:
                    self._with_an_agent.add(event.header.episode)
                elif admits is None or admits(body):
                    self._read_turn(event, body)
            elif event.header.links:
                linked = event.header.all_links()
                for seq in linked.get("cites", ()):
                    self._tick_off(seq, event)
                if "scanned" in linked:
                    self._scanned.update(linked["scanned"])

    def _read_turn(self, event: Event, turn: TurnBody) -> None:
        seq, episode = event.header.seq, event.header.episode
        if event.header.links and event.header.linked("redacts"):
            # This is a redacted copy. Records cite the original, so the copy would look uncited.
            return
        told: frozenset[str] = frozenset()
        sentences, same_sentences = tee(own_sentences(turn.text))
        if statements := find_statements(turn.text, sentences):
            self.counts["stated"] += len(statements)
            self._open[seq] = statements
        elif english.is_english(tokens := english.split(turn.text)):
            if news := self._conversations.of(episode).news_in(same_sentences, tokens):
                told = news.told
                if not news.outlasts_a_task:
                    self._perhaps_tasks.add(seq)
        else:
            self.counts["in_another_language" if english.is_foreign(tokens) else "not_read"] += 1
            return
        self._read.add(seq)
        if statements or told:
            self._worth[episode].append(seq)
            self._uncited[seq] = told

    def _tick_off(self, turn: int, citing: Event) -> None:
        body = citing.body
        is_erased = citing.header.seq in self.exam.erased
        is_record = isinstance(body, Scoped) and _can_capture(body)
        # A citation counts as keeping the turn, unless the record cites many turns at once. Then
        # `_measure` counts the turn as kept only if a record also holds its words.
        if is_erased or (
            isinstance(body, Scoped) and is_record and len(body.evidence) < LARGE_BATCH
        ):
            self._uncited.pop(turn, None)
        if turn not in self._open:
            return
        if is_erased:
            # The erased record may have captured any of these statements. A warning would ask
            # for erased content to be recorded again, so none is given.
            remaining = []
        elif isinstance(body, Scoped) and is_record:
            text = _stored_text(body)
            stored = Wording(text) if len(self._open[turn]) > 1 else text
            remaining = [one for one in self._open[turn] if not _captures(body, one, stored)]
        else:
            return
        if remaining:
            self._open[turn] = remaining
        else:
            del self._open[turn]

    def finish(self) -> None:
        exam = self.exam
        if exam.is_partial:
            # This audit saw only some records, so look up the others that cite these turns.
            for turn, link, seq in links.incoming(exam.file_db, self._read):
                if link == "scanned":
                    self._scanned.add(turn)
                elif link == "cites" and (citing := exam.event(seq)):
                    self._tick_off(turn, citing)
        missed = {seq: self._report(seq, statements) for seq, statements in self._open.items()}
        self.counts["captured"] = self.counts["stated"] - sum(missed.values())
        for episode, seqs in self._worth.items():
            tasks = self._perhaps_tasks if episode in self._with_an_agent else ()
            self._measure([seq for seq in seqs if seq not in tasks], missed)
        worth, kept = self.counts["worth_keeping"], self.counts["kept"]
        floor = exam.options.min_completeness
        if floor is not None and worth and kept / worth < floor:
            self.found(BELOW_MINIMUM, (), floor * 100, kept, worth)
        self._say_what_was_read()
        for number, expected in enumerate(exam.options.expected or (), 1):
            self.examined += 1
            self._look_for(number, expected)

    def _measure(self, seqs: list[int], missed: dict[int, int]) -> None:
        """Count how many of one episode's turns were kept, and warn if too few were.

        `missed` gives, for each turn, the number of its statements that nothing captured.
        """
        worth, lost = len(seqs), []
        for seq in seqs:
            told = self._uncited.get(seq)
            if told is None or not (told or missed.get(seq) or seq in self._withdrawn):
                continue
            if not (standing := self._standing_turn(seq)):
                worth -= 1
            elif not (told and self._holders.hold(standing[1], told)):
                lost.append(standing[0])
        kept = worth - len(lost)
        self.counts.update(worth_keeping=worth, kept=kept)
        if len(lost) >= _LEAST_TURNS and kept / worth < _LOW_SHARE:
            # A warning's id comes from its first turn. With the newest first, a turn lost after
            # a dismissal gives a new id, and so the warning comes back.
            self.found(LITTLE_KEPT, lost[::-1], kept, worth)

    def _say_what_was_read(self) -> None:
        foreign = self.counts["in_another_language"]
        unread = foreign + self.counts["not_read"]
        # A few English turns, such as "thank you", must not make a Spanish ledger count as checked.
        is_read = self.counts["worth_keeping"] or len(self._read) > foreign
        self.examined = len(self._read) if is_read else 0
        if unread and not self.examined:
            why = "are in another language" if foreign else "hold no English sentence"
            self.notes.append(f"Nothing was checked: people's turns {why}. Only English is read.")
        elif not self.examined:
            turns = "new turns" if self.exam.part and self.exam.options.since else "turns"
            self.notes.append(f"Nothing was checked: there are no {turns} by people.")
        else:
            self.notes.append("Only English turns by people are read, and some facts are missed.")
            if foreign:
                self.notes.append(f"Not read: {counted(foreign, 'turn')} in another language.")
        if scanned := len(self._scanned & self._read):
            self.notes.append(
                f"The built-in rules extracted {counted(scanned, 'turn')}. The search for "
                "uncaptured statements uses the same rules, so it is not independent of them. "
                "The share of turns kept is."
            )

    def _standing_turn(self, seq: int) -> tuple[str, TurnBody] | None:
        """The turn's id and body, or None if it was retracted or erased."""
        turn = self.exam.event(seq)
        if turn is None or not isinstance(turn.body, TurnBody):
            return None
        is_withdrawn = self.exam.state_of(turn.header) in ("retracted", "erased")
        return None if is_withdrawn else (turn.id, turn.body)

    def _report(self, seq: int, statements: list[Statement]) -> int:
        if not (standing := self._standing_turn(seq)):
            self.counts["stated"] -= len(statements)
            self._withdrawn.add(seq)
            return 0
        turn_id, turn = standing
        scope = turn.scope()
        if len(statements) > _STATEMENTS_PER_SEARCH:
            self._rule_out(scope, statements)
        missed = [one for one in statements if not self._is_known(scope, one)]
        if missed:
            quoted = cut_short("; ".join(f"{one.subject} = {one.value}" for one in missed))
            is_private = seq in self.exam.mentioned or self._probes.found_in(turn.text)
            self.found(UNCAPTURED, [turn_id], UNCAPTURED.withheld if is_private else quoted)
        return len(missed)

    def _rule_out(self, scope: Scope, statements: list[Statement]) -> None:
        """Few of a pasted file's settings are in any record. One search shows that for many."""
        within = self._facts_and_memories(scope)
        for start in range(0, len(statements), _STATEMENTS_PER_SEARCH):
            group = statements[start : start + _STATEMENTS_PER_SEARCH]
            texts = [text for one in group for text in (one.value, one.subject)]
            if not search.may_have_one_of(self.exam.searchable_db, texts, within):
                self._known.update({(scope, one): False for one in group})

    def _facts_and_memories(self, scope: Scope) -> Selection:
        own = self._holders.scopes_for(scope)
        return Selection(scopes=own, kinds=[FactBody.KIND, MemoryBody.KIND])

    def _is_known(self, scope: Scope, statement: Statement) -> bool:
        """Whether a fact or memory has the statement, even without citing this turn.

        People repeat themselves, and not every record cites the turn that it came from.
        """
        if (scope, statement) not in self._known:
            within = self._facts_and_memories(scope)
            seqs = {
                seq
                for text in (statement.value, statement.subject)
                for seq in search.having_all(
                    self.exam.searchable_db, text, within, _MOST_CANDIDATES
                )
            }
            bodies = (event.body for event in filter(None, map(self.exam.event, seqs)))
            self._known[scope, statement] = any(
                _captures(body, statement, _stored_text(body)) and _is_about(body, statement)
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
    """Whether a record with the statement's value is about the same thing.

    A short value such as "4" turns up in unrelated records, so it needs a word of the subject too.
    """
    shares_subject = not set(words(statement.subject)).isdisjoint(words(body.display_text()))
    is_distinctive = len(squash(statement.value)) >= _DISTINCTIVE_CHARS
    return shares_subject or (
        is_distinctive and (statement.form == "statement" or not body.evidence)
    )


def _plain(text: str) -> str | bytes:
    """A value in a form to compare: JSON objects are equal whatever the order of their keys."""
    if text.startswith(("{", "[")):
        try:
            return msgspec.json.encode(msgspec.json.decode(text), order="sorted")
        except (ValueError, RecursionError):
            pass
    return text
