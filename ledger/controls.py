"""What the control events add up to: the ledger's identity, its keys and its erasures.

Every header links to the latest earlier control event, so all of them can be reached, proved,
from the head. Nothing here comes from a projection. There may be thousands of erasures, so a
reader can pass over them by a completion's recap, and read them only when they are asked for.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from typing import TypeVar

from .base.errors import InvalidInput, tampered
from .crypto.checkpoint import origin_of
from .crypto.keys import VerifierKey
from .erased import Erasures
from .event import Event
from .kinds.base import Body
from .kinds.control import CompletionBody, ErasureBody, GenesisBody, KeyBody, Recap

B = TypeVar("B", bound=Body)


def endorsement_message(key: str, *, retires_endorser: bool, after: bytes) -> bytes:
    """`after` is the previous control event's hash, so an endorsement cannot be used again."""
    action = "rotate" if retires_endorser else "enrol"
    return f"tallybook key v1\n{action}\n{key}\n{after.hex()}\n".encode()


class Controls:
    def __init__(self) -> None:
        self.ledger_id = ""
        self.active_keys: dict[str, VerifierKey] = {}
        self.all_keys: dict[str, VerifierKey] = {}
        self.erasures = Erasures()
        self.unfinished: dict[int, Event] = {}
        # Every control event that is neither an erasure nor a completion.
        self.others: list[Event] = []
        # Those that were read, in order. The control event before each of `others` is among them.
        self.loaded: list[Event] = []
        self._completions: dict[int, Event] = {}
        # Set while some erasures have been passed over: it reads one control event, proved.
        self.read_passed_over: Callable[[int], Event] | None = None

    @staticmethod
    def passing_over(
        events: Iterable[Event], erasures: Erasures, read: Callable[[int], Event]
    ) -> "Controls":
        """`events` end with a recap, and `erasures` is what that recap fixes."""
        controls = Controls()
        for event in events:
            controls._add(event, checks_recap=False)
        controls.erasures, controls.unfinished, controls.read_passed_over = erasures, {}, read
        return controls

    @property
    def erased(self) -> dict[int, int]:
        """The seq of each erased event, with the seq of the erasure that named it."""
        return self.erasures.erased

    @property
    def events(self) -> list[Event]:
        """All of them. This reads every erasure, so prefer `of_kind` or `others`."""
        self._read_all()
        return self.loaded

    @property
    def completions(self) -> dict[int, Event]:
        """By the seq of the erasure. This reads them all; `Snapshot.completion_of` does not."""
        self._read_all()
        return self._completions

    @property
    def latest(self) -> int | None:
        return self.loaded[-1].seq if self.loaded else None

    def of_kind(self, body_type: type[B]) -> list[tuple[Event, B]]:
        is_erasing = issubclass(ErasureBody, body_type) or issubclass(CompletionBody, body_type)
        events = self.events if is_erasing else self.others
        return [(event, event.body) for event in events if isinstance(event.body, body_type)]

    def since(self, seq: int) -> list[Event]:
        """Those after a seq, which must not be older than the head that was loaded."""
        return self.loaded[bisect_right(self.loaded, seq, key=lambda event: event.seq) :]

    def before(self, other: Event) -> Event:
        """The control event before one of `others`."""
        return self.loaded[bisect_left(self.loaded, other.seq, key=lambda event: event.seq) - 1]

    def recap(self) -> Recap:
        return Recap(self.others[-1].seq, self.erasures.digest())

    def _read_all(self) -> None:
        if (read := self.read_passed_over) is None:
            return
        known, found = {event.seq: event for event in self.loaded}, [self.loaded[-1]]
        while (seq := found[-1].header.control) is not None:
            found.append(known.get(seq) or read(seq))
        whole = Controls().extended(reversed(found))
        self.loaded, self._completions = whole.loaded, whole._completions
        self.read_passed_over = None

    def endorsed_from(self, trusted: Iterable[str]) -> set[str]:
        """The trusted keys, and every key that they endorsed, directly or not."""
        keys = set(trusted)
        for _, body in self.of_kind(KeyBody):
            if body.endorsed_by in keys:
                keys.add(body.key)
        return keys

    def extended(self, events: Iterable[Event]) -> "Controls":
        """A copy with more events, so that a rolled-back commit leaves this one as it was."""
        copy = Controls()
        for name, value in vars(self).items():
            setattr(copy, name, value.copy() if hasattr(value, "copy") else value)
        for event in events:
            copy._add(event)
        return copy

    def _add(self, event: Event, *, checks_recap: bool = True) -> None:
        body = event.body
        if isinstance(body, GenesisBody) != (event.seq == 1) or not (self.loaded or event.seq == 1):
            raise tampered("The ledger does not begin with exactly one genesis event")
        if isinstance(body, GenesisBody):
            # The id becomes part of a file name in the home.
            if not re.fullmatch("[0-9a-f]{32}", body.ledger_id):
                raise tampered("The ledger's id is malformed")
            self.ledger_id = body.ledger_id
            self._add_key(event, body.key)
        elif isinstance(body, KeyBody):
            self._check_endorsement(event, body)
            self._add_key(event, body.key)
        elif isinstance(body, ErasureBody):
            self.erasures.add(event.seq, event.header.links)
            self.unfinished[event.seq] = event
        elif isinstance(body, CompletionBody):
            for seq in event.header.linked("completes"):
                self.unfinished.pop(seq, None)
                self._completions[seq] = event
            if checks_recap and body.recap and (self.unfinished or body.recap != self.recap()):
                raise tampered(f"The recap in {event.id} is not true of the events before it")
        if not isinstance(body, ErasureBody | CompletionBody):
            self.others.append(event)
        self.loaded.append(event)

    def _add_key(self, event: Event, text: str) -> None:
        try:
            key = VerifierKey.parse(text)
        except InvalidInput:
            raise tampered(f"The key in {event.id} is malformed") from None
        if key.name != origin_of(self.ledger_id) or str(key) != text:
            raise tampered(f"The key in {event.id} belongs to another ledger")
        if text in self.all_keys and text not in self.active_keys:
            raise tampered(f"{event.id} brings back a retired key")
        self.active_keys[text] = self.all_keys[text] = key

    def _check_endorsement(self, event: Event, body: KeyBody) -> None:
        if body.endorsed_by is None and not body.retires_endorser:
            return
        endorser = self.active_keys.get(body.endorsed_by or "")
        message = endorsement_message(
            body.key, retires_endorser=body.retires_endorser, after=self.loaded[-1].hash
        )
        if endorser is None or not endorser.verifies(body.endorsement or b"", message):
            raise tampered(f"The endorsement in {event.id} is not valid")
        if body.retires_endorser:
            del self.active_keys[str(endorser)]
