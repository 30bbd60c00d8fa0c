"""Events: a header with no user text, and a body that can be erased."""

import re
from collections.abc import Callable
from functools import lru_cache

import msgspec

from .base.errors import InvalidInput, tampered
from .kinds import BODIES
from .kinds.base import Body

Links = dict[str, list[int]]

# Commit times never fall, so after one in the future they no longer say when an event was written.
# `links` then opens with this entry: the clock's time, and the record's start if that is later.
CLOCK = "clock"
CLOCK_PREFIX = f'{{"{CLOCK}":'

encode_json = msgspec.json.Encoder().encode
_decode_links = msgspec.json.Decoder(Links).decode
_RECORD_ID = re.compile(r"r([1-9][0-9]{0,17})-[0-9a-f]{8}")


class Header(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The hashed columns of `events`. As a JSON array, this is the encoding that is hashed."""

    seq: int
    recorded_at: int
    kind: str
    version: int
    tag: str
    scope: int | None
    slot: int | None
    episode: int | None
    valid_from: int | None
    valid_to: int | None
    links: str | None
    origin: str | None
    control: int | None

    @property
    def id(self) -> str:
        return f"r{self.seq}-{self.tag}"

    @property
    def start(self) -> int:
        if self.valid_from is not None:
            return self.valid_from
        return self.recorded_at if self.links is None else self._times()[-1]

    @property
    def written_at(self) -> int:
        """By the writer's clock. It differs from `recorded_at` only after a misdated event."""
        return self._times()[0]

    def _times(self) -> list[int]:
        if self.links is None or not self.links.startswith(CLOCK_PREFIX):
            return [self.recorded_at]
        return _decode_links(self.links)[CLOCK] or [self.recorded_at]

    def all_links(self) -> Links:
        if not self.links:
            return {}
        links = _decode_links(self.links)
        links.pop(CLOCK, None)
        return links

    def linked(self, link_type: str) -> list[int]:
        return self.all_links().get(link_type, [])


HEADER_COLUMNS = ", ".join(Header.__struct_fields__)
HEADER_WIDTH = len(Header.__struct_fields__)
decode_header = msgspec.json.Decoder(Header).decode


class Event(msgspec.Struct, frozen=True, gc=False):
    """`body` is None once erased."""

    header: Header
    hash: bytes
    body: Body | None

    @property
    def seq(self) -> int:
        return self.header.seq

    @property
    def id(self) -> str:
        return self.header.id


class UnknownBody(Body, frozen=True):
    """Stands for a body that only a later version can read."""

    KIND = "unknown"


def is_known(header: Header) -> bool:
    return _is_readable(header.kind, header.version)


def _is_readable(kind: str, version: int) -> bool:
    return kind in BODIES and version <= BODIES[kind].VERSION


@lru_cache(256)
def _body_decoder(kind: str, version: int) -> Callable[[bytes], Body]:
    if not _is_readable(kind, version):
        return lambda stored: UnknownBody()
    return msgspec.json.Decoder(BODIES[kind]).decode


def decode_body(header: Header, stored: bytes) -> Body:
    try:
        return _body_decoder(header.kind, header.version)(stored)
    except (ValueError, RecursionError):
        raise tampered(f"The body of {header.id} is not a valid {header.kind}") from None


def is_record_id(text: str) -> bool:
    return _RECORD_ID.fullmatch(text) is not None


def seq_of(record_id: str) -> int:
    match = _RECORD_ID.fullmatch(record_id)
    if match is None:
        raise InvalidInput(
            f"{record_id[:60]!r} is not a record id. Use a record's `id`, such as r12-9f3a01bc."
        )
    return int(match[1])


def links_of(body: Body) -> Links:
    return {name: [seq_of(one) for one in ids] for name, ids in body.references().items() if ids}
