"""Short keys such as BOLT-3: giving them out, and taking them in place of ids."""

from itertools import count
from typing import Any

from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.event import Event, is_record_id
from ...ledger.kinds.todos import SHORT_KEY, TodoBody
from ...ledger.snapshot import Snapshot
from ...projections.state import todos
from ...projections.state.standing import moment_of, standing_of
from ...projections.tables import records
from ...projections.tables import todos as table
from ...projections.tables.records import Moment
from ..core import writing


def next_number(snapshot: Snapshot, prefix: str, since: int = 0) -> int:
    """An erased to-do's key is never given again, or what names it would name another.

    Its prefix is gone with it. So each to-do that was erased, and is newer than the last with this
    prefix (or than the seq `since`, if there is none), uses up a number.
    """
    number, since = table.highest(snapshot.db, prefix) or (0, since)
    later = (snapshot.header(seq) for seq in snapshot.controls.erased if seq > since)
    return number + 1 + sum(one.kind == TodoBody.KIND and one.slot == one.seq for one in later)


def next_comment_key(snapshot: Snapshot, todo: Event, key: str) -> str:
    number = len({one.header.slot for one in todos.comments_ever(snapshot, todo)}) + 1
    return next(f"{key}.{n}" for n in count(number) if not todos.latest(snapshot, f"{key}.{n}"))


def by_key(snapshot: Snapshot, key: str, moment: Moment | None = None) -> Event:
    key = key.strip().upper()
    if event := (moment and todos.latest(snapshot, key, moment)) or todos.latest(snapshot, key):
        return event
    raise NotFound(f"There is no to-do {key} in this ledger. `todos` lists them with their keys.")


def with_ids(snapshot: Snapshot, arguments: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """The arguments, with each short key in those named replaced by the id that it stands for."""
    as_of, known_at = arguments.get("as_of"), arguments.get("known_at")
    moment = None if as_of is known_at is None else moment_of(snapshot, as_of, known_at)

    def resolved(value: Any) -> Any:
        if not isinstance(value, str):
            ids = {one: resolved(one) for one in dict.fromkeys(value)}
            return [ids[one] for one in value]
        return by_key(snapshot, value, moment).id if SHORT_KEY.fullmatch(value) else value

    return arguments | {name: resolved(arguments[name]) for name in names}


def newest_version(snapshot: Snapshot, event: Event) -> Event:
    """It has no body if it was erased."""
    slot = event.header.slot or event.seq
    return snapshot.event(records.versions_of(snapshot.db, [slot], snapshot.size)[-1])


def changeable(snapshot: Snapshot, name: str) -> todos.Version:
    """The newest version of the to-do that a key, or any version's id, names."""
    if not is_record_id(name):
        if not SHORT_KEY.fullmatch(name.strip()):
            raise InvalidInput(f"{name[:60]!r} is not a to-do's key, such as TODO-3, or its id.")
        name = by_key(snapshot, name).id
    named, _ = writing.surviving(snapshot, name, TodoBody)
    event, body = writing.surviving(snapshot, newest_version(snapshot, named).id, TodoBody)
    if standing_of(snapshot, event.header, moment_of(snapshot)).state == "retracted":
        raise Conflict(f"{body.key} was retracted. Record a new to-do instead.")
    return todos.Version(event, body)
