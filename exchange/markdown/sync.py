"""The `markdown_sync` operation."""

import os
from pathlib import Path
from typing import Annotated, Literal

from msgspec.structs import replace

from ...ledger.base import progress
from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.kinds.exports import ExportBody
from ...ledger.kinds.records import NoteBody
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...memory.core import files, writing
from ...memory.core.arguments import Actor, FilePath, Name, OnlyProject, OnlyUser, doc
from ...memory.core.operation import operation
from ...memory.core.results import Result
from ...memory.history.inventory import note_of
from ...memory.records.retraction import retract
from ...projections.state.standing import moment_of
from ...projections.state.view import View
from ...projections.tables.names import ScopeFilter
from ...text.decoding import without_surrogates
from ..exports import recording
from .file import render
from .plan import Planner, Step

Mode = Literal["both", "push", "pull"]
_FORMAT = "markdown"
_CONFLICTS_NAMED = 5


class FileChange(Result, frozen=True, kw_only=True):
    """`file` is relative to the folder. `id` is the memory that the file shows."""

    action: Literal["push", "pull", "remove", "keep_erased", "skip", "conflict"]
    file: str
    id: str | None
    reason: str | None


class MarkdownSync(Result, frozen=True, kw_only=True):
    """`ignored` counts the Markdown files that are no memory's, or are those of another scope."""

    folder: str
    dry_run: bool
    changes: list[FileChange]
    unchanged: int
    ignored: int
    warnings: list[str]


@operation("write", local=True)
def markdown_sync(
    store: Store,
    *,
    folder: Annotated[FilePath, doc("The folder of Markdown files. It is made if need be.")],
    mode: Annotated[Mode, doc("Only push memories, only pull edits, or both.")] = "both",
    project: OnlyProject = None,
    user: OnlyUser = None,
    agent: Annotated[Name | None, doc("Only this agent's records.")] = None,
    run: Annotated[Name | None, doc("Only this run's records.")] = None,
    dry_run: Annotated[bool, doc("Only list what would change, conflicts included.")] = False,
    actor: Actor = None,
) -> MarkdownSync:
    """Push memories to a folder as Markdown files, and pull edits back as events.

    A conflict stops it with nothing changed. An erased memory never comes back from its file, which
    is removed unless it was edited.
    """
    writing.refuse_in_batch(store, "markdown_sync")
    sync = _Sync(_folder(folder, mode), mode, ScopeFilter(project, user, agent, run))
    with store.read() as snapshot:
        sync.plan(snapshot)
        unrecorded = recording.obstacle(store, snapshot)
        must_record = not unrecorded and sync.needs_record(snapshot)
    if dry_run:
        return sync.report(dry_run=True)
    sync.stop_on_conflict()
    sync.prepare_folder()
    if must_record or sync.doing("pull"):
        with store.write() as transaction:
            # Again under the lock: a memory may have changed, or been erased, since the read.
            sync.plan(transaction)
            sync.stop_on_conflict()
            for step in sync.doing("pull"):
                _pull(transaction, step, sync.name_of(step), actor)
            if sync.needs_record(transaction):
                note = NoteBody(actor=actor, details=recording.details(str(sync.folder)))
                recording.record(transaction, ExportBody(format=_FORMAT), note)
    elif unrecorded and sync.doing("push"):
        sync.warnings.append(unrecorded)
    sync.write_files()
    return sync.report(dry_run=False)


def _folder(name: FilePath, mode: Mode) -> Path:
    folder = files.resolved(name, "folder")
    if os.path.lexists(folder) and not folder.is_dir():
        raise InvalidInput(f"{folder} is a file. Name a folder.")
    if mode == "pull" and not folder.is_dir():
        raise NotFound(f"There is no folder {folder} to pull from. Check the path.")
    return folder


class _Sync:
    def __init__(self, folder: Path, mode: Mode, scopes: ScopeFilter) -> None:
        self.folder = folder
        self.warnings: list[str] = []
        self._mode = mode
        self._scopes = scopes
        self._steps: list[Step] = []
        self._ignored = 0

    def plan(self, snapshot: Snapshot) -> None:
        planner = Planner(View(snapshot, self._scopes, moment_of(snapshot)), self.folder)
        self._steps, self._ignored = planner.steps(), planner.ignored
        for step in self._steps:
            is_erased = step.id and step.action == "remove" and not snapshot.by_id(step.id).body
            if self._mode == "push" and step.action == "pull":
                step.action, step.reason = "skip", "it was edited, and waits for a pull"
            elif self._mode == "pull" and step.action in ("push", "remove") and not is_erased:
                step.action, step.reason = "skip", "it waits for a push"

    def doing(self, *actions: str) -> list[Step]:
        return [step for step in self._steps if step.action in actions]

    def name_of(self, step: Step) -> str:
        return without_surrogates(step.path.relative_to(self.folder).as_posix())

    def needs_record(self, snapshot: Snapshot) -> bool:
        """Once for a folder is enough: a receipt lists every earlier copy."""
        details = recording.details(str(self.folder))
        return bool(self.doing("push", "pull")) and not any(
            body.format == _FORMAT and note_of(snapshot, event.header).details == details
            for event, body in snapshot.controls.of_kind(ExportBody)
        )

    def stop_on_conflict(self) -> None:
        if not (conflicts := self.doing("conflict")):
            return
        named = [f"{self.name_of(one)}: {one.reason}." for one in conflicts[:_CONFLICTS_NAMED]]
        if conflicts[_CONFLICTS_NAMED:]:
            named.append("--dry-run lists the rest.")
        if self.doing("remove", "keep_erased"):
            named.append("Files of erased or ended memories are still in the folder.")
        raise Conflict(f"{len(conflicts)} conflict(s), so nothing was changed. {' '.join(named)}")

    def prepare_folder(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as cause:
            raise InvalidInput(f"Cannot make {self.folder}: {cause.strerror}.") from None
        changed = {step.path.parent for step in self.doing("push", "pull", "remove")}
        for folder in (one for one in changed if not os.access(one, os.W_OK)):
            raise InvalidInput(f"Cannot write in {folder}, so nothing was changed.")

    def write_files(self) -> None:
        steps = self.doing("remove") + self.doing("push", "pull")
        for done, step in enumerate(steps, 1):
            if step.found is not None and _content(step.path) != step.found:
                self.warnings.append(f"{self.name_of(step)} changed meanwhile, and was left.")
            elif step.action == "remove":
                step.path.unlink(missing_ok=True)
            elif step.memory:
                event, body = step.memory
                with files.replacing(step.path, overwrite=step.found is not None) as stream:
                    stream.write(render(event.id, body).encode())
            progress.report("Writing files", done, len(steps))

    def report(self, *, dry_run: bool) -> MarkdownSync:
        changes = [
            FileChange(
                action=step.action,
                file=self.name_of(step),
                id=step.memory[0].id if step.memory else step.id,
                reason=step.reason,
            )
            for step in self._steps
            if step.action != "unchanged"
        ]
        warnings = self.warnings + [
            f"{self.name_of(step)} is still there, and shows {step.id}, which was erased. It was "
            "edited, so it was neither pulled nor removed. Delete it yourself."
            for step in self.doing("keep_erased")
        ]
        if self.doing("push"):
            warnings.append("Erasure cannot reach these files. Sync again after an erasure.")
        return MarkdownSync(
            folder=str(self.folder),
            dry_run=dry_run,
            changes=changes,
            unchanged=len(self.doing("unchanged")),
            ignored=self._ignored,
            warnings=warnings,
        )


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _pull(transaction: Transaction, step: Step, name: str, actor: str | None) -> None:
    """The edit is a new memory that cites the one it replaces."""
    if step.edit is None:
        return
    body = replace(step.edit, actor=actor, source_class="tool_observed", sources=["markdown-sync"])
    valid_to = None
    if step.memory:
        earlier, earlier_body = step.memory
        body = replace(body, episode=earlier_body.episode, evidence=[earlier.id])
        valid_to = earlier.header.valid_to
        if body.key is None:
            retract(transaction, id=earlier.id, reason="edited in Markdown", actor=actor)
    try:
        step.memory = writing.append(transaction, body, valid_to=valid_to), body
    except InvalidInput as cause:
        raise InvalidInput(f"{name}: {cause} Nothing was changed.") from None
