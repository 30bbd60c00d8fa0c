"""The later turns that seem to change what an earlier turn said."""

from functools import cached_property

from ...ledger.event import Event
from ...ledger.kinds.records import FactBody, TurnBody
from ...text import changes
from ..tables import search
from .view import View

_CUES = (*changes.CUE_WORDS, *changes.CUE_PHRASES)
# So many of the latest turns with a cue are read outright. Older ones are searched for by word.
_LATEST = 24
_FOUND_BY_WORD = 6
_MOST_WORDS = 24
_LONGEST_BARE_CHANGE = 200
# The built-in rules miss many changes, so a fact of theirs is only as current as its turn.
_RULES = "extractor:rules"


def when(event: Event) -> tuple[int, int]:
    return event.header.start, event.seq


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
        return search.having_any(self._view.snapshot.db, [_CUES], self._turns, _LATEST)

    def _turn(self, seq: int) -> tuple[Event, TurnBody, list[changes.Change]]:
        if seq not in self._read:
            event, body = self._view.load_live(seq, TurnBody)
            self._read[seq] = event, body, changes.changes_in(body.text)
        return self._read[seq]

    def _revising(self, event: Event, body: TurnBody, text: str) -> Event | None:
        if not self._latest:
            return None
        sentences, seqs, found = changes.sentences_of(text), set(self._latest), []
        if len(seqs) == _LATEST and event.seq < min(seqs):
            seqs.update(self._sharing_words(sentences))
        for later, said, changed in map(self._turn, seqs):
            # An assistant mostly repeats what it was told, and then it must not seem to revise it.
            is_echo = said.role != "user" and said.episode == body.episode and body.role == "user"
            is_same_speaker = said.role != body.role or said.author == body.author
            if when(later) <= when(event) or is_echo or not is_same_speaker:
                continue
            if said.user == body.user and any(
                changes.revises(change, sentence, only_outright=said.role != "user")
                for change in changed
                for sentence in sentences
            ):
                found.append((said.role == "user", when(later), later))
        return max(found, key=lambda one: one[:2])[2] if found else None

    def _sharing_words(self, sentences: list[changes.Words]) -> list[int]:
        """Names are searched for apart, so that common words cannot crowd them out."""
        names = [one.stems[stem] for one in sentences for stem in sorted(one.names)]
        others = [word for one in sentences for word in one.stems.values() if word not in names]
        db = self._view.snapshot.db
        return [
            seq
            for words in filter(None, (names, others))
            for seq in search.having_any(
                db, [_CUES, words[:_MOST_WORDS]], self._turns, _FOUND_BY_WORD
            )
        ]
