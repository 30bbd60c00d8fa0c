"""Serving other programs' memories where they lie. Nothing of them is written anywhere."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ... import running
from ...ledger.base.errors import Conflict, Error, InvalidInput
from ...ledger.store import Store
from ...memory.core.operation import Effect, Operation
from ...memory.graph.worklist import Worklist
from ...memory.history.inventory import StoreInfo
from ...memory.search.recall import Recalled
from ...pool import BookPool
from ...text.masking import mask_text
from ..core.access import SERVED, Access
from ..core.masked_store import MaskedView
from ..core.masks import Masks
from ..core.service import Service
from . import saved_trend
from .reading import Reading, SourceRead, named, stamp
from .settings import Place

# A source that is large, or always changing, takes at most half of the server's time.
_REST_PER_WORK = 1
_READINGS_REMEMBERED = 3
_ID_ARGUMENTS = ("id", "start", "end")
_VOUCHING = ("memory.proofs", "memory.compliance", "memory.erasure", "memory.backups")


class _InPlaceAccess(Access):
    def refusal(self, name: str, effect: Effect, *, local: bool = False) -> str | None:
        operation = SERVED[name]
        vouches = any(folder in operation.function.__module__ for folder in _VOUCHING)
        takes_store = operation.runs_on is Store and name != "store_info"
        if not local and (effect != "read" or vouches or takes_store):
            return (
                f"`{name}` is not served for a memory that is viewed in place: that is read-only, "
                "and has no signed history to audit. `tallybook import` brings it into a ledger."
            )
        return super().refusal(name, effect, local=local)

    def operations(self) -> list[Operation]:
        return [one for one in super().operations() if not self.refusal(one.name, one.effect)]


class _Follower(BookPool):
    """One reading, on which calls take turns. A call that finds it outdated makes the next."""

    def __init__(self, places: Sequence[Place], masks: Masks | None) -> None:
        super().__init__(Path(os.devnull), read_only=True)
        self._places, self._view = places, MaskedView(masks) if masks else None
        self._turn = threading.RLock()
        self._stamp, self._rests_until = stamp(places), 0.0
        self._reading = Reading(places, self._view)
        self._earlier: deque[dict[str, int]] = deque(maxlen=_READINGS_REMEMBERED)
        # Those that a client has named, since a page may stay open through many changes.
        self._asked: dict[str, int] = {}

    @contextmanager
    def borrow(self) -> Iterator[Reading]:
        with self._turn:
            if (began := time.monotonic()) >= self._rests_until:
                self._catch_up()
                ended = time.monotonic()
                self._rests_until = ended + _REST_PER_WORK * (ended - began)
            yield self._reading

    def _catch_up(self) -> None:
        # Stamped first, so that a change during the reading is noticed next time.
        if (now := stamp(self._places)) != self._stamp:
            outdated, self._reading = self._reading, Reading(self._places, self._view)
            self._stamp = now
            self._earlier.append(outdated.identities)
            outdated.close()

    def todays(self, record_id: str) -> str:
        """The id that a record of an earlier reading has now. Any other text stays as it is."""
        current = self._reading.identities
        known = (one for one in (current, self._asked, *self._earlier) if record_id in one)
        if (identities := next(known, None)) is None:
            return record_id
        self._asked[record_id] = identity = identities[record_id]
        if identities is current:
            return record_id
        return next((id for id, one in reversed(current.items()) if one == identity), record_id)

    def close(self) -> None:
        self._reading.close()


class SourceService(Service):
    def __init__(self, places: Sequence[Place], access: Access, masks: Masks | None = None) -> None:
        if not access.read_only or access.within:
            raise Conflict(
                "A memory that is viewed in place is served whole and read-only. To write to it "
                "or confine it, bring it into a ledger with `tallybook import`."
            )
        self._places = places = named(places)
        # No source may be opened as a ledger: even a reader leaves files beside a database.
        super().__init__(Path(os.devnull), _InPlaceAccess(), places[0].name or "")
        self.masks, self.is_masked = masks, masks is not None
        self.books = self._follower = _Follower(places, masks)
        with self._follower.borrow() as reading:
            problems = [one.problem for one in reading.sources if one.problem]
        if problems:
            self.__exit__()
            raise InvalidInput(" ".join(problems))

    @property
    def ledger_name(self) -> str:
        return self._shown(", ".join(place.name or "" for place in self._places))

    def sources(self) -> list[SourceRead]:
        with self._follower.borrow() as reading:
            return [self._masked(one) if self.is_masked else one for one in reading.sources]

    def _masked(self, source: SourceRead) -> SourceRead:
        """Remarks quote a source in pieces, which the mask would not know for secrets."""
        problem = source.problem and "It cannot be read now. Serve it without a mask to see why."
        name, path = self._shown(source.name), self._shown(source.path)
        return replace(source, name=name, path=path, remarks=(), problem=problem)

    def _shown(self, text: str) -> str:
        return self.masks.text(text) if self.masks else text

    def _admitted(self, operation: Operation, arguments: dict[str, Any]) -> dict[str, Any]:
        """A call that names no project means every source, where the operation can."""
        if "all_projects" in operation.parameters and arguments.get("project") is None:
            arguments = {"all_projects": True} | arguments
        admitted = super()._admitted(operation, arguments)
        if admitted.get("all_projects") and arguments.get("project") is None:
            admitted.pop("project", None)
        return admitted

    def _run(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        with self._follower.borrow() as reading:
            ids = {
                name: self._follower.todays(given)
                for name in _ID_ARGUMENTS
                if isinstance(given := arguments.get(name), str)
            }
            try:
                result = running.run(reading._store, operation, arguments | ids)
            except Error as cause:
                raise (type(cause)(mask_text(str(cause))) if self.masks else cause) from None
        if isinstance(result, StoreInfo):
            return replace(result, path=self._shown(", ".join(one.path for one in self._places)))
        if isinstance(result, Recalled) and "meaning" in result.unavailable:
            result.unavailable["meaning"] = "A memory that is viewed in place is searched by words."
        if isinstance(result, Worklist) and arguments.get("trend"):
            return saved_trend.with_earlier_days(result, self._places, arguments)
        return result
