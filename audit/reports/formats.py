"""One or several reports as text, JSON, JUnit XML or an HTML page."""

from collections.abc import Sequence

import msgspec

from ...ledger.base.errors import InvalidInput
from . import html, junit, text
from .outcome import Outcome, overall
from .report import Format, Report


def _json(outcomes: Sequence[Outcome]) -> str:
    is_single = len(outcomes) == 1 and isinstance(outcomes[0], Report)
    value = outcomes[0] if is_single else {"verdict": overall(outcomes), "ledgers": outcomes}
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode()


def render(outcomes: Sequence[Outcome], format: Format, *, strict: bool = False) -> str:
    match format:
        case "text":
            return text.render(outcomes)
        case "json":
            return _json(outcomes)
        case "junit":
            return junit.render(outcomes, strict=strict)
        case "html":
            return html.render(outcomes)
    raise InvalidInput(f"There is no format {format!r}. The formats: text, json, junit, html.")
