"""The later turns that seem to change what an earlier turn said."""

from functools import cached_property
from itertools import product

from ...ledger.event import Event
from ...ledger.kinds.records import FactBody, TurnBody
from ...text import changes
from ..tables import search
from .view import View

# So many of the latest turns with a cue are read outright. Older ones are searched for by word.
_LATEST = 24
_FOUND_BY_WORD = 6
_MOST_WORDS = 24
_LONGEST_BARE_CHANGE = 200
# The built-in rules miss many changes, so a fact of theirs is only as current as its turn.
_RULES = "extractor:rules"


def when(event: Event) -> tuple[int, int]:
    return event.header.start, event.seq


def _may_revise(later: TurnBody, earlier: TurnBody) -> bool:
    # An assistant mostly repeats what it was just told, and then it must not seem to revise it.
    is_echo = (later.role != "user") and earlier.role == "user" and later.episode == earlier.episode
    is_someone_else = later.user != earlier.user or (
        later.role == earlier.role and later.author != earlier.author
    )
    return not (is_echo or is_someone_else)


class Revisions:
    def __init__(self, view: View) -> None:
        self._view, self._turns = view, view.holding(TurnBody.KIND)
        self._read: dict[int, tuple[Event, TurnBody, list[changes.Change]]] = {}
        self._found: dict[int, Event | None] = {}

    def of(self, event: Event) -> Event | None:
        """The latest turn that seems to revise this turn, or this fact that rules drew from one."""
        if event.seq not in self._found:
            body, found = event.body, None
            if isinstance(body, TurnBody):
                found = self._revising(event, body, body.text)
            elif isinstance(body, FactBody) and body.actor == _RULES and body.evidence:
                turn = self._view.snapshot.by_id(body.evidence[-1])
                if isinstance(turn.body, TurnBody):
                    found = self._revising(turn, turn.body, body.search_text())
            self._found[event.seq] = found
        return self._found[event.seq]

    def bare_changes_after(self, event: Event) -> list[Event]:
        """A user's changes that do not say what they replace, so it may be this. Latest first."""
        return [
            turn
            for turn, body, found in map(self._turn, self._latest)
            if when(turn) > when(event)
            and body.role == "user"
            and len(body.text) <= _LONGEST_BARE_CHANGE
            and any(change.is_bare for change in found)
        ]

    @cached_property
    def _latest(self) -> list[int]:
        return search.having_any(self._view.snapshot.db, [changes.CUES], self._turns, _LATEST)

    def _turn(self, seq: int) -> tuple[Event, TurnBody, list[changes.Change]]:
        if seq not in self._read:
            event, body = self._view.load_live(seq, TurnBody)
            self._read[seq] = event, body, changes.changes_in(body.text)
        return self._read[seq]

    def _revising(self, event: Event, body: TurnBody, text: str) -> Event | None:
        if not self._latest:
            return None
        sentences = changes.sentences_of(text)
        found = self._first_revising(self._latest, event, body, sentences)
        if found is None and len(self._latest) == _LATEST and event.seq < self._latest[-1]:
            older = sorted({*self._sharing_words(sentences)} - {*self._latest}, reverse=True)
            found = self._first_revising(older, event, body, sentences)
        return found

    def _first_revising(
        self, seqs: list[int], event: Event, body: TurnBody, sentences: list[changes.Words]
    ) -> Event | None:
        """A user's own words come before the assistant's report of the same change."""
        reported = None
        for later, said, changed in map(self._turn, seqs):
            if not changed or when(later) <= when(event) or not _may_revise(said, body):
                continue
            is_report = said.role != "user"
            pairs = product(changed, sentences)
            if any(changes.revises(*pair, only_outright=is_report) for pair in pairs):
                if not is_report:
                    return later
                reported = reported or later
        return reported

    def _sharing_words(self, sentences: list[changes.Words]) -> list[int]:
        """Names are searched for apart, so that common words cannot crowd them out."""
        names = [one.stems[stem] for one in sentences for stem in sorted(one.names)]
        others = [word for one in sentences for word in one.stems.values() if word not in names]
        db = self._view.snapshot.db
        return [
            seq
            for words in filter(None, (names, others))
            for seq in search.having_any(
                db, [changes.CUES, words[:_MOST_WORDS]], self._turns, _FOUND_BY_WORD
            )
        ]
