"""A ledger that exists only in this process: no file, no key on disk and no witness."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import apsw

from .crypto.checkpoint import origin_of
from .crypto.keys import Signer
from .kinds.control import HeadRef
from .remembered import Remembered
from .store import Store
from .witness import Witness


class _NoWitness(Witness):
    def _rows(self, query: str, *bindings: str | bytes) -> list[Any]:
        return []

    def advance(self, ledger_path: Path, head: HeadRef, recorded_at: int) -> None:
        pass

    def accept_keys(self, ledger_id: str, keys: Iterable[str]) -> None:
        pass

    def remember(self, ledger_id: str, more: Remembered) -> None:
        pass


class MemoryStore(Store):
    """`path` is only what messages call it. It is never opened."""

    def _open(self, *, create: bool) -> apsw.Connection:
        self.witness = _NoWitness(self.home)
        self._db = db = apsw.Connection(":memory:")
        db.pragma("temp_store", "MEMORY")
        self._create(db)
        return db

    def _connected(self) -> apsw.Connection:
        return self._db or super()._connected()

    def _first_signer(self, ledger_id: str) -> Signer:
        return Signer(origin_of(ledger_id))
