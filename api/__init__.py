"""Memory for AI agents that can prove what it kept, where it came from and what it erased."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from .ledger.base.errors import Conflict, Error, IntegrityError, InvalidInput, NotFound, OutOfScope
from .ledger.base.version import VERSION as __version__

if TYPE_CHECKING:
    from . import types as types
    from .async_book import AsyncBook, AsyncScopedBook, open_async
    from .audit.reports.report import CheckResult, Finding, Report
    from .book import Book, open
    from .exchange.ledgers.checking import check_export
    from .exchange.ledgers.importing import import_ledger
    from .handles import ScopedBook
    from .memory.backups.restore import restore_to
    from .memory.compliance.inspection import Inspection
    from .memory.core.results import Page, Record
    from .memory.decisions.results import Attempt, Decision
    from .memory.erasure.erase import Erasure
    from .memory.graph.results import Entity, Relation
    from .memory.hosts.joining import join
    from .memory.proofs.checking import check_proof
    from .memory.proofs.proof import Proof
    from .memory.proofs.verifiers import create_verifier_key
    from .memory.records.facts import Fact
    from .memory.records.memories import Memory
    from .memory.records.summaries import Summary
    from .memory.records.turns import Turn
    from .memory.search.context import Context
    from .memory.search.recall import Hit
else:
    # Imported on first use, so that commands start fast.
    _MODULES = {
        "AsyncBook": ".async_book",
        "AsyncScopedBook": ".async_book",
        "Attempt": ".memory.decisions.results",
        "Book": ".book",
        "CheckResult": ".audit.reports.report",
        "Context": ".memory.search.context",
        "Decision": ".memory.decisions.results",
        "Entity": ".memory.graph.results",
        "Erasure": ".memory.erasure.erase",
        "Fact": ".memory.records.facts",
        "Finding": ".audit.reports.report",
        "Hit": ".memory.search.recall",
        "Inspection": ".memory.compliance.inspection",
        "Memory": ".memory.records.memories",
        "Page": ".memory.core.results",
        "Proof": ".memory.proofs.proof",
        "Record": ".memory.core.results",
        "Relation": ".memory.graph.results",
        "Report": ".audit.reports.report",
        "ScopedBook": ".handles",
        "Summary": ".memory.records.summaries",
        "Turn": ".memory.records.turns",
        "check_export": ".exchange.ledgers.checking",
        "check_proof": ".memory.proofs.checking",
        "create_verifier_key": ".memory.proofs.verifiers",
        "import_ledger": ".exchange.ledgers.importing",
        "join": ".memory.hosts.joining",
        "open": ".book",
        "open_async": ".async_book",
        "restore_to": ".memory.backups.restore",
    }

    def __getattr__(name: str) -> object:
        if name == "types":
            return _import_module(".types", __name__)
        if name not in _MODULES:
            raise AttributeError(f"module 'tallybook' has no attribute {name!r}")
        globals()[name] = getattr(_import_module(_MODULES[name], __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "AsyncBook",
    "AsyncScopedBook",
    "Attempt",
    "Book",
    "CheckResult",
    "Conflict",
    "Context",
    "Decision",
    "Entity",
    "Erasure",
    "Error",
    "Fact",
    "Finding",
    "Hit",
    "Inspection",
    "IntegrityError",
    "InvalidInput",
    "Memory",
    "NotFound",
    "OutOfScope",
    "Page",
    "Proof",
    "Record",
    "Relation",
    "Report",
    "ScopedBook",
    "Summary",
    "Turn",
    "__version__",
    "check_export",
    "check_proof",
    "create_verifier_key",
    "import_ledger",
    "join",
    "open",
    "open_async",
    "restore_to",
]
