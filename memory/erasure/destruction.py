"""The first step of an erasure: one commit that names its targets and deletes their content."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ...ledger.errors import Conflict
from ...ledger.event import Event
from ...ledger.kinds.control import ErasureBody
from ...ledger.kinds.holds import ReleaseBody
from ...ledger.kinds.records import NoteBody
from ...ledger.transaction import Transaction
from ...projections import catalog, holds
from ..writing import append_note
from .lineage import Lineage, with_dependents

# Taking one record out of the search index costs about as much as replaying this many.
_REPLAYS_PER_REMOVAL = 15
_ALWAYS_REMOVE_BELOW = 500


def destroy(
    transaction: Transaction,
    targets: Sequence[Event],
    *,
    selectors: tuple[str, ...],
    note: NoteBody,
    mentions: Sequence[int] = (),
    outstanding: Sequence[int] = (),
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
    counts = dict(sorted(Counter(event.header.kind for event in targets).items()))
    erasure = transaction.append(ErasureBody(selectors=selectors, counts=counts), links=links)
    transaction.delete_bodies(seqs)
    if len(seqs) > max(_ALWAYS_REMOVE_BELOW, transaction.size // _REPLAYS_PER_REMOVAL):
        catalog.rebuild(transaction)
    else:
        catalog.forget(transaction.db, [event for event in targets if event.body is not None])
        catalog.drop_statistics(transaction.db)
    return erasure


def _refuse_held(transaction: Transaction, seqs: list[int]) -> None:
    """`erase` plans around holds. This stops every other way here, such as an import."""
    held = holds.held_among(transaction.db, transaction.controls, transaction.event, seqs)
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


def reapply(transaction: Transaction, erased: Iterable[tuple[int, bytes]]) -> list[Event]:
    """Erase again each (seq, hash) that was erased from another copy and is whole in this one."""
    lineage = Lineage({}, {})
    for seq, digest in erased:
        if 1 <= seq <= transaction.size and (event := transaction.event(seq)).hash == digest:
            lineage.add(event, "selected")
    targets = list(with_dependents(transaction, lineage).events.values())
    if targets:
        destroy(transaction, targets, selectors=("reapplied",), note=NoteBody())
    return targets
