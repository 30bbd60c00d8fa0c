import pytest

from tallybook.ledger.kinds.decisions import Rule
from tallybook.projections.state.rules import judge

T, F, U = "true", "false", "unknown"


@pytest.mark.parametrize(
    ("value", "operator", "operand", "unit", "verdict"),
    [
        ("a", "equals", "a", None, T),
        (1, "equals", 1.0, None, T),
        (True, "equals", 1, None, F),
        (0, "equals", False, None, F),
        ("1", "equals", 1, None, F),
        (None, "equals", None, None, T),
        ([1, {"a": True}], "equals", [1, {"a": True}], None, T),
        ([1, {"a": True}], "equals", [1, {"a": 1}], None, F),
        ([1], "not_equals", [1], None, F),
        (True, "not_equals", 1, None, T),
        ("2s", "equals", 2000, "ms", T),
        ("soon", "not_equals", 2000, "ms", U),
        (["a", 1], "contains", 1, None, T),
        ([True], "contains", 1, None, F),
        ("multi-user", "contains", "user", None, T),
        ("multi-user", "contains", "User", None, F),
        ("port 80", "contains", 80, None, T),
        ("true", "contains", True, None, U),
        ({"a": 1}, "contains", "a", None, U),
        (6, "greater_than", 5, None, T),
        (5, "greater_than", 5, None, F),
        ("6", "greater_than", 5, None, T),
        (10**30 + 1, "greater_than", 10**30, None, T),
        (True, "greater_than", 0, None, U),
        (None, "less_than", 5, None, U),
        ("", "less_than", 5, None, U),
        ("nan", "less_than", 5, None, U),
        ("1e999999999", "less_than", 5, None, U),
        (4.9, "less_than", 5, None, T),
        (5, "gte", 5, None, T),
        (4, "gte", 5, None, F),
        (5, "lte", 5, None, T),
        (6, "lte", 5, None, F),
        (1, "between", [1, 3], None, T),
        (3, "between", [1, 3], None, T),
        (4, "between", [1, 3], None, F),
        ("90s", "between", ["1min", "2min"], None, T),
        (30, "between", ["1s", "2min"], None, U),
        ("30s", "between", ["1s", "2min"], None, T),
        (2, "in", [1, 2], None, T),
        (True, "in", [1, 2], None, F),
        (True, "not_in", [1, 2], None, T),
        (2, "not_in", [1, 2], None, F),
        ("2026-03-01T01:00+02:00", "less_than", "2026-03-01", None, T),
        ("2026-13-01", "less_than", "2026-03-01", None, U),
        (5, "less_than", "2026-03-01", None, U),
        (250, "greater_than", 200, "ms", T),
        (250, "greater_than", "200ms", None, T),
        ("0.1s", "gte", 100, "ms", T),
        ("0.1 sec", "greater_than", 100, "ms", F),
        ("1d", "equals", 24, "hr", T),
        ("61min", "greater_than", 1, "h", T),
        ("91%", "greater_than", 90, "pct", T),
        ("91%", "greater_than", 90, "ms", U),
        ("250ms", "greater_than", 200, None, U),
        ("3kg", "greater_than", 2, "s", U),
        (1, "between", 5, None, U),
    ],
)
def test_verdicts(value, operator, operand, unit, verdict):
    found, why = judge(Rule(key="k", operator=operator, value=operand, unit=unit), value)
    assert found == verdict
    assert (why is not None) == (verdict == U)
