"""What one `record_entity` call adds to an entity."""

from collections.abc import Sequence
from typing import Any

from ...ledger.base.errors import Conflict
from ...ledger.event import Event, is_record_id
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.graph import (
    UNTYPED,
    AliasBody,
    DetailBody,
    EntityBody,
    ObservationBody,
    RevisionBody,
)
from ...ledger.transaction import Transaction
from ...projections.state.graph import Graph
from ...projections.tables import records
from ..core import writing
from ..core.arguments import InScope, Time
from . import lookup, profile
from .arguments import writers_graph
from .relations import plan_relation
from .repeats import Times, graph_when, has_times, renew, standing_twin


class Additions:
    """A call may write several records or none, so its idempotency key marks each by its place.

    A retry writes nothing. It must find each record either written by the first call or there
    anyway; if not, the key was used for other content.
    """

    def __init__(
        self,
        transaction: Transaction,
        scope: InScope,
        fields: dict[str, Any],
        valid_from: Time | None,
        valid_to: Time | None,
        idempotency_key: str | None,
    ) -> None:
        self._transaction = transaction
        self._scope = scope
        self._fields = fields
        self._times: Times = {"valid_from": valid_from, "valid_to": valid_to}
        self._key = idempotency_key
        self._count = 0
        self._earlier: list[Event] = []
        while (origin := self._origin(len(self._earlier))) and (
            event := writing.find_origin(transaction, origin)
        ):
            self._earlier.append(event)

    @property
    def _is_retry(self) -> bool:
        return bool(self._earlier)

    def entity(self, name: str, type: str | None, properties: dict[str, Any]) -> Event:
        """The entity, new or revised. A retry may find it erased."""
        new = EntityBody(name=name, type=type or UNTYPED, properties=properties, **self._fields)
        graph = self._graph()
        if self._is_retry and self._earlier[0].header.kind == EntityBody.KIND:
            return self._write(new)
        for about in self._earlier[0].header.linked("about") if self._is_retry else ():
            if (erased := self._transaction.event(about)).body is None:
                return erased
        if lookup.find_entity(graph, name, or_scheduled=True) is None and not is_record_id(name):
            return self._create(new)
        event, body = lookup.named_entity(graph, name)
        if self._times["valid_from"] is None:
            lookup.refuse_ended(graph, event)
        said: dict[str, Any] = {"type": type, "properties": properties}
        revision = RevisionBody(about=event.id, name=body.name, **said, **self._fields)
        if profile.is_news(graph, event.seq, revision):
            self._write(revision)
        self._renew(event, revision)
        return event

    def aliases(self, entity: Event, aliases: Sequence[str]) -> None:
        graph = self._graph()
        for alias in dict.fromkeys(aliases):
            named = lookup.find_entity(graph, alias, or_scheduled=True)
            if named is None:
                self._write(self._detail(AliasBody, entity, alias=alias))
            elif named.seq != graph.node_of(entity.seq):
                raise Conflict(
                    f"{alias!r} already names the entity {named.id}. If they are the same, "
                    "use `merge`."
                )

    def observations(self, entity: Event, contents: Sequence[str]) -> None:
        if not contents:
            return
        graph = graph_when(self._graph(), self._times)
        found = graph.details(graph.node_of(entity.seq), ObservationBody.KIND, saying=contents)
        held: dict[str, list[Event]] = {content: [] for content in contents}
        for event, body in map(graph.load_detail, found):
            is_same_period = not graph.view.moment.dated or has_times(
                self._transaction, event, self._times
            )
            if isinstance(body, ObservationBody) and body.content in held and is_same_period:
                held[body.content].append(event)
        for content, twins in held.items():
            new = self._detail(ObservationBody, entity, content=content)
            if twin := standing_twin(self._transaction, twins, new):
                self._renew(twin, new)
            else:
                self._write(new)

    def relation(self, subject: str, type: str, object: str) -> None:
        sentence = (subject, type, object)
        body, twins = plan_relation(self._graph(), sentence, self._fields, self._times)
        if twin := standing_twin(self._transaction, twins, body):
            self._renew(twin, body)
        else:
            self._write(body)

    def _renew(self, held: Event, said: Scoped) -> None:
        # What is said of another time does not show that it is true now.
        if not self._is_retry and self._times["valid_from"] is None:
            renew(self._transaction, held, said)

    def _graph(self) -> Graph:
        return writers_graph(self._transaction, self._scope)

    def _detail(self, body_type: type[DetailBody], entity: Event, **own: Any) -> DetailBody:
        _, body = writing.surviving(self._transaction, entity.id, EntityBody)
        return body_type(about=entity.id, name=body.name, **own, **self._fields)

    def _create(self, body: EntityBody) -> Event:
        transaction = self._transaction
        event = self._write(body)
        if event.header.slot != event.seq and (
            later := records.next_version(transaction.db, event.header, transaction.size)
        ):
            raise Conflict(
                f"An entity that has ended, {transaction.header(later[0]).id}, had this name "
                "after that `valid_from`. Give a later one, or add to that entity by its id."
            )
        return event

    def _origin(self, place: int) -> str | None:
        return writing.idempotency_origin(
            self._transaction, self._key, f"/{place}" if place else ""
        )

    def _write(self, body: Scoped) -> Event:
        if not self._is_retry:
            origin = self._origin(self._count)
            self._count += 1
            return writing.write(self._transaction, body, **self._times, origin=origin)
        # Records that survive are matched first: an erased one matches anything of its kind.
        for event in sorted(self._earlier, key=lambda one: one.body is None):
            try:
                origin = event.header.origin
                return writing.write(self._transaction, body, **self._times, origin=origin)
            except Conflict:
                continue
        raise writing.reused_key(self._earlier[0])
