"""Where a server listens, and what it takes to be reachable from other computers."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from ...ledger.base.errors import InvalidInput
from .failures import Forbidden

HOST = "127.0.0.1"
# Any port, so that a forwarded one works. A rebound DNS name never matches.
_LOCAL_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Address:
    """`proxy` is the https address at which a proxy in front offers this server."""

    host: str = HOST
    cert: str | None = None
    key: str | None = None
    proxy: str | None = None

    def __post_init__(self) -> None:
        if not self.host.strip():
            raise InvalidInput("--host is empty. Give an address, or leave it out.")
        if (self.cert is None) != (self.key is None):
            raise InvalidInput("TLS needs both --cert and --key.")
        if self.proxy is not None:
            _origin_of(self.proxy)
        elif self.is_shared and self.cert is None:
            raise InvalidInput(
                f"On {self.host}, tokens and records would cross the network in the clear. Give "
                "--cert and --key, or --proxy with the https address of a proxy in front."
            )

    @property
    def is_shared(self) -> bool:
        """Whether other computers may reach it, in which case only named tokens are accepted."""
        return self.host not in (HOST, "localhost") or self.proxy is not None

    @property
    def scheme(self) -> str:
        return "http" if self.cert is None else "https"

    def url(self, port: int) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{port}"

    def require_own_site(self, headers: Headers) -> None:
        """A shared server has many names. A page on a rebound one has no token to send to it."""
        host = headers.get("host", "").lower()
        if not (self.is_shared or _LOCAL_HOST.fullmatch(host)):
            raise Forbidden("This server answers only as 127.0.0.1 or localhost. Use one of those.")
        own = f"{self.scheme}://{host}" if self.proxy is None else _origin_of(self.proxy)
        if any(origin.lower() != own for origin in headers.getlist("origin")):
            raise Forbidden("A page from another origin may not call this server.")


def _origin_of(proxy: str) -> str:
    """As a browser writes it."""
    try:
        parts = urlsplit(proxy)
        if parts.scheme == "https" and parts.hostname and parts.port != 0 and not parts.username:
            return f"https://{parts.netloc.lower().removesuffix(':443')}"
    except ValueError:
        pass
    raise InvalidInput(
        "--proxy takes the address that clients use, such as https://memory.example.com. The "
        "proxy has to provide TLS."
    )
