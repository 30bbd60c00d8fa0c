"""Refusing text that is only white space."""

from ..ledger.base.errors import InvalidInput


def filled(name: str, text: str) -> str:
    if not text.strip():
        raise InvalidInput(f"`{name}` is blank. Give it some text.")
    return text
