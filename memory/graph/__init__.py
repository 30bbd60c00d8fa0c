"""Entities, relations and trust."""
