"""The later turns that seem to change what an earlier turn said."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product

from ...ledger.event import Event
from ...ledger.kinds.records import FactBody, TurnBody
from ...text import changes
from ..tables import cache, links, search
from .view import View

# So many of the latest turns with a cue are read outright. Older ones are searched for by word.
_LATEST = 24
_FOUND_BY_WORD = 6
_MOST_WORDS = 24
# How many of the latest turns with a cue, and with a word, are compared in `_with_cues_and`.
_LISTED_WITH_CUES, _LISTED_WITH_WORDS = 500, 80
_LONGEST_BARE_CHANGE = 200
# The built-in rules miss many changes, so a fact of theirs is only as current as its turn.
_RULES = "extractor:rules"

_Turn = tuple[Event, TurnBody, list[changes.Change]]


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
        self._read: dict[int, _Turn] = {}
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
                    found = self._revising(turn, turn.body, body.search_text(), body.key)
            self._found[event.seq] = found
        return self._found[event.seq]

    def bare_changes_after(self, event: Event) -> list[Event]:
        """A user's changes that do not say what they replace, so it may be this. Latest first."""
        return [
            turn
            for turn, body, found in self._changing(self._latest)
            if when(turn) > when(event)
            and body.role == "user"
            and len(body.text) <= _LONGEST_BARE_CHANGE
            and any(change.is_bare for change in found)
        ]

    @cached_property
    def _listed(self) -> list[int]:
        db = self._view.snapshot.db
        return search.having_any(db, [changes.CUES], self._turns, _LISTED_WITH_CUES)

    @cached_property
    def _latest(self) -> list[int]:
        return self._listed[:_LATEST]

    def _changing(self, seqs: list[int]) -> Iterator[_Turn]:
        """Those of the turns that state a change. Most turns with a cue do not."""
        for seq in seqs:
            if seq not in self._read and seq not in self._changing_nothing:
                event, body = self._view.load_live(seq, TurnBody)
                if found := changes.changes_in(body.text):
                    self._read[seq] = event, body, found
                else:
                    self._changing_nothing.add(seq)
            if seq in self._read:
                yield self._read[seq]

    @cached_property
    def _changing_nothing(self) -> set[int]:
        """Kept from one call to the next, so that these turns are not read again."""
        held = cache.of(self._view.snapshot)
        return held.get("turns that change nothing", set[int], extend=lambda known, _: known)

    def _revising(
        self, event: Event, body: TurnBody, text: str, key: str | None = None
    ) -> Event | None:
        if not self._latest:
            return None
        sentences = changes.sentences_of(text)
        found = self._first_revising(self._latest, event, body, sentences, key)
        if found is None and len(self._latest) == _LATEST and event.seq < self._latest[-1]:
            older = sorted({*self._sharing_words(sentences)} - {*self._latest}, reverse=True)
            found = self._first_revising(older, event, body, sentences, key)
        return found

    def _first_revising(
        self,
        seqs: list[int],
        event: Event,
        body: TurnBody,
        sentences: list[changes.Words],
        key: str | None,
    ) -> Event | None:
        """A user's own words come before the assistant's report of the same change."""
        reported = None
        for later, said, changed in self._changing(seqs):
            if when(later) <= when(event) or not _may_revise(said, body):
                continue
            is_report = said.role != "user"
            if any(
                changes.revises(change, sentence, only_outright=is_report)
                and not (key and self._changed_another_key(later, change, sentence, key))
                for change, sentence in product(changed, sentences)
            ):
                if not is_report:
                    return later
                reported = reported or later
        return reported

    def _changed_another_key(
        self, turn: Event, change: changes.Change, fact: changes.Words, key: str
    ) -> bool:
        """Once "use port 5050" has changed the API's port, it casts no doubt on another port."""
        if fact.names & (change.given_up | change.blamed | change.subject):
            return False
        snapshot = self._view.snapshot
        for one in map(snapshot.event, links.sources(snapshot.db, turn.seq, "cites")):
            body = one.body
            is_new_version = one.header.slot != one.seq
            if isinstance(body, FactBody) and body.key != key and is_new_version:
                value = changes.words_of(str(body.value)).stems.keys()
                if value and value <= change.new:
                    return True
        return False

    def _sharing_words(self, sentences: list[changes.Words]) -> list[int]:
        """Names are searched for apart, so that common words cannot crowd them out."""
        names = [one.stems[stem] for one in sentences for stem in sorted(one.names)]
        others = [word for one in sentences for word in one.stems.values() if word not in names]
        lists = filter(None, (names, others))
        return [seq for words in lists for seq in self._with_cues_and(words[:_MOST_WORDS])]

    def _with_cues_and(self, words: list[str]) -> list[int]:
        """The latest turns with a cue and one of the words.

        Searching for all the cues is slow. So it is done once, and each search for words is
        compared with that list. Only if the lists are too short is the index asked for both.
        """
        db = self._view.snapshot.db
        with_words = search.having_any(db, [words], self._turns, _LISTED_WITH_WORDS)
        # A turn older than the whole list may have a cue too. If they are few, they are just read.
        oldest = self._listed[-1] if len(self._listed) == _LISTED_WITH_CUES else 0
        listed = set(with_words).intersection(self._listed)
        found = [seq for seq in with_words if seq in listed or seq < oldest]
        if len(with_words) < _LISTED_WITH_WORDS and len(found) <= _FOUND_BY_WORD:
            return found
        if len(found) >= _FOUND_BY_WORD and found[_FOUND_BY_WORD - 1] >= oldest:
            return found[:_FOUND_BY_WORD]
        return search.having_any(db, [changes.CUES, words], self._turns, _FOUND_BY_WORD)
