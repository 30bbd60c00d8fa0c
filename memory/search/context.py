"""Context: the block that goes into a prompt."""

from typing import Annotated, Unpack

from msgspec import Meta

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import DEFAULT_PROJECT, Scope
from ...ledger.snapshot import Snapshot
from ...projections.state.showings import had_by
from ...recall.context import build
from ...recall.context_sections import RECENT_TURNS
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
    min_score: Annotated[
        Annotated[float, Meta(ge=0, le=1000)] | None,
        doc("Only what is pinned, and what `query` matches with at least this score. Try 0.25."),
    ] = None,
    new_to: Annotated[
        Name | None, doc("Leave out this episode's turns, and what `record_shown` says it has.")
    ] = None,
    **reading: Unpack[Reading],
) -> Context:
    """Build the memory block for a prompt: what is pinned, turns, values, decisions and memories.

    Call it at the start of a task, with the task as `query`. It never passes the budget, and it
    says what it left out and how to get it.
    """
    if min_score is not None and query is None:
        raise InvalidInput("`min_score` is a floor for what `query` matches. Give a `query`.")
    view, project = view_of(snapshot, reading), reading.get("project", DEFAULT_PROJECT)
    scope = Scope(project, reading.get("user"), reading.get("agent"), reading.get("run"))
    block = build(
        view,
        budget,
        episode,
        query if min_score is not None else query or None,
        recent_turns=recent_turns,
        min_score=min_score,
        had=None if new_to is None else had_by(view, scope, new_to),
    )
    ids = [event.id for events in block.shown.values() for event in events]
    return Context(
        text=block.text, tokens=block.tokens, budget=budget, ids=ids, left_out=block.left_out
    )
