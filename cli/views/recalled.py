"""Hits, each with the reasons for it on the line below."""

import msgspec

from ...memory.search.recall import Hit, Recalled
from ..output.layout import cell, paging

_MOST_CHARS = 300


def render(recalled: Recalled) -> str:
    lines = [line for hit in recalled.items for line in _lines(hit)]
    lines += paging(msgspec.structs.asdict(recalled))
    if recalled.unavailable:
        lines.append(f"Signals not available: {', '.join(recalled.unavailable)}. --json says why.")
    if recalled.vectors_missing:
        lines.append(f"{recalled.vectors_missing} records have no vector. Run `tallybook embed`.")
    return "\n".join(lines)


def _lines(hit: Hit) -> list[str]:
    text = cell(hit.text[:_MOST_CHARS])
    if len(hit.text) > _MOST_CHARS:
        text += f"… (cut; `tallybook content --id {hit.id}` gives all)"
    speaker = f"{cell(hit.author)}: " if hit.author else ""
    return [
        f"{hit.id}  {hit.kind}  {hit.valid_from.date()}  {speaker}{text}",
        f"  {hit.score:.3f}  {cell('; '.join(hit.reasons))}",
    ]
