"""What the ledger records of the files that follow its shared log."""

from .base import Control


class ReplicaBody(Control, frozen=True, kw_only=True):
    """A replica's standing, which replaces its earlier ones. The first has a `note` with its name.

    The replica has checked its own bytes for every erasure up to the seq `checked_through`.
    Once it is `removed`, erasures are no longer expected to reach it. One that is `unshared` has
    become the ledger's single file.
    """

    KIND = "replica"

    replica: str
    checked_through: int = 0
    removed: bool = False
    unshared: bool = False


BODIES = (ReplicaBody,)
