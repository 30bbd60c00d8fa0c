"""An export that went to a file. The command prints its warnings on stderr."""

from ...exchange.exports.export import Export
from ..output.layout import cell


def render(export: Export) -> str:
    recorded = f" Recorded as {export.id}." if export.id else ""
    held = cell({name: count for name, count in export.counts.items() if count}) or "no records"
    return f"Wrote {cell(export.path)} ({export.format}; {held}).{recorded}"
