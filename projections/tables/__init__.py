"""One file for each projection: its schema, how events change it, and its SQL."""
