"""Ranking, embeddings and the prompt block."""
