"""What every request passes before any route sees it: host, origin, token and size."""

import hmac
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...ledger.base.errors import Error
from ...ledger.base.limits import MAX_REQUEST_BYTES
from .failures import Forbidden, TooLarge, Unauthorized, as_response

# Any port, so that a forwarded one works. A rebound DNS name never matches.
_LOCAL_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE)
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
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            _require_local(request.headers)
            if not _PUBLIC.fullmatch(scope["path"]):
                self._require_token(request.headers)
            unread: list[Message] = [{"type": "http.request", "body": await _body_of(request)}]
        except Error as cause:
            return await as_response(cause)(scope, receive, send_guarded)
        except ClientDisconnect:
            return None

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_guarded)

    def _require_token(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode("latin-1"), self._token)
        if scheme.lower() != "bearer" or not is_right:
            raise Unauthorized(
                "Send the header `Authorization: Bearer TOKEN`. The token is TALLYBOOK_TOKEN, or "
                "else the one in the address that `tallybook serve` printed."
            )


def _require_local(headers: Headers) -> None:
    host = headers.get("host", "")
    if not _LOCAL_HOST.fullmatch(host):
        raise Forbidden("This server answers only as 127.0.0.1 or localhost. Use one of those.")
    if any(origin.lower() != f"http://{host.lower()}" for origin in headers.getlist("origin")):
        raise Forbidden("A page from another origin may not call this server.")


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
