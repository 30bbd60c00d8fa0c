"""The `import_file` operation."""

from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec.structs import replace

from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.base.limits import MAX_PAGE_ITEMS
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...ledger.remembered import Remembered
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...memory.core.arguments import FilePath, Name, Offset, doc
from ...memory.core.operation import operation
from ...memory.core.results import Page, Result, page
from ...memory.core.writing import refuse_in_batch
from ...memory.erasure import completion
from ...text.times import DateOrder
from ..reading.source import Source, Stop

if TYPE_CHECKING:
    from ..reading.importer import Importer

Format = Literal[
    "memory3l",
    "graph-memory",
    "sqlite",
    "markdown",
    "shadowgraph",
    "mcp-memory",
    "chat",
    "json",
    "csv",
    "code",
]
IfShifted = Literal["stop", "same-places", "import-all"]


class SkippedEntry(Result, frozen=True, kw_only=True):
    place: str
    reason: str


class ImportReport(Result, frozen=True, kw_only=True):
    """`read` = `imported` + `already_present` + `skipped`. `counts` splits `imported` by kind."""

    id: str | None
    format: str
    dry_run: bool
    read: int
    imported: int
    already_present: int
    skipped: int
    counts: dict[str, int]
    # Records erased because the source holds tombstones for them.
    erased: int
    skips: Page[SkippedEntry]
    notes: list[str]


class _Undo(Exception):
    """Rolls a pass back."""


@operation("write", local=True)
def import_file(
    store: Store,
    *,
    path: Annotated[FilePath, doc("The file or folder to import. It is never changed.")],
    format: Annotated[Format | None, doc("What it is. Default: told from its content.")] = None,
    project: Annotated[Name, doc("The project of records that name none.")] = DEFAULT_PROJECT,
    user: Annotated[Name | None, doc("The user of records that name none.")] = None,
    mapping: Annotated[FilePath | None, doc("A YAML mapping, for any SQLite database.")] = None,
    encoding: Annotated[Name | None, doc("The text encoding. Default: detected.")] = None,
    date_order: Annotated[DateOrder | None, doc("How to read 03/04/2026: dmy or mdy.")] = None,
    skip_invalid: Annotated[bool, doc("Leave bad records out instead of stopping.")] = False,
    if_shifted: Annotated[
        IfShifted,
        doc(
            "If records erased here may have moved in the source: stop, same-places (they have "
            "not moved) or import-all (they are gone from it, or may come back)."
        ),
    ] = "stop",
    dry_run: Annotated[bool, doc("Only report what would be imported.")] = False,
    offset: Offset = 0,
) -> ImportReport:
    """Import another memory store, notes, a transcript, a table or source code, all or nothing.

    Importing a source again adds only what changed, and never what was erased here. The report
    lists 1,000 skips at most; repeat it as a dry run with `offset` for the rest.
    """
    from ...memory.backups.carrying import remembered_in
    from ..importers.formats import importer_for

    refuse_in_batch(store, "import_file")
    source = Source(existing(path), project, user, encoding, date_order)
    source.mapping = None if mapping is None else existing(mapping)
    try:
        if source.path.samefile(store.path):
            raise InvalidInput("That is the ledger itself. Name another file to import.")
        importer = None if format == "code" else importer_for(source, format)
        with suppress(_Undo), store.write() as transaction:
            if importer is None:
                report = _map_code(transaction, source, if_shifted, offset)
            else:
                known = remembered_in(store, transaction)
                report = _import(
                    transaction, known, importer, source, skip_invalid, if_shifted, offset
                )
            if dry_run:
                raise _Undo
    except Stop as cause:
        raise InvalidInput(str(cause)) from None
    except OSError as cause:
        name = cause.filename or source.path
        raise InvalidInput(f"{name} cannot be read: {cause.strerror}.") from None
    if dry_run:
        return replace(report, id=None, dry_run=True)
    if report.erased and (obstacle := completion.finish(store)):
        report.notes.append(f"An erasure is unfinished: {obstacle}. The next write finishes it.")
    return report


def existing(path: FilePath) -> Path:
    try:
        found = Path(path).expanduser().resolve()
        if str(path) and (found.is_file() or found.is_dir()):
            return found
    except (OSError, ValueError, RuntimeError) as cause:
        raise InvalidInput(f"{str(path)[:200]!r} cannot be read: {cause}.") from None
    raise NotFound(f"There is no file or folder {str(path)!r} to import. Check the path.")


def _import(
    transaction: Transaction,
    known: Remembered,
    importer: "Importer",
    source: Source,
    skip_invalid: bool,
    if_shifted: IfShifted,
    offset: int,
) -> ImportReport:
    from .earlier import history_of
    from .intake import Intake
    from .returning import Returning

    history = history_of(transaction, importer, source, if_shifted)
    returning = Returning(transaction, known, importer, source)
    returning.resume(history, if_shifted)
    intake = Intake(
        transaction,
        importer,
        source,
        history,
        skip_invalid=skip_invalid,
        overrides_erasures=if_shifted == "import-all",
        offset=offset,
        erased_ids=returning.erased_ids,
    )
    with closing(intake):
        event = intake.run()
    if intake.writer.counts and if_shifted != "import-all":
        returning.refuse_if_in_doubt(history, intake.has_export_ids)
    if intake.suspects and if_shifted == "stop":
        raise _shifted(source, intake.suspects)
    skips = [SkippedEntry(place=skip.where, reason=skip.reason) for skip in intake.skips]
    return ImportReport(
        id=event.id if event else None,
        format=importer.name,
        dry_run=False,
        read=intake.read,
        imported=intake.writer.counts.total(),
        already_present=intake.already_present,
        skipped=intake.skipped,
        counts=dict(intake.writer.counts),
        erased=intake.writer.erased,
        skips=page(skips, intake.skipped, offset),
        notes=list(source.notes),
    )


def _map_code(
    transaction: Transaction, source: Source, if_shifted: IfShifted, offset: int
) -> ImportReport:
    from ..code.importing import CodeImport
    from .writer import Writer

    run = CodeImport(transaction, source, Writer, overrides_erasures=if_shifted == "import-all")
    event, imported = run.run(), run.writer.counts.total()
    shown = run.skips[offset : offset + MAX_PAGE_ITEMS]
    skips = [SkippedEntry(place=skip.where, reason=skip.reason) for skip in shown]
    return ImportReport(
        id=event.id if event else None,
        format="code",
        dry_run=False,
        read=imported + run.already_present + len(run.skips),
        imported=imported,
        already_present=run.already_present,
        skipped=len(run.skips),
        counts=dict(run.writer.counts),
        erased=0,
        skips=page(skips, len(run.skips), offset),
        notes=list(source.notes),
    )


def _shifted(source: Source, suspects: list[str]) -> Conflict:
    places = ", ".join(suspects[:5]) + (" and more" if suspects[5:] else "")
    return Conflict(
        f"Records from {source.path.name} were erased here, and it has changed so that they may "
        f"now be at: {places}. Nothing was imported. If the erased records are still where they "
        "were, pass `--if-shifted same-places`. Otherwise delete them from the source, and pass "
        "`--if-shifted import-all`."
    )
