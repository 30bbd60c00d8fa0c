"""The first step of an erasure: the event that names its targets, and so deletes their content."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import starmap

from ...ledger.base.errors import Conflict
from ...ledger.event import Event
from ...ledger.kinds.control import ErasureBody
from ...ledger.kinds.holds import ReleaseBody
from ...ledger.kinds.records import NoteBody
from ...ledger.remembered import Remembered
from ...ledger.transaction import Transaction
from ...projections.state import holds
from ..core.writing import append_note
from .lineage import Lineage, with_dependents


def destroy(
    transaction: Transaction,
    targets: Sequence[Event],
    *,
    selectors: tuple[str, ...],
    note: NoteBody,
    mentions: Sequence[int] = (),
    outstanding: Sequence[int] = (),
    replacements: Mapping[int, int] | None = None,
) -> Event:
    """Targets include records appended with their bodies withheld. `completion` must follow."""
    seqs = sorted(event.seq for event in targets)
    if selectors == ("reapplied",):
        _release_holds_with_terms_in(transaction, set(seqs))
    else:
        _refuse_held(transaction, seqs)
    links = {"erases": seqs} | append_note(transaction, note)
    if mentions:
        links["mentions"] = sorted(mentions)
    if outstanding:
        links["outstanding"] = sorted(outstanding)
    if replacements:
        links |= {"redacted": [*replacements], "replacements": [*replacements.values()]}
    counts = dict(sorted(Counter(event.header.kind for event in targets).items()))
    return transaction.append(ErasureBody(selectors=selectors, counts=counts), links=links)


def _refuse_held(transaction: Transaction, seqs: list[int]) -> None:
    """`erase` plans around holds. This stops every other way here, such as an import."""
    held = holds.held_in(transaction, seqs)
    if held:
        seq, hold = next(iter(held.items()))
        raise Conflict(
            f"This would erase {transaction.event(seq).id}, which the legal hold {hold} protects. "
            "Nothing was changed. Try again once the hold is released."
        )


def _release_holds_with_terms_in(transaction: Transaction, seqs: set[int]) -> None:
    """Only a re-applied erasure reaches a standing hold's terms: the other copy had released it."""
    standing = holds.standing(transaction.controls)
    if released := [one.seq for one in standing if seqs.intersection(one.header.linked("terms"))]:
        transaction.append(ReleaseBody(), links={"releases": released})


def reapply(transaction: Transaction, known: Remembered) -> list[Event]:
    """Erase again what was erased from another copy and is whole in this one."""

    def held(seq: int, digest: bytes) -> Event | None:
        event = transaction.event(seq) if 1 <= seq <= transaction.size else None
        return event if event and event.hash == digest and event.body is not None else None

    lineage = Lineage({}, {})
    for event in filter(None, starmap(held, known.erased)):
        lineage.add(event, "selected")
    targets = with_dependents(transaction, lineage).events
    mentions = {one.seq for one in known.mentions if one.of in targets and held(one.seq, one.hash)}
    if targets:
        destroy(
            transaction,
            list(targets.values()),
            selectors=("reapplied",),
            note=NoteBody(),
            mentions=list(mentions - targets.keys()),
        )
    return list(targets.values())
