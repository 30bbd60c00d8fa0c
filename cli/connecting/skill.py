"""The Agent Skills file, cut down to the tools that a set-up lists."""

import re
from collections.abc import Collection
from pathlib import Path

from blake3 import blake3

FILE = Path("tallybook", "SKILL.md")
_SEAL = "\n<!-- Tallybook updates or removes this file only while it is unedited: {} -->\n"


def listed_tools(mode: str, user: str | None = None) -> set[str]:
    """What `tallybook mcp --allow-write --tools MODE` lists. For `all`, it may erase too."""
    from ... import scoping
    from ...server.core.access import Access
    from ...server.mcp import compact

    within = None if user is None else scoping.narrowed(None, user=user)
    access = Access(allow_write=True, allow_erase=mode == "all", within=within)
    if mode != "compact":
        return {one.name for one in access.operations() if one.workflow or mode == "all"}
    return compact.names(access)


def text_for(tools: Collection[str]) -> str:
    """A table's row, or else a whole section, goes if it names a tool that is not there."""

    def is_usable(part: str) -> bool:
        return all(name in tools for name in re.findall(r"`(\w+)`", part))

    whole = (Path(__file__).parents[1] / "static" / "skills" / FILE).read_text("utf-8")
    rows = re.sub(r"(?m)^\|.*\n", lambda row: row[0] if is_usable(row[0]) else "", whole)
    return _sealed("".join(filter(is_usable, re.split(r"(?m)^(?=## )", rows))).rstrip() + "\n")


def is_unedited(text: str) -> bool:
    return text == _sealed(text.rpartition("\n<!--")[0])


def _sealed(text: str) -> str:
    return text + _SEAL.format(blake3(text.encode()).hexdigest(6))
