"""What every request passes before any route sees it: host, origin, token and size."""

import hmac
import re
from functools import partial

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...ledger.base.caller import Caller
from ...ledger.base.errors import Error
from ...ledger.base.limits import MAX_REQUEST_BYTES
from ...memory.compliance.tokens import is_named_token
from ..core.gate import Unauthorized
from ..core.service import Service
from .address import Address
from .failures import TooLarge, as_response

# These hold nothing of the ledger. Every other path needs the token, known or not.
_PUBLIC = re.compile(r"/(?:health|openapi\.json|static/.*)?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # A browser's cache is out of an erasure's reach.
    "Cache-Control": "no-store",
}


class Guard:
    """`token` is the one that opens everything, if there is one. Routes find who is calling in
    the request's `auth`."""

    def __init__(self, app: ASGIApp, service: Service, token: str | None, address: Address) -> None:
        self._app, self._service, self._token, self._address = app, service, token, address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            self._address.require_own_site(request.headers)
            is_public = _PUBLIC.fullmatch(scope["path"])
            scope["auth"] = Caller("http") if is_public else await self._caller(request.headers)
            unread: list[Message] = [{"type": "http.request", "body": await _body_of(request)}]
        except Error as cause:
            return await as_response(cause)(scope, receive, send_guarded)
        except ClientDisconnect:
            return None

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_guarded)

    async def _caller(self, headers: Headers) -> Caller:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        given = given.strip() if scheme.lower() == "bearer" else ""
        if is_named_token(given):
            admit = partial(self._service.gate.admit, given, "http")
            return await self._service.in_worker("lookup", admit)
        if self._token and hmac.compare_digest(given.encode("latin-1"), self._token.encode()):
            return Caller("http")
        which = (
            "TALLYBOOK_TOKEN, or else the one in the address that `tallybook serve` printed, or one"
            if self._token
            else "one"
        )
        raise Unauthorized(
            f"Send the header `Authorization: Bearer TOKEN`. The token is {which} from "
            "`tallybook create-token`."
        )


async def _body_of(request: Request) -> bytes:
    too_large = TooLarge(f"A request may hold {MAX_REQUEST_BYTES >> 20} MiB. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise too_large
    return bytes(body)
