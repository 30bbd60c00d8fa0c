"""Which facts are verified. Nothing is stored: each signature is checked whenever it is read."""

from ...ledger.base.errors import InvalidInput, misplaced
from ...ledger.controls import Controls
from ...ledger.crypto.keys import VerifierKey, decode_base64
from ...ledger.event import Event
from ...ledger.kinds.attestations import AttestationBody, RevocationBody, VerifierBody
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ..tables import links

# Every verifier's key bears this name, because a control event may hold no user text.
KEY_NAME = "tallybook-verifier"


def message(fact: Event, reference: str) -> bytes:
    """What a verifier signs. The hash covers the ledger, the times and the salted content."""
    return f"tallybook attestation v1\n{fact.id}\n{fact.hash.hex()}\n{reference}".encode()


def is_signed(attestation: AttestationBody, fact: Event) -> bool:
    try:
        key, signature = (
            VerifierKey.parse(attestation.verifier),
            decode_base64(attestation.signature),
        )
    except (InvalidInput, ValueError):
        return False
    is_fact = fact.header.kind == FactBody.KIND
    return is_fact and key.verifies(signature, message(fact, attestation.reference))


def trusted_keys(controls: Controls, known: int) -> dict[str, Event]:
    """The keys trusted after the first `known` events, each with the event that says so."""
    trusted = {}
    for event in controls.others:
        if isinstance(event.body, VerifierBody) and event.seq <= known:
            trusted[event.body.key] = event
        elif isinstance(event.body, RevocationBody) and event.seq <= known:
            trusted.pop(event.body.key, None)
    return trusted


class Attestations:
    """As known after the first `known` events."""

    def __init__(self, snapshot: Snapshot, known: int) -> None:
        self._snapshot = snapshot
        self._known = known
        self._trusted = trusted_keys(snapshot.controls, known)

    def valid_for(self, fact: Event) -> list[Event]:
        if not self._trusted:
            return []
        valid = []
        for seq in links.sources(self._snapshot.db, fact.seq, "about"):
            event = self._snapshot.event(seq)
            if isinstance(body := event.body, AttestationBody) and seq <= self._known:
                if body.about != fact.id:
                    raise misplaced(event.id)
                if self._counts(seq, body.verifier) and is_signed(body, fact):
                    valid.append(event)
        return valid

    def _counts(self, seq: int, key: str) -> bool:
        """Trusting a revoked key again does not bring back what it signed before."""
        return key in self._trusted and self._trusted[key].seq < seq
