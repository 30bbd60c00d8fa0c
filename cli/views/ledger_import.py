"""A ledger that was made from an export."""

from ...exchange.ledgers.importing import LedgerImport
from ..output.layout import cell


def render(imported: LedgerImport) -> str:
    verb = "Would make" if imported.dry_run else "Made"
    head = "Its head is the export's."
    if imported.erased_again:
        head = f"It extends the export by the erasure of {imported.erased_again} record(s)."
    made = f"{verb} {cell(imported.path)}: ledger {imported.ledger_id}, {imported.events} events."
    return "\n".join([f"{made} {head}", *(f"Warning: {cell(one)}" for one in imported.warnings)])
