"""A program written against a release keeps working."""

import pytest
from public_surface import breaks, released, today

RELEASED = released()


def test_todays_surface_includes_every_released_one():
    surface = today()
    assert breaks(RELEASED, surface) == []
    assert "user_of = None" in surface["class TallybookStore"]
    assert "history(): path at 1" in surface["class TallybookMemoryTool"]


@pytest.mark.parametrize(
    ("name", "promise"),
    [
        ("package", "open"),
        ("function open", "read_only = False"),
        ("class Book", "batch"),
        ("operation current", "limit = 100"),
        ("operation remember", "source_class takes 'tool_observed'"),
        ("type Hold", "id"),
        ("command verify", "--strict"),
        ("mcp --allow-write", "tool record_fact"),
        ("routes", "POST /api/recall"),
        ("check deletion", "erased_body_present"),
        ("script erasure_request", "--user"),
    ],
)
def test_each_sort_of_promise_is_on_file(name, promise):
    assert promise in RELEASED[name]


def test_dropping_any_one_promise_is_a_break():
    for name, promises in RELEASED.items():
        assert breaks({name: promises}, {}) == [f"{name} is gone"]
        for dropped in promises:
            rest = [one for one in promises if one != dropped]
            expected = [] if dropped.startswith("requires ") else [f"{name} lost: {dropped}"]
            assert breaks({name: promises}, {name: rest}) == expected


def test_a_new_required_argument_is_a_break_and_an_optional_one_is_not():
    old = {"operation x": ["a"]}
    assert breaks(old, {"operation x": ["a", "b", "b = None"], "operation y": []}) == []
    assert breaks(old, {"operation x": ["a", "b", "requires b"]}) == ["operation x now requires b"]
