"""The checklist alone, ready to save as Markdown."""

from ...memory.graph.worklist import Worklist


def render(worklist: Worklist) -> str:
    return worklist.markdown.rstrip("\n")
