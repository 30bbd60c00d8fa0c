"""The one shape of an importer: it recognises a source, and reads it as items and skips."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import TurnBody
from .source import Source, Stop

# A list in the source and a position in it, counted from 1; or an id of the source's, and 0.
# Its hash outlives erasure, so it never holds a record's content.
Place = tuple[str, int]

# Begins an episode's name, where the source names none. The import puts the file's name there.
OWN_EPISODE = "\0"

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
# Such as a ULID, or msg_01XFDUDYJgAACzvnptvVoYEL.
_RANDOM_ID = re.compile(r"([a-z]{1,12}[_-])?(?=.*\d)(?=.*[A-Za-z])[0-9A-Za-z]{20,128}")


def unique_id(value: object) -> str | None:
    """The value, if it is an id that no unrelated source would use, and that says nothing."""
    text = value.strip() if isinstance(value, str) else ""
    if _UUID.fullmatch(text):
        return text.lower()
    return text if len(text) < 200 and _RANDOM_ID.fullmatch(text) else None


@dataclass(frozen=True)
class OwnId:
    """What makes a record the same one in any file."""

    name: str
    # Whether it is only a message's number in a conversation that has an id.
    is_position: bool = False


class Reading(NamedTuple):
    """A record as the first release read it. Ledgers hold it so, and it must not be doubled."""

    body: Scoped
    valid_from: int | None
    valid_to: int | None = None


class Named(msgspec.Struct, frozen=True):
    """The entity of this name. If the source has none, a bare one is made."""

    name: str


Links = dict[str, Place | Named | list[Place]]
# A record outlives the erasure of what these fields name.
WEAK_LINKS = ("evidence", "decision", "superseded_by")


class Item(msgspec.Struct, frozen=True):
    """One record to be. `where` is for people, such as "line 12"."""

    where: str
    place: Place
    body: Scoped
    valid_from: int | None = None
    valid_to: int | None = None
    # The body's fields that take ids, each with the earlier item or items that it names.
    links: Links = {}
    # A second place by which later items may name it. This one is never stored.
    known_as: Place | None = None
    # Set if the source has erased this record: the reason that it gives, which may be empty.
    erased_for: str | None = None
    # The id of the record that it shows, in a file that Tallybook wrote.
    copy_of: str | None = None
    own_id: OwnId | None = None
    former: Reading | None = None
    # Whether it was typed to a coding agent, whose hook may have recorded it at that moment.
    is_prompt: bool = False
    # The name that an earlier import gave this entity, if another had its own name then.
    namesake_name: str | None = None

    def first_reading(self) -> Reading:
        return self.former or Reading(self.body, self.valid_from, self.valid_to)


class Skip(msgspec.Struct, frozen=True):
    """Something read and left out. An invalid one stops the import, unless told otherwise."""

    where: str
    reason: str
    is_invalid: bool = False
    # Its place, if it holds what the source has erased. An earlier import of it is erased too.
    erases: Place | None = None
    # For a message that an edit replaced: its id, and an empty turn of its conversation. An earlier
    # import of it counts as missing.
    withdraws: tuple[OwnId, TurnBody] | None = None


Entries = Iterator[Item | Skip]


class Importer(msgspec.Struct, frozen=True):
    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Entries]
    # Whether places are ids that stay with their records however the source changes.
    has_ids: bool = False


def invalid(where: str, cause: object) -> Skip:
    return Skip(where, str(cause).rstrip("."), is_invalid=True)


def guarded(where: str, entries: Iterable[Item | Skip]) -> list[Item | Skip]:
    """All that a generator makes of one piece of the source or, if that is bad, one skip."""
    try:
        return list(entries)
    except Stop:
        raise
    except (InvalidInput, msgspec.ValidationError) as cause:
        return [invalid(where, cause)]


def present(**fields: Any) -> dict[str, Any]:
    """Without the fields that the source left empty, so that they take their defaults."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
