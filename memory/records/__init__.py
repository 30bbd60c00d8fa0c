"""Turns, facts, memories and summaries."""
