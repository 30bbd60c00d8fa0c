"""The files that a sync changed. The command prints its warnings on stderr."""

from collections import Counter

import msgspec

from ...exchange.markdown.sync import MarkdownSync
from ..output.layout import cell, table

_LISTED = 50


def render(sync: MarkdownSync) -> str:
    # What needs the user's attention comes first, and is never cut.
    routine = [one for one in sync.changes if one.action in ("push", "skip")]
    listed = [one for one in sync.changes if one.action not in ("push", "skip", "conflict")]
    lines = table(msgspec.to_builtins(listed + routine[:_LISTED])) if listed or routine else []
    if routine[_LISTED:]:
        lines.append(f"And {len(routine) - _LISTED} more, which --json lists.")
    lines += [
        f"Conflict in {cell(one.file)}: {cell(one.reason)}."
        for one in sync.changes
        if one.action == "conflict"
    ]
    counts: Counter[str] = Counter(one.action for one in sync.changes)
    counts.update(unchanged=sync.unchanged, ignored=sync.ignored)
    ending = " This was a dry run: nothing was changed." if sync.dry_run else ""
    return "\n".join([*lines, f"{cell(sync.folder)}: {cell(+counts) or 'no memories'}.{ending}"])


def exit_status(sync: MarkdownSync) -> int:
    return int(any(one.action == "conflict" for one in sync.changes))
