"""Bringing other stores and files in, and taking memory out."""
