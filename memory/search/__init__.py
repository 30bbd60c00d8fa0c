"""The operations that rank records and build a context."""
