"""The bodies of a server's named tokens, and of the access requests that they make."""

from typing import Literal

from .base import Lasting

TokenRole = Literal["reader", "writer", "auditor", "officer"]


class TokenBody(Lasting, frozen=True, kw_only=True):
    """`digest` is the SHA-256 of the token, which is random and so cannot be guessed from it.

    Its name and scope are the user's text, so they stand in the note that its `terms` link names.
    """

    KIND = "token"
    NEEDS_TERMS = True

    digest: bytes
    # Not a `TokenRole`, so that a later version's role is refused here and is not called damage.
    role: str
    expires_at: int | None = None


class TokenRevocationBody(Lasting, frozen=True, kw_only=True):
    """Ends the tokens that its header `revokes`."""

    KIND = "token_revocation"


class AccessRequestBody(Lasting, frozen=True, kw_only=True):
    """A token was given `records` of a person's records. Its note says which token.

    The person is not named, since that would outlive their erasure. The first `ids` lead to them.
    """

    KIND = "access_request"

    records: int
    ids: tuple[str, ...] = ()


BODIES = (TokenBody, TokenRevocationBody, AccessRequestBody)
