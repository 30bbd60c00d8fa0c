"""Results as self-contained HTML pages, for people who do not program."""
