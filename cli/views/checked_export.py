"""What `check-export` established, what it did not, and the verdict last."""

from ...exchange.ledgers.checking import CheckedExport
from ..output.layout import cell


def render(checked: CheckedExport) -> str:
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
