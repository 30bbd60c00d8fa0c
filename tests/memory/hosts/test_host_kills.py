"""A short run of `scripts/faults hosts`."""

from fault_harness import hosts


def test_killed_writers_and_a_killed_database_lose_and_double_nothing(postgres, tmp_path):
    seen = hosts.run(postgres, tmp_path, seed=0, rounds=6)
    assert seen["database crashes"] == 3
    assert sum(times for what, times in seen.items() if what.startswith("kills")) == 24
