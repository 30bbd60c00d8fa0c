"""Memories: free text with a type, tags, metadata and an optional key."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Unpack

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.graph import ConfirmationBody
from ...ledger.kinds.records import MemoryBody, RetractionBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.conflicts import is_same_value
from ...projections.state.standing import LIVE, moment_of, standing_of
from ...projections.state.view import View
from ...projections.tables import memory_digests, records
from ...projections.tables.records import Selection
from ...projections.tables.tags import bearing
from ..core import writing
from ..core.arguments import (
    IdempotencyKey,
    InEpisode,
    Limit,
    Name,
    Offset,
    Reading,
    Recording,
    Text,
    Time,
    ValidFrom,
    ValidTo,
    doc,
    view_of,
)
from ..core.operation import operation
from ..core.results import Record, as_record, shows
from . import hints
from .hints import Lookalike
from .keyed_pages import KeyedPage, keyed_page


@shows(MemoryBody)
class Memory(Record, frozen=True, kw_only=True):
    """Free text. With a key, a newer memory supersedes it.

    Outside a batch, `remember` fills in `similar`: what a new one may repeat or contradict.
    """

    type: str = ""
    key: str | None = None
    tags: Sequence[str] = ()
    metadata: dict[str, Any] = {}
    pinned: bool = False
    search_metadata: bool = False
    similar: Sequence[Lookalike] = ()


@operation("write", workflow=True)
def remember(
    transaction: Transaction,
    *,
    text: Annotated[Text, doc("What to remember.")],
    type: Annotated[Name, doc("Such as note, preference, goal or instruction.")] = "note",
    key: Annotated[Name | None, doc("A newer memory with this key supersedes it.")] = None,
    tags: Annotated[Sequence[Name], doc("Labels to filter by.")] = (),
    metadata: Annotated[dict[str, Any] | None, doc("Any JSON object.")] = None,
    pinned: Annotated[
        bool | None, doc("Put it first in every `context`. Default: only an instruction.")
    ] = None,
    valid_from: ValidFrom = None,
    valid_to: ValidTo = None,
    episode: InEpisode = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> Memory:
    """Remember free text, such as a preference or a procedure.

    Call it for what is worth keeping but is not one key's value. Storing an identical memory again
    returns the existing one, unless you change `pinned`.
    """
    body = MemoryBody(
        text=text,
        type=type,
        key=key,
        tags=[*dict.fromkeys(tags)],
        metadata=writing.json_value("metadata", metadata) if metadata else {},
        pinned=type == "instruction" if pinned is None else pinned,
        episode=episode,
        **recording,
    )
    origin = writing.idempotency_origin(transaction, idempotency_key)
    earlier = None if origin is None else writing.find_origin(transaction, origin)
    start = clock.parse_optional("valid_from", valid_from)
    end = clock.parse_optional("valid_to", valid_to)
    existing = identical_memory(transaction, body, start, end) if earlier is None else None
    if existing and pinned is not None and as_record(Memory, existing, LIVE).pinned != pinned:
        _make_way(transaction, existing, body)
    elif existing:
        if origin is not None:
            _record_repeat(transaction, existing, body, origin)
        return as_record(Memory, existing, LIVE)
    if earlier is not None and earlier.header.kind == ConfirmationBody.KIND:
        return _retried_repeat(transaction, earlier, body, start, end)
    event = writing.write(
        transaction, body, valid_from=valid_from, valid_to=valid_to, origin=origin
    )
    transaction.waiting.memory_digests[memory_digests.digest(body)] = event.seq
    standing = writing.standing_after_write(transaction, event.header)
    return as_record(Memory, event, standing, **hints.for_memory(transaction, event))


def _make_way(transaction: Transaction, existing: Event, body: MemoryBody) -> None:
    """A record never changes, so pinning replaces it. With a key, the new one supersedes it."""
    if body.key is None:
        retraction = RetractionBody(
            about=existing.id,
            reason="Pinned" if body.pinned else "Unpinned",
            actor=body.actor,
            source_class=body.source_class,
            **writing.scope_of(body),
        )
        writing.append(transaction, retraction)


def _record_repeat(
    transaction: Transaction, existing: Event, body: MemoryBody, origin: str
) -> None:
    """The memory already exists, so a confirmation carries the call's idempotency key.

    Otherwise the key would be unknown, and a retry after an erasure would write the memory again.
    """
    repeat = ConfirmationBody(
        about=existing.id,
        actor=body.actor,
        source_class=body.source_class,
        **writing.scope_of(existing.body if isinstance(existing.body, MemoryBody) else body),
    )
    writing.append(transaction, repeat, origin=origin)


def _retried_repeat(
    transaction: Transaction, repeat: Event, body: MemoryBody, start: int | None, end: int | None
) -> Memory:
    # A restore keeps the origin of a dropped, erased event, but not its links.
    event = transaction.event((repeat.header.linked("about") or [repeat.seq])[0])
    if event.body is not None and not _is_same(event, body, start, end):
        raise writing.reused_key(repeat)
    return as_record(Memory, event, standing_of(transaction, event.header, moment_of(transaction)))


def _is_same(event: Event, body: MemoryBody, start: int | None, end: int | None) -> bool:
    return (
        isinstance(event.body, MemoryBody)
        and memory_digests.identity(event.body) == memory_digests.identity(body)
        and start in (None, event.header.start)
        and end == event.header.valid_to
    )


def identical_memory(
    transaction: Transaction, body: MemoryBody, start: int | None, end: int | None
) -> Event | None:
    digest = memory_digests.digest(body)
    # Flush only when a waiting event may be the twin, so that batches of new memories stay fast.
    is_waiting = digest in transaction.waiting.memory_digests
    db = transaction.db if is_waiting else transaction.db_without_waiting
    for seq in memory_digests.candidates(db, digest):
        event = transaction.event(seq)
        if (
            _is_same(event, body, start, end)
            and standing_of(transaction, event.header, moment_of(transaction)).state == "live"
        ):
            return event
    return None


@operation("read")
def memories(
    snapshot: Snapshot,
    *,
    key: Annotated[Name | None, doc("Only the memory with this key.")] = None,
    type: Annotated[Name | None, doc("Only memories of this type.")] = None,
    tags: Annotated[Sequence[Name], doc("Only memories with all of these tags.")] = (),
    since: Annotated[Time | None, doc("Only those that began at or after this time.")] = None,
    until: Annotated[Time | None, doc("Only those that began by this time.")] = None,
    metadata: Annotated[
        dict[str, Any] | None, doc("Only those whose metadata has these keys and values.")
    ] = None,
    include_past: Annotated[bool, doc("Also list superseded, retracted and expired ones.")] = False,
    limit: Limit = 50,
    offset: Offset = 0,
    **reading: Unpack[Reading],
) -> KeyedPage[Memory]:
    """List memories, newest first.

    Call it to browse what is remembered or to fetch a memory by its key. To search, use `recall`.
    """
    view = view_of(snapshot, reading)
    kind = MemoryBody.KIND
    selection = view.begun(kind, key=key) if include_past else view.current(kind, key)
    if type or tags or metadata or since is not None or until is not None:
        period = clock.parse_optional("since", since), clock.parse_optional("until", until)
        wanted = writing.json_value("metadata", metadata or {})
        selection = Selection(seqs=[*_passing(view, selection, type, tags, wanted, *period)])
    found = []
    for seq in records.find(snapshot.db, selection, records.NEWEST_FIRST, limit, offset):
        if include_past:
            event, _, standing = view.load(seq, MemoryBody, key=key)
        else:
            event, standing = view.load_live(seq, MemoryBody, key=key)[0], LIVE
        found.append(as_record(Memory, event, standing))
    return keyed_page(
        view, MemoryBody.KIND, key, found, records.count(snapshot.db, selection), offset
    )


def _passing(
    view: View,
    selection: Selection,
    type: str | None,
    tags: Sequence[str],
    metadata: dict[str, Any],
    since: int | None,
    until: int | None,
) -> Iterator[int]:
    if since is not None and until is not None and since > until:
        raise InvalidInput("`since` is later than `until`, so nothing could match. Swap them.")
    snapshot = view.snapshot
    if tags:
        selection = replace(selection, seqs=bearing(snapshot.db, tags[0]))
    for event in map(snapshot.event, records.find(snapshot.db, selection)):
        body, start = event.body, event.header.start
        if (
            isinstance(body, MemoryBody)
            and type in (None, body.type)
            and set(tags) <= set(body.tags)
            and (since is None or start >= since)
            and (until is None or start <= until)
            and metadata.keys() <= body.metadata.keys()
            and all(is_same_value(body.metadata[key], value) for key, value in metadata.items())
        ):
            yield event.seq
