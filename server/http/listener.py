"""The socket, and the server that answers on it."""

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
from ...memory.compliance.tokens import is_named_token
from ..core.service import Service
from ..mcp.tools import Tool
from ..sources.settings import Settings
from .address import HOST, Address
from .app import build_app


def configured_token() -> str | None:
    token = os.environ.get("TALLYBOOK_TOKEN", "").strip()
    if token and not re.fullmatch(r"[!-~]+", token):
        raise InvalidInput(
            "TALLYBOOK_TOKEN must fit in a header: use ASCII letters, digits and punctuation, "
            "with no spaces. Or unset it for a random one."
        )
    # A named token may be exported for a client's sake. It must not come to open everything.
    return None if is_named_token(token) else token or None


class Listener:
    """It listens once it is made, so that a client may connect before it has started."""

    def __init__(
        self,
        service: Service,
        port: int = 0,
        token: str | None = None,
        tools: Sequence[Tool] = (),
        address: Address | None = None,
        settings: Settings | None = None,
    ) -> None:
        self._is_token_given = token is not None
        address = address or Address()
        if address.is_shared and not service.gate.has_tokens():
            raise Conflict(
                "With --host or --proxy only named tokens are accepted, and this ledger has none "
                "that works. Make one with `tallybook create-token`."
            )
        self.token = None if address.is_shared else token or secrets.token_urlsafe(32)
        config = uvicorn.Config(
            build_app(service, self.token, tools, address, settings or Settings()),
            ssl_certfile=address.cert,
            ssl_keyfile=address.key,
            # With none at all, OpenSSL would stop to ask on the terminal.
            ssl_keyfile_password="none",
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
        )
        try:
            config.load()
        except OSError as cause:
            raise InvalidInput(
                f"--cert and --key cannot be used ({cause.strerror}). They must be PEM files of a "
                "certificate and its own unencrypted key."
            ) from None
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._ended = threading.Event()
        self._socket = _bound(HOST if address.host == "localhost" else address.host, port)
        # Connections inherit it. Without it, each reply on a kept connection waits for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = address.url(self._socket.getsockname()[1])
        # Where clients find it.
        self.public_url = (address.proxy or self.url).rstrip("/")

    def viewer_url(self, view: str = "audit", **parameters: object) -> str:
        """A token that the user chose outlives this server, so it is never put in an address."""
        given = parameters | {"token": None if self._is_token_given else self.token}
        query = urlencode({name: value for name, value in given.items() if value is not None})
        return f"{self.public_url}/#/{view}?{query}".removesuffix("?")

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


def _bound(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as cause:
        if (number := getattr(cause, "errno", None)) not in (errno.EADDRINUSE, errno.EACCES):
            raise InvalidInput(
                f"Cannot listen on {host!r}. Give an address of this computer."
            ) from None
        why = "is in use" if number == errno.EADDRINUSE else "cannot be opened"
        raise Conflict(
            f"Port {port} {why}. Choose another with --port, or any free one with --port 0."
        ) from None
