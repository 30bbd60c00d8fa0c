"""Declaring an operation, shared arguments and results, and appending a record."""
