"""The arguments that operations share, each with one name, one type and one description."""

import os
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated, TypedDict

from msgspec import Meta

from ...ledger.base.limits import MAX_NAME_CHARS, MAX_PAGE_ITEMS
from ...ledger.kinds.base import DEFAULT_PROJECT, SourceClass
from ...ledger.snapshot import Snapshot
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables.names import ScopeFilter

# Type checkers let callers pass a datetime or a Path. Validation turns both into text.
if TYPE_CHECKING:
    Time = str | date
    FilePath = str | os.PathLike[str]
else:
    Time = FilePath = str


def doc(description: str) -> Meta:
    return Meta(description=description)


Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_CHARS)]
Text = Annotated[str, Meta(min_length=1)]
Share = Annotated[float, Meta(ge=0, le=1)]

RecordId = Annotated[Name, doc("The id of a record.")]
Project = Annotated[Name, doc("The project.")]
User = Annotated[Name | None, doc("The user whose scope this is.")]
Agent = Annotated[Name | None, doc("The agent whose scope this is.")]
Run = Annotated[Name | None, doc("The run whose scope this is.")]
Actor = Annotated[Name | None, doc("Who is doing this.")]
Reason = Annotated[Name | None, doc("Why, or a case reference.")]
OnlyProject = Annotated[Name | None, doc("Only this project. Default: all.")]
OnlyUser = Annotated[Name | None, doc("Only this user's records.")]
OnlyEpisode = Annotated[Name | None, doc("Only this episode.")]
InEpisode = Annotated[Name | None, doc("Its episode. Default: that of the turns it cites.")]
ValidFrom = Annotated[Time | None, doc("When it became true (ISO 8601). Default: now.")]
ValidTo = Annotated[Time | None, doc("When it expires (ISO 8601). Default: never.")]
AsOf = Annotated[Time | None, doc("Ask what was true at this time (ISO 8601).")]
KnownAt = Annotated[int | Time | None, doc("Ask what the ledger knew at this time or seq.")]
Limit = Annotated[int, Meta(ge=1, le=MAX_PAGE_ITEMS, description="The most items to return.")]
Offset = Annotated[int, Meta(ge=0, le=2**53, description="Items to skip: pass `next_offset`.")]
IdempotencyKey = Annotated[Name | None, doc("A retry with the same key writes nothing.")]
MinTrust = Annotated[Share | None, doc("Leave out what is trusted less, from 0 to 1.")]
HalfLife = Annotated[
    Annotated[float, Meta(ge=1e-6, le=1e9)] | None,
    doc("Days in which unconfirmed trust halves. Default: 30."),
]


class InScope(TypedDict, total=False):
    project: Project
    user: User
    agent: Agent
    run: Run


class Provenance(TypedDict, total=False):
    actor: Actor
    source_class: Annotated[
        SourceClass,
        doc("How it is known: agent_claimed, tool_observed, human_confirmed, production_verified."),
    ]
    confidence: Annotated[Share, doc("From 0 to 1.")]
    evidence: Annotated[Sequence[Name], doc("Ids of the records, usually turns, that support it.")]
    sources: Annotated[Sequence[Name], doc("Outside references, such as a file, commit or URL.")]


class Recording(InScope, Provenance, total=False):
    """What every new record takes. The names are those of the body's fields."""


class Reading(InScope, total=False):
    """What an agent's read takes."""

    all_scopes: Annotated[bool, doc("Also see sibling and narrower scopes.")]
    all_projects: Annotated[bool, doc("Also see other projects.")]
    as_of: AsOf
    known_at: KnownAt


class Weighing(Reading, total=False):
    """What a read that knows about trust takes."""

    min_trust: MinTrust
    half_life_days: HalfLife


def view_of(snapshot: Snapshot, reading: Reading) -> View:
    project = None if reading.get("all_projects") else reading.get("project", DEFAULT_PROJECT)
    if reading.get("all_scopes"):
        scopes = ScopeFilter(project)
    else:
        user, agent, run = reading.get("user"), reading.get("agent"), reading.get("run")
        scopes = ScopeFilter(project, user, agent, run, inherits=True)
    return View(
        snapshot, scopes, moment_of(snapshot, reading.get("as_of"), reading.get("known_at"))
    )
