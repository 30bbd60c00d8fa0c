"""Turning a named token into a caller, and recording what such a caller takes away."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ...exchange.exports import recording
from ...ledger.base import caller
from ...ledger.base.bounds import Bounds
from ...ledger.base.errors import Conflict, Error, IntegrityError, NotFound
from ...ledger.kinds.base import Control
from ...ledger.kinds.records import NoteBody
from ...ledger.snapshot import Snapshot
from ...memory.compliance import tokens
from ...memory.compliance.tokens import Token
from ...memory.core import writing
from ...pool import BookPool
from ...projections.tables.catalog import open_store


class Unauthorized(Error):
    """The token is missing or wrong."""


_ENDED = {
    "expired": "This token has expired.",
    "revoked": "This token was revoked.",
    "erased": "This token ended when its name was erased.",
}


class Gate:
    """Nothing is cached, so a revocation by any process counts from the next call on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # Its own, because a masked server's books would mask a token's name and scope.
        self._books = BookPool(path, read_only=True)

    def close(self) -> None:
        self._books.close()

    def admit(self, secret: str, surface: str) -> caller.Caller:
        token = self._active(lambda snapshot: tokens.token_for(snapshot, secret))
        within = Bounds(project=token.project, user=token.user)
        bearer = caller.Bearer(token.id, str(token.name), token.role)
        return caller.Caller(surface, within=within if within.fixed() else None, token=bearer)

    def require_still_active(self, bearer: caller.Bearer) -> None:
        """A call may have waited for its turn, and a session on stdio lasts for hours."""
        self._active(lambda snapshot: tokens.token_with_id(snapshot, bearer.id))

    def has_tokens(self) -> bool:
        with self._books.borrow() as book, book._store.read() as snapshot:
            return tokens.has_active_token(snapshot)

    def record(self, body: Control) -> None:
        """In the calling token's name, even on a read-only server. No record means no answer."""
        with closing(open_store(self._path, create=False)) as store:
            with store.read() as snapshot:
                if not recording.holds_key(store, snapshot):
                    raise Conflict(
                        "This request has to be recorded, and the server's home holds no key for "
                        "the ledger. Have its operator enrol one."
                    )
            with store.write() as transaction:
                transaction.append(body, links=writing.append_note(transaction, NoteBody()))

    def _active(self, find: Callable[[Snapshot], Token | None]) -> Token:
        try:
            with self._books.borrow() as book, book._store.read() as snapshot:
                token = find(snapshot)
        except NotFound:
            # A client must not give up a good token because the file is away.
            raise NotFound(
                "The server's ledger is missing, so no token can be checked. Tell its operator."
            ) from None
        except Error as cause:
            # Nobody is known yet, so the cause, which names files and events, is withheld.
            kind = IntegrityError if isinstance(cause, IntegrityError) else Error
            raise kind(
                "The ledger cannot be read, so no token can be checked. Have its operator run "
                "`tallybook verify`."
            ) from None
        if token is None:
            raise Unauthorized("This ledger has no such token. `tallybook create-token` makes one.")
        if token.state != "active":
            raise Unauthorized(f"{_ENDED[token.state]} Ask for a new one.")
        return token


def client_in_environment(path: Path) -> caller.Caller:
    """Whoever started a server on stdio. Only a named token in TALLYBOOK_TOKEN counts here."""
    secret = os.environ.get("TALLYBOOK_TOKEN", "").strip()
    if not tokens.is_named_token(secret):
        return caller.Caller("mcp")
    with closing(Gate(path)) as gate:
        return gate.admit(secret, "mcp")
