"""Holding an imported record to the limits that the operations hold theirs to."""

from typing import Any

import msgspec
from blake3 import blake3

from ...ledger.base.errors import InvalidInput
from ...ledger.base.limits import MAX_BODY_BYTES, MAX_NAME_CHARS, check_json
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import UNTYPED, EntityBody, RevisionBody
from ..reading.importer import WEAK_LINKS

_NAMES = frozenset(
    {"project", "user", "agent", "run", "episode", "actor", "sources"}
    | {"key", "type", "tags", "role", "author", "title", "name", "alias"}
)
_NEVER_EMPTY = _NAMES | {"text", "content", "chosen", "approach"}
# Room for what the import adds: its own name, and the ids of the linked records.
_RESERVED_BYTES = 512

_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def check(body: Scoped) -> None:
    for name, value in msgspec.structs.asdict(body).items():
        if value is not None and type(value) is not bool:
            _check_field(name, value)
    try:
        stored = msgspec.json.encode(body)
        msgspec.json.decode(stored, type=type(body))
    except UnicodeEncodeError:
        raise InvalidInput("its text holds a lone surrogate, which is not valid Unicode") from None
    except (ValueError, TypeError, OverflowError) as cause:
        raise InvalidInput(f"it is not a valid {body.KIND}: {cause}") from None
    if len(stored) > MAX_BODY_BYTES - _RESERVED_BYTES:
        raise InvalidInput(f"it takes {len(stored):,} bytes, and the limit is 1 MiB")
    if not 0 <= body.confidence <= 1:
        raise InvalidInput(f"`confidence` is {body.confidence}, and must be from 0 to 1")


def _check_field(name: str, value: Any) -> None:
    if isinstance(value, str):
        if not value and name in _NEVER_EMPTY:
            raise InvalidInput(f"`{name}` is empty")
        if len(value) > MAX_NAME_CHARS and name in _NAMES:
            raise InvalidInput(f"`{name}` is longer than {MAX_NAME_CHARS:,} characters")
    elif isinstance(value, list) and name != "value":
        for part in value:
            _check_field(name, part)
    elif isinstance(value, msgspec.Struct):
        for part in msgspec.structs.astuple(value):
            _check_field(f"{name} item", part)
    else:
        check_json(name, value)


def kind_of(kind: str) -> str:
    """A source's entity becomes a revision if the ledger has one of that name."""
    return EntityBody.KIND if kind == RevisionBody.KIND else kind


def fingerprint(body: Scoped, start: int | None, end: int | None) -> bytes:
    """What a record says, apart from how it came in. It is compared, and never stored."""
    fields = msgspec.structs.asdict(body)
    fields["confidence"] = float(body.confidence)
    fields["sources"] = [one for one in body.sources if not one.startswith("import:")]
    # What these name may have been erased since. An episode may be inferred from evidence.
    for name in (*WEAK_LINKS, "covers", "carries"):
        fields.pop(name, None)
    del fields["via"], fields["token_id"]
    fields.pop("search_metadata", None)
    if body.KIND != "turn":
        del fields["episode"]
    if isinstance(body, RevisionBody):
        del fields["about"]
        fields["type"] = body.type or UNTYPED
    return blake3(_encode_sorted((kind_of(body.KIND), start, end, fields))).digest(16)
