"""The bodies of decisions and attempts, and of the events that change a decision.

Each header's `valid_from` is when the thing happened.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from ..base.values import leaves, value_text
from .base import Scoped, Traits
from .records import ABOUT, AboutBody

Operator = Literal[
    "equals",
    "not_equals",
    "contains",
    "greater_than",
    "less_than",
    "gte",
    "lte",
    "between",
    "in",
    "not_in",
]
Status = Literal[
    "proposed",
    "planned",
    "in_progress",
    "executed",
    "validated",
    "failed",
    "reconsidered",
    "abandoned",
    "stale",
    "superseded",
    "archived",
]
OutcomeResult = Literal["successful", "mixed", "failed", "unknown"]
AttemptResult = Literal["failed", "succeeded", "inconclusive"]

# A status change names its status in a link's type, such as `becomes_planned`.
STATUS_LINK = "becomes_"


class Rule(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A test of the fact with this key. A rule in words is a plain string instead."""

    key: str
    operator: Operator
    value: Any
    unit: str | None = None


class Alternative(msgspec.Struct, frozen=True, kw_only=True):
    """An option that was rejected. Any one true rule reopens it."""

    label: str
    reason_rejected: str = ""
    reopen_when: Sequence[Rule | str] = []


def rule_text(rule: Rule | str) -> str:
    if isinstance(rule, str):
        return rule
    return f"{rule.key} {rule.operator} {value_text(rule.value)} {rule.unit or ''}".rstrip()


def _user_text_of(rules: Sequence[Rule | str]) -> Iterator[str]:
    for rule in rules:
        yield from leaves(rule if isinstance(rule, str) else (rule.key, rule.value))


class DecisionBody(Scoped, frozen=True, kw_only=True):
    """`confidence` is where it started. `review_after` is an ISO 8601 time."""

    KIND = "decision"
    TRAITS = Traits(
        role="record",
        searched=True,
        in_context=True,
        exported_as="decisions",
        repeatable=True,
        compared=True,
        name_fields=(),
    )
    STRUCTURAL = Scoped.STRUCTURAL | {"alternatives", "review_after"}

    title: str
    chosen: str
    goal: str = ""
    assumptions: Sequence[str] = []
    alternatives: Sequence[Alternative] = []
    review_after: str | None = None
    metadata: dict[str, Any] = {}

    def user_text(self) -> list[str]:
        # Alternatives are walked here, so that their field names do not count as the user's.
        text = super().user_text()
        for one in self.alternatives:
            text += [one.label, one.reason_rejected, *_user_text_of(one.reopen_when)]
        return text

    def rule_keys(self) -> set[str]:
        rules = (rule for one in self.alternatives for rule in one.reopen_when)
        return {rule.key for rule in rules if isinstance(rule, Rule)}

    def display_text(self) -> str:
        rejected = ", ".join(
            f"{one.label} ({one.reason_rejected})" if one.reason_rejected else one.label
            for one in self.alternatives
        )
        return f"{self.title}: chose {self.chosen}" + (f"; rejected {rejected}" if rejected else "")

    def search_text(self) -> str:
        rejected = (f"{one.label} {one.reason_rejected}" for one in self.alternatives)
        return "\n".join((self.title, self.chosen, self.goal, *self.assumptions, *rejected))

    def erased_values(self) -> list[str]:
        return [f"{self.title}: chose {self.chosen}"]


class AttemptBody(Scoped, frozen=True, kw_only=True):
    """Something that was tried. It is worth trying again when all of `reusable_when` are true."""

    KIND = "attempt"
    TRAITS = Traits(
        role="record",
        searched=True,
        in_context=True,
        exported_as="attempts",
        repeatable=True,
        compared=True,
        name_fields=(),
    )
    STRUCTURAL = Scoped.STRUCTURAL | {"result", "reusable_when", "decision"}

    approach: str
    result: AttemptResult
    observed: str = ""
    environment: str = ""
    lesson: str = ""
    reusable_when: Sequence[Rule | str] = []
    decision: str | None = None
    metadata: dict[str, Any] = {}

    def references(self) -> dict[str, Sequence[str]]:
        return {"cites": self.evidence, "attempts": (self.decision,) if self.decision else ()}

    def user_text(self) -> list[str]:
        return [*super().user_text(), *_user_text_of(self.reusable_when)]

    def display_text(self) -> str:
        place = f" in {self.environment}" if self.environment else ""
        observed = f" ({self.observed})" if self.observed else ""
        lesson = f". Lesson: {self.lesson}" if self.lesson else ""
        return f"{self.approach}: {self.result}{place}{observed}{lesson}"

    def search_text(self) -> str:
        return "\n".join((self.approach, self.result, self.observed, self.environment, self.lesson))


class ChangeBody(AboutBody, frozen=True, kw_only=True):
    """An event about a decision."""

    reason: str | None = None

    def _with_reason(self, text: str) -> str:
        return f"{text}: {self.reason}" if self.reason else text


class StatusBody(ChangeBody, frozen=True, kw_only=True):
    """The header repeats the status, so erasing who changed it, or why, does not undo it."""

    KIND = "decision_status"
    TRAITS = ABOUT
    STRUCTURAL = AboutBody.STRUCTURAL | {"status", "superseded_by"}

    status: Status
    superseded_by: str | None = None

    def references(self) -> dict[str, Sequence[str]]:
        return super().references() | {
            STATUS_LINK + self.status: (self.about,),
            "superseded_by": (self.superseded_by,) if self.superseded_by else (),
        }

    def display_text(self) -> str:
        by = f" by {self.superseded_by}" if self.superseded_by else ""
        return self._with_reason(f"{self.about} became {self.status}{by}")


class OutcomeBody(ChangeBody, frozen=True, kw_only=True):
    """How a decision went. It replaces the decision's earlier outcome."""

    KIND = "outcome"
    TRAITS = replace(ABOUT, searched=True)
    STRUCTURAL = AboutBody.STRUCTURAL | {"result"}

    result: OutcomeResult
    lessons: Sequence[str] = []
    metadata: dict[str, Any] = {}

    def display_text(self) -> str:
        lessons = "".join(f". Lesson: {lesson}" for lesson in self.lessons)
        return self._with_reason(f"the outcome of {self.about} was {self.result}") + lessons

    def search_text(self) -> str | None:
        return "\n".join(filter(None, (self.reason, *self.lessons))) or None


class EvidenceBody(ChangeBody, frozen=True, kw_only=True):
    """Further evidence. One key counts once; without a key, one reason does."""

    KIND = "decision_evidence"
    TRAITS = replace(ABOUT, name_fields=("key",))

    supports: bool
    key: str | None = None

    def display_text(self) -> str:
        verb = "supports" if self.supports else "contradicts"
        return self._with_reason(f"evidence {verb} {self.about}")


class ReviewDateBody(ChangeBody, frozen=True, kw_only=True):
    KIND = "review_date"
    TRAITS = ABOUT
    STRUCTURAL = AboutBody.STRUCTURAL | {"review_after"}

    review_after: str

    def display_text(self) -> str:
        return self._with_reason(f"{self.about} is to be reviewed after {self.review_after}")


class AcknowledgementBody(ChangeBody, frozen=True, kw_only=True):
    """`breaches` are the records that made the decision due.

    Each is a fact, a failed outcome, or what set the review date: the decision or a later change.
    Only ids are kept, and erasing any of those records erases this event too.
    """

    KIND = "acknowledgement"
    TRAITS = ABOUT
    STRUCTURAL = AboutBody.STRUCTURAL | {"breaches"}

    breaches: Sequence[str]

    def references(self) -> dict[str, Sequence[str]]:
        return super().references() | {"carries": self.breaches}

    def display_text(self) -> str:
        return self._with_reason(f"acknowledged {', '.join(self.breaches)} for {self.about}")


BODIES = (
    DecisionBody,
    AttemptBody,
    StatusBody,
    OutcomeBody,
    EvidenceBody,
    ReviewDateBody,
    AcknowledgementBody,
)
