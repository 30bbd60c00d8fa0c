"""Errors as JSON, each with its status."""

import logging
from typing import Any

import msgspec
from starlette.responses import Response

from ...ledger.base.errors import (
    Conflict,
    Error,
    IntegrityError,
    InvalidInput,
    NotFound,
    OutOfScope,
)
from ...text.decoding import without_surrogates
from ..core.gate import Unauthorized

log = logging.getLogger("tallybook")


class Forbidden(Error):
    """The request comes from another site, or asks for more than the server allows."""


class WrongMethod(Error):
    """The route takes another method."""


class TooLarge(Error):
    """The request's body is over the limit."""


STATUSES: dict[type[Error], int] = {
    InvalidInput: 400,
    Unauthorized: 401,
    Forbidden: 403,
    OutOfScope: 403,
    NotFound: 404,
    WrongMethod: 405,
    Conflict: 409,
    IntegrityError: 409,
    TooLarge: 413,
    Error: 500,
}


def as_json(content: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def as_response(cause: Exception) -> Response:
    if not isinstance(cause, Error):
        log.error("A request failed unexpectedly: %r", cause)
        cause = Error("The request failed unexpectedly. The server's own output says why.")
    kind = next(one for one in type(cause).__mro__ if one in STATUSES)
    message = without_surrogates(str(cause))
    response = as_json({"error": {"type": kind.__name__, "message": message}}, STATUSES[kind])
    if kind is Unauthorized:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
