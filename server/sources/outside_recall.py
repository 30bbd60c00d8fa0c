"""Another program's recall, asked over HTTP. Its address comes only from the settings."""

import os
import re
from typing import Annotated, Any, Literal
from urllib.parse import urlencode, urlsplit

import msgspec

from ...ledger.base.values import value_text
from ...recall import endpoint
from ...recall.endpoint import ModelFailed

_QUERY = "{query}"
_FIELD = re.compile(r"\{([^{}]*)\}")
_SNIPPET_CHARS = 20_000


class Returned(msgspec.Struct, frozen=True):
    """One hit, as the endpoint gave it: the name of a record, and some text."""

    name: str
    text: str


class OutsideRecall(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`results`, `snippet`, `answer` and the fields in `node` are dotted paths into its JSON."""

    url: str
    method: Literal["GET", "POST"] | None = None
    params: dict[str, str | int | float] = {}
    body: Any = None
    results: str = ""
    node: str = "{id}"
    snippet: str = "text"
    answer: str | None = None
    token_variable: str | None = None
    timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=600)] = 30
    allow_remote: bool = False

    def __post_init__(self) -> None:
        endpoint.require_allowed(self.url, self.allow_remote, "Set `allow_remote: true`")
        if _QUERY not in value_text([self.params, self.body]):
            raise ValueError(f'`recall` needs "{_QUERY}", with the quotes, in `params` or `body`')
        if self.method == "GET" and self.body is not None:
            raise ValueError("a GET has no `body`: use `params`")

    @property
    def address(self) -> str:
        """To show: a key may be among its parameters."""
        return urlsplit(self.url)._replace(query="", fragment="").geturl()

    def ask(self, query: str) -> tuple[list[Returned], str | None]:
        """The hits, best first, and the answer that it composed of them."""
        reply = self._reply(query)
        hits = _at(reply, self.results)
        if not isinstance(hits, list):
            where = f"at `{self.results}`" if self.results else "as its whole reply"
            raise ModelFailed(f"{self.address} gave no list {where}. Check `results`.")
        answer = _text(_at(reply, self.answer)) if self.answer else ""
        return [*map(self._returned, hits)], answer or None

    def _returned(self, hit: Any) -> Returned:
        if not isinstance(hit, dict | list):
            return Returned(_text(hit), _text(hit))
        name = _FIELD.sub(lambda field: _text(_at(hit, field[1])), self.node)
        return Returned(name, _text(_at(hit, self.snippet)))

    def _reply(self, query: str) -> Any:
        parts = urlsplit(self.url)
        parameters = "&".join(filter(None, (parts.query, urlencode(_filled(self.params, query)))))
        body = None if self.body is None else msgspec.json.encode(_filled(self.body, query))
        if body is None and self.method == "POST":
            body = b""
        key = ""
        if self.token_variable:
            if not os.environ.get(self.token_variable):
                raise ModelFailed(f"{self.token_variable} is not set, and `recall` names it.")
            key = endpoint.key_in(self.token_variable)
        url = parts._replace(query=parameters).geturl()
        status, reply = endpoint.send(url, body, key, self.timeout_seconds, self.address)
        if status != 200:
            raise ModelFailed(f"{self.address} answered with the status {status}.")
        try:
            return msgspec.json.decode(reply)
        except (ValueError, RecursionError):
            raise ModelFailed(f"{self.address} did not answer with JSON.") from None


def _filled(template: Any, query: str) -> Any:
    if isinstance(template, dict):
        return {name: _filled(part, query) for name, part in template.items()}
    if isinstance(template, list):
        return [_filled(part, query) for part in template]
    return template.replace(_QUERY, query) if isinstance(template, str) else template


def _at(value: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _text(value: Any) -> str:
    return "" if value is None else value_text(value)[:_SNIPPET_CHARS]
