"""Having an outside authority stamp the head."""

from base64 import b64encode
from datetime import datetime
from typing import Annotated
from urllib.parse import SplitResult, unquote, urlsplit

from ...ledger import anchor
from ...ledger.base import clock
from ...ledger.base.errors import Conflict, Error, InvalidInput
from ...ledger.crypto import stamps
from ...ledger.kinds.control import HeadRef
from ...ledger.kinds.timestamps import TimestampBody
from ...ledger.store import Store
from ..core import writing
from ..core.arguments import FilePath, Text, doc
from ..core.operation import operation
from ..core.results import Result

_TIMEOUT_SECONDS = 30
# An answer is a signature and a few certificates: about 6 KiB.
_MOST_BYTES = 256 << 10


class Timestamp(Result, frozen=True, kw_only=True):
    """The first `events` existed by that time. The signature was `verified` if a root was given."""

    id: str
    events: int
    existed_by: datetime
    authority: str
    verified: bool
    warnings: list[str]


@operation("write", local=True)
def timestamp(
    store: Store,
    *,
    url: Annotated[Text, doc("The address of an RFC 3161 timestamp authority.")],
    tsa_root: Annotated[
        FilePath | None, doc("Its root certificate (PEM). An answer that fails it is not recorded.")
    ] = None,
) -> Timestamp:
    """Have an outside authority stamp the head, and record its answer. Only a hash is sent.

    `verify` and `check-proof`, given the authority's root, then show by when events existed.
    """
    from ...audit.evidence.inputs import read_roots

    writing.refuse_in_batch(store, "timestamp")
    address, roots = checked_url(url), read_roots(tsa_root)
    if store.read_only:
        raise Conflict("This book was opened read-only, so a stamp could not be recorded.")
    with store.read() as snapshot:
        head = snapshot.head.checkpoint
    # No lock is held while the authority is asked, so others go on writing.
    request = stamps.request_for(head.signed_text)
    response = _ask(address, request.as_bytes())
    try:
        stamp = stamps.answering(request, response)
        if roots:
            stamps.verified(response, head.signed_text, roots)
    except stamps.BadStamp as cause:
        raise _failure(address, f"was asked for a timestamp and gave {cause}") from None
    with store.write() as transaction:
        if anchor.divergence(transaction.head, HeadRef(head.ledger_id, head.size, head.root)):
            raise Conflict("The ledger was replaced while it was being stamped. Try again.")
        event = transaction.append(TimestampBody(size=head.size, root=head.root, response=response))
    warnings = []
    if not stamp.earliest_after <= event.header.written_at <= stamp.latest_before:
        warnings.append(
            f"This computer's clock says {clock.to_text(event.header.written_at)}, and the "
            f"authority's says {clock.to_text(stamp.time)}. Put the clock right: "
            "`verify --tsa-root` fails on recorded times that contradict a stamp."
        )
    return Timestamp(
        id=event.id,
        events=head.size,
        existed_by=clock.to_datetime(stamp.existed_by),
        authority=stamp.authority,
        verified=bool(roots),
        warnings=warnings,
    )


def checked_url(url: str) -> SplitResult:
    try:
        address = urlsplit(url.strip())
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return address
    except ValueError:
        pass
    raise InvalidInput("The authority's address must be a URL that begins http:// or https://.")


def _ask(address: SplitResult, query: bytes) -> bytes:
    from http.client import HTTPException
    from urllib import request

    headers = {"Content-Type": "application/timestamp-query", "User-Agent": "tallybook"}
    login, _, place = address.netloc.rpartition("@")
    if login:
        headers["Authorization"] = f"Basic {b64encode(unquote(login).encode()).decode()}"
    # With no handler for redirects, the password goes to this address alone.
    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    try:
        post = request.Request(address._replace(netloc=place).geturl(), query, headers)
        with opener.open(post, timeout=_TIMEOUT_SECONDS) as reply:
            if reply.status != 200:
                raise _failure(address, f"answered with HTTP status {reply.status}")
            return bytes(reply.read(_MOST_BYTES))
    except (OSError, HTTPException, ValueError) as cause:
        raise _failure(address, f"did not answer ({getattr(cause, 'reason', cause)})") from None


def _failure(address: SplitResult, what: str) -> Error:
    """It names only the host, since the rest of an address may hold a password or a key."""
    return Error(f"The authority at {address.hostname} {what}. Nothing was recorded.")
