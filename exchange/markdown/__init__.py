"""Two-way Markdown sync."""
