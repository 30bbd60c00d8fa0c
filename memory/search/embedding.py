"""Switching embeddings on and off, and bringing the vectors up to date."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any

from ...ledger.base import progress
from ...ledger.base.errors import Error, InvalidInput
from ...ledger.sqlite import file
from ...ledger.store import Store
from ...projections.tables import vectors
from ...recall import embedder, outside_embedder, vector_upkeep
from ...recall.embedder import Embedder, Model
from ...recall.endpoint import Endpoint
from ...recall.outside_embedder import OutsideEmbedder
from ..core import writing
from ..core.arguments import FilePath, Name, doc
from ..core.operation import operation
from ..core.results import Result

if TYPE_CHECKING:
    EmbeddingFunction = Callable[[list[str]], Any]
else:
    EmbeddingFunction = Any


class Embeddings(Result, frozen=True, kw_only=True):
    """`embedded` counts the vectors that this call made, and `vectors` all that there are."""

    enabled: bool
    model_folder: str | None = None
    model: str | None = None
    dimensions: int | None = None
    url: str | None = None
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
    url: Annotated[
        Name | None, doc("An OpenAI-compatible endpoint, such as http://localhost:11434/v1.")
    ] = None,
    function: Annotated[
        EmbeddingFunction | None, doc("A Python function from a list of texts to their vectors.")
    ] = None,
    model: Annotated[Name | None, doc("The name of the endpoint's or function's model.")] = None,
    allow_remote: Annotated[bool, doc("Let `url` be another host, which gets the text.")] = False,
    off: Annotated[bool, doc("Switch embeddings off, and delete the vectors.")] = False,
) -> Embeddings:
    """Let recall match by meaning: switch embeddings on, and embed every record that has no vector.

    The built-in model needs `tallybook[embeddings]`, and is downloaded once. It adds no
    event. If it is interrupted, call it again.
    """
    writing.refuse_in_batch(store, "embed")
    if off + sum(one is not None for one in (model_folder, url, function)) > 1:
        raise InvalidInput("Give only one of `model_folder`, `url`, `function` and `off`.")
    if function is not None and not callable(function):
        raise InvalidInput("`function` must be a Python function. From a shell, give `url`.")
    if (model is None) != (url is None and function is None):
        raise InvalidInput("`model` names the model of a `url` or a `function`. Give both.")
    source = (
        Endpoint(url=url, model=model, allow_remote=allow_remote) if url and model else function
    )
    # A write, so that a ledger that cannot be written is refused before any download.
    with store.write(local=True) as transaction:
        fingerprint = vectors.model(transaction.db)
        if off:
            vectors.set_model(transaction.db, None)
            outside_embedder.choose(store.path, None)
            return Embeddings(enabled=False)
    with _unlocked(store):
        if source is not None and model is not None:
            chosen: Model = OutsideEmbedder(source, model)
        else:
            chosen = _model(store, model_folder, fingerprint)
        outside_embedder.choose(store.path, None if isinstance(chosen, Embedder) else chosen)
        return _switch_on(store, chosen)


@contextmanager
def _unlocked(store: Store) -> Iterator[None]:
    """A book's method holds its lock throughout. Other threads must not wait for the model."""
    store.lock.release()
    try:
        yield
    finally:
        store.lock.acquire()


def _switch_on(store: Store, model: Model) -> Embeddings:
    with vector_upkeep.turn_for(store.path):
        with store.write(local=True) as transaction:
            vectors.set_model(transaction.db, model.fingerprint)
            total = len(vectors.missing(transaction.db))
        embedded = 0
        for embedded, _ in enumerate(vector_upkeep.catch_up(store, model), 1):
            progress.report("Embedding", embedded, max(total, embedded))
    source = None if isinstance(model, Embedder) else model.source
    with store.read() as snapshot:
        return Embeddings(
            enabled=True,
            model_folder=str(model.folder) if isinstance(model, Embedder) else None,
            model=model.name,
            dimensions=model.dimensions,
            url=source.url if isinstance(source, Endpoint) else None,
            embedded=embedded,
            vectors=vectors.count(snapshot.db),
            vectors_missing=len(vectors.missing(snapshot.db)),
        )


def _model(store: Store, folder: FilePath | None, fingerprint: bytes | None) -> Model:
    if folder is not None:
        return embedder.install(file.resolve(folder))
    if fingerprint is not None:
        with suppress(Error):
            found = embedder.find(fingerprint, store.path)
            return embedder.install(found.folder) if isinstance(found, Embedder) else found
    return embedder.install(embedder.download())
