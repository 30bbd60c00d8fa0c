"""Sharing a ledger between hosts, joining it, and going back to one file."""
