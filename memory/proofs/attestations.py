"""Attesting a fact: a verifier signs it, and a writer records the signature."""

from typing import Annotated, NotRequired, TypedDict

import msgspec

from ...ledger.base.errors import Conflict, InvalidInput
from ...ledger.crypto.keys import encode_base64
from ...ledger.event import Event
from ...ledger.kinds.attestations import AttestationBody
from ...ledger.kinds.records import FactBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.attestations import Attestations, is_signed, message
from ...projections.state.standing import moment_of, standing_of
from ..core import writing
from ..core.arguments import Actor, FilePath, Name, doc
from ..core.operation import operation
from ..core.results import Result
from ..records.facts import Fact, fact_at
from .verifiers import read_signer, require_trusted

FactId = Annotated[Name, doc("The id of the fact.")]
KeyFile = Annotated[FilePath, doc("The file that holds the verifier's private key.")]
Reference = Annotated[Name | None, doc("What the verifier checked, such as a CI run's URL.")]


class SignedFact(Result, frozen=True, kw_only=True):
    """A signature for `submit_attestation`. It tells nothing of the fact's key or value."""

    fact_id: str
    verifier: str
    reference: str | None
    signature: str


class Submission(TypedDict):
    """What `sign_fact` returned."""

    fact_id: Name
    verifier: Name
    reference: NotRequired[Name | None]
    signature: Name


@operation("read", local=True)
def sign_fact(
    snapshot: Snapshot, *, id: FactId, key_file: KeyFile, reference: Reference = None
) -> SignedFact:
    """Sign a fact as a verifier, without writing to the ledger.

    A writer passes the result to `submit_attestation`.
    """
    fact, _ = _holding_fact(snapshot, id)
    signer = read_signer(key_file)
    signature = encode_base64(signer.sign(message(fact, reference or "")))
    return SignedFact(
        fact_id=id, verifier=signer.key_text, reference=reference, signature=signature
    )


@operation("write")
def submit_attestation(
    transaction: Transaction,
    *,
    attestation: Annotated[Submission, doc("What `sign_fact` returned, as a JSON object.")],
    actor: Actor = None,
) -> Fact:
    """Record a trusted verifier's signature, which makes its fact verified.

    Call it when a verifier hands you a signed attestation. Submitting one again writes nothing.
    """
    fact, fact_body = _holding_fact(transaction, attestation["fact_id"])
    require_trusted(transaction, attestation["verifier"])
    body = AttestationBody(
        about=fact.id,
        verifier=attestation["verifier"],
        signature=attestation["signature"],
        reference=attestation.get("reference") or "",
        actor=actor,
        **writing.scope_of(fact_body),
    )
    if not is_signed(body, fact):
        raise InvalidInput(
            f"The signature does not match {fact.id} and this reference. Nothing was written. "
            "Submit exactly what `sign_fact` returned for this ledger."
        )
    earlier = (one.body for one in Attestations(transaction, transaction.size).valid_for(fact))
    if not any(
        isinstance(one, AttestationBody) and one.signature == body.signature for one in earlier
    ):
        writing.append(transaction, body)
    return fact_at(transaction, fact, moment_of(transaction))


@operation("write", local=True)
def attest(
    transaction: Transaction,
    *,
    id: FactId,
    key_file: KeyFile,
    reference: Reference = None,
    actor: Actor = None,
) -> Fact:
    """Sign a fact as a trusted verifier and record the signature, which makes the fact verified."""
    signed = sign_fact(transaction, id=id, key_file=key_file, reference=reference)
    return submit_attestation(transaction, attestation=msgspec.to_builtins(signed), actor=actor)


def _holding_fact(snapshot: Snapshot, record_id: str) -> tuple[Event, FactBody]:
    event, body = writing.surviving(snapshot, record_id, FactBody)
    state = standing_of(snapshot, event.header, moment_of(snapshot)).state
    if state not in ("live", "scheduled"):
        raise Conflict(f"{record_id} is {state}. Attest the fact that holds now: see `current`.")
    return event, body
