"""`export` and the formats of the current state."""
