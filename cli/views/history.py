"""A record's full text."""

from ...memory.history.explanation import Content
from .registry import view


@view(Content)
def _content(content: Content) -> str:
    if content.next_offset is None:
        return content.text
    rest = f"For more, add --offset {content.next_offset}."
    return f"{content.text}\n[Cut from {content.total_chars} characters. {rest}]"
