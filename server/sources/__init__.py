"""Viewing other programs' memories in place, and the viewer's own settings."""
