"""What every job of a hook is given."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

Moment = Literal["start", "prompt", "answer", "compaction"]


class Call(Struct, frozen=True):
    """One run of the hook. `text` is the user's own words or the answer, masked and cut."""

    path: Path
    project: str
    user: str | None
    budget: int
    moment: Moment
    episode: str
    actor: str
    text: str = ""
    # What the agent said between its tool calls, before `text`.
    asides: tuple[str, ...] = ()
    # Whether the conversation has just lost what it was given, or has had nothing yet.
    afresh: bool = False
