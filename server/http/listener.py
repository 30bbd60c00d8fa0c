"""The socket on 127.0.0.1, and the server that answers on it."""

import errno
import os
import re
import secrets
import socket
import threading
from collections.abc import Sequence
from urllib.parse import urlencode

import uvicorn

from ...ledger.base.errors import Conflict, InvalidInput
from ..core.service import Service
from ..mcp.tools import Tool
from .app import build_app

HOST = "127.0.0.1"


def configured_token() -> str | None:
    token = os.environ.get("TALLYBOOK_TOKEN", "").strip()
    if token and not re.fullmatch(r"[!-~]+", token):
        raise InvalidInput(
            "TALLYBOOK_TOKEN must fit in a header: use ASCII letters, digits and punctuation, "
            "with no spaces. Or unset it for a random one."
        )
    return token or None


class Listener:
    """It listens once it is made, so that a client may connect before it has started."""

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
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._ended = threading.Event()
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

    def start(self) -> None:
        """Answer on a thread that ends with the process."""
        self._thread.start()

    def wait(self) -> None:
        # On Windows, a wait with no timeout cannot be interrupted.
        while not self._ended.wait(1):
            pass

    def stop(self, seconds: float | None = None) -> bool:
        """Whether the requests under way finished in time."""
        self._server.should_exit = True
        return self._ended.wait(seconds)

    def _serve(self) -> None:
        try:
            with self._socket:
                self._server.run([self._socket])
        finally:
            self._ended.set()
