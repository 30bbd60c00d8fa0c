"""The list of importers. The first that recognises a source reads it."""

import re
from contextlib import suppress

from ...ledger.base.errors import InvalidInput
from ...text import json_text
from ..reading.importer import Importer
from ..reading.source import Source
from . import (
    chat,
    csv_rows,
    graph_memory,
    json_rows,
    markdown,
    mcp_memory,
    memory3l,
    shadowgraph,
    sqlite,
)

_LEDGER = r'\s*\{.*"format" *: *"tallybook-ledger"'

IMPORTERS: dict[str, Importer] = {
    module.IMPORTER.name: module.IMPORTER
    for module in (
        sqlite,
        memory3l,
        graph_memory,
        markdown,
        shadowgraph,
        mcp_memory,
        chat,
        json_rows,
        csv_rows,
    )
}


def is_ledger_export(source: Source) -> bool:
    # Text that cannot be read is refused later, with the encoding that the user named.
    with suppress(InvalidInput):
        return source.is_text and bool(re.match(_LEDGER, json_text.head(source.text)[:4096]))
    return False


def recognising(source: Source) -> Importer | None:
    for _ in source.openings():
        for importer in IMPORTERS.values():
            if importer.recognises(source):
                return importer
    return None


def importer_for(source: Source, name: str | None) -> Importer:
    if source.mapping is not None and name not in (None, "sqlite"):
        raise InvalidInput("`mapping` is for the format sqlite. Leave one of the two out.")
    if name is not None:
        return IMPORTERS[name]
    if is_ledger_export(source):
        raise InvalidInput(
            f"{source.path.name} is the export of a whole ledger, which goes into a new file: "
            "`tallybook import FILE --db NEW`."
        )
    if importer := recognising(source):
        return importer
    raise InvalidInput(f"{source.path.name} cannot be imported: {_why_not(source)}")


def _why_not(source: Source) -> str:
    if source.tables >= {"events", "bodies", "head"}:
        return "it is a Tallybook ledger. Open it with `--db`, or copy it with `backup`."
    if source.is_database:
        return "it is a SQLite database of no known program. Describe it with `--mapping FILE`."
    if not any(map(str.strip, source.text.lines())):
        return "it is empty."
    if not source.is_json:
        return (
            "it begins neither as JSON nor with a header row that has the columns `key` and "
            "`value`, or `text`."
        )
    if source.first_fault:
        return source.first_fault
    return (
        "its objects are neither facts (`key`, `value`), memories (`text`), messages (`role`, "
        "`content`) nor a known store's. `--from` names the format."
    )
