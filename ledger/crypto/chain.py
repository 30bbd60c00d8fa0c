"""The BLAKE3 commitments and links. Pure functions on bytes."""

from collections.abc import Iterable, Sequence
from itertools import repeat

from blake3 import blake3

SALT_BYTES = 16
HASH_BYTES = 32
FIRST_PREVIOUS = bytes(HASH_BYTES)

BODY_DOMAIN = b"tallybook body v1\n"
EVENT_DOMAIN = b"tallybook event v1\n"
ORIGIN_DOMAIN = b"tallybook origin v1\n"


def commit_to(salt: bytes, body: bytes) -> bytes:
    return blake3(BODY_DOMAIN + salt + body).digest()


def opens(commitment: bytes, salt: bytes, body: bytes) -> bool:
    # Without the length check, bytes could be moved between the salt and the body.
    return len(salt) == SALT_BYTES and commit_to(salt, body) == commitment


def link(previous: bytes, commitment: bytes, header: bytes) -> bytes:
    """An event's hash. Only the last part varies in length, so the encoding is unambiguous."""
    return blake3(EVENT_DOMAIN + previous + commitment + header).digest()


class Linker:
    """`commit_to` and `link` for one writer. Resetting a hasher is twice as quick as making one."""

    def __init__(self) -> None:
        self._hasher = blake3()

    def hashes(
        self, previous: bytes, header: bytes, salt: bytes, body: bytes
    ) -> tuple[bytes, bytes]:
        """The commitment and the hash of the next event."""
        hasher = self._hasher
        hasher.reset()
        commitment = hasher.update(BODY_DOMAIN + salt + body).digest()
        hasher.reset()
        return commitment, hasher.update(EVENT_DOMAIN + previous + commitment + header).digest()


def all_open(
    commitments: tuple[bytes, ...], salts: Sequence[bytes], bodies: Iterable[bytes]
) -> bool:
    """`opens` for each. A salt or body that is not bytes raises `TypeError`."""
    are_salts_whole = {*map(len, salts)} <= {SALT_BYTES}
    return are_salts_whole and _digests(BODY_DOMAIN, salts, bodies) == commitments


def link_each(
    previous: Iterable[bytes], commitments: Iterable[bytes], headers: Iterable[bytes]
) -> tuple[bytes, ...]:
    return _digests(EVENT_DOMAIN, previous, commitments, headers)


def _digests(domain: bytes, *parts: Iterable[bytes]) -> tuple[bytes, ...]:
    hasher, digests = blake3(), []
    for data in map(b"".join, zip(repeat(domain), *parts)):
        digests.append(hasher.update(data).digest())
        hasher.reset()
    return tuple(digests)


def origin(ledger_id: str, namespace: str, place: str) -> str:
    """Name an idempotency key or a place in an imported source without storing it."""
    return blake3(ORIGIN_DOMAIN + f"{ledger_id}\n{namespace}\n{place}".encode()).hexdigest(16)
