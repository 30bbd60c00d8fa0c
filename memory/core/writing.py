"""Appending a record: its references are checked, and its names become the header's numbers."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any, TypeVar

import apsw
import msgspec
from msgspec.structs import replace

from ...ledger.base import caller, clock
from ...ledger.base.errors import Conflict, InvalidInput, OutOfScope, misplaced
from ...ledger.base.limits import MAX_BODY_BYTES, check_json
from ...ledger.crypto import chain
from ...ledger.event import Event, Header, Links, encode_json
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.rebuilds import RebuildBody
from ...ledger.kinds.records import DismissalBody, NoteBody, TurnBody
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...projections.state.standing import LIVE, Standing, moment_of, standing_of
from ...projections.tables import links as link_table
from ...projections.tables import names, origins, records, strong_claims

T = TypeVar("T")
B = TypeVar("B", bound=Scoped)
Attributable = TypeVar("Attributable", Scoped, NoteBody)

_LOOK_AHEAD = 500


def json_value(name: str, value: Any) -> Any:
    """A copy, as it will be read back, that the caller's later changes cannot reach."""
    if type(value) is str:
        return value
    check_json(name, value)
    try:
        return msgspec.json.decode(encode_json(value))
    except UnicodeEncodeError:
        raise
    except (ValueError, TypeError, OverflowError) as cause:
        raise InvalidInput(f"`{name}` cannot be stored as JSON: {cause}.") from None


def surviving(snapshot: Snapshot, record_id: str, *body_types: type[B]) -> tuple[Event, B]:
    """A record that the caller named, which must be of one of the types."""
    event = snapshot.by_id(record_id)
    if event.body is None:
        raise Conflict(f"{record_id} was erased, so nothing new can refer to it.")
    if not isinstance(event.body, body_types):
        wanted = " or ".join(getattr(one, "KIND", "record") for one in body_types)
        raise InvalidInput(f"{record_id} is a {event.header.kind}, where a {wanted} is needed.")
    return event, event.body


def scope_of(body: Scoped) -> dict[str, Any]:
    """The fields that put an event about a record in that record's scope and episode."""
    return {name: getattr(body, name) for name in ("project", "user", "agent", "run", "episode")}


def provenance_of(body: Scoped) -> dict[str, Any]:
    names = ("actor", "source_class", "confidence", "evidence", "sources")
    return {name: getattr(body, name) for name in names}


def idempotency_origin(snapshot: Snapshot, key: str | None, part: str = "") -> str | None:
    """`part` tells apart the records of one call."""
    if key is None:
        return None
    return chain.origin(snapshot.controls.ledger_id, f"idempotency{part}", key)


def find_origin(transaction: Transaction, origin: str) -> Event | None:
    """The latest event with this origin. It has no body if it was erased."""
    db = transaction.db_without_waiting
    seq = transaction.waiting.origins.get(origin) or origins.latest(db, origin)
    if seq is None:
        return None
    event = transaction.event(seq)
    if event.header.origin != origin:
        raise misplaced(event.id)
    return event


def write(
    transaction: Transaction,
    body: Scoped,
    *,
    valid_from: str | date | None = None,
    valid_to: str | date | None = None,
    origin: str | None = None,
) -> Event:
    """Append a record, unless its origin shows that this is a retry."""
    start = clock.parse_optional("valid_from", valid_from)
    end = clock.parse_optional("valid_to", valid_to)
    if origin is not None and (earlier := find_origin(transaction, origin)):
        if not _is_retry(earlier, body, start, end):
            raise reused_key(earlier)
        return earlier
    return append(transaction, body, valid_from=start, valid_to=end, origin=origin)


def reused_key(earlier: Event) -> Conflict:
    return Conflict(
        f"This idempotency key already wrote {earlier.id}, with other content. "
        "Use a new key for a new write."
    )


def append(
    transaction: Transaction,
    body: Scoped,
    *,
    valid_from: int | None = None,
    valid_to: int | None = None,
    origin: str | None = None,
    withhold_body: bool = False,
) -> Event:
    if valid_to is not None and valid_to <= (transaction.now if valid_from is None else valid_from):
        raise InvalidInput(
            "`valid_to` must be later than `valid_from`, which is now unless you give it."
        )
    links: Links = {}
    if any((references := body.references()).values()):
        links, episode_name = _resolve(transaction, body, references)
        if body.episode is None and episode_name is not None:
            body = replace(body, episode=episode_name)
    client = caller.current()
    via = client.via if body.needs_surface() else None
    if body.via != via:
        body = replace(body, via=via)
    if client.token or body.token_id is not None:
        body = _attributed(body)
    # A scope, slot or episode is numbered by the seq of its first event.
    db, waiting, new = transaction.db_without_waiting, transaction.waiting, transaction.size + 1
    scope_name, key = body.scope(), body.slot_key()
    scope = waiting.scopes.get(scope_name) or names.scope_number(db, scope_name) or new
    slot = episode = None
    if key is not None:
        slot_name = (scope, body.KIND, key)
        if (slot := waiting.slots.get(slot_name)) is None:
            slot = records.slot_number(db, *slot_name)
        slot = slot or new
    if body.episode is not None:
        name = (body.project, body.episode)
        episode = waiting.episodes.get(name) or names.episode_number(db, *name) or new
    follows = 0
    if transaction.now != transaction.recorded_at and valid_from is None:
        follows = _misdated_start_before(transaction, slot, links)
    event = transaction.append(
        body,
        scope=scope,
        slot=slot,
        episode=episode,
        valid_from=valid_from,
        valid_to=valid_to,
        links=links,
        origin=origin,
        withhold_body=withhold_body,
        follows=follows,
    )
    waiting.scopes[scope_name] = scope
    if slot is not None:
        waiting.slots[slot_name] = slot
    if episode is not None:
        waiting.episodes[name] = episode
    if origin is not None:
        waiting.origins[origin] = new
    if body.source_class != "agent_claimed":
        for claimed_key, rank, _ in strong_claims.rows_of([event]):
            waiting.strong_claims.setdefault((claimed_key, rank), new)
    return event


def looking_ahead(
    transaction: Transaction, scope: Scope, kind: str, items: Sequence[T], key: Callable[[T], str]
) -> Iterator[T]:
    """Items that are about to be appended. Their keys are looked up together, not one by one."""
    for start in range(0, len(items), _LOOK_AHEAD):
        some = items[start : start + _LOOK_AHEAD]
        db, waiting = transaction.db_without_waiting, transaction.waiting
        # A new scope takes the seq of its first event, and has no keys in the file.
        if number := waiting.scopes.get(scope) or names.scope_number(db, scope):
            keys = [*map(key, some)]
            found = _slots_of(db, number, kind, keys)
            for one in keys:
                waiting.slots.setdefault((number, kind, one), found.get(one, 0))
        yield from some


def _slots_of(db: apsw.Connection, scope: int, kind: str, keys: list[str]) -> dict[str, int]:
    query = f"""SELECT column1, (SELECT slot FROM records INDEXED BY records_by_key
        WHERE scope = ? AND kind = ? AND key = column1 LIMIT 1) AS slot
        FROM (VALUES {", ".join(["(?)"] * len(keys))}) WHERE slot IS NOT NULL"""
    return dict(db.execute(query, (scope, kind, *keys)))


def _attributed(body: Attributable) -> Attributable:
    """In the name of the caller's token. A body that was copied loses the token that it had."""
    if token := caller.current().token:
        return replace(body, actor=token.name, token_id=token.id)
    return body if body.token_id is None else replace(body, token_id=None)


def _misdated_start_before(transaction: Transaction, slot: int | None, links: Links) -> int:
    """Versions and changes count in the order of their starts, and the newest must still win."""
    if not (misdated := transaction.misdated_starts()):
        return 0
    starts = [] if slot is None else records.starts_after(transaction.db, slot, transaction.now)
    for target in links.get("about", ()):
        earlier = [target, *link_table.sources(transaction.db, target, "about")]
        starts += (transaction.header(seq).start for seq in earlier)
    return max(misdated.intersection(starts), default=0)


def _resolve(
    transaction: Transaction, body: Scoped, references: dict[str, Sequence[str]]
) -> tuple[Links, str | None]:
    """The header's links, and the one episode of the dialogue that the record draws on, if any."""
    links: Links = {}
    episodes = set()
    for link_type, ids in references.items():
        # Each id is stored with two quotation marks and a comma, and costs far more to look up.
        if sum(map(len, ids)) + 3 * len(ids) > MAX_BODY_BYTES:
            raise InvalidInput(
                f"This {body.KIND} names {len(ids):,} records, which takes more than its limit of "
                "1 MiB. Name fewer."
            )
        seqs: dict[str, int] = {}
        for record_id in dict.fromkeys(ids):
            if isinstance(body, DismissalBody) and isinstance(
                (event := transaction.by_id(record_id)).body, RebuildBody
            ):
                seqs[record_id] = event.seq
                continue
            event, target = surviving(transaction, record_id, Scoped)
            if isinstance(body, DismissalBody) and link_type == "about":
                _refuse_own_review(target, body.actor)
            seqs[record_id] = event.header.seq
            if link_type in ("cites", "covers"):
                is_dialogue = isinstance(target, TurnBody) or link_type == "covers"
                is_own = is_dialogue and target.project == body.project
                episodes.add(target.episode if is_own else None)
        if ids:
            links[link_type] = [seqs[record_id] for record_id in ids]
    return links, episodes.pop() if len(episodes) == 1 and "about" not in links else None


def _refuse_own_review(record: Scoped, claimed_actor: str | None) -> None:
    """Two claimed names that are equal prove nothing, since anyone could claim another."""
    token = caller.current().token
    name = token.name if token else claimed_actor
    is_known = token is not None or record.token_id is not None
    if is_known and name and record.actor and name.casefold() == record.actor.casefold():
        raise OutOfScope(
            f"{name!r} wrote that record, so somebody else has to dismiss its warning."
        )


def append_note(transaction: Transaction, note: NoteBody) -> Links:
    """Returns the link by which a control event reaches the note, if there is anything to note."""
    if caller.current().token:
        note = _attributed(note)
    return {"note": [transaction.append(note).seq]} if note != NoteBody() else {}


def refuse_in_batch(store: Store, action: str) -> None:
    if store.open_transaction is not None:
        raise Conflict(f"{action} cannot run inside a batch. Call it after the batch has ended.")


def standing_after_write(transaction: Transaction, header: Header) -> Standing:
    """Most new records plainly hold, and asking the projections would flush a batch."""
    is_alone = header.slot in (None, header.seq)
    if header.seq == transaction.size and header.recorded_at == transaction.now:
        has_begun = header.start <= transaction.now
        if has_begun and header.valid_to is None and (is_alone or header.valid_from is None):
            return LIVE
    return standing_of(transaction, header, moment_of(transaction))


def _is_retry(earlier: Event, body: Scoped, start: int | None, end: int | None) -> bool:
    header = earlier.header
    if (header.kind, header.valid_from, header.valid_to) != (body.KIND, start, end):
        return False
    if not isinstance(earlier.body, Scoped):
        return True
    was = earlier.body
    body = replace(
        _attributed(body), episode=body.episode or was.episode, via=was.via, token_id=was.token_id
    )
    return _comparable(body) == _comparable(earlier.body)


def _comparable(body: Scoped) -> bytes:
    # As JSON, because Python holds that True equals 1.
    return msgspec.json.encode(msgspec.structs.asdict(body), order="sorted")
