"""A model behind an OpenAI-compatible endpoint, and the rule about where text may be sent."""

import os
import re
from collections.abc import Sequence
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from ..ledger.base.errors import Error, InvalidInput
from ..ledger.base.limits import MAX_REQUEST_BYTES

T = TypeVar("T")

KEY_VARIABLE = "TALLYBOOK_API_KEY"
# With these, a server refuses the caller or the moment, whatever the request holds.
_NOT_SERVING = frozenset({401, 402, 403, 404, 405, 407, 429, 502, 503, 529})
_PRINTABLE_ASCII = re.compile(r"[!-~]+")


class ModelFailed(Error):
    """The model gave no usable answer to this request. Another request may succeed."""


class ModelUnavailable(ModelFailed):
    """No request would succeed now: the model is down, refuses the key or limits the rate."""


class _Message(msgspec.Struct):
    content: str


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class _Vector(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Vectors(msgspec.Struct):
    data: list[_Vector]


class Endpoint(msgspec.Struct, frozen=True, kw_only=True):
    """Making one, or decoding a saved one, checks the address. Nothing is contacted until a call.

    `url` is the API's base, such as http://localhost:11434/v1.
    """

    url: str
    model: str
    allow_remote: bool = False
    timeout_seconds: float = 120.0

    def __post_init__(self) -> None:
        require_allowed(self.url, self.allow_remote, "Pass `allow_remote` (--allow-remote)")

    @property
    def is_local(self) -> bool:
        return _is_local(self.url)

    def chat(self, instructions: str, text: str, schema: dict[str, Any] | None = None) -> str:
        """The model's reply. With `schema`, the server is asked for JSON of that shape."""
        request: dict[str, Any] = {
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": text},
            ]
        }
        if schema is not None:
            shape = {"name": "answer", "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": shape}
        choices = self._post("chat/completions", request, _Completion).choices
        if not choices:
            raise ModelFailed(f"{self.url} answered with no reply.")
        if choices[0].finish_reason == "length":
            raise ModelFailed(f"{self.model} ran out of room before it finished its reply.")
        return choices[0].message.content

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A vector for each text, in order."""
        vectors = self._post("embeddings", {"input": [*texts]}, _Vectors).data
        if len(vectors) != len(texts):
            raise ModelFailed(f"{self.url} gave {len(vectors)} vectors for {len(texts)} texts.")
        return [one.embedding for one in sorted(vectors, key=lambda one: one.index)]

    def _post(self, route: str, request: dict[str, Any], answer_type: type[T]) -> T:
        parts = urlsplit(self.url)
        base = parts.path.rstrip("/").removesuffix(f"/{route}") or "/v1"
        url = parts._replace(path=f"{base}/{route}").geturl()
        sent, key = msgspec.json.encode({"model": self.model} | request), key_in(KEY_VARIABLE)
        status, body = send(url, sent, key, self.timeout_seconds, self.url)
        if status != 200:
            said = " ".join(body[:300].decode(errors="replace").split()).rstrip(".")
            if key:
                said = said.replace(key, "[key]")
            advice = f" Set {KEY_VARIABLE} to a key that it accepts." if status == 401 else ""
            is_down = status in _NOT_SERVING or 300 <= status < 400
            failure = ModelUnavailable if is_down else ModelFailed
            raise failure(f"{url} answered {status}: {said or 'no reason given'}.{advice}")
        try:
            return msgspec.json.decode(body, type=answer_type)
        except (ValueError, RecursionError) as cause:
            raise ModelFailed(f"{url} did not answer as the OpenAI API does: {cause}.") from None


def require_allowed(url: str, allow_remote: bool, how_to_allow: str) -> None:
    if not (_is_local(url) or allow_remote):
        raise InvalidInput(
            f"{_host_of(url)} is not this machine's loopback address, so your text would "
            f"leave the machine. {how_to_allow} to accept that."
        )


def _is_local(url: str) -> bool:
    """By the address as written. Any other name could resolve elsewhere tomorrow."""
    host = _host_of(url)
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def send(url: str, body: bytes | None, key: str, seconds: float, name: str) -> tuple[int, bytes]:
    """POST JSON, or GET without a body. Messages call the server `name`."""
    from http.client import HTTPException
    from urllib import error, request

    # No redirect is followed and loopback takes no proxy: either could carry text elsewhere.
    opener = request.OpenerDirector()
    opener.add_handler(request.HTTPHandler())
    opener.add_handler(request.HTTPSHandler())
    if not _is_local(url):
        opener.add_handler(request.ProxyHandler())
    headers = {"Content-Type": "application/json", "User-Agent": "tallybook"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    try:
        asked = request.Request(url, body, headers)
        with opener.open(asked, timeout=seconds) as reply:
            return reply.status, reply.read(MAX_REQUEST_BYTES)
    except error.URLError as cause:
        raise ModelUnavailable(
            f"Cannot reach {name}: {cause.reason}. Check that the server is running."
        ) from None
    except TimeoutError:
        raise ModelFailed(f"{name} did not answer within {seconds:g} seconds.") from None
    except (OSError, HTTPException) as cause:
        raise ModelFailed(f"{name} broke off its answer: {cause!r}.") from None


def key_in(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if key and not _PRINTABLE_ASCII.fullmatch(key):
        raise ModelUnavailable(f"{variable} holds a character that no key has. Set it again.")
    return key


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        if "@" in parts.netloc:
            raise InvalidInput(f"`url` must not hold a user or password. Set {KEY_VARIABLE}.")
        is_web = parts.scheme in ("http", "https") and parts.port != 0
        if is_web and parts.hostname and _PRINTABLE_ASCII.fullmatch(url):
            return parts.hostname
    except ValueError:
        pass
    raise InvalidInput(
        f"`url` is not a web address: {url[:80]!r}. Write it as http://localhost:11434/v1."
    )
