"""Context: the block that goes into a prompt."""

from typing import Annotated, Unpack

from msgspec import Meta

from ...ledger.snapshot import Snapshot
from ...recall.context import RECENT_TURNS, build
from ..core.arguments import Name, Reading, doc, view_of
from ..core.operation import operation
from ..core.results import Result


class Context(Result, frozen=True, kw_only=True):
    """`left_out` counts, by section, the records that did not fit."""

    text: str
    tokens: int
    budget: int
    ids: list[str]
    left_out: dict[str, int]


@operation("read", workflow=True)
def context(
    snapshot: Snapshot,
    *,
    query: Annotated[str | None, doc("The task or question. What bears on it comes first.")] = None,
    episode: Annotated[Name | None, doc("The episode for recent turns and summaries.")] = None,
    budget: Annotated[int, Meta(ge=1, le=1_000_000, description="The most tokens to use.")] = 2000,
    recent_turns: Annotated[
        int, Meta(ge=0, le=1000, description="The most to show.")
    ] = RECENT_TURNS,
    **reading: Unpack[Reading],
) -> Context:
    """Build the memory block for a prompt: turns, values, due decisions, memories and summaries.

    Call it at the start of a task, with the task as `query`. It never passes the budget, and it
    says what it left out and how to get it.
    """
    block = build(view_of(snapshot, reading), budget, episode, query or None, recent_turns)
    ids = [event.id for events in block.shown.values() for event in events]
    return Context(
        text=block.text, tokens=block.tokens, budget=budget, ids=ids, left_out=block.left_out
    )
