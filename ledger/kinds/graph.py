"""The bodies of the graph, and of confirmations.

An entity is recorded once and never replaced, so its id is its identity. All that is said of it
later is a record of its own. Those records repeat the entity's name, which is safe because they
are erased with it.

A record of a map of code names, in `within`, the entities of the file and the folders around it.
It is erased with any of them, and a confirmation of any of them renews its trust.
"""

from collections.abc import Sequence
from typing import Any

from ..base.values import leaves, value_text
from .base import Scoped, Traits
from .records import ABOUT, AboutBody

UNTYPED = "entity"
# The relation of a note to one that it links to.
LINKS_TO = "links_to"
# The relations of a map of code.
PART_OF, DEPENDS_ON, CALLS = "PART_OF", "DEPENDS_ON", "CALLS"


def _words_in(properties: dict[str, Any], within: Sequence[str]) -> list[str]:
    """Nobody searches code by a line number or a digest, and neither is evidence of a copy."""
    unread = ("lines", "digest") if within else ()
    return [*leaves({k: v for k, v in properties.items() if k not in unread}, keys=False)]


class EntityBody(Scoped, frozen=True, kw_only=True):
    KIND = "entity"
    TRAITS = Traits(
        role="record",
        searched=True,
        in_context=False,
        exported_as="entities",
        repeatable=False,
        compared=False,
        name_fields=("name",),
    )

    STRUCTURAL = Scoped.STRUCTURAL | {"within"}

    name: str
    type: str = UNTYPED
    properties: dict[str, Any] = {}
    within: Sequence[str] = []

    def references(self) -> dict[str, Sequence[str]]:
        return {"cites": self.evidence, "within": self.within}

    def slot_key(self) -> str:
        return self.name

    def display_text(self) -> str:
        # Without the type, which a revision may have changed.
        return self.name

    def search_text(self) -> str:
        typed = () if self.type == UNTYPED else (self.type,)
        return " ".join((self.name, *typed, *_words_in(self.properties, self.within)))


class DetailBody(Scoped, frozen=True, kw_only=True):
    """Something said of the entity `about`, whose name is `name`. It can be retracted alone."""

    STRUCTURAL = Scoped.STRUCTURAL | {"about"}

    about: str
    name: str

    def references(self) -> dict[str, Sequence[str]]:
        return {"cites": self.evidence, "about": (self.about,)}


class ObservationBody(DetailBody, frozen=True, kw_only=True):
    KIND = "observation"
    TRAITS = Traits(
        role="detail",
        searched=True,
        in_context=False,
        exported_as="observations",
        repeatable=False,
        compared=True,
        name_fields=("name",),
    )

    content: str

    def display_text(self) -> str:
        return f"{self.name}: {self.content}"

    def erased_values(self) -> list[str]:
        return [self.content]


class AliasBody(DetailBody, frozen=True, kw_only=True):
    KIND = "alias"
    TRAITS = Traits(
        role="detail",
        searched=True,
        in_context=False,
        exported_as=None,
        repeatable=False,
        compared=False,
        name_fields=("name", "alias"),
    )

    alias: str

    def slot_key(self) -> str:
        return self.alias

    def display_text(self) -> str:
        return f"{self.name} is also called {self.alias}"

    def search_text(self) -> str:
        return f"{self.alias} {self.name}"

    def erased_values(self) -> list[str]:
        return [self.alias]


class RevisionBody(DetailBody, frozen=True, kw_only=True):
    """A new type, or new values for some properties."""

    KIND = "revision"
    TRAITS = Traits(
        role="detail",
        searched=True,
        in_context=False,
        exported_as=None,
        repeatable=False,
        compared=False,
        name_fields=("name",),
    )

    STRUCTURAL = DetailBody.STRUCTURAL | {"within"}

    type: str | None = None
    properties: dict[str, Any] = {}
    within: Sequence[str] = []

    def references(self) -> dict[str, Sequence[str]]:
        return super().references() | {"within": self.within}

    def display_text(self) -> str:
        changes = [f"type = {self.type}"] if self.type else []
        changes += [f"{key} = {value_text(value)}" for key, value in self.properties.items()]
        return f"{self.name}: {', '.join(changes)}"

    def search_text(self) -> str | None:
        words = _words_in(self.properties, self.within)
        if self.within and not (words or self.type):
            return None
        return " ".join((self.name, self.type or "", *words))

    def erased_values(self) -> list[str]:
        return _words_in(self.properties, self.within)


class PairBody(Scoped, frozen=True, kw_only=True):
    """Joins two records by id, and is erased with either. Only an entity's name is repeated."""

    STRUCTURAL = Scoped.STRUCTURAL | {"subject", "object"}

    subject: str
    object: str
    subject_name: str | None = None
    object_name: str | None = None

    def references(self) -> dict[str, Sequence[str]]:
        return {"cites": self.evidence, "from": (self.subject,), "to": (self.object,)}

    def sentence(self, verb: str) -> str:
        return f"{self.subject_name or self.subject} {verb} {self.object_name or self.object}"


class RelationBody(PairBody, frozen=True, kw_only=True):
    KIND = "relation"
    TRAITS = Traits(
        role="pair",
        searched=True,
        in_context=False,
        exported_as="relations",
        repeatable=False,
        compared=False,
        name_fields=("subject_name", "object_name"),
    )

    STRUCTURAL = PairBody.STRUCTURAL | {"within"}

    type: str
    properties: dict[str, Any] = {}
    within: Sequence[str] = []

    def references(self) -> dict[str, Sequence[str]]:
        return super().references() | {"within": self.within}

    def display_text(self) -> str:
        return self.sentence(self.type)

    def search_text(self) -> str | None:
        # Every symbol is part of something, which its name already says.
        if self.within and self.type == PART_OF:
            return None
        named = (self.subject_name or "", self.type, self.object_name or "")
        return " ".join((*named, *leaves(self.properties, keys=False)))


class MergeBody(PairBody, frozen=True, kw_only=True):
    """While it holds, the subject is read as part of the object. Nothing is copied."""

    KIND = "merge"
    TRAITS = Traits(
        role="pair",
        searched=True,
        in_context=False,
        exported_as=None,
        repeatable=False,
        compared=False,
        name_fields=("subject_name", "object_name"),
    )

    reason: str | None = None

    def display_text(self) -> str:
        return self.sentence("was merged into")

    def search_text(self) -> str:
        return f"{self.subject_name or ''} {self.object_name or ''}"


class ConfirmationBody(AboutBody, frozen=True, kw_only=True):
    """Its header's `valid_from` is when the record was seen to be still true."""

    KIND = "confirmation"
    TRAITS = ABOUT

    note: str | None = None

    def display_text(self) -> str:
        return f"confirmed {self.about}" + (f": {self.note}" if self.note else "")


BODIES = (
    EntityBody,
    ObservationBody,
    AliasBody,
    RevisionBody,
    RelationBody,
    MergeBody,
    ConfirmationBody,
)
