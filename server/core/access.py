"""What a server's clients may do."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass

from ... import scoping
from ...ledger.base.bounds import Bounds
from ...ledger.base.caller import Bearer
from ...ledger.base.errors import InvalidInput
from ...memory.core.operation import Effect, Operation
from ...operations import OPERATIONS
from . import roles
from .batch import BATCH

# The operations, and one that only servers have. In Python a batch is a `with` block.
SERVED: Mapping[str, Operation] = ChainMap({"batch": BATCH}, OPERATIONS)  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True)
class Access:
    allow_write: bool = False
    allow_erase: bool = False
    # Clients' dismissals and confirmations count as a person's.
    allow_review: bool = False
    # What the server itself writes after a read.
    record_shown: bool = False
    reinforce_recalled: bool = False
    # What every client is confined to.
    within: Bounds | None = None
    # The named token of a server that has one client, as on stdio.
    token: Bearer | None = None

    def __post_init__(self) -> None:
        for name in ("allow_review", "record_shown", "reinforce_recalled"):
            if getattr(self, name) and not self.allow_write:
                raise InvalidInput(f"--{name.replace('_', '-')} needs --allow-write. Add that.")

    @property
    def read_only(self) -> bool:
        return not (self.allow_write or self.allow_erase)

    def allows(self, effect: Effect) -> bool:
        return {"read": True, "write": self.allow_write, "destroy": self.allow_erase}[effect]

    def refusal(self, name: str, effect: Effect, *, local: bool = False) -> str | None:
        """Why a client may not call this, if it may not."""
        if local:
            return f"`{name}` is not served. A person can run it from the command line."
        if self.within and name in SERVED and not scoping.allows(self.within, SERVED[name]):
            return f"`{name}` reaches beyond {self.within}, to which this server keeps."
        if self.token and (refusal := roles.refusal(self.token.role, name, effect)):
            return refusal
        if self.allows(effect):
            return None
        flag = "--allow-write" if effect == "write" else "--allow-erase"
        return f"`{name}` is not allowed. The server would have to be started with {flag}."

    def operations(self) -> list[Operation]:
        allowed = (one for one in SERVED.values() if not one.local and self.allows(one.effect))
        return [one for one in allowed if not self.within or scoping.allows(self.within, one)]
