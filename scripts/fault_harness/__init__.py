"""Seeded faults against real ledgers. `scripts/faults` runs many seeds, and the tests a few."""
