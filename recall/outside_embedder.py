"""Vectors from a Python function or an OpenAI-compatible endpoint.

The choice is kept for one ledger's path, in this process or in the home. Nothing in a ledger names
an address, so a file from someone else cannot make this machine send text anywhere.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
from blake3 import blake3
from msgspec.structs import replace

from ..ledger import home
from ..ledger.base.disk import create_private
from ..ledger.base.errors import Error
from ..ledger.kinds.base import Scoped
from ..text.masking import mask_secrets
from .endpoint import Endpoint, ModelFailed

Function = Callable[[list[str]], Sequence[Sequence[float]]]

# Small models refuse a text of much more than 500 tokens.
_MOST_CHARS = 1_600
_MOST_DIMENSIONS = 16_384
_QUERY_SECONDS = 15.0
_functions: dict[Path, "OutsideEmbedder"] = {}


class _Saved(msgspec.Struct):
    endpoint: Endpoint
    dimensions: int


def text_to_embed(body: Scoped) -> str:
    author, text = getattr(body, "author", None), body.search_text() or ""
    return f"{author}: {text}" if author else text


class OutsideEmbedder:
    """A model is known by its name and its number of dimensions, wherever it runs."""

    def __init__(self, source: Function | Endpoint, name: str, dimensions: int = 0) -> None:
        self.source, self.name, self.dimensions = source, name, dimensions
        self.dimensions = dimensions or len(self._vectors(["a test"], source)[0])
        self.fingerprint = blake3(f"{self.dimensions}\n{name}".encode()).digest()

    def embed(self, text: str) -> bytes:
        """For a query, which someone is waiting for."""
        source = self.source
        if isinstance(source, Endpoint):
            source = replace(source, timeout_seconds=_QUERY_SECONDS)
        return self._vectors([text], source)[0]

    def embed_records(self, bodies: Sequence[Scoped]) -> Iterator[bytes]:
        return iter(self._vectors([*map(text_to_embed, bodies)], self.source) if bodies else ())

    def _vectors(self, texts: list[str], source: Function | Endpoint) -> list[bytes]:
        """Each direction as signed bytes, as the built-in model's."""
        import numpy as np

        if isinstance(source, Endpoint) and not source.is_local:
            texts = [*map(mask_secrets, texts)]
        # Servers refuse an empty text.
        texts = [text[:_MOST_CHARS].strip() or "." for text in texts]
        try:
            answer = source.embed(texts) if isinstance(source, Endpoint) else source(texts)
            rows = np.array(answer, dtype=np.float64)
        except Error:
            raise
        except Exception as cause:
            raise ModelFailed(f"{self.name} gave no vectors: {cause!r:.200}.") from cause
        width = self.dimensions or (rows.shape[-1] if rows.ndim else 0)
        is_shaped = rows.shape == (len(texts), width) and 0 < width <= _MOST_DIMENSIONS
        if not (is_shaped and np.isfinite(rows).all()):
            size = f"{self.dimensions} " if self.dimensions else ""
            raise ModelFailed(
                f"{self.name} must give a list of {size}finite numbers for each text."
            )
        rows *= 127 / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-30)
        return [bytes(row) for row in np.rint(rows).astype(np.int8)]


def _note_path(ledger: Path) -> Path:
    return home.home_folder() / "embedders" / f"{blake3(os.fsencode(ledger)).hexdigest(16)}.json"


def choose(ledger: Path, model: OutsideEmbedder | None) -> None:
    """None forgets the choice, and with it the leave to send this ledger's text."""
    note = _note_path(ledger)
    _functions.pop(ledger, None)
    try:
        note.unlink(missing_ok=True)
        if model is not None and isinstance(model.source, Endpoint):
            note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with create_private(note) as file:
                file.write(msgspec.json.encode(_Saved(model.source, model.dimensions)))
        elif model is not None:
            _functions[ledger] = model
    except OSError as cause:
        raise Error(
            f"Cannot write {note}: {cause.strerror}. Set TALLYBOOK_HOME to a folder that you can "
            "write."
        ) from None


def chosen(ledger: Path) -> OutsideEmbedder | None:
    if ledger in _functions:
        return _functions[ledger]
    note = _note_path(ledger)
    try:
        saved = msgspec.json.decode(note.read_bytes(), type=_Saved)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError) as cause:
        raise Error(f"{note} cannot be used: {cause}. Run `tallybook embed --url` again.") from None
    return OutsideEmbedder(saved.endpoint, saved.endpoint.model, saved.dimensions)
