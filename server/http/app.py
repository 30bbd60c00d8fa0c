"""The routes."""

from collections.abc import Awaitable, Callable, Sequence
from difflib import get_close_matches
from functools import cached_property, partial
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...audit.reports import plain_words
from ...ledger.base import caller, clock, staleness
from ...ledger.base.errors import Error, InvalidInput, NotFound, OutOfScope
from ...ledger.base.limits import MAX_REQUEST_BYTES
from ...ledger.base.version import VERSION
from ...ledger.kinds import BODIES
from ...ledger.kinds.exports import ExportBody
from ...memory.core.operation import Operation
from ...memory.graph.overview import NODE_KINDS
from ...memory.proofs import receipt_page
from ...operations import OPERATIONS
from ...shapes import parse_json
from ..core.access import SERVED
from ..core.service import Service
from ..mcp.screening import screened
from ..mcp.server import build_server
from ..mcp.tools import Tool
from ..sources.settings import Settings
from ..viewer import graph_page
from ..viewer.pulse import Pulse
from . import metrics, openapi, settings_routes
from .address import Address
from .failures import Forbidden, WrongMethod, as_json, as_response
from .guard import Guard

Handler = Callable[["_Routes", Request], Awaitable[Response]]

_JSON = "application/json"
# The system's own table cannot be trusted: on Windows it may call a script plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def build_app(
    service: Service, token: str | None, tools: Sequence[Tool], address: Address, settings: Settings
) -> ASGIApp:
    """`tools` are what `/mcp` offers."""
    mcp = StreamableHTTPSessionManager(
        build_server(service, tools),
        stateless=True,
        json_response=True,
        max_request_body_size=MAX_REQUEST_BYTES,
    )
    routes, over_mcp = _Routes(service, settings), _McpRoute(mcp.handle_request)
    app = Starlette(
        routes=[
            Route(path, _answering(routes, one) if one else over_mcp, methods=[method])
            for (method, path), one in ROUTES.items()
        ],
        exception_handlers={HTTPException: _no_route},
        lifespan=lambda _: mcp.run(),
    )
    app.router.redirect_slashes = False
    return routes.counts.around(Guard(app, service, token, address))


class _Routes:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._service, self._settings = service, settings
        self._pulse = Pulse(service)
        served = [f"/api/{one.name}" for one in service.access.operations()]
        self.counts = metrics.Metrics({*served, "/mcp", "/health", "/metrics"})
        files = (one for one in graph_page.STATIC.rglob("*") if one.suffix in _MEDIA_TYPES)
        self._files = {one.relative_to(graph_page.STATIC).as_posix(): one for one in files}

    async def static_file(self, request: Request) -> Response:
        file = self._files.get(request.path_params.get("name", "index.html"))
        if file is None:
            raise NotFound("The viewer has no such file.")
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    async def health(self, request: Request) -> Response:
        return as_json({"status": "ok"})

    @cached_property
    def _document(self) -> dict[str, Any]:
        return openapi.document(self._service.access)

    async def openapi(self, request: Request) -> Response:
        return as_json(self._document)

    async def metrics(self, request: Request) -> Response:
        self._require_whole_ledger()
        try:
            info = await self._service.call(OPERATIONS["store_info"], {})
        except Error:
            info = None
        return Response(self.counts.text(info), media_type=metrics.CONTENT_TYPE)

    async def about(self, request: Request) -> Response:
        """What the viewer needs before it reads the ledger, which may be damaged."""
        words = {
            "checks": {name: check._asdict() for name, check in plain_words.CHECKS.items()},
            "statuses": plain_words.STATUSES,
            "verdicts": plain_words.VERDICTS,
            "states": plain_words.STATES,
            "never_checked": plain_words.NEVER_CHECKED,
        }
        return as_json(
            {
                "version": VERSION,
                "ledger": self._service.ledger_name,
                "masked": self._service.is_masked,
                "kinds": sorted(BODIES),
                "node_kinds": NODE_KINDS,
                "plain_words": words,
                **settings_routes.about(self._service, self._settings),
            }
        )

    async def pulse(self, request: Request) -> Response:
        return as_json(await self._service.in_worker("lookup", self._pulse.take))

    async def sources(self, request: Request) -> Response:
        read = partial(settings_routes.sources, self._service)
        return as_json(await self._service.in_worker("lookup", read))

    async def outside_recall(self, request: Request) -> Response:
        given = self._service, self._settings, await _arguments(request)
        # In the slow lane, since it waits for another program.
        ask = partial(settings_routes.outside_recall, *given)
        return as_json(await self._service.in_worker("audit", ask))

    async def graph_page(self, request: Request) -> Response:
        arguments = await _arguments(request)
        if caller.current().token:
            # Recorded before it is read, so that no erasure can come between and not list it.
            await self._service.call(OPERATIONS["graph"], arguments | {"max_nodes": 1})
            export = ExportBody(format="graph-html", masked=self._service.is_masked)
            await self._service.in_worker("write", lambda: self._service.gate.record(export))
        page = await self._service.in_worker(
            "lookup", lambda: graph_page.render(self._service, arguments)
        )
        return Response(page, media_type="text/html")

    async def receipt_page(self, request: Request) -> Response:
        proof = await self._service.call(OPERATIONS["prove"], await _arguments(request))
        head = await self._service.call(OPERATIONS["checkpoint"], {})
        page = await self._service.in_worker("lookup", lambda: receipt_page.page(proof, head.key))
        return Response(page, media_type="text/html")

    async def operation(self, request: Request) -> Response:
        operation = self._allowed(request.path_params["name"])
        arguments = await _arguments(request)
        result = await self._service.call(operation, arguments)
        # Browsers mark the viewer's requests so. What a person looks up, no agent was shown.
        if request.headers.get("sec-fetch-site") != "same-origin":
            self._service.gave(operation, arguments, result)
        return as_json(result)

    def _require_whole_ledger(self) -> None:
        """For a route that counts across all scopes, and is no operation."""
        if within := self._service.client().within:
            raise OutOfScope(f"This route reaches beyond {within}, so it is not offered here.")

    def _allowed(self, name: str) -> Operation:
        access = self._service.access
        if (operation := SERVED.get(name)) is None:
            close = get_close_matches(name[:60], [one.name for one in access.operations()], 1)
            advice = f"Did you mean `{close[0]}`?" if close else "/openapi.json lists them."
            raise NotFound(f"There is no such operation. {advice}")
        if refusal := access.refusal(name, operation.effect, local=operation.local):
            raise NotFound(refusal) if operation.local else Forbidden(refusal)
        return operation


ROUTES: dict[tuple[str, str], Handler | None] = {
    ("GET", "/"): _Routes.static_file,
    ("GET", "/static/{name:path}"): _Routes.static_file,
    ("GET", "/health"): _Routes.health,
    ("GET", "/openapi.json"): _Routes.openapi,
    ("GET", "/metrics"): _Routes.metrics,
    ("GET", "/about"): _Routes.about,
    ("GET", "/pulse"): _Routes.pulse,
    ("GET", "/sources"): _Routes.sources,
    ("POST", "/outside-recall"): _Routes.outside_recall,
    ("POST", "/graph.html"): _Routes.graph_page,
    ("POST", "/receipt.html"): _Routes.receipt_page,
    ("POST", "/api/{name}"): _Routes.operation,
    # The MCP library answers this one.
    ("POST", "/mcp"): None,
}


async def _arguments(request: Request) -> dict[str, Any]:
    body = (await request.body()).removeprefix(b"\xef\xbb\xbf")
    arguments = parse_json("The request's body", body.strip() or b"{}")
    if request.url.query or not isinstance(arguments, dict):
        raise InvalidInput('Send the arguments in the body, as one JSON object: {"key": "city"}.')
    return arguments


def _answering(routes: _Routes, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        try:
            with caller.acting_as(request.auth), staleness.listening() as stale:
                response = await handler(routes, request)
            if stale:
                response.headers["Tallybook-As-Of"] = clock.to_text(stale[0].as_of)
            return response
        except Exception as cause:
            return as_response(cause)

    return answer


class _McpRoute:
    """Starlette would take a bare function or method for a handler of requests."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, request = self._app, Request(scope, receive)
        unread: list[Message] = []
        # The SDK would refuse it in plain text.
        if not request.headers.get("content-type", "").lower().startswith(_JSON):
            app = as_response(InvalidInput(f"Send the header `Content-Type: {_JSON}`."))
        elif isinstance(text := screened(await request.body()), str):
            unread.append({"type": "http.request", "body": text.encode()})
        else:
            app = as_json(text.model_dump(exclude_unset=True), 400)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await app(scope, receive_again, send)


async def _no_route(request: Request, cause: Exception) -> Response:
    if not (isinstance(cause, HTTPException) and cause.headers):
        return as_response(NotFound("There is no such route. /openapi.json lists them."))
    response = as_response(WrongMethod(f"This route takes {cause.headers['Allow']}."))
    response.headers.update(cause.headers)
    return response
