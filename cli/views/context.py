"""The block alone, ready to go into a prompt."""

from ...memory.search.context import Context


def render(context: Context) -> str:
    return context.text.rstrip("\n")
