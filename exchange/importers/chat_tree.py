"""Conversations that branch at each edit or retry: ChatGPT's tree, and Claude's list."""

from typing import Any

from ...ledger.base.errors import InvalidInput
from ..reading.fields import Fields

# The messages of the branch that was last shown, each with its number, and the other messages.
Branches = tuple[list[tuple[int, Any]], list[Any]]


def is_tree(conversation: dict[str, Any]) -> bool:
    nodes = conversation.get("mapping")
    return isinstance(nodes, dict) and (
        "current_node" in conversation
        or any(isinstance(node, dict) and "message" in node for node in nodes.values())
    )


def of_tree(conversation: dict[str, Any]) -> Branches:
    nodes = {name: Fields(node) for name, node in conversation["mapping"].items()}
    parents = {name: node.name("parent") for name, node in nodes.items()}
    leaf = Fields(conversation).name("currentnode")
    if leaf not in nodes:
        leaf = _latest_leaf(nodes, parents)
    branch = _branch(leaf, parents)
    if nodes and (not branch or parents[branch[0]] is not None):
        raise InvalidInput("its messages do not lead back to a first one")
    messages = {
        name: _flattened(name, message)
        for name, node in nodes.items()
        if (message := node.get("message"))
    }
    shown = [messages.pop(name) for name in branch if name in messages]
    return list(enumerate(shown, 1)), list(messages.values())


def of_list(conversation: dict[str, Any], messages: list[Any]) -> Branches:
    """Claude's export names no current branch. It shows the one with the newest message."""
    numbered = list(enumerate(messages, 1))
    if not all(isinstance(one, dict) and "parent_message_uuid" in one for one in messages):
        return numbered, []
    parents = {str(one.get("uuid")): one["parent_message_uuid"] for one in messages}
    firsts = {str(parent) for parent in parents.values() if str(parent) not in parents}
    # With parents missing, one branch cannot be told from a piece of another.
    if len(firsts) != 1 or not any(parents.values()):
        return numbered, []
    leaf = str(conversation.get("current_leaf_message_uuid"))
    if leaf not in parents:
        last = max(numbered, key=lambda one: (str(one[1].get("created_at") or ""), one[0]))
        leaf = str(last[1].get("uuid"))
    branch = set(_branch(leaf, {name: str(parent) for name, parent in parents.items()}))
    shown = [one for one in numbered if str(one[1].get("uuid")) in branch]
    return shown, [one for one in messages if str(one.get("uuid")) not in branch]


def _branch(leaf: str | None, parents: dict[str, str | None]) -> list[str]:
    """From the first message to the leaf."""
    found: dict[str, None] = {}
    while leaf in parents and leaf not in found:
        found[leaf] = None
        leaf = parents[leaf]
    return [*found][::-1]


def _latest_leaf(nodes: dict[str, Fields], parents: dict[str, str | None]) -> str | None:
    def time_of(name: str) -> float:
        at = nodes[name].part("message").get("createtime")
        return at if isinstance(at, int | float) else 0

    inner = set(parents.values())
    return max((name for name in reversed(nodes) if name not in inner), key=time_of, default=None)


def _flattened(name: str, message: Any) -> dict[str, Any]:
    fields = Fields(message)
    author, content = fields.part("author"), fields.get("content")
    tool = fields.name("recipient")
    if tool not in (None, "all") and author.name("role") == "assistant":
        said = fields.part("content").items("text", "parts")
        content = {"type": "tool_call", "name": tool, "input": "\n".join(map(str, said))}
    return {
        "id": fields.get("id") or name,
        "role": author.get("role"),
        "name": author.get("name"),
        "content": content,
        "timestamp": fields.get("createtime"),
        "is_hidden": fields.part("metadata").get("isvisuallyhiddenfromconversation"),
        "files": fields.part("metadata").get("attachments"),
    }
