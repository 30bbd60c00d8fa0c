"""Results as people read them. A type with no `@view` gets the general layout."""

from importlib import import_module
from typing import Any

from ...memory.core.results import Page
from ..output.layout import lay_out
from .registry import VIEWS, View

# The package that defines a result type, and the module here that has its view. A module imports
# all the types that it lays out, so it is loaded only when a result may need it.
MODULES = {
    "tallybook.audit.reports": "audit",
    "tallybook.exchange.exports": "exchange",
    "tallybook.exchange.intake": "exchange",
    "tallybook.exchange.ledgers": "exchange",
    "tallybook.exchange.markdown": "exchange",
    "tallybook.memory.backups": "erasure",
    "tallybook.memory.compliance": "audit",
    "tallybook.memory.decisions": "decisions",
    "tallybook.memory.erasure": "erasure",
    "tallybook.memory.extraction": "extraction",
    "tallybook.memory.graph": "graph",
    "tallybook.memory.history": "history",
    "tallybook.memory.hosts": "hosts",
    "tallybook.memory.proofs": "proofs",
    "tallybook.memory.search": "search",
    "tallybook.memory.todos": "todos",
}


def render(result: Any) -> str:
    return _view_of(result).render(result)


def exit_status(result: Any) -> int:
    return int(_view_of(result).fails(result))


def _view_of(result: Any) -> View:
    for one in type(result).__mro__:
        key: Any = one
        if key is Page and result.items:
            one = type(result.items[0])
            key = key[one]
        if module := MODULES.get(one.__module__.rpartition(".")[0]):
            import_module(f".{module}", __name__)
        if key in VIEWS:
            return VIEWS[key]
    return View(lay_out, fails=lambda _: False)
