"""What a search found."""

import msgspec

from ...memory.search.context import Context
from ...memory.search.coverage import Coverage
from ...memory.search.recall import Hit, Recalled
from ..output.layout import cell, lay_out, paging, table
from .registry import view

_MOST_HIT_CHARS = 300


@view(Context)
def _context(context: Context) -> str:
    """The block alone, ready to go into a prompt."""
    return context.text.rstrip("\n")


@view(Recalled)
def _recalled(recalled: Recalled) -> str:
    """Hits, each with the reasons for it on the line below."""
    lines = [line for hit in recalled.items for line in _hit_lines(hit)]
    lines += paging(msgspec.structs.asdict(recalled))
    if recalled.unavailable:
        lines.append(f"Signals not available: {', '.join(recalled.unavailable)}. --json says why.")
    if recalled.vectors_missing:
        lines.append(f"{recalled.vectors_missing} records have no vector. Run `tallybook embed`.")
    return "\n".join(lines)


def _hit_lines(hit: Hit) -> list[str]:
    text = cell(hit.text[:_MOST_HIT_CHARS])
    if len(hit.text) > _MOST_HIT_CHARS:
        text += f"… (cut; `tallybook content --id {hit.id}` gives all)"
    speaker = f"{cell(hit.author)}: " if hit.author else ""
    return [
        f"{hit.id}  {hit.kind}  {hit.valid_from.date()}  {speaker}{text}",
        f"  {hit.score:.3f}  {cell('; '.join(hit.reasons))}",
    ]


@view(Coverage)
def _coverage(coverage: Coverage) -> str:
    """The misses and the blind spots, without the count of hits for each record."""
    lines = [
        f"{coverage.questions} questions: {coverage.answered} answered, "
        f"{coverage.misses.total} missed, {coverage.not_judged} with no expected answer.",
        *coverage.notes,
        "",
        *table(
            [{"kind": kind, **msgspec.to_builtins(one)} for kind, one in coverage.reach.items()]
        ),
    ]
    for heading, page in (("Missed", coverage.misses), ("Never reached", coverage.unreached)):
        if page.total:
            lines += ["", f"{heading}:", lay_out(page)]
    for asked in coverage.asked.items if coverage.asked else ():
        lines += ["", f"{cell(asked.question)} ({asked.verdict.replace('_', ' ')})"]
        lines += table(msgspec.to_builtins(asked.hits)) if asked.hits else ["No hits."]
    return "\n".join(lines)
