"""Backups, and restoring one without undoing an erasure."""
