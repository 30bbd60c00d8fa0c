"""The bodies of turns, summaries, facts and memories, and of the events about them."""

from collections.abc import Sequence
from typing import Any

from ..base.values import fact_text, leaves, value_text
from .base import Body, Scoped, Traits


class TurnBody(Scoped, frozen=True, kw_only=True):
    KIND = "turn"
    # A list named "turns" would make an export a chat transcript to an importer.
    TRAITS = Traits(
        role="dialogue",
        searched=True,
        in_context=True,
        exported_as="episode_turns",
        repeatable=True,
        compared=False,
        name_fields=("author",),
    )

    role: str
    text: str
    author: str | None = None
    metadata: dict[str, Any] = {}

    def display_text(self) -> str:
        return self.text

    def search_text(self) -> str | None:
        # A turn such as a tool call has only metadata, and would be an empty hit.
        return None if self.metadata and not self.text else self.text

    def user_text(self) -> list[str]:
        text = super().user_text()
        if self.role in ("user", "assistant", "system", "tool"):
            text.remove(self.role)
        return text

    def erased_values(self) -> list[str]:
        # A short turn such as "thank you" also occurs in other people's records, so it is not
        # sought.
        return [self.text] if len(self.text) >= 20 else []


class SummaryBody(Scoped, frozen=True, kw_only=True):
    KIND = "summary"
    TRAITS = Traits(
        role="dialogue",
        searched=True,
        in_context=True,
        exported_as="summaries",
        repeatable=True,
        compared=False,
        name_fields=(),
    )
    STRUCTURAL = Scoped.STRUCTURAL | {"covers", "carries"}

    text: str
    title: str | None = None
    covers: Sequence[str] = []
    carries: Sequence[str] = []

    def references(self) -> dict[str, Sequence[str]]:
        return {"cites": self.evidence, "covers": self.covers, "carries": self.carries}

    def display_text(self) -> str:
        return self.text

    def search_text(self) -> str:
        return self.text if self.title in (None, self.text) else f"{self.title}\n{self.text}"


class FactBody(Scoped, frozen=True, kw_only=True):
    KIND = "fact"
    TRAITS = Traits(
        role="record",
        searched=True,
        in_context=True,
        exported_as="facts",
        repeatable=True,
        compared=True,
        name_fields=("key",),
    )

    key: str
    value: Any

    def slot_key(self) -> str:
        return self.key

    def display_text(self) -> str:
        return fact_text(self.key, self.value)

    def search_text(self) -> str:
        value = self.value
        if not isinstance(value, str):
            # Leaves, not JSON: an escape such as \n would join the word that follows it.
            value = " ".join(leaves(value)) or value_text(value)
        return f"{self.key} {value}"

    def erased_values(self) -> list[str]:
        return list(leaves(self.value, keys=False))


class MemoryBody(Scoped, frozen=True, kw_only=True):
    KIND = "memory"
    TRAITS = Traits(
        role="record",
        searched=True,
        in_context=True,
        exported_as="memories",
        repeatable=False,
        compared=True,
        name_fields=("key",),
    )
    STRUCTURAL = Scoped.STRUCTURAL | {"pinned", "search_metadata"}

    text: str
    type: str = "note"
    key: str | None = None
    tags: Sequence[str] = []
    metadata: dict[str, Any] = {}
    pinned: bool = False
    # An imported note's title, aliases and properties are part of what it says.
    search_metadata: bool = False

    def slot_key(self) -> str | None:
        return self.key

    def display_text(self) -> str:
        return self.text

    def search_text(self) -> str:
        properties = leaves(self.metadata) if self.search_metadata else ()
        return " ".join((self.key or "", self.text, *self.tags, *properties))


ABOUT = Traits(
    role="about",
    searched=False,
    in_context=False,
    exported_as=None,
    repeatable=False,
    compared=False,
    name_fields=(),
)


class AboutBody(Scoped, frozen=True, kw_only=True):
    """An event about one earlier record. It has that record's scope, and is erased with it."""

    STRUCTURAL = Scoped.STRUCTURAL | {"about"}

    about: str

    def references(self) -> dict[str, Sequence[str]]:
        return {"cites": self.evidence, "about": (self.about,)}

    def search_text(self) -> str | None:
        return None

    def erased_values(self) -> list[str]:
        return []


class RetractionBody(AboutBody, frozen=True, kw_only=True):
    """Its header's `valid_from` is when the record stopped being true."""

    KIND = "retraction"
    TRAITS = ABOUT

    reason: str | None = None

    def display_text(self) -> str:
        return f"retracted {self.about}" + (f": {self.reason}" if self.reason else "")


class DismissalBody(AboutBody, frozen=True, kw_only=True):
    """A reviewed warning. `finding` is the warning's id in the report."""

    KIND = "dismissal"
    TRAITS = ABOUT
    STRUCTURAL = AboutBody.STRUCTURAL | {"finding"}

    finding: str
    reason: str

    def needs_surface(self) -> bool:
        return True

    def display_text(self) -> str:
        return f"dismissed {self.finding}: {self.reason}"


class NoteBody(Body, frozen=True, kw_only=True):
    """The user's text that belongs to a control event, kept apart so that it can be erased."""

    KIND = "note"
    STRUCTURAL = frozenset({"token_id"})

    actor: str | None = None
    reason: str | None = None
    details: dict[str, Any] = {}
    # As on a record.
    token_id: str | None = None

    def user_text(self) -> list[str]:
        return list(leaves((self.actor, self.reason, self.details), keys=False))


BODIES = (FactBody, MemoryBody, SummaryBody, TurnBody, RetractionBody, DismissalBody, NoteBody)
