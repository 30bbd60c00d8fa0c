"""Holds, retention, one person's data, and the audit's operations."""
