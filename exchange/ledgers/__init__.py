"""A whole ledger as JSON Lines, out and in."""
