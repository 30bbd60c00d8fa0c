"""Comparing a folder of Markdown files with the memories, and deciding what a sync would do."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from ...ledger.base import progress
from ...ledger.base.errors import InvalidInput, NotFound
from ...ledger.base.limits import MAX_REQUEST_BYTES
from ...ledger.event import Event
from ...ledger.kinds.records import MemoryBody
from ...projections.state.view import View
from ...projections.tables import records
from ...text.decoding import encoding_of
from . import file as markdown_file
from .file import IDENTITY, NEW, MarkdownMemory, digest

Action = Literal["push", "pull", "remove", "keep_erased", "skip", "unchanged", "conflict"]


@dataclass
class Step:
    """`found` is the file as it was read, and `memory` the record that it is to show."""

    action: Action
    path: Path
    found: bytes | None = None
    id: str | None = None
    memory: tuple[Event, MemoryBody] | None = None
    edit: MemoryBody | None = None
    reason: str | None = None


class Planner:
    def __init__(self, view: View, folder: Path) -> None:
        self._view = view
        self._folder = folder
        seqs = records.find(view.snapshot.db, view.holding(MemoryBody.KIND))
        self._live = {seq: view.load_live(seq, MemoryBody) for seq in seqs}
        self._by_digest = {digest(one[1]): one for one in self._live.values()}
        self._by_key = {_identity(one[1]): one for one in self._live.values() if one[1].key}
        # Markdown files that are no memory's, or are those of another scope.
        self.ignored = 0

    def steps(self) -> list[Step]:
        steps = []
        for done, path in enumerate(_markdown_files(self._folder), 1):
            if step := self._step_for(path):
                steps.append(step)
            else:
                self.ignored += 1
            progress.report("Comparing", done)
        _refuse_rivals(steps)
        shown = {step.memory[0].seq for step in steps if step.memory}
        for event, body in (one for seq, one in self._live.items() if seq not in shown):
            path = self._folder / markdown_file.file_name(event.id, body)
            step = Step("push", path, None, event.id, (event, body))
            is_free = not os.path.lexists(path)
            steps.append(
                step if is_free else _conflict(step, "another file has this name. Move it")
            )
        return steps

    def _step_for(self, path: Path) -> Step | None:
        try:
            with path.open("rb") as stream:
                data = stream.read(MAX_REQUEST_BYTES + 1)
        except OSError as cause:
            return _conflict(Step("conflict", path), f"it cannot be read: {cause.strerror}")
        encoding = encoding_of(data)
        claimed = markdown_file.claimed_id(data.decode(encoding, "replace"))
        if claimed is None:
            return None
        step = Step("unchanged", path, data, None if claimed == NEW else claimed)
        try:
            base = None if claimed == NEW else self._view.snapshot.by_id(claimed)
        except (InvalidInput, NotFound):
            return _conflict(step, "this ledger has no such memory. To add it, set its id to `new`")
        if base and base.body is None:
            return _for_erased(step, data.decode(encoding, "replace"))
        body = base.body if base else None
        if base and not isinstance(body, MemoryBody):
            return _conflict(step, f"{claimed} is a {base.header.kind}, not a memory")
        if isinstance(body, MemoryBody) and not self._view.scope_filter.admits(body):
            return None
        try:
            if len(data) > MAX_REQUEST_BYTES:
                raise InvalidInput("it is larger than 16 MiB")
            file = markdown_file.parse(data.decode(encoding))
        except UnicodeError:
            return _conflict(step, "it is not UTF-8 text. Save it as UTF-8")
        except InvalidInput as cause:
            return _conflict(step, str(cause).rstrip("."))
        if base and isinstance(body, MemoryBody):
            return self._for_known(step, file.body, base, body)
        return self._for_new(step, file)

    def _for_known(self, step: Step, shown: MemoryBody, base: Event, body: MemoryBody) -> Step:
        step.memory = self._live.get(base.seq) or self._by_key.get(_identity(body))
        is_live = base.seq in self._live
        if digest(shown) == digest(body):
            if not is_live:
                step.action = "push" if step.memory else "remove"
                step.reason = f"{base.id} no longer holds"
            return step
        if _identity(shown) != _identity(body):
            return _conflict(step, "its scope or key was changed, and cannot be. Put it back")
        if is_live:
            return _pull(step, shown)
        # Both sides agree, as they do when an earlier sync stopped after its commit.
        if twin := self._by_digest.get(digest(shown)):
            step.action, step.memory = "push", twin
            return step
        return _conflict(
            step,
            "it was edited, and the memory has since been replaced or ended. Move the file out of "
            "the folder, sync, and make your edit again",
        )

    def _for_new(self, step: Step, file: MarkdownMemory) -> Step | None:
        scopes, shown = self._view.scope_filter, file.body
        shown = replace(
            shown,
            project=shown.project if file.names_project else scopes.project or shown.project,
            user=shown.user or scopes.user,
            agent=shown.agent or scopes.agent,
            run=shown.run or scopes.run,
        )
        if not scopes.admits(shown):
            return None
        if twin := self._by_digest.get(digest(shown)):
            step.action, step.memory = "push", twin
            return step
        if rival := self._by_key.get(_identity(shown)):
            return _conflict(step, f"{rival[0].id} has its key already. Edit that memory's file")
        return _pull(step, shown)


def _identity(body: MemoryBody) -> tuple[str | None, ...]:
    return tuple(getattr(body, name) for name in IDENTITY)


def _conflict(step: Step, reason: str) -> Step:
    step.action, step.reason = "conflict", reason
    return step


def _pull(step: Step, shown: MemoryBody) -> Step:
    if not shown.text:
        return _conflict(step, "it has no text. To end a memory, use `tallybook retract`")
    step.action, step.edit = "pull", shown
    return step


def _for_erased(step: Step, text: str) -> Step:
    try:
        file = markdown_file.parse(text)
        is_unchanged = digest(file.body) == file.pushed_digest
    except InvalidInput:
        is_unchanged = False
    step.action = "remove" if is_unchanged else "keep_erased"
    step.reason = f"{step.id} was erased"
    return step


def _refuse_rivals(steps: list[Step]) -> None:
    """Of two edits to one memory or key, neither can be chosen."""
    edits: defaultdict[object, list[Step]] = defaultdict(list)
    for step in steps:
        if step.edit and (step.edit.key or step.id):
            edits[_identity(step.edit) if step.edit.key else step.id].append(step)
    for rivals in edits.values():
        for step in rivals if rivals[1:] else ():
            _conflict(step, "another file changes the same memory. Keep one, or set an id to `new`")


def _markdown_files(folder: Path) -> Iterator[Path]:
    """Links are not followed, so nothing outside the folder is read or replaced."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names)):
            is_markdown = path.suffix.lower() == ".md" and not path.name.startswith(".")
            if is_markdown and path.is_file() and not path.is_symlink():
                yield path
