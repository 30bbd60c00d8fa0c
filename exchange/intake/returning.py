"""Erased records that an import could bring back without meeting their tombstones.

That is the ledger's own export, and a source whose earlier import a restore dropped.
"""

from pathlib import Path
from typing import TypeVar

from ...ledger.base.errors import Conflict
from ...ledger.kinds.backups import DestructionBody
from ...ledger.kinds.base import Body
from ...ledger.kinds.control import ErasureBody
from ...ledger.kinds.exports import ExportBody
from ...ledger.kinds.graph import EntityBody, ObservationBody, RelationBody, RevisionBody
from ...ledger.kinds.imports import ImportBody
from ...ledger.remembered import Act, Remembered, Target
from ...ledger.snapshot import Snapshot
from ...projections.tables import origins
from ..reading.importer import Importer
from ..reading.source import Source
from .earlier import History, path_origin

B = TypeVar("B", bound=Body)

# What an export without ids shows.
_GRAPH_KINDS = {one.KIND for one in (EntityBody, RevisionBody, ObservationBody, RelationBody)}


class Returning:
    """It lasts for all the files of one format in an import."""

    def __init__(self, snapshot: Snapshot, known: Remembered, importer: Importer) -> None:
        self._snapshot, self._importer = snapshot, importer
        self._acts, self._notes = known.acts, known.note_bodies()
        self._erasures = [one for one in known.acts if one.kind == ErasureBody.KIND]
        # Also of records that a restore dropped, which have no tombstone.
        self.erased_ids = {one.id for erasure in self._erasures for one in erasure.targets}
        self._exports = self._of_kind(ExportBody)
        self._destroyed = {body.copy for _, body in self._of_kind(DestructionBody)}
        here = {event.id for event, _ in snapshot.controls.of_kind(ImportBody)}
        self._dropped = [
            (act, body)
            for act, body in self._of_kind(ImportBody)
            if act.id not in here and body.format == importer.name
        ]

    @property
    def follows_restore(self) -> bool:
        return bool(self._dropped)

    def resume(self, source: Source, history: History, if_shifted: str) -> None:
        """Give the history the places that were erased from its source before a restore."""
        here = path_origin(self._snapshot, self._importer, source)
        if not history.imports:
            same = [body.source for act, body in self._dropped if act.origin == here]
            if not same and (self._importer.has_ids or if_shifted == "same-places"):
                same = [body.source for act, body in self._dropped if self._erased_from(act)]
            history.resumed = same[-1] if same else None
        db, overridden = self._snapshot.db, self._overridden_at(history)
        for act, body in self._dropped:
            if body.source == history.number and if_shifted != "import-all":
                for erasure, target in self._erased_from(act):
                    seq = origins.latest(db, target.origin or "")
                    if erasure.recorded_at > overridden and seq in self._snapshot.controls.erased:
                        history.erased_elsewhere.append(self._snapshot.event(seq))

    def refuse_if_in_doubt(
        self, source: Source, history: History, has_export_ids: bool, by_id: bool
    ) -> None:
        """For an import that adds records. Those with ids meet their tombstones anywhere."""
        since = self._overridden_at(history)
        later = [one for one in self._erasures if one.recorded_at > since]
        for act, body in self._dropped:
            is_same = body.source == history.number
            blind = any(one.was_blind_to(act.recorded_at) and _is_request(one) for one in later)
            what = f"the source of import {act.id}, which a restore dropped"
            if blind and (is_same or not history.imports):
                raise self._doubt(source, what)
            if history.number is None and not (body.all_by_id or by_id) and self._erased_from(act):
                raise self._doubt(
                    source, what, " If it is that source, `--if-shifted same-places`."
                )
        for act, export in self._exports:
            path = getattr(self._notes.get((act.id, "note")), "details", {}).get("path")
            is_at_path = path is not None and Path(path) == source.path
            is_older = bool(history.imports) and (
                history.imports[0][0].header.recorded_at < act.recorded_at
            )
            if not is_at_path and (act.id in self._destroyed or is_older):
                continue
            after = [one for one in later if one.recorded_at > act.recorded_at]
            if export.format == self._importer.name == "mcp-memory":
                # It has no ids, so nothing in the file says which record a line was.
                doubtful = any(_reached_graph(one, act) for one in after)
            else:
                doubtful = has_export_ids and export.format in ("json", "csv", "markdown")
                doubtful &= any(one.was_blind_to(act.recorded_at) for one in after)
            if doubtful:
                raise self._doubt(source, f"this ledger's own export {act.id}, or a copy of it")

    def _of_kind(self, body_type: type[B]) -> list[tuple[Act, B]]:
        acts = (one for one in self._acts if one.kind == body_type.KIND)
        return [(one, body) for one in acts if isinstance(body := one.body, body_type)]

    def _erased_from(self, imported: Act) -> list[tuple[Act, Target]]:
        """An import is one commit, so its records share its time."""
        return [
            (erasure, one)
            for erasure in self._erasures
            for one in erasure.targets
            if one.recorded_at == imported.recorded_at and one.origin and _is_request(erasure)
        ]

    @staticmethod
    def _overridden_at(history: History) -> int:
        times = (one.header.recorded_at for one, body in history.imports if body.overrides_erasures)
        return max(times, default=0)

    @staticmethod
    def _doubt(source: Source, what: str, advice: str = "") -> Conflict:
        return Conflict(
            f"{source.path.name} may be {what}. Records were erased since, and it could "
            "bring them back. Nothing was imported. If it holds nothing that was erased, pass "
            f"`--if-shifted import-all`.{advice}"
        )


def _is_request(erasure: Act) -> bool:
    return getattr(erasure.body, "selectors", ()) not in (("imported",), ("reapplied",))


def _reached_graph(erasure: Act, export: Act) -> bool:
    return erasure.was_blind_to(export.recorded_at) or any(
        one.kind in _GRAPH_KINDS and one.recorded_at < export.recorded_at for one in erasure.targets
    )
