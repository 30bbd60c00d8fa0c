"""Hiding secrets and personal identifiers: by their shape, and wherever a known one recurs."""

from .shapes import SECRET, mask_secrets, mask_text, mask_value

__all__ = ["SECRET", "mask_secrets", "mask_text", "mask_value"]
