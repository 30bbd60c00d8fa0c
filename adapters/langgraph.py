"""LangGraph's long-term store. Each item is a keyed memory, and a delete is a retraction."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import Any

from ..handles import Handle
from ..ledger.base import clock
from ..ledger.base.errors import InvalidInput
from ..ledger.base.limits import MAX_NAME_CHARS, check_json
from ..ledger.base.oversize import check_request
from ..ledger.base.values import leaves
from ..memory.records.memories import Memory
from ..projections.state.conflicts import is_same_value
from . import _filters
from ._access import Access, AnyBook, needing_extra
from ._own import Own, bounds_of, read

with needing_extra("langgraph"):
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        TTLConfig,
        get_text_at_path,
        validate_op_namespace,
    )

__all__ = ["TallybookStore"]

Namespace = tuple[str, ...]

_TYPE = "langgraph"
# The text repeats the value for searching, and both must fit in one record.
_MOST_TEXT_CHARS = 50_000
# A read renews an item for a little longer than its TTL, so that most reads need write nothing.
_RENEWAL = 1.1
_MOST_TTL_MINUTES = 1e9


class TallybookStore(BaseStore):
    """Pass it to `compile(store=...)`.

    `user_of` names the user that a namespace belongs to, or returns None for a shared one. Without
    it, every item is in the book's own scope. `ttl` takes `default_ttl` and `refresh_on_read`.
    """

    supports_ttl = True

    def __init__(
        self,
        book: AnyBook,
        *,
        user_of: Callable[[Namespace], str | None] | None = None,
        ttl: TTLConfig | None = None,
    ) -> None:
        self._access = Access(book)
        self._user_of = user_of
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """One commit. The reads see none of its writes, and the last put of a key wins."""
        return self._access.call(partial(self._run, [*ops]))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await self._access.call_async(partial(self._run, [*ops]))

    def _run(self, ops: list[Op], book: Handle) -> list[Result]:
        for op in ops:
            validate_op_namespace(op)
        puts = {_key(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        used: list[Memory] = []
        with book.batch() if puts else nullcontext():
            results = [self._answer(book, op, used) for op in ops]
            for key, op in puts.items():
                self._put(book, key, op)
        if (due := [*filter(_is_due, used)]) and not book._store.read_only:
            _renew(book, due)
        return results

    def _owner(self, book: Handle, namespace: Namespace) -> str | None:
        named = self._user_of(namespace) if self._user_of and namespace else None
        return bounds_of(book).user if named is None else named

    def _current(self, book: Handle, namespace: Namespace, key: str) -> Memory | None:
        owner = self._owner(book, namespace)
        found = read(book, lambda own: own.memory(_TYPE, key), user=owner)
        return found if found and found.user == owner else None

    def _under(self, book: Handle, own: Own, prefix: Namespace) -> Iterator[Memory]:
        for memory in own.memories(_TYPE, "".join(f"{label}." for label in prefix)):
            if memory.user == self._owner(book, _address(memory)[0]):
                yield memory

    def _answer(self, book: Handle, op: Op, used: list[Memory]) -> Result:
        if isinstance(op, PutOp):
            return None
        if isinstance(op, GetOp):
            memory = self._current(book, op.namespace, _key(op.namespace, op.key))
            if memory and op.refresh_ttl:
                used.append(memory)
            return Item(**_fields(memory)) if memory else None
        if not isinstance(op, SearchOp | ListNamespacesOp):
            raise InvalidInput(f"A store has no operation {type(op).__name__}.")
        if min(op.limit, op.offset) < 0:
            raise InvalidInput("`limit` and `offset` cannot be negative.")
        every_user = self._user_of is not None
        if isinstance(op, ListNamespacesOp):
            return read(book, partial(self._namespaces, book, op), every_user=every_user)
        found = read(book, partial(self._search, book, op), every_user=every_user)
        if op.refresh_ttl:
            used += (memory for memory, _ in found)
        return [SearchItem(**_fields(memory), score=score) for memory, score in found]

    def _search(self, book: Handle, op: SearchOp, own: Own) -> list[tuple[Memory, float | None]]:
        passes = _filters.fields_test(op.filter or {})
        found: Iterable[Memory] = (
            one for one in self._under(book, own, op.namespace_prefix) if passes(_value(one))
        )
        scores: dict[int, float] = {}
        if op.query and op.query.strip():
            found = [*found]
            scores = own.scores(op.query, [m for m in found if m.metadata.get("index", True)])
            found.sort(key=lambda one: -scores.get(one.seq, 0))
        page = islice(found, op.offset, op.offset + op.limit)
        return [(memory, scores.get(memory.seq)) for memory in page]

    def _namespaces(self, book: Handle, op: ListNamespacesOp, own: Own) -> list[Namespace]:
        conditions = op.match_conditions or ()
        fitting = {
            namespace[: op.max_depth]
            for namespace in {_address(memory)[0] for memory in self._under(book, own, ())}
            if all(_filters.fits(namespace, one.match_type, one.path) for one in conditions)
        }
        return sorted(fitting)[op.offset : op.offset + op.limit]

    def _put(self, book: Handle, key: str, op: PutOp) -> None:
        current = self._current(book, op.namespace, key)
        if op.value is None:
            if current:
                book.retract(id=current.id, reason="Deleted from the store")
            return
        _check(key, op)
        value = dict(op.value)
        check_request({"value": value})
        check_json("value", value)
        text, metadata = _text(value, op.index), dict[str, Any](value=value)
        if op.index is False:
            metadata["index"] = False
        if op.ttl is not None:
            metadata["ttl"] = op.ttl
        if current:
            held = {name: one for name, one in current.metadata.items() if name != "created"}
            if op.ttl is None and current.text == text and is_same_value(held, metadata):
                return
            metadata["created"] = clock.from_datetime(_times(current)[0])
        book.remember(
            text=text,
            type=_TYPE,
            key=key,
            metadata=metadata,
            valid_to=None if op.ttl is None else _in_minutes(op.ttl),
            user=self._owner(book, op.namespace),
        )


def _key(namespace: Namespace, key: str) -> str:
    """No label is empty or has a dot, so the first two dots end the namespace."""
    return f"{'.'.join(namespace)}..{key}"


def _address(memory: Memory) -> tuple[Namespace, str]:
    labels, _, key = (memory.key or "").partition("..")
    return tuple(labels.split(".")), key


def _check(key: str, op: PutOp) -> None:
    if not op.namespace:
        raise InvalidInput("An item needs a namespace of one label or more.")
    if len(key) > MAX_NAME_CHARS:
        raise InvalidInput(f"A namespace and a key may have {MAX_NAME_CHARS:,} characters in all.")
    if not isinstance(op.value, Mapping):
        raise InvalidInput(f"An item's value is a dict, not a {type(op.value).__name__}.")
    if op.ttl is not None and not 0 < op.ttl <= _MOST_TTL_MINUTES:
        raise InvalidInput("`ttl` is a number of minutes above zero, or None to keep the item.")


def _text(value: dict[str, Any], index: object) -> str:
    """What `recall` searches and `context` shows."""
    if isinstance(index, list):
        lines = [text for path in index for text in get_text_at_path(value, path)]
    else:
        lines = [f"{name}: {' '.join(leaves(one)) or one}" for name, one in value.items()]
    return "\n".join(lines)[:_MOST_TEXT_CHARS] or "{}"


def _value(memory: Memory) -> dict[str, Any]:
    value: dict[str, Any] = memory.metadata.get("value", {})
    return value


def _times(memory: Memory) -> tuple[datetime, datetime]:
    """When it was created and last put. Each is stored only if the record began at another time."""
    created, updated = (
        clock.to_datetime(held) if type(held) is int else memory.valid_from
        for held in map(memory.metadata.get, ("created", "updated"))
    )
    return created, updated


def _fields(memory: Memory) -> dict[str, Any]:
    (namespace, key), (created, updated) = _address(memory), _times(memory)
    times = {"created_at": created, "updated_at": updated}
    return {"namespace": namespace, "key": key, "value": _value(memory)} | times


def _in_minutes(minutes: float) -> datetime:
    return clock.to_datetime(clock.now()) + timedelta(minutes=minutes)


def _is_due(memory: Memory) -> bool:
    ttl, end = memory.metadata.get("ttl"), memory.valid_to
    return isinstance(ttl, int | float) and end is not None and end < _in_minutes(ttl)


def _renew(book: Handle, due: list[Memory]) -> None:
    with book.batch():
        for memory in due:
            again = partial(Own.memory, type=_TYPE, key=memory.key or "")
            # Another writer may have changed or deleted it since it was read.
            if read(book, again, user=memory.user) != memory:
                continue
            created, updated = map(clock.from_datetime, _times(memory))
            book.remember(
                text=memory.text,
                type=_TYPE,
                key=memory.key,
                metadata=memory.metadata | {"created": created, "updated": updated},
                valid_to=_in_minutes(memory.metadata["ttl"] * _RENEWAL),
                user=memory.user,
            )
