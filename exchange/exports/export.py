"""The `export` operation."""

import os
from collections.abc import Callable, Sequence
from typing import Annotated, Literal, get_args

from ...ledger.base.errors import InvalidInput, NotFound
from ...ledger.kinds.exports import ExportBody
from ...ledger.kinds.records import NoteBody
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...memory.backups.backup import NO_SPACE, record_copy
from ...memory.core import writing
from ...memory.core.arguments import (
    Actor,
    AsOf,
    FilePath,
    KnownAt,
    Name,
    OnlyProject,
    OnlyUser,
    Reason,
    doc,
)
from ...memory.core.operation import operation
from ...memory.core.results import Result
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables.names import ScopeFilter
from ..ledgers.format import Content, LedgerLines
from . import csv_format, destination, graphml_format, json_format, mcp_memory_format, recording
from .state import Kind, State

Format = Literal["ledger", "json", "csv", "graphml", "mcp-memory"]

_STATE_FORMATS = {
    "json": json_format.lines,
    "csv": csv_format.lines,
    "graphml": graphml_format.lines,
    "mcp-memory": mcp_memory_format.lines,
}
_BY_SUFFIX: dict[str, Format] = {".csv": "csv", ".graphml": "graphml"}
OUT_OF_REACH = "Erasure cannot reach this copy. Delete it when it has served."
MASKING_LIMITS = (
    "Masking goes by shape. It does not catch people's names, street addresses or every secret, "
    "so read the copy before you share it."
)


class Export(Result, frozen=True, kw_only=True):
    """`id` is the event that records it, if one does. `checkpoint` is the head that was read."""

    id: str | None
    path: str | None
    format: Format
    counts: dict[str, int]
    checkpoint: str
    warnings: list[str]


@operation("write", local=True)
def export(
    store: Store,
    *,
    file: Annotated[FilePath, doc("Where to write it, or - for stdout.")],
    format: Annotated[
        Format | None, doc("Default: the whole ledger, unless the file is a .csv or .graphml.")
    ] = None,
    headers_only: Annotated[bool, doc("The ledger with no content. Its chain checks.")] = False,
    mask: Annotated[bool, doc("Hide secrets, e-mail, phone, card, IBAN and SSN.")] = False,
    kinds: Annotated[Sequence[Kind] | None, doc("Only records of these kinds.")] = None,
    project: OnlyProject = None,
    user: OnlyUser = None,
    agent: Annotated[Name | None, doc("Only this agent's records.")] = None,
    run: Annotated[Name | None, doc("Only this run's records.")] = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    overwrite: Annotated[bool, doc("Replace the file if it exists.")] = False,
    reason: Reason = None,
    actor: Actor = None,
) -> Export:
    """Write out the whole ledger, or its current state as JSON, CSV, GraphML or MCP memory.

    Erasure cannot reach an export, so one that holds content is recorded with its path, and later
    erasure receipts list it.
    """
    writing.refuse_in_batch(store, "export")
    name, scopes = os.fspath(file), ScopeFilter(project, user, agent, run)
    format = format or _BY_SUFFIX.get(os.path.splitext(name)[1].lower(), "ledger")
    is_narrowed = scopes != ScopeFilter() or (kinds, as_of, known_at) != (None, None, None)
    _refuse_mismatch(format, headers_only=headers_only, is_narrowed=is_narrowed)
    chosen = _kinds_for(format, kinds)
    with store.read() as snapshot:
        moment_of(snapshot, as_of, known_at)
        _require_known(snapshot, scopes)
        unrecorded = None if headers_only else recording.obstacle(store, snapshot)
    with destination.opened(name, store, overwrite=overwrite) as output:
        event_id = None
        if not (headers_only or unrecorded):
            note = NoteBody(actor=actor, reason=reason, details=recording.details(output.path))
            event_id = record_copy(store, ExportBody(format=format, masked=mask), note)
            unrecorded = None if event_id else NO_SPACE
        with store.read() as snapshot:
            if format == "ledger":
                content: Content = "none" if headers_only else "masked" if mask else "all"
                counts, warnings = _write_ledger(snapshot, content, output.write)
            else:
                view = View(snapshot, scopes, moment_of(snapshot, as_of, known_at))
                state = State(view, chosen, masked=mask)
                counts, warnings = _write_state(state, format, output.write, kinds is None)
    if not headers_only:
        warnings += filter(None, (MASKING_LIMITS if mask else None, unrecorded, OUT_OF_REACH))
    return Export(
        id=event_id,
        path=output.path,
        format=format,
        counts=counts,
        checkpoint=snapshot.head.checkpoint.note,
        warnings=warnings,
    )


def _refuse_mismatch(format: Format, *, headers_only: bool, is_narrowed: bool) -> None:
    if format == "ledger" and is_narrowed:
        raise InvalidInput(
            "A ledger export is always whole, or its chain would not check. To export a scope, a "
            "kind or a moment, pass --format json, csv, graphml or mcp-memory."
        )
    if format != "ledger" and headers_only:
        raise InvalidInput(f"--headers-only is for the ledger format, and {format} has no headers.")


def _kinds_for(format: Format, kinds: Sequence[Kind] | None) -> list[Kind]:
    held = mcp_memory_format.KINDS if format == "mcp-memory" else get_args(Kind)
    if kinds is not None and not (kinds and set(kinds) <= set(held)):
        raise InvalidInput(f"For {format}, `kinds` takes one or more of: {', '.join(held)}.")
    if kinds is None and format == "csv":
        kinds = csv_format.KINDS
    return [kind for kind in held if kinds is None or kind in kinds]


def _require_known(snapshot: Snapshot, scopes: ScopeFilter) -> None:
    if scopes != ScopeFilter() and not View(snapshot, scopes, moment_of(snapshot)).scopes:
        raise NotFound(
            "No record has that project, user, agent and run, so there is nothing to export. "
            "Check the spelling."
        )


def _write_state(
    state: State, format: Format, write: Callable[[str], object], expects_all: bool
) -> tuple[dict[str, int], list[str]]:
    for text in _STATE_FORMATS[format](state):
        write(text)
    if expects_all and (left_out := state.left_out()):
        listed = ", ".join(f"{kind}: {count}" for kind, count in left_out.items())
        state.warnings.append(
            f"Other kinds of record were left out ({listed}). `--format json` has them all."
        )
    return dict(+state.counts), state.warnings


def _write_ledger(
    snapshot: Snapshot, content: Content, write: Callable[[str], object]
) -> tuple[dict[str, int], list[str]]:
    lines = LedgerLines(snapshot, content)
    for line in lines:
        write(line)
    erased = len(snapshot.controls.erased)
    warnings = []
    if content == "masked":
        warnings.append(
            f"Signed content cannot be changed, so the {lines.withheld} record(s) with something "
            "to mask are left out whole. The chain checks, but the file cannot be imported. For "
            "masked text, pass --format json."
        )
    return {"events": snapshot.size, "erased": erased, "withheld": lines.withheld}, warnings
