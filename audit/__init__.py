"""The checks and the report. Nothing here writes."""
