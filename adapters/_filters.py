"""The filters and namespace patterns of LangGraph's store."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from ..ledger.base.errors import InvalidInput

Test = Callable[[Any], bool]

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def fields_test(wanted: dict[str, Any]) -> Test:
    """A missing field counts as null."""
    tests = {name: _value_test(one) for name, one in wanted.items()}
    return lambda held: (
        isinstance(held, dict) and all(test(held.get(name)) for name, test in tests.items())
    )


def _value_test(wanted: Any) -> Test:
    if isinstance(wanted, list | tuple):
        tests = [*map(_value_test, wanted)]
        return lambda held: (
            isinstance(held, list)
            and len(held) == len(tests)
            and all(test(one) for test, one in zip(tests, held, strict=True))
        )
    if not isinstance(wanted, dict):
        return _operator_test("$eq", wanted)
    if not any(str(name).startswith("$") for name in wanted):
        return fields_test(wanted)
    tests = [_operator_test(name, operand) for name, operand in wanted.items()]
    return lambda held: all(test(held) for test in tests)


def _operator_test(name: str, operand: Any) -> Test:
    if name in _EQUALITIES:
        return lambda held: bool(_EQUALITIES[name](held, operand))
    if name not in _ORDERS:
        known = ", ".join([*_EQUALITIES, *_ORDERS])
        raise InvalidInput(f"A filter has no operator {name!r}. It takes: {known}.")

    def is_in_order(held: Any) -> bool:
        try:
            return bool(_ORDERS[name](float(held), float(operand)))
        except (TypeError, ValueError, OverflowError):
            # Text such as ISO dates has an order too.
            is_text = isinstance(held, str) and isinstance(operand, str)
            return is_text and bool(_ORDERS[name](held, operand))

    return is_in_order


def fits(namespace: Sequence[str], match_type: str, path: Sequence[str]) -> bool:
    """`*` stands for any one label."""
    if match_type not in ("prefix", "suffix"):
        raise InvalidInput(f"A namespace is matched by prefix or suffix, not {match_type!r}.")
    if len(path) > len(namespace):
        return False
    start = 0 if match_type == "prefix" else len(namespace) - len(path)
    return all(wanted in ("*", namespace[start + n]) for n, wanted in enumerate(path))
