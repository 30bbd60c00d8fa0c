"""Serving one hook event."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...ledger.base import caller
from ...memory.extraction.models import INSIDE_VARIABLE
from ...text.own_words import own_words
from ...text.turn_text import storable
from . import transcript
from .call import Call, Moment
from .clients import Client, sender_of
from .giving import Given, context_for
from .recording import record
from .unknown_events import report_once

# What Gemini CLI sends when the model said nothing.
_NO_ANSWER = "[no response text]"


class Hook(Struct, frozen=True):
    path: Path
    project: str
    user: str | None
    budget: int

    def serve(self, event: dict[str, Any], reply: Callable[[dict[str, Any]], None]) -> None:
        """Context is handed over first: reading never waits for another writer, and writing may."""
        if INSIDE_VARIABLE in os.environ:
            return
        name, client = event["hook_event_name"], sender_of(event)
        if name not in client.events:
            report_once(name)
        elif moment := client.moment_of(event):
            call = self._call(client, moment, event)
            with caller.acting_as(caller.Caller("hook")):
                given = context_for(call) if client.takes_context(moment, event) else Given()
                if given.text:
                    reply(client.reply(name, given.text))
                record(call, given)

    def _call(self, client: Client, moment: Moment, event: dict[str, Any]) -> Call:
        episode = str(event.get("conversation_id") or event.get("session_id") or client.name)
        budget = min(self.budget, client.most_tokens)
        call = Call(self.path, self.project, self.user, budget, moment, episode, client.name)
        if moment == "prompt":
            prompt = _text(event, "prompt")
            # Only a subagent's prompt has an `agent_id`, and the main agent wrote it.
            typed = "" if event.get("agent_id") else own_words(prompt)
            asides = transcript.interrupted(event.get("transcript_path"), prompt)
            return replace(call, text=storable(typed), asides=tuple(map(storable, asides)))
        if moment == "answer":
            answer = _text(event, client.answer_field).removeprefix(_NO_ANSWER)
            said = transcript.since_prompt(event.get("transcript_path"))
            answer = answer or (said[-1] if said else "")
            asides = [storable(text) for text in said if text not in answer]
            return replace(call, text=storable(answer), asides=tuple(asides))
        return replace(call, afresh=event.get("source") != "resume")


def _text(event: dict[str, Any], field: str) -> str:
    return text if isinstance(text := event.get(field), str) else ""
