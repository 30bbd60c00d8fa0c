"""Current state as one JSON document, with a list for each kind of record."""

from collections.abc import Iterator

import msgspec

from ...ledger.base import clock
from ...ledger.kinds import TRAITS
from ..ledgers.format import json_text
from .state import State

FORMAT = "tallybook-state"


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
    yield "{" + ",".join(f'\n  "{name}": {json_text(value)}' for name, value in opening.items())
    for kind in state.kinds:
        yield f',\n  "{TRAITS[kind].exported_as}": ['
        separator = ""
        for item in state.items(kind):
            yield f"{separator}\n    {json_text(item)}"
            separator = ","
        yield "\n  ]" if separator else "]"
    yield "\n}\n"
