"""The bodies of the events that govern the ledger itself."""

import msgspec

from .base import Control, Lasting


class HeadRef(msgspec.Struct, frozen=True):
    ledger_id: str
    size: int
    root: bytes


class Replacement(Control, frozen=True, kw_only=True):
    """A control event that may deliberately leave behind the head that the witness holds."""

    abandoned: HeadRef | None = None


class GenesisBody(Replacement, frozen=True, kw_only=True):
    KIND = "genesis"

    ledger_id: str
    key: str


class KeyBody(Control, frozen=True, kw_only=True):
    """A new signing key: endorsed by an earlier key, or else a takeover."""

    KIND = "key"

    key: str
    endorsed_by: str | None = None
    endorsement: bytes | None = None
    retires_endorser: bool = False


class AdoptionBody(Replacement, frozen=True, kw_only=True):
    KIND = "adoption"

    accepted_keys: tuple[str, ...]


class ErasureBody(Lasting, frozen=True, kw_only=True):
    """Its header links to what it `erases`, to the records with `mentions`, and to its `note`."""

    KIND = "erasure"

    selectors: tuple[str, ...]
    counts: dict[str, int]


class Recap(msgspec.Struct, frozen=True):
    """Lets a reader pass over a run of erasures, all of them finished.

    `after` is the latest control event that is neither an erasure nor a completion. `digest`
    fixes what every erasure so far named.
    """

    after: int
    digest: bytes


class CompletionBody(Control, frozen=True, kw_only=True):
    """The bytes of the erasures that its header `completes` were checked gone.

    In a shared ledger that is true of one file, the `replica`.
    """

    KIND = "erasure_completion"

    checked: tuple[str, ...]
    recap: Recap | None = None
    replica: str | None = None


BODIES = (GenesisBody, KeyBody, AdoptionBody, ErasureBody, CompletionBody)
