"""Memory for AI agents that can prove what it kept, where it came from and what it erased."""

from .audit.report import CheckResult, Finding, Report
from .ledger.errors import Conflict, Error, IntegrityError, InvalidInput, NotFound
from .ledger.version import VERSION as __version__
from .memory.book import Book, open
from .memory.context import Context
from .memory.erasure.erase import Erasure
from .memory.facts import Fact
from .memory.memories import Memory
from .memory.recall import Hit
from .memory.results import Page, Record
from .memory.summaries import Summary
from .memory.turns import Turn

__all__ = [
    "Book",
    "CheckResult",
    "Conflict",
    "Context",
    "Erasure",
    "Error",
    "Fact",
    "Finding",
    "Hit",
    "IntegrityError",
    "InvalidInput",
    "Memory",
    "NotFound",
    "Page",
    "Record",
    "Report",
    "Summary",
    "Turn",
    "__version__",
    "open",
]
