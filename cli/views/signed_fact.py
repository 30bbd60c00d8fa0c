"""A signature is for passing on, so it is printed as `submit-attestation` reads it."""

from ...memory.proofs.attestations import SignedFact
from ..output.terminal import as_json


def render(signed: SignedFact) -> str:
    return as_json(signed)
