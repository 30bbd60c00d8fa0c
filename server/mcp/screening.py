"""What a request passes, on either transport, before the SDK parses it."""

import json
import re

from mcp import types

from ...ledger.base.errors import InvalidInput
from ...ledger.base.oversize import check_unparsed
from ...text import json_text
from .pipes import EDGE_BYTES

_ID = rb'"id"\s*:\s*(0|-?[1-9]\d{0,18}|"[ !#-\[\]-~]*")'
# Clients put a request's id before its parameters or last of all.
_LEADING_ID = re.compile(rb"\s*\{[^{]*?" + _ID)
_TRAILING_ID = re.compile(_ID + rb"[^{}]*\}\s*$")


def screened(request: bytes) -> str | types.JSONRPCError:
    """The request as the SDK should read it, or else the answer to it."""
    try:
        check_unparsed(request.removeprefix(b"\xef\xbb\xbf"))
        # To half an emoji, the SDK would answer only "Parse error".
        return json_text.mended(request.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return refusal(request, "The request is not UTF-8.")
    except InvalidInput as cause:
        return refusal(request, str(cause))


def refusal(request: bytes, problem: str) -> types.JSONRPCError:
    found = _LEADING_ID.match(request[:EDGE_BYTES]) or _TRAILING_ID.search(request[-EDGE_BYTES:])
    return types.JSONRPCError(
        jsonrpc="2.0",
        id=json.loads(found[1]) if found else None,
        error=types.ErrorData(code=types.INVALID_REQUEST, message=problem),
    )
