"""Connecting coding agents: their files, what goes into them, and trying the result."""
