"""Rules and alternatives as callers write them, checked and put in their stored form."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, NotRequired, TypedDict, cast, get_args

import msgspec

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_NAME_CHARS
from ...ledger.kinds.base import SourceClass
from ...ledger.kinds.decisions import Alternative, Operator, Rule
from ...ledger.snapshot import Snapshot
from ...projections.state.rules import flaw_of
from ...text.blanks import filled
from ..core import writing
from ..core.arguments import Actor, InScope, Name, Text, Time, doc

_OPERATORS = ", ".join(get_args(Operator))
_SYMBOLS = {
    "==": "equals",
    "=": "equals",
    "!=": "not_equals",
    ">=": "gte",
    "<=": "lte",
    ">": "greater_than",
    "<": "less_than",
}
_COMPARISON = re.compile(r"([^\s=!<>]+)\s*([=!<>]+)\s*(.*)", re.DOTALL)
_JOINED = re.compile(r"\s(?:and|or)\s|&&|\|\|", re.IGNORECASE)
_PYTHON_CONSTANTS = {"True": True, "False": False, "None": None}

HappenedAt = Annotated[Time | None, doc("When it happened (ISO 8601). Default: now.")]
ReviewAfter = Annotated[Time | None, doc("When the decision is due for review (ISO 8601).")]
Metadata = Annotated[dict[str, Any] | None, doc("Your own fields, as a JSON object.")]
SuppliedFacts = Annotated[
    dict[str, Any] | None, doc("Values, by key, to use in place of the stored facts.")
]
ChangedFacts = Annotated[Sequence[Text], doc("Rules in words that have come true, verbatim.")]


class RuleInput(TypedDict):
    """A test of the fact with this key."""

    key: Name
    operator: NotRequired[Annotated[Name, doc(f"One of {_OPERATORS}. Default: equals.")]]
    value: Any
    unit: NotRequired[Annotated[Name | None, doc("ms, s, min, h, d or %.")]]


class AlternativeInput(TypedDict):
    """An option that was rejected. Any one true rule in `reopen_when` reopens it."""

    label: Name
    reason_rejected: NotRequired[str]
    reopen_when: NotRequired[Sequence[RuleInput | Text]]


class Attribution(TypedDict, total=False):
    """Provenance without `confidence`, which a decision gives a meaning of its own."""

    actor: Actor
    source_class: Annotated[
        SourceClass,
        doc("How it is known: agent_claimed, tool_observed, human_confirmed, production_verified."),
    ]
    evidence: Annotated[Sequence[Name], doc("Ids of the facts and other records that support it.")]
    sources: Annotated[Sequence[Name], doc("Outside references, such as a file, commit or URL.")]


class Deciding(InScope, Attribution, total=False):
    """What a new decision takes."""


def parse_rule(place: str, given: RuleInput | str) -> Rule | str:
    """`place` names the argument in errors. Text such as "users >= 10" becomes a comparison."""
    if isinstance(given, str):
        comparison = _COMPARISON.fullmatch(filled(place, given).strip())
        if comparison is None:
            return given.strip()
        key, symbol, operand = comparison.groups()
        if not operand or len(key) > MAX_NAME_CHARS:
            raise InvalidInput(f"`{place}` needs a key, an operator and a value: users >= 10.")
        given = RuleInput(key=key, operator=symbol, value=_operand(place, operand))
    written = given.get("operator", "equals")
    name = _SYMBOLS.get(written.strip(), as_word(written))
    if name not in get_args(Operator):
        raise InvalidInput(f"`{place}` has the operator {written[:60]!r}. Use one of {_OPERATORS}.")
    unit = given.get("unit")
    rule = Rule(
        key=given["key"],
        operator=cast(Operator, name),
        value=writing.json_value(f"{place}.value", given["value"]),
        unit=unit and unit.strip().lower(),
    )
    if flaw := flaw_of(rule):
        raise InvalidInput(f"`{place}` could never be judged: {flaw}.")
    return rule


def parse_rules(place: str, given: Sequence[RuleInput | str]) -> list[Rule | str]:
    return [parse_rule(f"{place}[{number}]", rule) for number, rule in enumerate(given)]


def parse_alternatives(given: Sequence[AlternativeInput | str]) -> list[Alternative]:
    by_label: dict[str, Alternative] = {}
    for number, written in enumerate(given):
        one = AlternativeInput(label=written) if isinstance(written, str) else written
        place = f"alternatives[{number}]"
        label = filled(f"{place}.label", one["label"])
        if label in by_label:
            raise InvalidInput(f"`{place}` repeats the label {label[:60]!r}. Give each its own.")
        by_label[label] = Alternative(
            label=label,
            reason_rejected=one.get("reason_rejected", ""),
            reopen_when=parse_rules(f"{place}.reopen_when", one.get("reopen_when", ())),
        )
    return [*by_label.values()]


def as_word(text: str) -> str:
    """Reads "In-Progress" as in_progress."""
    return text.strip().lower().replace("-", "_").replace(" ", "_")


def review_date(given: Time | None) -> str | None:
    return None if given is None else clock.to_text(clock.parse("review_after", given))


def past_time(snapshot: Snapshot, at: Time | None) -> int:
    moment = snapshot.now if at is None else clock.parse("at", at)
    if moment > snapshot.now:
        raise InvalidInput("`at` is in the future. Give the time that it happened, or omit it.")
    return moment


def _operand(place: str, text: str) -> Any:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text)
    if len(text) > 1 and text[0] == text[-1] == "'" and "'" not in text[1:-1]:
        return text[1:-1]
    if _JOINED.search(text):
        # Taken as one value, this would never match, and the rule would silently never fire.
        raise InvalidInput(
            f"`{place}` seems to join several conditions. Give each as a rule of its own, or put "
            "the value in double quotes if it is one text."
        )
    return _PYTHON_CONSTANTS.get(text, text)
