"""What the control events add up to: the ledger's identity, its keys and its erasures.

Every header links to the latest earlier control event, so all of them can be reached, proved,
from the head. Nothing here comes from a projection.
"""

import re
from collections.abc import Iterable
from typing import TypeVar

from .base.errors import InvalidInput, tampered
from .crypto.checkpoint import origin_of
from .crypto.keys import VerifierKey
from .event import Event
from .kinds.base import Body
from .kinds.control import CompletionBody, ErasureBody, GenesisBody, KeyBody

B = TypeVar("B", bound=Body)


def endorsement_message(key: str, *, retires_endorser: bool, after: bytes) -> bytes:
    """`after` is the previous control event's hash, so an endorsement cannot be used again."""
    action = "rotate" if retires_endorser else "enrol"
    return f"tallybook key v1\n{action}\n{key}\n{after.hex()}\n".encode()


class Controls:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.ledger_id = ""
        self.active_keys: dict[str, VerifierKey] = {}
        self.all_keys: dict[str, VerifierKey] = {}
        # The seq of each erased event, with the seq of the erasure that named it.
        self.erased: dict[int, int] = {}
        self.unfinished: dict[int, Event] = {}
        self.completions: dict[int, Event] = {}

    @property
    def latest(self) -> int | None:
        return self.events[-1].seq if self.events else None

    def of_kind(self, body_type: type[B]) -> list[tuple[Event, B]]:
        return [(event, event.body) for event in self.events if isinstance(event.body, body_type)]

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
            setattr(copy, name, value if isinstance(value, str) else value.copy())
        for event in events:
            copy._add(event)
        return copy

    def _add(self, event: Event) -> None:
        body = event.body
        if isinstance(body, GenesisBody) != (event.seq == 1) or not (self.events or event.seq == 1):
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
            self.erased.update(dict.fromkeys(event.header.linked("erases"), event.seq))
            self.unfinished[event.seq] = event
        elif isinstance(body, CompletionBody):
            for seq in event.header.linked("completes"):
                self.unfinished.pop(seq, None)
                self.completions[seq] = event
        self.events.append(event)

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
            body.key, retires_endorser=body.retires_endorser, after=self.events[-1].hash
        )
        if endorser is None or not endorser.verifies(body.endorsement or b"", message):
            raise tampered(f"The endorsement in {event.id} is not valid")
        if body.retires_endorser:
            del self.active_keys[str(endorser)]
