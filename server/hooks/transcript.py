"""What the agent said, read from the end of the client's transcript."""

import json
import os
from pathlib import Path
from typing import Any

_TRANSCRIPT_TAIL_BYTES = 2 << 20


def last_answer(transcript: object) -> str:
    """Older versions of Claude Code give only the path of a JSON Lines transcript."""
    if not isinstance(transcript, str) or not (path := Path(transcript).expanduser()).is_file():
        return ""
    with path.open("rb") as source:
        source.seek(max(source.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES, 0))
        lines = source.read().split(b"\n")
    for line in reversed(lines):
        try:
            message = json.loads(line)["message"]
            role, text = message["role"], _text_of(message["content"])
        except (ValueError, KeyError, TypeError, AttributeError):
            continue
        # An answer from before the last prompt was recorded at its own stop.
        if text:
            return text if role == "assistant" else ""
    return ""


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block.get("type") == "text")
