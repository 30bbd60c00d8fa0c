"""The coding agents whose hooks are served: their events, their replies and their set-up."""

import re
from typing import Any

from msgspec import Struct, field

from .call import Moment

_TIMEOUT_SECONDS = 15
_USUAL_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "answer",
}


class Client(Struct, frozen=True):
    """As Claude Code does it, which the others follow more or less."""

    name: str
    events: dict[str, Moment] = field(default_factory=_USUAL_EVENTS.copy)
    answer_field: str = "last_assistant_message"
    # Claude Code and Cursor pass on 10,000 characters of context, and save more to a file.
    most_tokens: int = 3_000

    def takes_context(self, moment: Moment, event: dict[str, Any]) -> bool:
        return moment in ("start", "prompt")

    def moment_of(self, event: dict[str, Any]) -> Moment | None:
        """None for an event that calls for nothing."""
        return self.events[event["hook_event_name"]]

    def reply(self, name: str, context: str) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}

    def set_up(self, command: dict[str, Any]) -> dict[str, Any]:
        handler = {"type": "command", **command, "timeout": _TIMEOUT_SECONDS}
        return {"hooks": {name: [{"hooks": [handler]}] for name in self.events}}


class _Cursor(Client, frozen=True):
    def takes_context(self, moment: Moment, event: dict[str, Any]) -> bool:
        """Cursor does not document context for a prompt. It is known to take it from 3.20 on."""
        version = [int(part) for part in re.findall(r"\d{1,9}", str(event.get("cursor_version")))]
        return moment == "start" or (moment == "prompt" and version >= [3, 20])

    def reply(self, name: str, context: str) -> dict[str, Any]:
        return {"continue": True, "additional_context": context}

    def set_up(self, command: dict[str, Any]) -> dict[str, Any]:
        handler = {**command, "timeout": _TIMEOUT_SECONDS}
        return {"version": 1, "hooks": {name: [handler] for name in self.events}}


class _Gemini(Client, frozen=True):
    def moment_of(self, event: dict[str, Any]) -> Moment | None:
        # It announces an automatic compression before every request, whether or not one follows.
        if event["hook_event_name"] == "PreCompress" and event.get("trigger") != "manual":
            return None
        return super().moment_of(event)

    def set_up(self, command: dict[str, Any]) -> dict[str, Any]:
        milliseconds = _TIMEOUT_SECONDS * 1000
        handler = {"name": "tallybook", "type": "command", **command}
        hooks = {name: [{"hooks": [handler | {"timeout": milliseconds}]}] for name in self.events}
        return {
            "hooks": hooks | {"PreCompress": [{"matcher": "manual", **hooks["PreCompress"][0]}]}
        }


class _VSCode(Client, frozen=True):
    def takes_context(self, moment: Moment, event: dict[str, Any]) -> bool:
        return moment == "start"

    def set_up(self, command: dict[str, Any]) -> dict[str, Any]:
        """Its `Stop` does not carry the answer."""
        handler = {"type": "command", **command, "timeout": _TIMEOUT_SECONDS}
        return {"hooks": {name: [handler] for name in ("SessionStart", "UserPromptSubmit")}}


CLAUDE_CODE = Client("claude-code")
# Codex shortens context above about 2,500 tokens.
CODEX = Client("codex", most_tokens=2_200)
CURSOR = _Cursor(
    "cursor",
    {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "afterAgentResponse": "answer",
        "preCompact": "compaction",
    },
    answer_field="text",
)
GEMINI = _Gemini(
    "gemini",
    {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterAgent": "answer",
        "PreCompress": "compaction",
    },
    answer_field="prompt_response",
)
VSCODE = _VSCode("vscode")
CLIENTS = {client.name: client for client in (CLAUDE_CODE, CODEX, CURSOR, GEMINI, VSCODE)}


def sender_of(event: dict[str, Any]) -> Client:
    """By the event, and not by the set-up, since Cursor also runs Claude Code's hooks."""
    name = event["hook_event_name"]
    if name in CURSOR.events or "cursor_version" in event:
        return CURSOR
    if name in GEMINI.events and name not in _USUAL_EVENTS:
        return GEMINI
    # The others send much the same SessionStart, at which no turn is recorded under their name.
    if "turn_id" in event or _is_rollout(event):
        return CODEX
    return VSCODE if "timestamp" in event and "permission_mode" not in event else CLAUDE_CODE


def _is_rollout(event: dict[str, Any]) -> bool:
    return bool(re.search(r"[/\\]rollout-[^/\\]*$", str(event.get("transcript_path"))))
