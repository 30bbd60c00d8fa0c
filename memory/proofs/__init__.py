"""Proofs: files that show what a ledger holds to someone who has only its key."""
