"""What a rule says of one value: true, false or unknown. Pure functions."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.base.values import value_text
from ...ledger.kinds.decisions import Rule
from .conflicts import is_same_value

Verdict = Literal["true", "false", "unknown"]

# Each unit's dimension, and its size in that dimension's smallest unit.
UNITS = {
    "ms": ("time", 1),
    "s": ("time", 1_000),
    "sec": ("time", 1_000),
    "min": ("time", 60_000),
    "h": ("time", 3_600_000),
    "hr": ("time", 3_600_000),
    "d": ("time", 86_400_000),
    "%": ("percentage", 1),
    "pct": ("percentage", 1),
}
_ORDERS: dict[str, Callable[[Fraction, Fraction], bool]] = {
    "greater_than": operator.gt,
    "less_than": operator.lt,
    "gte": operator.ge,
    "lte": operator.le,
}
_QUANTITY = re.compile(
    r"([-+]?(?:\d{1,99}(?:\.\d{0,99})?|\.\d{1,99})(?:e[-+]?\d{1,3})?) ?([a-z%]*)", re.ASCII
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DESCRIPTIONS = {
    "number": "a number with no unit",
    "time": "a length of time",
    "percentage": "a percentage",
    "instant": "a date",
}


class _Incomparable(Exception):
    """Its text says why."""


def judge(rule: Rule, value: Any) -> tuple[Verdict, str | None]:
    """The verdict, and why if it is unknown."""
    if flaw := flaw_of(rule):
        return "unknown", f"The rule is not valid: {flaw}."
    try:
        return ("true" if _holds(rule, value) else "false"), None
    except _Incomparable as cause:
        return "unknown", f"The value cannot be compared: {cause}."


def flaw_of(rule: Rule) -> str | None:
    """What keeps a rule from ever being judged."""
    name, value = rule.operator, rule.value
    if rule.unit is not None and rule.unit not in UNITS:
        return f"its unit must be one of {', '.join(UNITS)}"
    if name == "contains":
        return "`contains` takes no unit" if rule.unit else None
    if name == "between" and not (isinstance(value, list) and len(value) == 2):
        return "`between` needs a value of [low, high]"
    if name in ("in", "not_in") and not (isinstance(value, list) and value):
        return f"`{name}` needs a list of one value or more"
    if not (name in _ORDERS or name == "between" or rule.unit):
        return None
    operands = value if name in ("between", "in", "not_in") else [value]
    try:
        measures = [_measure(operand, rule.unit) for operand in operands]
    except _Incomparable as cause:
        return f"`{name}` cannot compare its value, because {cause}"
    dimensions = {dimension for dimension, _ in measures}
    if len(dimensions | ({UNITS[rule.unit][0]} if rule.unit else set())) > 1:
        return "its values and its unit must measure the same thing"
    if name == "between" and measures[0] > measures[1]:
        return "`between` needs the low end first"
    return None


def _holds(rule: Rule, value: Any) -> bool:
    match rule.operator:
        case "equals" | "not_equals":
            return _equals(value, rule.value, rule.unit) == (rule.operator == "equals")
        case "in" | "not_in":
            is_listed = any(_equals(value, one, rule.unit) for one in rule.value)
            return is_listed == (rule.operator == "in")
        case "contains":
            return _contains(value, rule.value)
        case "between":
            low, high = (_on_one_scale(value, end, rule.unit) for end in rule.value)
            if low[0] != high[0]:
                raise _Incomparable("it has no unit, and the rule's two ends have different ones")
            return low[0] >= low[1] and high[0] <= high[1]
        case ordered:
            return _ORDERS[ordered](*_on_one_scale(value, rule.value, rule.unit))


def _equals(value: Any, operand: Any, unit: str | None) -> bool:
    if unit is None:
        return is_same_value(value, operand)
    found, wanted = _on_one_scale(value, operand, unit)
    return found == wanted


def _contains(value: Any, operand: Any) -> bool:
    if isinstance(value, list):
        return any(is_same_value(item, operand) for item in value)
    if isinstance(value, str) and type(operand) in (str, int, float):
        return value_text(operand) in value
    raise _Incomparable("`contains` looks for an item in a list, or for text in text")


def _on_one_scale(value: Any, operand: Any, unit: str | None) -> tuple[Fraction, Fraction]:
    dimension, wanted = _measure(operand, unit)
    # A bare number takes the rule's unit, which may be written on the rule's value.
    if unit is None and dimension in ("time", "percentage"):
        unit = operand.strip().lower().lstrip("+-.0123456789e ")
    found_dimension, found = _measure(value, unit)
    if found_dimension != dimension:
        raise _Incomparable(
            f"it is {_DESCRIPTIONS[found_dimension]}, and the rule has {_DESCRIPTIONS[dimension]}"
        )
    return found, wanted


def _measure(value: Any, unit: str | None) -> tuple[str, Fraction]:
    """A value's dimension and size. Fractions, so that 0.1 s is exactly 100 ms."""
    if isinstance(value, str) and _DATE.match(value.strip()):
        try:
            return "instant", Fraction(clock.parse("value", value))
        except InvalidInput:
            raise _Incomparable("it is not a valid ISO 8601 time") from None
    if type(value) in (int, float):
        amount = Fraction(repr(value)) if isinstance(value, float) else Fraction(value)
    elif isinstance(value, str) and (match := _QUANTITY.fullmatch(value.strip().lower())):
        amount, unit = Fraction(match[1]), match[2] or unit
    else:
        raise _Incomparable("it is neither a number nor an ISO 8601 time")
    if unit is None:
        return "number", amount
    if unit not in UNITS:
        raise _Incomparable(f"its unit is not one of {', '.join(UNITS)}")
    dimension, size = UNITS[unit]
    return dimension, amount * size
