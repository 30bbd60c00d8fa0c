"""The graph in a view, by seq. A node is any record; merged entities are one node."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from ...ledger.base.errors import misplaced
from ...ledger.event import Event
from ...ledger.kinds import kinds_with
from ...ledger.kinds.graph import (
    DetailBody,
    EntityBody,
    MergeBody,
    RelationBody,
    RevisionBody,
)
from ..tables import records, ties, trust
from ..tables.records import Selection
from ..tables.ties import Tie
from .standing import LIVE, Standing, standing_of
from .view import B, View

Direction = Literal["out", "in", "both"]
DETAIL_KINDS = kinds_with("detail")


class Graph:
    """`min_trust` leaves out relations and nodes before anything is counted or followed."""

    def __init__(
        self,
        view: View,
        *,
        types: Sequence[str] | None = None,
        min_trust: float | None = None,
        half_life_days: float = trust.HALF_LIFE_DAYS,
    ) -> None:
        self.view = view
        self.snapshot = view.snapshot
        self.types = types
        self.min_trust = min_trust
        self.half_life_days = half_life_days
        self._members: dict[int, list[int]] = {}
        self._nodes: dict[int, int] = {}
        self._seen: set[int] = set()

    def node_of(self, seq: int) -> int:
        """The entity that this one was merged into, or the record itself."""
        return self.nodes_of([seq])[seq]

    def members(self, *nodes: int) -> list[int]:
        """Each node, followed by the entities merged into it."""
        self._follow_merges(nodes)
        return [seq for node in nodes for seq in self._members.get(node, (node,))]

    def present(self, seqs: Iterable[int]) -> set[int]:
        """Those of the records that are in view."""
        wanted = set(seqs)
        if not wanted:
            return wanted
        held = set(records.find(self.snapshot.db, replace(self.view.holding(), seqs=[*wanted])))
        return held | self._implied(wanted - held)

    def trusted(self, seqs: Iterable[int]) -> set[int]:
        """A node is as trusted as the most trusted entity that is merged into it."""
        wanted = set(seqs)
        if not (self.min_trust and wanted):
            return wanted
        chosen, moment = Selection(seqs=self.members(*wanted)), self.view.moment
        low = {*trust.below(self.snapshot.db, chosen, moment, self.min_trust, self.half_life_days)}
        return {seq for seq in wanted if not low.issuperset(self._members.get(seq, (seq,)))}

    def entities(self) -> list[int]:
        """Every entity in view that is not merged into another, oldest first."""
        db, holding = self.snapshot.db, self.view.holding(EntityBody.KIND)
        seqs = set(records.find(db, holding))
        if self.view.moment.dated:
            seqs |= self._implied(set(records.find(db, replace(holding, holding_at=None))) - seqs)
        return sorted(self.trusted(self.nodes_of(seqs).values()))

    def nodes_of(self, seqs: Iterable[int]) -> dict[int, int]:
        wanted = set(seqs)
        self._follow_merges(wanted)
        return {seq: self._nodes.get(seq, seq) for seq in wanted}

    def edges(
        self,
        nodes: Iterable[int] | None = None,
        direction: Direction = "both",
        most: int | None = None,
    ) -> list[Tie]:
        """The relations of some nodes, or all, with both ends in view and given as nodes.

        `most` limits how many relations of the nodes are read in each direction.
        """
        db, relations = self.snapshot.db, self.view.holding(RelationBody.KIND)
        if nodes is None:
            found = ties.find(db, relations, saying=self.types)
        else:
            ends, found = self.members(*nodes), []
            if direction != "in":
                found += ties.find(db, relations, subjects=ends, saying=self.types, most=most)
            if direction != "out":
                found += ties.find(db, relations, objects=ends, saying=self.types, most=most)
        node = self.nodes_of(self.present(end for tie in found for end in tie[1:]))
        kept = self.trusted([*node.values(), *(tie.seq for tie in found)])
        return [
            Tie(seq, node[a], node[b])
            for seq, a, b in sorted(set(found))
            if seq in kept and node.get(a) in kept and node.get(b) in kept
        ]

    @cached_property
    def revised(self) -> set[int]:
        """The nodes with a revision. For reads of many nodes."""
        found = ties.find(self.snapshot.db, self.view.holding(RevisionBody.KIND))
        return set(self.nodes_of(tie.subject for tie in found).values())

    def details(self, node: int, *kinds: str, saying: Sequence[str] | None = None) -> list[Tie]:
        held = self.view.holding(*kinds or DETAIL_KINDS)
        return ties.find(self.snapshot.db, held, subjects=self.members(node), saying=saying)

    def load(self, seq: int, body_type: type[B]) -> tuple[Event, B, Standing]:
        """A record that was found to be in view, proved."""
        if self.view.moment.dated and self._implied({seq}):
            event = self.snapshot.event(seq)
            if isinstance(event.body, body_type):
                return event, event.body, LIVE
        event, body, standing = self.view.load(seq, body_type)
        # A summary that a later one covers still holds.
        if standing.state != "live" and standing.ended_at is not None:
            raise misplaced(event.id)
        return event, body, standing

    def load_relation(self, edge: Tie) -> tuple[Event, RelationBody]:
        event, body = self.view.load_live(edge.seq, RelationBody)
        ends = [self.node_of(seq) for end in ("from", "to") for seq in event.header.linked(end)]
        if ends != [edge.subject, edge.object] or body.type not in (self.types or [body.type]):
            raise misplaced(event.id)
        return event, body

    def load_detail(self, tie: Tie) -> tuple[Event, DetailBody]:
        event, body = self.view.load_live(tie.seq, DetailBody)
        if event.header.linked("about") != [tie.subject]:
            raise misplaced(event.id)
        return event, body

    def _implied(self, seqs: set[int]) -> set[int]:
        """An entity recorded with no date is there as early as anything said about it."""
        view, db = self.view, self.snapshot.db
        if not seqs or not view.moment.dated:
            return set()
        said = view.holding()
        found = ties.find(db, said, subjects=seqs) + ties.find(db, said, objects=seqs)
        implied = set()
        for event in map(self.snapshot.event, seqs & {end for tie in found for end in tie[1:]}):
            if (
                isinstance(event.body, EntityBody)
                and event.header.valid_from is None
                and view.scope_filter.admits(event.body)
                and standing_of(self.snapshot, event.header, view.moment).state == "scheduled"
            ):
                implied.add(event.seq)
        return implied

    @cached_property
    def _has_merges(self) -> bool:
        return bool(records.find(self.snapshot.db, self.view.holding(MergeBody.KIND), limit=1))

    def _follow_merges(self, seqs: Iterable[int]) -> None:
        """Learn the whole group of each record. Merges decide answers, so each is proved."""
        if not self._has_merges:
            return
        db, merges = self.snapshot.db, set[Tie]()
        new = set(seqs) - self._seen
        while new:
            self._seen |= new
            held = self.view.holding(MergeBody.KIND)
            found = ties.find(db, held, subjects=new) + ties.find(db, held, objects=new)
            merges.update(found)
            new = {end for tie in found for end in tie[1:]} - self._seen
        present = self.present(end for tie in merges for end in tie[1:])
        for seq, subject, target in sorted(merges):
            event, _ = self.view.load_live(seq, MergeBody)
            if [*event.header.linked("from"), *event.header.linked("to")] != [subject, target]:
                raise misplaced(event.id)
            absorbed, kept = self._nodes.get(subject, subject), self._nodes.get(target, target)
            if absorbed != kept and {subject, target} <= present:
                moved = self._members.pop(absorbed, [absorbed])
                self._members.setdefault(kept, [kept]).extend(moved)
                self._nodes.update(dict.fromkeys(moved, kept))


def within(view: View, seqs: Iterable[int], hops: int, limit: int = 1_000) -> dict[int, int]:
    """The records within some hops of these, each with its distance, nearest first.

    A detail is as near as its entity, and a relation as its farther end. It stops at `limit`. It
    does not pass through a hub, an entity with more relations than would fit: two people are
    not related by working for the same large firm.
    """
    graph, db, start = Graph(view), view.snapshot.db, [*seqs]
    reached = dict.fromkeys(start, 0)
    own_ties = ties.find(db, Selection(seqs=start))
    ends = [end for tie in own_ties for end in tie[1:]]
    # A hub's relations are followed only if the hub itself, or a detail of it, is the start.
    about = graph.members(
        *graph.nodes_of(
            [*start, *(tie.subject for tie in own_ties if tie.subject == tie.object)]
        ).values()
    )
    frontier = sorted(set(graph.nodes_of(graph.present([*start, *ends])).values()))
    edges: list[Tie] = []
    for distance in range(hops + 1):
        members = graph.members(*frontier)
        details = ties.find(db, view.holding(*DETAIL_KINDS), subjects=members, most=limit)
        for seq in (*members, *(tie.seq for tie in (*edges, *details))):
            reached.setdefault(seq, distance)
            if len(reached) >= limit + len(start):
                return reached
        if distance < hops:
            # Each relation brings in two records: itself and its other end.
            most = limit // 2
            hubs = ties.crowded(db, frontier, most).difference(about)
            edges = graph.edges([node for node in frontier if node not in hubs], most=most)
            frontier = sorted({end for edge in edges for end in edge[1:]} - reached.keys())
    return reached


def detached(view: View, seqs: Iterable[int]) -> set[int]:
    """Those of the records that belong to, or join, a record that is not in view."""
    found = ties.find(view.snapshot.db, Selection(seqs=[*seqs]))
    present = Graph(view).present(end for tie in found for end in tie[1:])
    return {tie.seq for tie in found if not present.issuperset(tie[1:])}
