"""Finding statements and values in English text."""
