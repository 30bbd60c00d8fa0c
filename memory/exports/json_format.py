"""Current state as one JSON document, with a list for each kind of record."""

from collections.abc import Iterator

import msgspec

from ...ledger import clock
from .ledger_format import json_text
from .state import State

FORMAT = "tallybook-state"
_PLURALS = {"memory": "memories", "entity": "entities", "summary": "summaries"}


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
        "masked": state.masked,
    }
    yield json_text(opening)[:-1]
    for kind in state.kinds:
        yield f',\n"{_PLURALS.get(kind, kind + "s")}":['
        for number, item in enumerate(state.items(kind)):
            yield (",\n" if number else "\n") + json_text(item)
        yield "]"
    yield "}\n"
