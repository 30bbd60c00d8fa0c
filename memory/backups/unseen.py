"""Records that an erasure never saw, because a restore had dropped them, and that are now back.

An erasure keeps the names of its selectors but not their values. Those are read off its own
targets, where the copy still has them whole.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

from ...ledger.base import clock
from ...ledger.base.errors import Conflict
from ...ledger.event import Event
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.control import ErasureBody
from ...ledger.remembered import Act
from ...ledger.transaction import Transaction
from ..core.arguments import doc
from ..erasure.lineage import Lineage, trace
from ..erasure.plan import plan
from ..erasure.values import erased_values

IfUnsure = Literal["stop", "erase", "keep"]
IfUnsureArgument = Annotated[
    IfUnsure,
    doc("If a later erasure may have been meant for records that return: stop, erase or keep."),
]

_BY_NAME = frozenset({"project", "user", "agent", "run", "episode", "key"})
# These go by age or follow another store. Neither asks to forget a person.
_NO_REQUEST = (("retention",), ("imported",))
_SHOWN_IDS = 5


class Unseen:
    def __init__(self, transaction: Transaction, if_unsure: IfUnsure, warnings: list[str]) -> None:
        self._transaction, self._if_unsure, self._warnings = transaction, if_unsure, warnings

    def reached_by(self, act: Act, body: ErasureBody, targets: list[Event]) -> list[Event]:
        """What the erasure would also have taken. `targets` are its own that are whole here."""
        if body.selectors in _NO_REQUEST:
            return []
        own = {one.seq for one in targets}
        unseen = [one for one in self._records_unseen_by(act) if one[0].seq not in own]
        if body.selectors == ("redaction",):
            unseen = _twins(unseen, act, targets)
        if not unseen:
            return []
        sure, unsure = _sort(unseen, set(body.selectors), targets, len(act.targets))
        if unsure and self._if_unsure == "stop":
            raise Conflict(
                f"{_doubt(act, unsure)} Nothing was changed. Read them in the copy with `explain`. "
                "Then pass `--if-unsure erase` to erase them all, or `--if-unsure keep` to bring "
                "them back and repeat the request yourself."
            )
        if unsure and self._if_unsure == "keep":
            self._warnings.append(f"{_doubt(act, unsure)} They are kept, so repeat that request.")
        planned = plan(self._transaction, sure + unsure * (self._if_unsure == "erase"), trace, None)
        if planned.outstanding:
            self._warnings.append(
                f"A legal hold keeps {len(planned.outstanding)} record(s) that erasure {act.id} "
                "reaches. Repeat that request once the hold is released."
            )
        return planned.lineage.in_order()

    def _records_unseen_by(self, act: Act) -> Iterator[tuple[Event, Scoped]]:
        transaction = self._transaction
        for after, before in act.blind_spans:
            first, last = transaction.size_at(after) + 1, transaction.size_at(before - 1)
            for event in transaction.events(first, min(last, transaction.head.tree.size)):
                if isinstance(event.body, Scoped):
                    yield event, event.body


def _twins(
    unseen: list[tuple[Event, Scoped]], redaction: Act, targets: list[Event]
) -> list[tuple[Event, Scoped]]:
    """A redaction concerns one record, so only those that may be the same one are in doubt."""
    texts = {one.body.display_text() for one in targets if isinstance(one.body, Scoped)}
    restores = {before for _, before in redaction.blind_spans}
    # A replacement that a restore made has another id than the one in this copy.
    was_remade = any(one.recorded_at in restores for one in redaction.targets)
    return [
        (event, body)
        for event, body in unseen
        if body.display_text() in texts or (was_remade and event.header.linked("redacts"))
    ]


def _sort(
    unseen: list[tuple[Event, Scoped]], selectors: set[str], targets: list[Event], total: int
) -> tuple[list[Event], list[Event]]:
    """Those that the request surely meant, and those that it may have meant."""
    bodies = [one.body for one in targets if isinstance(one.body, Scoped)]
    if bodies and selectors <= _BY_NAME:
        wanted = {_names(one, selectors) for one in bodies}
        projects = {one.project for one in bodies}
        alike = [(event, body) for event, body in unseen if _names(body, selectors) in wanted]
        # Targets differ when some only went along, and then any of them may be the selected one.
        if len(wanted) == 1 and None not in next(iter(wanted)):
            return (
                [event for event, body in alike if body.project in projects],
                [event for event, body in alike if body.project not in projects],
            )
        if len(targets) == total:
            return [], [event for event, _ in alike]
    elif "ids" in selectors and targets and len(targets) == total:
        # A person's request is often carried out by ids.
        users = {one.user for one in bodies} - {None}
        events = {one.seq: one for one in targets}
        values = erased_values(Lineage(events, dict.fromkeys(events, "selected")))
        return [], [
            event
            for event, body in unseen
            if body.user in users or values.found_in_any(body.user_text())
        ]
    return [], [event for event, _ in unseen]


def _names(body: Scoped, selectors: set[str]) -> tuple[str | None, ...]:
    return tuple(
        body.slot_key() if name == "key" else getattr(body, name) for name in sorted(selectors)
    )


def _doubt(act: Act, unsure: list[Event]) -> str:
    ids = ", ".join(one.id for one in unsure[:_SHOWN_IDS]) + " and more" * bool(unsure[_SHOWN_IDS:])
    return (
        f"Erasure {act.id} of {clock.to_text(act.original.at)[:10]} was made while a restore had "
        f"dropped {len(unsure)} record(s) that this copy holds, and it may have been meant for "
        f"them too: {ids}."
    )
