"""What holds at one moment, as plain objects that each state format lays out its own way."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, get_args

import msgspec

from ...ledger.base import progress
from ...ledger.kinds import BODIES, NAME_FIELDS, TRAITS
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import EntityBody
from ...memory.core.results import describe
from ...memory.decisions.results import decision_at
from ...memory.graph.profile import show_entity
from ...projections.state.graph import Graph
from ...projections.state.known_secrets import known_in
from ...projections.state.view import View
from ...projections.tables import records
from ...projections.tables.names import ScopeFilter
from ...text.masking import mask_text, mask_value
from ...text.masking.known import KnownValues

# Dialogue comes last, so that a file begins with what was learnt.
_EXPORTED = sorted(
    (kind for kind, traits in TRAITS.items() if traits.exported_as),
    key=lambda kind: TRAITS[kind].role == "dialogue",
)
if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[*_EXPORTED]
Item = dict[str, Any]

_LEFT_OUT = ("seq", "state", "observations", "observations_total", "via", "token_id")
# For each field that names another record: its link, and the field that repeats its name.
_ENDS = {
    "observation": {"about": ("about", "name")},
    "relation": {"subject": ("from", "subject_name"), "object": ("to", "object_name")},
}


class State:
    """`counts` and `warnings` fill as the items are read."""

    def __init__(self, view: View, kinds: Sequence[Kind], *, masked: bool) -> None:
        self.view = view
        self.kinds = kinds
        self.masked = masked
        self.counts: Counter[str] = Counter()
        self.warnings: list[str] = []
        self._graph = Graph(view)
        # One user's observation may be of an entity that the whole project shares.
        everywhere = ScopeFilter(view.scope_filter.project)
        self._whole = Graph(View(view.snapshot, everywhere, view.moment))
        self._known = known_in(view.snapshot) if masked else KnownValues()
        self._shown_names: dict[str, str] = {}
        self._marks: Counter[str] = Counter()

    def items(self, kind: Kind) -> Iterator[Item]:
        if kind not in self.kinds:
            return
        if kind == EntityBody.KIND:
            seqs = self._graph.entities()
        else:
            seqs = records.find(self.view.snapshot.db, self.view.holding(kind))
            seqs.sort(key=self.view.snapshot.controls.erasures.place)
        for done, seq in enumerate(seqs, 1):
            if item := self._item(kind, seq):
                self.counts[kind] += 1
                yield self.mask(item)
            progress.report(f"Exporting {kind} records", done, len(seqs))

    def left_out(self) -> dict[str, int]:
        """How many records of the other kinds hold."""
        held = records.count_by_kind(self.view.snapshot.db, self.view.holding(*get_args(Kind)))
        return {kind: count for kind, count in held.items() if kind not in self.kinds}

    def mask(self, item: Item) -> Item:
        if not self.masked:
            return item
        names = {
            field: self._mask_name(item[field]) for field in sorted(NAME_FIELDS) if item.get(field)
        }
        masked: Item = self._known.mask_value(mask_value(item))
        return masked | names

    def _mask_name(self, name: str) -> str:
        """Numbered, so that two people's addresses do not become one user or one entity."""
        if name not in self._shown_names:
            if (mark := self._known.mask_text(mask_text(name))) == name:
                return name
            self._marks[mark] += 1
            self._shown_names[name] = f"{mark} ({self._marks[mark]})"
        return self._shown_names[name]

    def _item(self, kind: Kind, seq: int) -> Item | None:
        snapshot, moment = self.view.snapshot, self.view.moment
        event, _, standing = self._graph.load(seq, Scoped)
        if standing.state != "live":
            return None
        if kind == "entity":
            item = msgspec.to_builtins(show_entity(self._graph, event, standing, shown=0))
        else:
            show = decision_at if kind == "decision" else describe
            item = msgspec.to_builtins(show(snapshot, event, moment))
        for field, (link, name_field) in _ENDS.get(kind, {}).items():
            (end,) = event.header.linked(link)
            if not self._whole.present([end]):
                return None
            if (merged := self._graph.node_of(end)) != end:
                kept, body, _ = self._graph.load(merged, EntityBody)
                item |= {field: kept.id, name_field: body.name}
        return _tidied(item)


def _tidied(item: Item) -> Item:
    """Text that only repeats other fields goes: masking could not see their structure in it."""
    if "text" not in BODIES[item["kind"]].__struct_fields__:
        del item["text"]
    if item.get("pinned") is False:
        del item["pinned"]
    if item.get("outcome"):
        item["outcome"] = _tidied(item["outcome"])
    return {
        field: value
        for field, value in item.items()
        if field == "value" or not (field in _LEFT_OUT or value in (None, "", (), [], {}))
    }


def label_of(item: Item) -> str:
    if item["kind"] == "relation":
        subject, target = (item.get(f"{end}_name", item[end]) for end in ("subject", "object"))
        return f"{subject} {item['type']} {target}"
    fields = ("text", "content", "name", "title", "approach", "key", "id")
    return str(next(item[field] for field in fields if field in item))
