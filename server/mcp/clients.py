"""Who sent an MCP request."""

from typing import Any

from ...ledger.base.caller import Caller


def client_of(context: Any) -> Caller:
    """Over HTTP, whoever the guard admitted. On stdio there is no request to ask."""
    if context.request is None:
        return Caller("mcp")
    admitted: Caller = context.request.auth
    return admitted._replace(surface="mcp")
