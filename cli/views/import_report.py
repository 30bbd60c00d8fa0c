"""An import's balance, then what it left out and why."""

from ...exchange.intake.importing import ImportReport
from ..output.layout import cell

_SHOWN_SKIPS = 20


def render(report: ImportReport) -> str:
    lines = [
        f"{report.read:,} read from {report.format} = {report.imported:,} imported + "
        f"{report.already_present:,} already present + {report.skipped:,} skipped"
    ]
    if report.counts:
        lines.append("Imported: " + ", ".join(f"{n:,} {kind}" for kind, n in report.counts.items()))
    if report.erased:
        lines.append(f"Erased, as in the source: {report.erased:,}")
    shown = report.skips.items[:_SHOWN_SKIPS]
    lines += [f"Skipped {cell(one.place)}: {cell(one.reason)}" for one in shown]
    if len(shown) < report.skipped:
        lines.append(
            f"{len(shown)} of {report.skipped:,} skips are shown. For the others, add "
            "--dry-run --json, and --offset past the first 1,000."
        )
    lines += [f"Note: {cell(note)}" for note in report.notes]
    if report.dry_run:
        lines.append("This was a dry run. Nothing was written.")
    elif report.id is None:
        lines.append("There was nothing to add.")
    else:
        lines.append(f"Recorded as {report.id}.")
    return "\n".join(lines)
