"""Words, dates and files as people write them. No SQL and no events."""
