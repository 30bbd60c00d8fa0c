"""The bodies of attestations, and of the control events that say whose attestations count."""

from .base import Lasting
from .records import ABOUT, AboutBody


class VerifierBody(Lasting, frozen=True, kw_only=True):
    """From here on this key is trusted. The verifier's name is in the erasable `note`."""

    KIND = "verifier"

    key: str


class RevocationBody(Lasting, frozen=True, kw_only=True):
    """From here on nothing that this key signed counts, whenever it signed it."""

    KIND = "verifier_revocation"

    key: str


class AttestationBody(AboutBody, frozen=True, kw_only=True):
    """A verifier's Ed25519 signature, in base64, over a fact's event hash and the `reference`."""

    KIND = "attestation"
    TRAITS = ABOUT
    STRUCTURAL = AboutBody.STRUCTURAL | {"verifier", "signature"}

    verifier: str
    signature: str
    reference: str = ""

    def display_text(self) -> str:
        return f"attested {self.about}" + (f": {self.reference}" if self.reference else "")


BODIES = (VerifierBody, RevocationBody, AttestationBody)
