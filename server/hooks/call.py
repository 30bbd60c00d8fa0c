"""What every job of a hook is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Call:
    """One run of the hook. `text` is the prompt or the answer, masked and cut."""

    path: Path
    project: str
    user: str | None
    budget: int
    moment: Literal["start", "prompt", "answer"]
    episode: str
    actor: str
    text: str = ""
