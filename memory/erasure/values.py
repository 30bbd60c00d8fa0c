"""The values that an erasure destroys. They are known only while it runs."""

import re
from collections.abc import Iterable

from ...ledger.errors import InvalidInput
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import FactBody, MemoryBody, NoteBody, TurnBody
from ...projections.text import Phrases, words
from .lineage import Lineage

# Shorter values, such as "no" or 12, turn up everywhere by chance.
_SHORTEST_BYTES = 3
_QUOTATION_WORDS = 4
_YEAR_OR_DATE = re.compile(r"\D*(19|20)\d\d(-\d\d-\d\d.*|\D*)")


def erased_values(lineage: Lineage, also: Iterable[str] = ()) -> Phrases:
    """A turn that only goes along is left out: it may state other facts, which stay."""
    values = list(also)
    for seq, event in lineage.events.items():
        body = event.body
        if isinstance(body, Scoped) and lineage.causes[seq] in ("selected", "drawn_from_selected"):
            values += body.erased_values()
            if isinstance(body, FactBody | MemoryBody | TurnBody):
                for text in [body.text] if isinstance(body, TurnBody) else body.erased_values():
                    values += _identifiers(text)
    return Phrases(values, shortest=_SHORTEST_BYTES)


def _identifiers(text: str) -> list[str]:
    """Pieces that identify by themselves: addresses, and numbers other than years and dates."""
    return [
        piece
        for piece in text.split()
        if "@" in piece[1:]
        or (sum(map(str.isdigit, piece)) >= 4 and not _YEAR_OR_DATE.fullmatch(piece))
    ]


def refuse_quotation(note: NoteBody, lineage: Lineage, values: Phrases) -> None:
    """The reason is kept, so it must not keep what is being erased."""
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
