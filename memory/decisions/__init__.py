"""Decisions and attempts: recording them, changing them, and finding those that are due."""
