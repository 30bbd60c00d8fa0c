"""The receipt that a finished erasure returns."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import asdict

from ...ledger.base import clock
from ...ledger.event import Event, Header, decode_body, decode_header, seq_of
from ...ledger.snapshot import Snapshot
from ..core.arguments import FilePath
from ..proofs.proof import Proof
from ..proofs.proving import prove


class Receipt(Proof, frozen=True, kw_only=True):
    """The proof that an erasure was finished. It holds no erased content.

    Saved as JSON, it is the file that `check-proof` reads.
    """

    # Properties, not fields: the file may state nothing beside what it proves.
    @property
    def erasure_id(self) -> str:
        return self.id or ""

    @property
    def completion_id(self) -> str:
        return self._completion()[0].id

    @property
    def completed_at(self) -> datetime:
        return clock.to_datetime(self._completion()[0].recorded_at)

    @property
    def checked(self) -> Sequence[str]:
        return getattr(decode_body(*self._completion()), "checked", ())

    def render(self, *, key: FilePath) -> str:
        """Check the receipt with the verifier key, and give it as an HTML page to print."""
        from ..proofs.receipt_page import page

        return page(self, key)

    def _completion(self) -> tuple[Header, bytes]:
        shown = ((decode_header(one.header), one.body.encode()) for one in self.events if one.body)
        erasure = seq_of(self.erasure_id)
        return next(one for one in shown if erasure in one[0].linked("completes"))


def receipt_for(snapshot: Snapshot, erasure: Event) -> Receipt | None:
    if erasure.seq in snapshot.controls.unfinished:
        return None
    return Receipt(**asdict(prove(snapshot, id=erasure.id)))
