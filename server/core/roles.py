"""What each role of a named token may do. A server's flags limit every role further."""

from ...memory.core.operation import Effect

# The operations that are not simply a reader's, a writer's or an officer's by their effect.
_DUTIES: dict[str, tuple[str, ...]] = {
    "audit": ("auditor",),
    "audit_summary": ("auditor",),
    "dismiss": ("auditor",),
    "subject": ("auditor", "officer"),
    "hold": ("officer",),
    # It is the operator's. And the viewer that an agent opens has a token of its own, for all.
    "rebuild": (),
    "open_viewer": (),
}
_BY_EFFECT: dict[Effect, tuple[str, ...]] = {
    "read": ("reader", "writer", "auditor", "officer"),
    "write": ("writer",),
    "destroy": ("officer",),
}


def refusal(role: str, name: str, effect: Effect) -> str | None:
    """Why a token of this role may not call this, if it may not."""
    allowed = _DUTIES.get(name, _BY_EFFECT[effect])
    if role in allowed:
        return None
    if not allowed:
        return f"`{name}` is not offered to named tokens."
    return f"`{name}` needs a token with the role {' or '.join(allowed)}. This one is {role}."


def is_duty(role: str, name: str, effect: Effect) -> bool:
    """Whether it is what an auditor or an officer is for, and so worth listing as a tool."""
    return role in _DUTIES.get(name, ()) or (role, effect) == ("officer", "destroy")
