"""The first step of an erasure: the event that names its targets, and so deletes their content."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ...ledger.base.errors import Conflict
from ...ledger.event import Event
from ...ledger.kinds.base import Original
from ...ledger.kinds.control import ErasureBody
from ...ledger.kinds.holds import ReleaseBody
from ...ledger.kinds.records import NoteBody
from ...ledger.transaction import Transaction
from ...projections.state import holds
from ..core.writing import append_note


def destroy(
    transaction: Transaction,
    targets: Sequence[Event],
    *,
    selectors: tuple[str, ...],
    note: NoteBody,
    mentions: Sequence[int] = (),
    outstanding: Sequence[int] = (),
    carried_from: Original | None = None,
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
    body = ErasureBody(selectors=selectors, counts=counts, carried_from=carried_from)
    return transaction.append(body, links=links)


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
