"""Serving one hook event."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .call import Call
from .giving import context_for
from .recording import record, storable
from .transcript import last_answer

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")


@dataclass(frozen=True)
class Hook:
    path: Path
    project: str
    user: str | None
    budget: int

    def serve(self, event: dict[str, Any], give_context: Callable[[str], None]) -> None:
        """Context is handed over first: reading never waits for another writer, and writing may."""
        name, episode = event.get("hook_event_name"), str(event.get("session_id") or "claude-code")
        at = partial(Call, self.path, self.project, self.user, self.budget)
        if name == "SessionStart":
            call = at("start", episode, "claude-code")
        elif name == "UserPromptSubmit":
            call = at("prompt", episode, "claude-code", storable(event.get("prompt")))
        elif name == "Stop":
            said = event.get("last_assistant_message") or last_answer(event.get("transcript_path"))
            call = at("answer", episode, "claude-code", storable(said))
        else:
            return
        given = context_for(call)
        give_context(given.text)
        record(call, given)
