"""Switching embeddings on and off, and bringing the vectors up to date."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

from ...ledger.base import progress
from ...ledger.base.errors import Error, InvalidInput
from ...ledger.sqlite import file
from ...ledger.store import Store
from ...projections.tables import vectors
from ...recall import embedder, vector_upkeep
from ...recall.embedder import Embedder
from ..core import writing
from ..core.arguments import FilePath, doc
from ..core.operation import operation
from ..core.results import Result


class Embeddings(Result, frozen=True, kw_only=True):
    """`embedded` counts the vectors that this call made, and `vectors` all that there are."""

    enabled: bool
    model_folder: str | None = None
    embedded: int = 0
    vectors: int = 0
    vectors_missing: int = 0


@operation("write", local=True)
def embed(
    store: Store,
    *,
    model_folder: Annotated[
        FilePath | None, doc("A folder with the model's files. Default: download it once.")
    ] = None,
    off: Annotated[bool, doc("Switch embeddings off, and delete the vectors.")] = False,
) -> Embeddings:
    """Let recall match by meaning: switch embeddings on, and embed every record that has no vector.

    It needs `tallybook[embeddings]`, and is the only operation that may use the network. It adds no
    event. If it is interrupted, call it again.
    """
    writing.refuse_in_batch(store, "embed")
    if off and model_folder is not None:
        raise InvalidInput("Give either `model_folder` or `off`, not both.")
    # A write, so that a ledger that cannot be written is refused before any download.
    with store.write() as transaction:
        fingerprint = vectors.model(transaction.db)
        if off:
            vectors.set_model(transaction.db, None)
            return Embeddings(enabled=False)
    with _unlocked(store):
        return _switch_on(store, _model(model_folder, fingerprint))


@contextmanager
def _unlocked(store: Store) -> Iterator[None]:
    """A book's method holds its lock throughout. Other threads must not wait for the model."""
    store.lock.release()
    try:
        yield
    finally:
        store.lock.acquire()


def _switch_on(store: Store, model: Embedder) -> Embeddings:
    with vector_upkeep.turn_for(store.path):
        with store.write() as transaction:
            vectors.set_model(transaction.db, model.fingerprint)
            total = len(vectors.missing(transaction.db))
        embedded = 0
        for embedded, _ in enumerate(vector_upkeep.catch_up(store, model), 1):
            progress.report("Embedding", embedded, max(total, embedded))
    with store.read() as snapshot:
        return Embeddings(
            enabled=True,
            model_folder=str(model.folder),
            embedded=embedded,
            vectors=vectors.count(snapshot.db),
            vectors_missing=len(vectors.missing(snapshot.db)),
        )


def _model(folder: FilePath | None, fingerprint: bytes | None) -> Embedder:
    if folder is not None:
        return embedder.install(file.resolve(folder))
    if fingerprint is not None:
        with suppress(Error):
            return embedder.install(embedder.find(fingerprint).folder)
    return embedder.install(embedder.download())
