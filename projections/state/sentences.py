"""A record in words, where a relation is shown by the names of its ends."""

from msgspec.structs import replace

from ...ledger.kinds.base import Scoped
from ...ledger.kinds.decisions import DecisionBody
from ...ledger.kinds.graph import RelationBody
from ...ledger.snapshot import Snapshot
from ..tables.names import ScopeFilter

_MOST_CHARS = 60


def text_of(snapshot: Snapshot, body: Scoped) -> str:
    """A relation stores only an entity's name. Any other end is named by its key or its words."""
    if not isinstance(body, RelationBody) or (body.subject_name and body.object_name):
        return body.display_text()
    return replace(
        body,
        subject_name=body.subject_name or _name(snapshot, body, body.subject),
        object_name=body.object_name or _name(snapshot, body, body.object),
    ).display_text()


def _name(snapshot: Snapshot, relation: RelationBody, record_id: str) -> str | None:
    """None for an end that the relation's own readers may not see."""
    end, scope = snapshot.by_id(record_id).body, relation.scope()
    readers = ScopeFilter(scope.project, scope.user, scope.agent, scope.run, inherits=True)
    if not (isinstance(end, Scoped) and readers.admits(end)):
        return None
    words = " ".join(end.display_text().split())
    if isinstance(end, DecisionBody):
        words = " ".join(end.title.split())
    return end.slot_key() or (words if len(words) <= _MOST_CHARS else words[:_MOST_CHARS] + "…")
