"""Imports, exports and Markdown syncs."""

from collections import Counter

import msgspec

from ...exchange.exports.export import Export
from ...exchange.intake.importing import ImportReport
from ...exchange.ledgers.checking import CheckedExport
from ...exchange.ledgers.importing import LedgerImport
from ...exchange.markdown.sync import MarkdownSync
from ..output.layout import cell, table
from .registry import view

_SHOWN_SKIPS = 20
_SHOWN_CHANGES = 50


@view(Export)
def _export(export: Export) -> str:
    """An export that went to a file. The command prints its warnings on stderr."""
    recorded = f" Recorded as {export.id}." if export.id else ""
    held = cell({name: count for name, count in export.counts.items() if count}) or "no records"
    return f"Wrote {cell(export.path)} ({export.format}; {held}).{recorded}"


@view(CheckedExport)
def _checked_export(checked: CheckedExport) -> str:
    """What `check-export` established, what it did not, and the verdict last."""
    bodies = f"{checked.shown} shown, {checked.withheld} withheld, {checked.erased} erased"
    compared = ["your key"] * bool(checked.key)
    if checked.checkpoints_extended:
        compared.append(f"{checked.checkpoints_extended} checkpoint(s)")
    return "\n".join(
        [
            f"Ledger     {checked.ledger_id}",
            f"Events     {checked.events} ({cell(checked.counts)})",
            f"Bodies     {bodies}",
            f"Signed by  {checked.signed_by}",
            f"Matches    {' and '.join(compared) or 'only itself'}",
            "",
            "The chain, the signed head and every body shown were checked. What the records say,",
            "and whether erased bytes are gone from the ledger's file, need `tallybook verify`.",
            *checked.warnings,
            "",
            f"Verdict: {checked.verdict}",
        ]
    )


@view(ImportReport)
def _import_report(report: ImportReport) -> str:
    """An import's balance, then what it left out and why."""
    lines = [
        f"{report.read:,} read from {report.format} = {report.imported:,} imported + "
        f"{report.already_present:,} already present + {report.skipped:,} skipped"
    ]
    if report.counts:
        lines.append("Imported: " + ", ".join(f"{n:,} {kind}" for kind, n in report.counts.items()))
    if report.erased:
        lines.append(f"Erased, as in the source: {report.erased:,}")
    lines += [f"No longer in the source: {cell(one)}" for one in report.missing[:_SHOWN_SKIPS]]
    if report.missing[_SHOWN_SKIPS:]:
        lines.append("More are missing. --json lists them.")
    if report.retracted:
        lines.append(f"Retracted: {report.retracted:,}")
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


@view(LedgerImport)
def _ledger_import(imported: LedgerImport) -> str:
    verb = "Would make" if imported.dry_run else "Made"
    head = "Its head is the export's."
    if imported.erased_again:
        head = f"It extends the export by the erasure of {imported.erased_again} record(s)."
    made = f"{verb} {cell(imported.path)}: ledger {imported.ledger_id}, {imported.events} events."
    return "\n".join([f"{made} {head}", *(f"Warning: {cell(one)}" for one in imported.warnings)])


@view(MarkdownSync, fails=lambda sync: any(one.action == "conflict" for one in sync.changes))
def _markdown_sync(sync: MarkdownSync) -> str:
    """The files that a sync changed. The command prints its warnings on stderr."""
    # What needs the user's attention comes first, and is never cut.
    routine = [one for one in sync.changes if one.action in ("push", "skip")]
    listed = [one for one in sync.changes if one.action not in ("push", "skip", "conflict")]
    lines = (
        table(msgspec.to_builtins(listed + routine[:_SHOWN_CHANGES])) if listed or routine else []
    )
    if routine[_SHOWN_CHANGES:]:
        lines.append(f"And {len(routine) - _SHOWN_CHANGES} more, which --json lists.")
    lines += [
        f"Conflict in {cell(one.file)}: {cell(one.reason)}."
        for one in sync.changes
        if one.action == "conflict"
    ]
    counts: Counter[str] = Counter(one.action for one in sync.changes)
    counts.update(unchanged=sync.unchanged, ignored=sync.ignored)
    ending = " This was a dry run: nothing was changed." if sync.dry_run else ""
    return "\n".join([*lines, f"{cell(sync.folder)}: {cell(+counts) or 'no memories'}.{ending}"])
