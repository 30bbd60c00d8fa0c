"""The embedding model: all-MiniLM-L6-v2 on ONNX Runtime. Only `download` touches the network."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from blake3 import blake3

from ..ledger import home
from ..ledger.base.errors import Error, InvalidInput
from ..ledger.kinds.base import Scoped
from ..projections.tables.vectors import DIMENSIONS
from . import outside_embedder
from .outside_embedder import OutsideEmbedder, text_to_embed

HUB_MODEL = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_MOST_CHARS = 16 * _MOST_TOKENS
_NO_EXTRA = (
    "Embeddings need the extra `tallybook[embeddings]`. "
    'In a clone of Tallybook, run `pip install ".[embeddings]"`.'
)


class Embedder:
    """Threads may share one."""

    name, dimensions = HUB_MODEL, DIMENSIONS

    def __init__(self, folder: Path) -> None:
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise InvalidInput(
                f"{folder} does not hold the model. It needs {_TOKENIZER}, and model.onnx or "
                f"model_quantized.onnx, as in {HUB_MODEL}."
            )
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError:
            raise Error(_NO_EXTRA) from None
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self.folder = folder
        try:
            graph, vocabulary = weights.read_bytes(), (folder / _TOKENIZER).read_bytes()
            self.fingerprint = blake3(blake3(graph).digest() + vocabulary).digest()
            settings = json.loads(vocabulary) | {"padding": None, "truncation": None}
            tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
            # From version 1 of the library, only a compiled tokenizer encodes.
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            self._inputs = [one.name for one in self._session.get_inputs()]
            dimensions = len(self.embed("a test"))
        except Exception as cause:  # Neither library has a base class for its errors.
            raise InvalidInput(
                f"The model in {folder} cannot be used: {str(cause)[:200]}. "
                "Replace its files, or name another folder."
            ) from None
        if dimensions != DIMENSIONS:
            raise InvalidInput(
                f"The model in {folder} makes vectors of {dimensions} numbers, not {DIMENSIONS}. "
                f"Use {HUB_MODEL}."
            )

    def embed(self, text: str) -> bytes:
        """The direction of the text's mean token, a signed byte for each dimension.

        One text a call: a quantised model's output depends on the rest of its batch.
        """
        import numpy as np

        *pieces, end_mark = self._tokenizer.encode(text[:_MOST_CHARS]).ids
        ids = np.array([[*pieces[: _MOST_TOKENS - 1], end_mark]], dtype=np.int64)
        feeds = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        tokens = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0]
        mean = tokens.mean(axis=0)
        return bytes(np.rint(mean * (127 / max(np.abs(mean).max(), 1e-9))).astype(np.int8))

    def embed_record(self, body: Scoped) -> bytes:
        return self.embed(text_to_embed(body))

    def embed_records(self, bodies: Sequence[Scoped]) -> Iterator[bytes]:
        return map(self.embed_record, bodies)


Model = Embedder | OutsideEmbedder


@lru_cache(maxsize=2)
def _loaded(folder: Path) -> Embedder:
    return Embedder(folder)


def _note_path(fingerprint: bytes) -> Path:
    """Where a model's files are is this machine's business, so the home notes it."""
    return home.home_folder() / "models" / fingerprint.hex()


def install(folder: Path) -> Embedder:
    """Load the folder's model afresh, and note where it is."""
    _loaded.cache_clear()
    embedder = _loaded(folder)
    note = _note_path(embedder.fingerprint)
    try:
        note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        note.write_bytes(os.fsencode(folder))
    except OSError as cause:
        raise Error(
            f"Cannot write {note}: {cause.strerror}. Set TALLYBOOK_HOME to a folder that you can "
            "write."
        ) from None
    return embedder


def find(fingerprint: bytes, ledger: Path) -> Model:
    """The model that made a ledger's vectors: the one chosen for it, or one on this disk."""
    if (outside := outside_embedder.chosen(ledger)) and outside.fingerprint == fingerprint:
        return outside
    folder = None
    with suppress(OSError):
        folder = Path(os.fsdecode(_note_path(fingerprint).read_bytes()))
    if folder is None or not folder.is_dir():
        folder = _in_hub_cache()
    if folder is None or (embedder := _loaded(folder)).fingerprint != fingerprint:
        raise Error(
            "The model that made the vectors is not here. Run `tallybook embed`. If an endpoint or "
            "a function made them, give it again."
        )
    return embedder


def _in_hub_cache() -> Path | None:
    try:
        from huggingface_hub import try_to_load_from_cache
    except ImportError:
        raise Error(_NO_EXTRA) from None
    paths = [try_to_load_from_cache(HUB_MODEL, name) for name in (_TOKENIZER, _WEIGHTS[0])]
    return Path(str(paths[0])).parent if all(isinstance(one, str) for one in paths) else None


def download() -> Path:
    """The hub's model, fetched unless its cache already has it."""
    if folder := _in_hub_cache():
        return folder
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(HUB_MODEL, _WEIGHTS[0])
        return Path(hf_hub_download(HUB_MODEL, _TOKENIZER)).parent
    except Exception as cause:  # Its errors come from whichever HTTP library it uses.
        raise Error(
            f"Cannot download {HUB_MODEL}: {str(cause)[:200].rstrip('.')}. Check the network, or "
            "name a folder that holds the model with `model_folder`."
        ) from None
