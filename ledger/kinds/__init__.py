"""Every event kind that this version knows."""

from . import (
    attestations,
    backups,
    control,
    decisions,
    exports,
    extractions,
    graph,
    holds,
    imports,
    rebuilds,
    records,
    reinforcement,
    replicas,
    showings,
    timestamps,
    todos,
    tokens,
)
from .base import Body, Role, Scoped, Traits

BODIES: dict[str, type[Body]] = {
    body.KIND: body
    for body in (
        *records.BODIES,
        *graph.BODIES,
        *decisions.BODIES,
        *attestations.BODIES,
        *backups.BODIES,
        *control.BODIES,
        *exports.BODIES,
        *extractions.BODIES,
        *holds.BODIES,
        *imports.BODIES,
        *rebuilds.BODIES,
        *reinforcement.BODIES,
        *replicas.BODIES,
        *todos.BODIES,
        *showings.BODIES,
        *timestamps.BODIES,
        *tokens.BODIES,
    )
}
# Of each kind that has a scope. One that does not declare its own fails here, at import.
TRAITS: dict[str, Traits] = {
    kind: vars(body)["TRAITS"] for kind, body in BODIES.items() if issubclass(body, Scoped)
}
NAME_FIELDS = frozenset({"project", "user", "agent", "run", "episode", "actor"}).union(
    *(traits.name_fields for traits in TRAITS.values())
)


def kinds_with(*roles: Role) -> tuple[str, ...]:
    return tuple(kind for kind, traits in TRAITS.items() if traits.role in roles)


# The kinds that stand in the books. An event about a record only changes that record's state.
RECORD_KINDS = kinds_with("dialogue", "record", "detail", "pair")
