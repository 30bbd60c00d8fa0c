"""The logs of coding agents, where much that has the role `user` was never typed."""

from typing import Any

from ...text.own_words import own_words
from ...text.turn_text import CUT, storable
from ..reading.fields import Fields
from ..reading.source import Source

NOT_TYPED = "the client wrote it, not the user: command output, a reminder or a notification"
_CLIENTS_OWN = ("ismeta", "iscompactsummary", "isapierrormessage", "isvisibleintranscriptonly")


def unwrapped(entry: dict[str, Any], session: str | None) -> dict[str, Any]:
    """Codex's items, and what a user typed while Claude Code was busy, as ordinary entries."""
    inner = entry.get("payload") or entry.get("attachment")
    if not isinstance(inner, dict):
        return entry
    if entry.get("type") == "response_item" and inner.get("type") != "reasoning":
        message = inner if "role" in inner else {"role": "assistant", "content": [inner]}
        return {"session_id": session, "timestamp": entry.get("timestamp"), "message": message}
    if inner.get("type") == "queued_command" and inner.get("commandMode") in (None, "prompt"):
        marks = {name: inner[name] for name in ("origin", "isMeta") if name in inner}
        return entry | marks | {"message": {"role": "user", "content": inner.get("prompt")}}
    return entry


def session_in(entry: dict[str, Any]) -> str | None:
    """Codex names its session once, on the first line."""
    return Fields(entry).part("payload").name("id") if entry.get("type") == "session_meta" else None


def spoken(source: Source, entry: Fields, role: str, text: str) -> tuple[str, str]:
    """The true role, and the text to store. That is empty if only the client wrote it."""
    if any(entry.get(mark) is True for mark in _CLIENTS_OWN):
        return role, ""
    if role == "user":
        is_typed = entry.part("origin").get("kind") in (None, "human")
        text = own_words(text) if is_typed else ""
        # A subagent's prompt is written by the agent that started it.
        role = "assistant" if entry.get("issidechain") is True else role
    stored = storable(text)
    if stored != text:
        source.note(
            "Messages of more than 150,000 characters were cut, as the hook cuts them."
            if stored.endswith(CUT)
            else "Secrets were masked, as the hook masks them. The transcript still holds them."
        )
    return role, stored
