"""One snapshot of a ledger that may be damaged."""
