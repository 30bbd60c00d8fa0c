"""The signed erasure list: what a restore on another machine needs to know. It holds no content."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from ...ledger import home
from ...ledger.base import clock
from ...ledger.base.errors import Conflict, IntegrityError, InvalidInput
from ...ledger.crypto import checkpoint
from ...ledger.crypto.keys import VerifierKey
from ...ledger.event import encode_json
from ...ledger.remembered import Act, ErasedOrigin, KeyChange, Mention, Remembered, remembered_of
from ...ledger.store import Store
from ..core import writing
from ..core.operation import operation
from ..core.results import Result
from ..proofs.endorsements import Endorsement, endorsements_in, follow

_FIRST_LINE = "tallybook erasures v1"
_MOST_BYTES = 256 << 20


class ErasureList(Result, frozen=True, kw_only=True):
    """`text` is the signed list to keep with your backups. `erased` counts its events."""

    text: str
    erased: int
    made_at: datetime


class Listed(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    ledger_id: str
    made_at: int
    erased: list[tuple[int, bytes]]
    origins: list[ErasedOrigin]
    mentions: list[Mention]
    endorsements: list[Endorsement]
    acts: list[Act] = []

    def remembered(self) -> Remembered:
        changes = [KeyChange(e.key, e.endorsed_by, e.retires_endorser) for e in self.endorsements]
        return Remembered(self.erased, self.origins, changes, self.mentions, self.acts)


@operation("read", local=True)
def erasure_list(store: Store) -> ErasureList:
    """Get a signed list of all that was erased, to keep with your backups. It holds no content.

    If this machine is lost, give it to `restore`, which then erases those records from the backup
    too, and repeats revocations. Make a new one after each erasure or revocation.
    """
    writing.refuse_in_batch(store, "erasure_list")
    with store.read() as snapshot:
        controls = snapshot.controls
        known = remembered_of(controls.events, snapshot.event_as_found, controls)
        made_at = snapshot.now
    # The witness also knows what was erased from events that an earlier restore dropped.
    known |= store.witness.remembered(controls.ledger_id)
    held = home.held_signers(store.home, controls.ledger_id)
    signer = next((one for one in held if one.key_text in controls.active_keys), None)
    if signer is None:
        raise Conflict(
            "This home holds none of the ledger's keys, so it cannot sign the list. "
            "Run this where the ledger is written."
        )
    listed = Listed(
        controls.ledger_id,
        made_at,
        known.erased,
        known.origins,
        known.mentions,
        endorsements_in(controls),
        known.acts,
    )
    text, _ = checkpoint.sign_note(signer, f"{_FIRST_LINE}\n{encode_json(listed).decode()}\n")
    return ErasureList(text=text, erased=len(known.erased), made_at=clock.to_datetime(made_at))


def read(path: str, ledger_id: str, trusted: Iterable[VerifierKey]) -> Listed:
    from ...audit.evidence.inputs import read_text

    note = checkpoint.tidied(read_text(path, "erasure list", _MOST_BYTES))
    try:
        text, signatures = checkpoint.split_note(note)
        first_line, _, payload = text.partition("\n")
        if first_line != _FIRST_LINE:
            raise ValueError("it has another first line")
        listed = msgspec.json.decode(payload, type=Listed)
    except (ValueError, RecursionError) as cause:
        raise InvalidInput(
            f"{path} is not an erasure list ({str(cause)[:200]!r}). "
            "Use all that `tallybook erasure-list` printed."
        ) from None
    if listed.ledger_id != ledger_id:
        raise InvalidInput(f"{path} lists the erasures of another ledger than the backup's.")
    keys, _ = follow(trusted, listed.endorsements)
    if checkpoint.signer_of(text, signatures, keys) is None:
        raise IntegrityError(
            f"{path} is not signed by a key of the backup or one that it endorsed, or it was "
            "changed after it was signed. Nothing was restored. Use an intact copy."
        )
    return listed
