"""Telling one person's data from that of the other people whom the ledger knows."""

import re
from collections.abc import Iterable, Sequence

from ...ledger.event import Event
from ...ledger.kinds.base import DEPENDENT_LINKS, Scoped
from ...ledger.kinds.graph import EntityBody
from ...ledger.kinds.records import TurnBody
from ...ledger.snapshot import Snapshot
from ...projections.tables import names
from ...projections.tables.names import ScopeFilter
from ...text.folding import Phrases, squash, unescaped
from ...text.spellings import spellings
from ..erasure.blanking import without_words
from ..erasure.selection import user_of

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
_WORD = re.compile(r"[^\W\d_]+")
_MACHINES = ("assistant", "system", "tool")


class Others:
    """The ledger's other users, the other speakers in these events, and the person's namesakes."""

    def __init__(
        self, snapshot: Snapshot, user: str | None, known_as: Sequence[str], events: Sequence[Event]
    ) -> None:
        self._snapshot, self._user = snapshot, user
        spelt = spellings(known_as)
        self._theirs = {squash(name) for name in (*spelt, user or "")}
        speakers = _speakers(events)
        # "Ana" in a turn is the "Ana Silva" who was asked for, and so is her only speaker.
        self._theirs |= {squash(one) for one in speakers if Phrases([one]).found_in_any(known_as)}
        if user and len(own := _speakers(one for one in events if user_of(one) == user)) == 1:
            self._theirs.add(squash(own.pop()))
        users = {one.user or "" for one in names.scopes(snapshot.db, ScopeFilter()).values()}
        strangers = {name for name in users if squash(name) not in self._theirs}
        # An id such as "will" is also a word, so it counts only where it is written as a name.
        self._plain_ids = {name.casefold() for name in strangers if name.isalpha()}
        person = Phrases(spelt)
        # "John Doe" is not the "John" who was asked for.
        longer = {
            name
            for name in speakers | {e.body.name for e in events if isinstance(e.body, EntityBody)}
            if squash(name) not in self._theirs and (name in speakers or person.found_in(name))
        }
        self._names = Phrases(longer | {name for name in strangers if not name.isalpha()})
        namesakes = set(longer)
        if user is not None:
            namesakes |= _speakers(filter(self.own_it, events)) | (users - {user})
        self._person = person
        self._telling = Phrases(one for one in spelt if not Phrases([one]).found_in_any(namesakes))

    def own_it(self, event: Event) -> bool:
        return user_of(event) not in (None, self._user)

    def said_it(self, event: Event) -> bool:
        return any(squash(name) not in self._theirs for name in _speakers([event]))

    def are_in(self, event: Event) -> bool:
        linked, latest = event.header.all_links(), self._snapshot.controls.erasures.latest_form
        sources = (
            latest(seq) for name in (*DEPENDENT_LINKS, "cites") for seq in linked.get(name, ())
        )
        if any(map(self.own_it, [event, *map(self._snapshot.event, sources)])):
            return True
        texts = event.body.user_text() if event.body is not None else []
        return bool(self._names.found_in_any(texts) or self._spotted(texts))

    def may_be_meant(self, event: Event) -> bool:
        """Whether it holds only a name that the person shares with someone else."""
        texts = event.body.user_text() if event.body is not None else []
        return self._person.found_in_any(texts) and not self._telling.found_in_any(texts)

    def left_out_of(self, event: Event) -> Event:
        """The event as it may be shown, without their names and addresses."""
        if not isinstance(event.body, Scoped):
            return event
        theirs = Phrases([*self._names.squashed, *self._spotted(event.body.user_text())])
        return Event(event.header, event.hash, without_words(event.body, theirs))

    def _spotted(self, texts: Iterable[str]) -> list[str]:
        """The addresses that are not the person's, and the user ids that are written as names."""
        found = []
        for text in map(unescaped, texts):
            addresses = _ADDRESS.findall(text) if "@" in text else ()
            found += [one for one in addresses if squash(one) not in self._theirs]
            if self._plain_ids:
                written = (
                    word for word in _WORD.findall(text) if word == text or not word.islower()
                )
                found += [word for word in written if word.casefold() in self._plain_ids]
        return found


def _speakers(events: Iterable[Event]) -> set[str]:
    turns = (event.body for event in events if isinstance(event.body, TurnBody))
    return {turn.author for turn in turns if turn.author and turn.role not in _MACHINES}
