"""A short run of `scripts/faults hosts`."""

from fault_harness import hosts


def test_killed_writers_and_a_killed_database_lose_and_double_nothing(postgres, tmp_path):
    seen = hosts.run(postgres, tmp_path, seed=0, rounds=4)
    assert seen["database crashes"] == 2
    assert seen["kills between the commits"] == seen["kills anywhere"] == 4
    assert seen["writes acknowledged"] > 30
