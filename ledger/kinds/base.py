"""What every event body shares. Field names and defaults are part of the file format."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import msgspec

from ..base.values import leaves

DEFAULT_PROJECT = "default"

# From the weakest claim to the strongest.
SourceClass = Literal["agent_claimed", "tool_observed", "human_confirmed", "production_verified"]

# A record with such a link is erased with the link's target.
DEPENDENT_LINKS = frozenset({"about", "covers", "carries", "from", "to", "within"})


class Scope(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Whose record this is: a project, optionally narrowed to a user, an agent and a run."""

    project: str
    user: str | None = None
    agent: str | None = None
    run: str | None = None


# `dialogue` is what was said, and `record` what was kept of it. A `detail` belongs to an entity
# and a `pair` joins two records. An `about` event changes one earlier record. A `trace` says how
# the memory was used, and changes nothing.
Role = Literal["dialogue", "record", "detail", "pair", "about", "trace"]


class Traits(msgspec.Struct, frozen=True, kw_only=True):
    """How the rest of Tallybook treats a kind. There are no defaults, so none is forgotten."""

    role: Role
    # Whether `recall` finds it.
    searched: bool
    # Whether `context` can show it without a query.
    in_context: bool
    # Its list in an export of the current state. None leaves it out of those exports.
    exported_as: str | None
    # Whether an import that says it twice makes two records.
    repeatable: bool
    # Whether `consolidation` looks for near copies of it.
    compared: bool
    # Its own fields that records are filed under. Masking keeps different names apart.
    name_fields: tuple[str, ...]


class Body(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """An event's content."""

    KIND: ClassVar[str]
    VERSION: ClassVar[int] = 1
    # Fields that hold record ids or fixed words. All other fields are the user's text.
    STRUCTURAL: ClassVar[frozenset[str]] = frozenset()

    def references(self) -> dict[str, Sequence[str]]:
        """The ids that this body names, by link type. The header repeats them as links."""
        return {}

    def user_text(self) -> list[str]:
        """Every piece of text and every number that a user supplied."""
        # Fields at their defaults are not stored, and are left out here too.
        stored = msgspec.to_builtins(self)
        return [leaf for name in stored.keys() - self.STRUCTURAL for leaf in leaves(stored[name])]


class Control(Body, frozen=True, kw_only=True):
    """An event that governs the ledger. It cannot be erased, so it holds no user text."""

    def user_text(self) -> list[str]:
        return []


class Original(msgspec.Struct, frozen=True):
    """The id and the time that an event had where it was first recorded."""

    id: str
    at: int


class Lasting(Control, frozen=True, kw_only=True):
    """A control event that no restore undoes: one that a backup lacks is recorded again.

    Subclassing is all that it takes. The event's notes come along, and its links to other lasting
    events lead to them in their new places.
    """

    # Whether it means nothing without the note that its `terms` link names.
    NEEDS_TERMS: ClassVar[bool] = False

    carried_from: Original | None = None

    def carried(self, original: Original) -> Self:
        """The body as another history records it, where this one's seqs mean other events."""
        return msgspec.structs.replace(self, carried_from=original)


class Scoped(Body, frozen=True, kw_only=True):
    """A record. It repeats its scope's names, so that erasing another record cannot lose them."""

    TRAITS: ClassVar[Traits]
    STRUCTURAL = frozenset({"source_class", "confidence", "evidence", "via", "token_id"})

    project: str = DEFAULT_PROJECT
    user: str | None = None
    agent: str | None = None
    run: str | None = None
    episode: str | None = None
    actor: str | None = None
    source_class: SourceClass = "agent_claimed"
    confidence: float = 1.0
    evidence: Sequence[str] = []
    sources: Sequence[str] = []
    # The surface that it came through, if `needs_surface`. It is set as the record is appended.
    via: str | None = None
    # The named token that wrote it, whose name is then `actor`. It is set in the same way.
    token_id: str | None = None

    def scope(self) -> Scope:
        return Scope(self.project, self.user, self.agent, self.run)

    def references(self) -> dict[str, Sequence[str]]:
        return {"cites": self.evidence}

    def needs_surface(self) -> bool:
        """Whether it vouches for something, so that its worth depends on who could have sent it."""
        return self.source_class != "agent_claimed"

    def slot_key(self) -> str | None:
        """A newer record of the same kind, scope and key supersedes this one."""
        return None

    def display_text(self) -> str:
        """The record as one piece of text, for hits, prompts and tables."""
        raise NotImplementedError

    def search_text(self) -> str | None:
        """What the search index holds for this record. None keeps it out of recall."""
        return self.display_text()

    def erased_values(self) -> list[str]:
        """What other records are searched for when this one is erased."""
        return [self.display_text()]
