"""Mapping source code: its folders, files and symbols, and what imports and calls what."""
