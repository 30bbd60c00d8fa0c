"""RFC 3161 timestamps, as pure functions on bytes. The library is loaded only when one is used."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import msgspec

from ..base import clock
from ..base.errors import InvalidInput

if TYPE_CHECKING:
    from cryptography.x509 import Certificate
    from rfc3161_client import TimeStampRequest, TimeStampResponse


class BadStamp(Exception):
    """Its text says what the stamp is instead, as a phrase."""


class Stamp(msgspec.Struct, frozen=True):
    """`time` is the authority's, and `accuracy` how far it says that this may be off."""

    time: int
    accuracy: int
    authority: str

    @property
    def existed_by(self) -> int:
        return self.time + self.accuracy

    @property
    def latest_before(self) -> int:
        """The latest time that an honest clock gives to something that the stamp covers."""
        return self.time + self.accuracy + clock.DRIFT

    @property
    def earliest_after(self) -> int:
        """The earliest time that an honest clock gives to something that follows the stamp."""
        return self.time - self.accuracy - clock.DRIFT


def request_for(text: str) -> "TimeStampRequest":
    """It holds the text's SHA-256 and a random number, and nothing else."""
    from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

    return TimestampRequestBuilder(text.encode(), HashAlgorithm.SHA256).build()


def answering(request: "TimeStampRequest", response: bytes) -> Stamp:
    """What an answer says, if it answers this request. Its signature is not checked."""
    with _refusing():
        decoded = _granted(response)
        said, asked = decoded.tst_info.message_imprint, request.message_imprint
        if (said.message, decoded.tst_info.nonce) != (asked.message, request.nonce):
            raise BadStamp("the answer to another request")
        return _stamp(decoded)


def verified(response: bytes, text: str, roots: Sequence["Certificate"]) -> Stamp:
    """The stamp, if an authority under one of the roots signed it for this text."""
    from rfc3161_client import VerifierBuilder

    with _refusing():
        decoded = _granted(response)
        VerifierBuilder(roots=[*roots]).build().verify_message(decoded, text.encode())
        return _stamp(decoded)


def roots_in(pem: str) -> list["Certificate"]:
    from cryptography import x509

    try:
        return x509.load_pem_x509_certificates(pem.encode())
    except (ValueError, x509.InvalidVersion):
        raise InvalidInput(
            "`tsa_root` holds no certificate in PEM form. Get the authority's root certificate "
            "from the authority. `openssl x509 -inform der -in FILE` turns a binary one into PEM."
        ) from None


@contextmanager
def _refusing() -> Iterator[None]:
    from cryptography import x509
    from rfc3161_client import VerificationError

    try:
        yield
    except VerificationError as cause:
        # OpenSSL's own errors follow, with the names of its source files.
        reason = str(cause).partition(":")[0]
        raise BadStamp(f"one that does not verify under that root ({reason})") from None
    except (ValueError, OverflowError, x509.InvalidVersion, x509.DuplicateExtension):
        raise BadStamp("something that is not an RFC 3161 timestamp") from None


def _granted(response: bytes) -> "TimeStampResponse":
    from rfc3161_client import PKIStatus, decode_timestamp_response

    decoded = decode_timestamp_response(response)
    if decoded.status != PKIStatus.GRANTED:
        said = " ".join(decoded.status_string)[:200]
        raise BadStamp(f"a refusal (status {decoded.status}: {said!r})")
    return decoded


def _stamp(response: "TimeStampResponse") -> Stamp:
    from cryptography import x509

    info, signed = response.tst_info, response.signed_data
    signers = {(one.issuer, one.serial_number) for one in signed.signer_infos}
    certificates = map(x509.load_der_x509_certificate, signed.certificates)
    own = [one for one in certificates if (one.issuer, one.serial_number) in signers]
    if not own:
        raise BadStamp("one without its signer's certificate, which nobody could check")
    accuracy = 0
    if given := info.accuracy:
        accuracy = (given.seconds or 0) * clock.SECOND + (given.millis or 0) * 1000
        accuracy += given.micros or 0
    # Most authorities cut their time to whole seconds.
    accuracy = max(accuracy, clock.SECOND)
    return Stamp(clock.from_datetime(info.gen_time), accuracy, own[0].subject.rfc4514_string())
