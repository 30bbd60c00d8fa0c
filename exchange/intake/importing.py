"""The `import_file` operation."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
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
from ...text.decoding import without_surrogates
from ...text.times import DateOrder
from ..reading.source import Source, Stop

if TYPE_CHECKING:
    from ...ledger.event import Event
    from .earlier import EarlierImports, History
    from .identities import Identities
    from .intake import Intake
    from .parts import Part
    from .returning import Returning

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
    # What an earlier import brought and the source no longer has, the first 1,000 of it.
    missing: list[str] = []
    # Records that were missing, with `retract_missing`, or that a newer version replaced.
    retracted: int = 0


@dataclass(frozen=True)
class _Options:
    skip_invalid: bool
    if_shifted: IfShifted
    retract_missing: bool
    offset: int


class _Undo(Exception):
    """Rolls a pass back."""


@operation("write", local=True)
def import_file(
    store: Store,
    *,
    path: Annotated[
        FilePath | Sequence[FilePath],
        doc("The file, folder or ZIP to import, or several. It is never changed."),
    ],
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
    retract_missing: Annotated[
        bool,
        doc("Retract the notes that were moved or deleted, and messages that an edit replaced."),
    ] = False,
    dry_run: Annotated[bool, doc("Only report what would be imported.")] = False,
    offset: Offset = 0,
) -> ImportReport:
    """Import another memory store, notes, a transcript, a table or source code, all or nothing.

    Importing a source again adds only what changed, and never what was erased here. The report
    lists 1,000 skips at most; repeat it as a dry run with `offset` for the rest.
    """
    from ...memory.backups.carrying import remembered_in
    from ..reading.folders import ZIP_ERRORS
    from .parts import parts_of

    refuse_in_batch(store, "import_file")
    listed = path if isinstance(path, Sequence) and not isinstance(path, str) else [path]
    paths, notes = [*dict.fromkeys(map(existing, listed))], dict[str, None]()
    if not paths or (len(paths) > 1 and (format == "code" or mapping is not None)):
        raise InvalidInput("Name a path to import: just one, for code or with a mapping.")
    mapped = None if mapping is None else existing(mapping)
    sources = [Source(one, project, user, encoding, date_order, mapped, notes) for one in paths]
    options = _Options(skip_invalid, if_shifted, retract_missing, offset)
    try:
        if any(one.samefile(store.path) for one in paths):
            raise InvalidInput("That is the ledger itself. Name another file to import.")
        with ExitStack() as files:
            parts = [p for one in sources if format != "code" for p in parts_of(one, format, files)]
            with suppress(_Undo), store.write() as transaction:
                if format == "code":
                    report = _map_code(transaction, sources[0], if_shifted, offset)
                else:
                    report = _import(transaction, remembered_in(store, transaction), parts, options)
                if dry_run:
                    raise _Undo
    except ZIP_ERRORS as cause:
        raise InvalidInput(f"A ZIP cannot be read: {cause}. Nothing was imported.") from None
    except Stop as cause:
        raise InvalidInput(str(cause)) from None
    except OSError as cause:
        name = cause.filename or paths[0]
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
    transaction: Transaction, known: Remembered, parts: "list[Part]", options: _Options
) -> ImportReport:
    """Each part is an import of its own, with its own history. They share the commit."""
    from .earlier import EarlierImports
    from .identities import Identities
    from .returning import Returning

    pasts = {
        name: (EarlierImports(transaction, importer), Returning(transaction, known, importer))
        for name, importer in {part.importer.name: part.importer for part in parts}.items()
    }
    overrides = options.if_shifted == "import-all"
    totals, counts, last = Counter[str](), Counter[str](), None
    skips: list[SkippedEntry] = []
    missing: list[str] = []
    with closing(Identities(transaction, known, overrides=overrides)) as identities:
        for part in parts:
            offset = max(options.offset - totals["skipped"], 0)
            past = pasts[part.importer.name]
            intake, event = _take_in(transaction, *past, identities, part, options, offset)
            name = part.name or (part.source.path.name if len(parts) > 1 else "")
            prefix = f"{without_surrogates(name)}, " if name else ""
            shown = intake.skips[: MAX_PAGE_ITEMS - len(skips)]
            skips += (SkippedEntry(place=prefix + one.where, reason=one.reason) for one in shown)
            missing += intake.missing
            last = event or last
            counts.update(intake.writer.counts)
            totals.update(
                read=intake.read,
                already_present=intake.already_present,
                skipped=intake.skipped,
                erased=intake.writer.erased,
                retracted=intake.writer.retracted,
            )
    notes = list(parts[0].source.notes)
    if missing and not options.retract_missing:
        notes.append(
            f"No longer in the source, and still current here: {len(missing):,}. "
            "`--retract-missing` retracts them."
        )
    return ImportReport(
        id=last.id if last else None,
        format=", ".join(dict.fromkeys(part.importer.name for part in parts)),
        dry_run=False,
        read=totals["read"],
        imported=counts.total(),
        already_present=totals["already_present"],
        skipped=totals["skipped"],
        counts=dict(counts),
        erased=totals["erased"],
        skips=page(skips, totals["skipped"], options.offset),
        notes=notes,
        missing=missing[:MAX_PAGE_ITEMS],
        retracted=totals["retracted"],
    )


def _take_in(
    transaction: Transaction,
    earlier: "EarlierImports",
    returning: "Returning",
    identities: "Identities",
    part: "Part",
    options: _Options,
    offset: int,
) -> "tuple[Intake, Event | None]":
    from .intake import Intake
    from .notes import NoteIntake

    (_, importer, source), if_shifted = part, options.if_shifted

    def find_history() -> "History":
        history = earlier.history_of(source, if_shifted)
        returning.resume(source, history, if_shifted)
        return history

    intake = (NoteIntake if importer.name == "markdown" else Intake)(
        transaction,
        importer,
        source,
        earlier.first_history(source),
        find_history,
        identities,
        skip_invalid=options.skip_invalid,
        retracts=options.retract_missing,
        overrides_erasures=if_shifted == "import-all",
        offset=offset,
        erased_ids=returning.erased_ids,
    )
    with closing(intake):
        if returning.follows_restore:
            intake.load_history()
        event = intake.run()
    if intake.writer.counts and if_shifted != "import-all":
        returning.refuse_if_in_doubt(
            source, intake.history, intake.has_export_ids, intake.all_by_id
        )
    if intake.suspects and if_shifted == "stop":
        raise _shifted(source, intake.suspects)
    return intake, event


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
