"""The values that an erasure destroys. They are known only while it runs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event, is_record_id
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import FactBody, MemoryBody, NoteBody, TurnBody
from ...ledger.kinds.todos import ReminderBody, TodoBody, TodoCommentBody
from ...ledger.snapshot import Snapshot
from ...projections.state.mentions import mentioning
from ...text.folding import Phrases, squash, words
from .lineage import Lineage

# Shorter values, such as "no" or 12, turn up everywhere by chance.
_SHORTEST_BYTES = 3
_QUOTATION_WORDS = 4
# A shorter value, such as "admin", may be an operator's name by chance.
_TELLING_BYTES = 8
# More digits than a date has, so that dates are not taken for identifying numbers.
_TELLING_DIGITS = 9
_COMMON_AMONG_USERS = 2
_WITH_VALUES = ("selected", "drawn_from_selected", "merged_into_selected")
_IN_FREE_WORDS = (FactBody, MemoryBody, TurnBody, TodoBody, TodoCommentBody, ReminderBody)
_YEAR_OR_DATE = re.compile(r"\D*(19|20)\d\d(-\d\d-\d\d.*|\D*)")
_TIME_OF_DAY = re.compile(r"\D*[012]?\d(:[0-5]\d){1,2}\D*")
_MAYBE_AN_ID = re.compile(r"(?<![\w@.-])r\d+-[0-9a-f]+(?![\w@-])")


def erased_values(lineage: Lineage, also: Iterable[str] = ()) -> Phrases:
    """A turn that only goes along is left out: it may state other facts, which stay."""
    values = list(also)
    for seq, event in lineage.events.items():
        body = event.body
        if isinstance(body, Scoped) and lineage.causes[seq] in _WITH_VALUES:
            values += (one for one in body.erased_values() if not is_record_id(one))
            if isinstance(body, _IN_FREE_WORDS):
                for text in [body.text] if isinstance(body, TurnBody) else body.erased_values():
                    values += _identifiers(text)
    return Phrases(values, shortest=_SHORTEST_BYTES)


def mentions_of(
    snapshot: Snapshot, lineage: Lineage, values: Phrases, named: Sequence[str] = ()
) -> list[Event]:
    """The records that stay and hold an erased value, other than as another user's own.

    Many users live in Lisbon, and the assistant greets them all alike. So a value that several
    others have for themselves says nothing of this user in their records, unless it was `named` or
    the record names this user.
    """
    found = list(mentioning(snapshot, values, lineage.events)) if lineage.events else []
    owners = {
        _user_of(event) for event in lineage.events.values() if isinstance(event.body, Scoped)
    }
    if None in owners:
        return found
    others = {event.seq: event for event in found if _user_of(event) not in (None, *owners)}
    holders: dict[str, set[str | None]] = defaultdict(set)
    for event in others.values():
        for value in event.body.erased_values() if isinstance(event.body, Scoped) else ():
            if "@" not in value and sum(map(str.isdigit, value)) < _TELLING_DIGITS:
                holders[squash(value)].add(_user_of(event))
    common = {value for value, users in holders.items() if len(users) >= _COMMON_AMONG_USERS}
    telling = Phrases([*(values.squashed - common), *named, *filter(None, owners)])
    return [
        event
        for event in found
        if event.seq not in others or (event.body and telling.found_in_any(event.body.user_text()))
    ]


def _user_of(event: Event) -> str | None:
    return event.body.user if isinstance(event.body, Scoped) else None


def _identifiers(text: str) -> list[str]:
    """Pieces that identify by themselves: addresses, and numbers other than dates and times.

    A record's id is none. It outlives every erasure, and agents quote it to anyone.
    """
    text = _MAYBE_AN_ID.sub(lambda one: " " if is_record_id(one[0]) else one[0], text)
    return [piece for piece in text.split() if "@" in piece[1:] or _is_telling_number(piece)]


def _is_telling_number(piece: str) -> bool:
    if sum(map(str.isdigit, piece)) < 4:
        return False
    return not (_YEAR_OR_DATE.fullmatch(piece) or _TIME_OF_DAY.fullmatch(piece))


def refuse_naming(note: NoteBody, user: str) -> None:
    """A user name that is an address or a full name would outlive the user in the receipt."""
    if Phrases([user], shortest=_TELLING_BYTES).found_in_any(note.user_text()):
        raise InvalidInput(
            "`reason` or `actor` names the user who is being erased, and both are kept. Nothing "
            "was erased. Give a case reference and a role instead, such as gdpr-17 and dpo."
        )


def refuse_quotation(note: NoteBody, lineage: Lineage, values: Phrases) -> None:
    """The reason and the actor are kept, so they must not keep what is being erased."""
    if note.actor and Phrases(values.squashed, shortest=_TELLING_BYTES).found_in(note.actor):
        raise InvalidInput(
            "`actor` holds a value that is being erased, and the actor is kept. Nothing was "
            "erased. Give a role instead, such as self-service."
        )
    reason = note.reason or ""
    parts = words(reason)
    runs = (parts[n : n + _QUOTATION_WORDS] for n in range(len(parts) - _QUOTATION_WORDS + 1))
    quotations = Phrases((" ".join(run) for run in runs), shortest=16)
    texts = (
        one.body.display_text() for one in lineage.events.values() if isinstance(one.body, Scoped)
    )
    if values.found_in(reason) or (quotations and quotations.found_in_any(texts)):
        raise InvalidInput(
            "`reason` quotes what is being erased, and the reason is kept. Nothing was erased. "
            "Give a case reference instead, such as gdpr-17."
        )
