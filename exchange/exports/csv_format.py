"""Current state as CSV, one record a row. No cell can run as a formula."""

import re
from collections.abc import Iterable, Iterator

from ...ledger.base.values import value_text
from ...text.formulas import with_guard
from .state import Item, Kind, State, label_of

# The kinds that the columns fit. Others are exported when asked for.
KINDS: tuple[Kind, ...] = ("fact", "memory")
COLUMNS = (
    *("kind", "id", "key", "value", "value_type", "text", "type", "tags"),
    *("project", "user", "agent", "run", "episode", "valid_from", "valid_to", "recorded_at"),
    *("actor", "source_class", "confidence", "evidence", "sources", "metadata", "details"),
)


def lines(state: State) -> Iterator[str]:
    yield ",".join(COLUMNS) + "\r\n"
    for kind in state.kinds:
        for item in state.items(kind):
            yield ",".join(map(_cell, _row(item))) + "\r\n"


def _row(item: Item) -> Iterable[str]:
    cells = {name: value for name, value in item.items() if name in COLUMNS}
    if details := {name: value for name, value in item.items() if name not in COLUMNS}:
        cells["details"] = details
    if item["kind"] == "fact":
        cells["value_type"] = "text" if isinstance(item["value"], str) else "json"
    else:
        cells["text"] = label_of(item)
    return (value_text(cells.get(name, "")) for name in COLUMNS)


def _cell(text: str) -> str:
    text = with_guard(text)
    # Quoted also for a spreadsheet that splits at semicolons or tabs as well as at commas.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\s]', text) else text
