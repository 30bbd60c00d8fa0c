"""The list of importers. The first that recognises a source reads it."""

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
    if not source.is_text:
        return False
    with source.path.open("rb") as file:
        head = file.read(4096).partition(b"\n")[0].replace(b"\0", b"").replace(b" ", b"")
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe").startswith(b"{") and (
        b'"format":"tallybook-ledger"' in head
    )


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
    for importer in IMPORTERS.values():
        if importer.recognises(source):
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
    line, first = next(json_text.values(source.text), (1, None))
    if isinstance(first, json_text.Broken):
        return f"on line {line}, {first.reason}."
    return (
        "its objects are neither facts (`key`, `value`), memories (`text`), messages (`role`, "
        "`content`) nor a known store's. `--from` names the format."
    )
