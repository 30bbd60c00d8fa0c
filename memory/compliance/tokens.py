"""Named tokens: creating, listing and revoking them, and finding the one that a client sent."""

import hashlib
import hmac
import secrets
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Annotated, Literal

from msgspec.structs import asdict

from ...ledger.base import clock
from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.event import Event
from ...ledger.kinds.records import NoteBody
from ...ledger.kinds.tokens import TokenBody, TokenRevocationBody, TokenRole
from ...ledger.remembered import original_of
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...text.due_dates import read_delay
from ..core.arguments import Actor, Limit, Name, Offset, Reason, Time, doc
from ..core.operation import operation
from ..core.results import Page, Result, page
from ..core.writing import append_note
from .holds import terms_of

# The prefix lets a secret scanner, and a server, tell a named token from any other text.
_PREFIX = "tbk_"


class Token(Result, frozen=True, kw_only=True):
    """`id` is the `token_id` on what it wrote. One whose name was `erased` no longer works."""

    id: str
    name: str | None
    role: str
    state: Literal["active", "expired", "revoked", "erased"]
    user: str | None
    project: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class NewToken(Token, frozen=True, kw_only=True):
    """`token` is given this once. The ledger keeps only its hash."""

    token: str


@operation("write", local=True)
def create_token(
    transaction: Transaction,
    *,
    name: Annotated[Name, doc("Who holds it. Its writes have this as their actor.")],
    role: Annotated[TokenRole, doc("What it may do besides reading.")],
    user: Annotated[Name | None, doc("Keep it to this user's records.")] = None,
    project: Annotated[Name | None, doc("Keep it to this project.")] = None,
    expires: Annotated[
        Time | None, doc('When it ends: a time (ISO 8601) or a delay, such as "90 days".')
    ] = None,
    reason: Reason = None,
    actor: Actor = None,
) -> NewToken:
    """Create a token for a server's client, with a name, a role and optionally a scope."""
    if name != name.strip() or not name.isprintable():
        raise InvalidInput("A token's `name` must be printable, with no space at either end.")
    for one in _tokens(transaction):
        if (one.state, one.name, one.role) == ("active", name, role):
            raise Conflict(
                f"A {role} token has this name: {one.id}. Revoke it, or choose another name."
            )
    secret = _PREFIX + secrets.token_hex(32)
    ends = None if expires is None else _expiry(expires, transaction.now)
    terms = {"name": name, "user": user, "project": project}
    details = {field: value for field, value in terms.items() if value is not None}
    links = {"terms": [transaction.append(NoteBody(details=details)).seq]}
    links |= append_note(transaction, NoteBody(actor=actor, reason=reason))
    body = TokenBody(digest=_digest(secret), role=role, expires_at=ends)
    event = transaction.append(body, links=links)
    return NewToken(token=secret, **asdict(_shown(transaction, event, body, None)))


@operation("write", local=True)
def revoke_token(
    transaction: Transaction,
    *,
    name: Annotated[Name, doc("A name, for all of its tokens, or one token's id, or the token.")],
    reason: Reason = None,
    actor: Actor = None,
) -> Page[Token]:
    """Revoke a token. Running servers refuse its next call, and no restore brings it back."""
    every = list(_tokens(transaction))
    held = token_for(transaction, name.strip())
    named = {one.id for one in every if one.id == name or one == held}
    named = named or {one.id for one in every if one.name == name}
    if not named:
        raise NotFound("No token has that name or id. `tokens` lists them.")
    ended = _revocations(transaction)
    events = (event for event, _ in transaction.controls.of_kind(TokenBody))
    if seqs := [one.seq for one in events if original_of(one).id in named and one.seq not in ended]:
        note = append_note(transaction, NoteBody(actor=actor, reason=reason))
        transaction.append(TokenRevocationBody(), links={"revokes": seqs} | note)
    return page([one for one in _tokens(transaction) if one.id in named], len(named), 0)


@operation("read", local=True)
def tokens(snapshot: Snapshot, *, limit: Limit = 100, offset: Offset = 0) -> Page[Token]:
    """List the named tokens, oldest first, with those that have ended."""
    found = list(_tokens(snapshot))
    return page(found[offset:][:limit], len(found), offset)


def is_named_token(text: str) -> bool:
    """One that was cut short counts too, so that it is refused and not taken for something else."""
    return text.startswith(_PREFIX)


def token_for(snapshot: Snapshot, secret: str) -> Token | None:
    """In any state. Only proved events count, so no edit of a table can add or revive one."""
    if not is_named_token(secret):
        return None
    digest = _digest(secret)
    return _first(snapshot, lambda _, body: hmac.compare_digest(body.digest, digest))


def token_with_id(snapshot: Snapshot, token_id: str) -> Token | None:
    return _first(snapshot, lambda event, _: original_of(event).id == token_id)


def has_active_token(snapshot: Snapshot) -> bool:
    return any(one.state == "active" for one in _tokens(snapshot))


def _first(snapshot: Snapshot, matches: Callable[[Event, TokenBody], bool]) -> Token | None:
    for event, body in snapshot.controls.of_kind(TokenBody):
        if matches(event, body):
            return _shown(snapshot, event, body, _revocations(snapshot).get(event.seq))
    return None


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _expiry(expires: Time, now: int) -> int:
    try:
        ends = clock.parse("expires", expires)
    except InvalidInput:
        if str(expires).strip().isdecimal():
            raise InvalidInput('`expires` needs a unit, as in "90 days" or "12 hours".') from None
        ends = clock.from_datetime(read_delay("expires", str(expires), clock.to_datetime(now)))
    if ends <= now:
        raise InvalidInput("`expires` has already passed, so the token would never work.")
    return ends


def _revocations(snapshot: Snapshot) -> dict[int, Event]:
    """By the token's seq."""
    events = (event for event, _ in snapshot.controls.of_kind(TokenRevocationBody))
    return {seq: event for event in events for seq in event.header.linked("revokes")}


def _tokens(snapshot: Snapshot) -> Iterator[Token]:
    ended = _revocations(snapshot)
    for event, body in snapshot.controls.of_kind(TokenBody):
        yield _shown(snapshot, event, body, ended.get(event.seq))


def _shown(snapshot: Snapshot, event: Event, body: TokenBody, revocation: Event | None) -> Token:
    terms, original = terms_of(snapshot, event), original_of(event)
    is_over = body.expires_at is not None and body.expires_at <= snapshot.now
    return Token(
        id=original.id,
        name=terms.get("name"),
        role=body.role,
        state="revoked"
        if revocation
        else "erased"
        if not terms
        else "expired"
        if is_over
        else "active",
        user=terms.get("user"),
        project=terms.get("project"),
        created_at=clock.to_datetime(original.at),
        expires_at=clock.to_optional_datetime(body.expires_at),
        revoked_at=clock.to_datetime(original_of(revocation).at) if revocation else None,
    )
