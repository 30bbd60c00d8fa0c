"""What an extraction did."""

from ...memory.extraction.extract import Extraction
from ..output.layout import cell
from .registry import view


@view(Extraction, fails=lambda result: result.error is not None)
def extraction(result: Extraction) -> str:
    by = cell(result.model) if result.model else "the built-in rules"
    recorded = ", ".join(f"{kind} {count:,}" for kind, count in result.recorded.items())
    lines = [f"Turns read by {by}: {result.turns:,}. Recorded: {recorded or 'nothing'}."]
    if result.dropped:
        lines.append(f"Claims dropped, as uncited or unusable: {result.dropped:,}.")
    if result.error:
        lines.append(" ".join(result.error.split()))
    if result.waiting:
        lines.append(f"Turns still waiting: {result.waiting:,}. Run it again to go on.")
    return "\n".join(lines)
