"""Saving the graph's page as an export, which later erasure receipts list."""

import os
from contextlib import closing
from typing import Any

from ...exchange.exports import destination, recording
from ...exchange.exports.export import MASKING_LIMITS, OUT_OF_REACH
from ...ledger.kinds.exports import ExportBody
from ...ledger.kinds.records import NoteBody
from ...memory.core.results import Result
from ...operations import OPERATIONS
from ...projections.tables.catalog import open_store
from ..core.service import Service
from . import graph_page


class GraphExport(Result, frozen=True, kw_only=True):
    """`id` is the event that records it, if one does."""

    id: str | None
    path: str | None
    warnings: list[str]


def export_graph(
    service: Service, file: str, arguments: dict[str, Any], *, overwrite: bool
) -> GraphExport:
    # First check the arguments, then record the export, and only then read its content.
    service.run(OPERATIONS["graph"], arguments | {"max_nodes": 1})
    is_writable = os.access(service.path, os.W_OK) and os.access(service.path.parent, os.W_OK)
    store = open_store(service.path, read_only=not is_writable, create=False)
    with closing(store), destination.opened(file, store, overwrite=overwrite) as output:
        with store.read() as snapshot:
            unrecorded = recording.obstacle(store, snapshot)
        event_id = None
        if not unrecorded:
            body = ExportBody(format="graph-html", masked=service.is_masked)
            note = NoteBody(details=recording.details(output.path))
            with store.write() as transaction:
                event_id = recording.record(transaction, body, note)
        output.write(graph_page.render(service, arguments))
    warnings = (MASKING_LIMITS if service.is_masked else None, unrecorded, OUT_OF_REACH)
    return GraphExport(id=event_id, path=output.path, warnings=[*filter(None, warnings)])
