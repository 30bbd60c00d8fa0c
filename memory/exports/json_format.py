"""Current state as one JSON document, with a list for each kind of record."""

from collections.abc import Iterator

import msgspec

from ...ledger import clock
from .ledger_format import json_text
from .state import Kind, State

FORMAT = "tallybook-state"
_LISTS: dict[str, Kind] = {
    "facts": "fact",
    "memories": "memory",
    "decisions": "decision",
    "attempts": "attempt",
}
# At the top level, an importer would take these for the MCP server's graph and for memories.
_GROUPS: dict[str, dict[str, Kind]] = {
    "graph": {"entities": "entity", "observations": "observation", "relations": "relation"},
    "dialogue": {"turns": "turn", "summaries": "summary"},
}


def lines(state: State) -> Iterator[str]:
    view = state.view
    scope = msgspec.structs.asdict(view.scope_filter)
    opening = {
        "format": FORMAT,
        "version": 1,
        "ledger_id": view.snapshot.controls.ledger_id,
        "as_of": clock.to_text(view.moment.at),
        "known_at": view.moment.known,
        "scope": state.mask({name: value for name, value in scope.items() if value}),
        "kinds": state.kinds,
        "masked": state.masked,
    }
    yield "{" + ",".join(f'\n  "{name}": {json_text(value)}' for name, value in opening.items())
    for name, kind in _LISTS.items():
        yield ","
        yield from _list(state, name, kind, "\n  ")
    for group, lists in _GROUPS.items():
        yield f',\n  "{group}": {{'
        for number, (name, kind) in enumerate(lists.items()):
            yield "," * bool(number)
            yield from _list(state, name, kind, "\n    ")
        yield "\n  }"
    yield "\n}\n"


def _list(state: State, name: str, kind: Kind, indent: str) -> Iterator[str]:
    yield f'{indent}"{name}": ['
    separator = ""
    for item in state.items(kind):
        yield f"{separator}{indent}  {json_text(item)}"
        separator = ","
    yield f"{indent}]" if separator else "]"
