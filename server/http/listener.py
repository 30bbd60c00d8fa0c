"""The socket on 127.0.0.1, and the server that answers on it."""

import errno
import os
import re
import secrets
import socket
from collections.abc import Sequence
from urllib.parse import urlencode

import uvicorn

from ...ledger.errors import Conflict, InvalidInput
from ..service import Service
from ..tools import Tool
from .app import build_app

HOST = "127.0.0.1"
_SECONDS_TO_FINISH = 2


def configured_token() -> str | None:
    token = os.environ.get("TALLYBOOK_TOKEN", "").strip()
    if token and not re.fullmatch(r"[!-~]+", token):
        raise InvalidInput(
            "TALLYBOOK_TOKEN must fit in a header: use ASCII letters, digits and punctuation, "
            "with no spaces. Or unset it for a random one."
        )
    return token or None


class Listener:
    """It listens from the start, so that a client may connect before `serve` is under way."""

    def __init__(
        self, service: Service, port: int = 0, token: str | None = None, tools: Sequence[Tool] = ()
    ) -> None:
        self._is_token_given = token is not None
        self.token = token or secrets.token_urlsafe(32)
        config = uvicorn.Config(
            build_app(service, self.token, tools),
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        self._server = uvicorn.Server(config)
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as cause:
            why = "is in use" if cause.errno == errno.EADDRINUSE else "cannot be opened"
            raise Conflict(
                f"Port {port} {why}. Choose another with --port, or any free one with --port 0."
            ) from None
        # Connections inherit it. Without it, each reply on a kept connection waits for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{HOST}:{self._socket.getsockname()[1]}"

    def viewer_url(self, view: str = "audit", **parameters: object) -> str:
        """A token that the user chose outlives this server, so it is never put in an address."""
        given = parameters | {"token": None if self._is_token_given else self.token}
        query = urlencode({name: value for name, value in given.items() if value is not None})
        return f"{self.url}/#/{view}?{query}".removesuffix("?")

    def serve(self) -> None:
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
