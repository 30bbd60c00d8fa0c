"""Every event kind that this version knows.

A release that adds a kind also raises the projection version. That makes an older writer replay
the ledger, meet the kind and refuse to write.
"""

from . import (
    attestations,
    backups,
    control,
    decisions,
    exports,
    graph,
    holds,
    imports,
    records,
    reinforcement,
)
from .base import Body

BODIES: dict[str, type[Body]] = {
    body.KIND: body
    for body in (
        *attestations.BODIES,
        *backups.BODIES,
        *control.BODIES,
        *decisions.BODIES,
        *exports.BODIES,
        *graph.BODIES,
        *holds.BODIES,
        *imports.BODIES,
        *records.BODIES,
        *reinforcement.BODIES,
    )
}
