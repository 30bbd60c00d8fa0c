"""ChatGPT's export, where a conversation is a tree of messages that branches at each edit."""

from typing import Any

from ...ledger.base.errors import InvalidInput
from ..reading.fields import Fields


def is_tree(conversation: dict[str, Any]) -> bool:
    return isinstance(conversation.get("mapping"), dict) and "current_node" in conversation


def branches(conversation: dict[str, Any]) -> tuple[list[Any], int]:
    """The messages of the branch that was last shown, and how many others there are."""
    nodes = {name: Fields(node) for name, node in conversation["mapping"].items()}
    shown, name = [], Fields(conversation).name("currentnode")
    while name is not None:
        if name not in nodes:
            raise InvalidInput(f"its messages do not lead back to a first one, at {name[:60]!r}")
        node = nodes.pop(name)
        if message := node.get("message"):
            shown.append(_flattened(message))
        name = node.name("parent")
    return shown[::-1], sum(bool(node.get("message")) for node in nodes.values())


def _flattened(message: Any) -> dict[str, Any]:
    fields = Fields(message)
    author, content = fields.part("author"), fields.get("content")
    tool = fields.name("recipient")
    if tool not in (None, "all") and author.name("role") == "assistant":
        said = fields.part("content").items("text", "parts")
        content = {"type": "tool_call", "name": tool, "input": "\n".join(map(str, said))}
    return {
        "role": author.get("role"),
        "name": author.get("name"),
        "content": content,
        "timestamp": fields.get("createtime"),
    }
