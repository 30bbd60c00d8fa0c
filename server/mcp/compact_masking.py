"""Keeping secrets out of what an agent writes. Personal data stays, as it does in the hooks."""

from typing import Any

from ...text.masking import SECRET, mask_secrets, mask_value


def without_secrets(value: Any) -> Any:
    """A JSON value with its likely secrets masked, by their shape or by the name that they have."""
    if isinstance(value, str):
        return mask_secrets(value)
    if isinstance(value, list):
        return [without_secrets(item) for item in value]
    if not isinstance(value, dict):
        return value
    masked = {}
    for name, item in value.items():
        label = str(value.get("key")) if name == "value" else name
        is_secret = SECRET in mask_value({label: item}).values()
        masked[mask_secrets(name)] = SECRET if is_secret else without_secrets(item)
    return masked
