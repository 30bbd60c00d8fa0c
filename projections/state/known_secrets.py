"""The values that a ledger's records give away as secret, to mask wherever they recur."""

import msgspec

from ...ledger.kinds import BODIES
from ...ledger.kinds.base import Control
from ...ledger.snapshot import Snapshot, StoredEvent
from ...text.masking import mask_value
from ...text.masking.known import KnownValues


def holds_user_text(stored: StoredEvent) -> bool:
    return stored.body is not None and not issubclass(
        BODIES.get(stored.header.kind, object), Control
    )


def known_in(snapshot: Snapshot) -> KnownValues:
    """From every record, since one that no longer holds may name what a current one repeats."""
    known = KnownValues()
    for stored in filter(holds_user_text, snapshot.stored_range()):
        mask_value(msgspec.json.decode(stored.body or b""), known.add)
    return known
