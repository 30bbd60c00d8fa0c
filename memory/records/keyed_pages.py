"""A page of records by key, which names similar keys when it finds none."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from ...ledger.kinds.base import Scoped
from ...projections.state.view import View
from ..core.results import Page, next_offset

T = TypeVar("T")


class KeyedPage(Page[T], Generic[T], frozen=True, kw_only=True):
    """A page. If `key` was not found, `did_you_mean` has the keys that are most like it."""

    did_you_mean: Sequence[str] = ()


def keyed_page(
    view: View, kind: str, key: str | None, items: list[T], total: int, offset: int
) -> KeyedPage[T]:
    return KeyedPage(
        items=items,
        total=total,
        next_offset=next_offset(offset, len(items), total),
        did_you_mean=[] if total or key is None else _similar_keys(view, kind, key),
    )


def _similar_keys(view: View, kind: str, key: str) -> list[str]:
    # Imported here, so that looking up a key that exists starts fast.
    from ...projections.state.lookalikes import with_similar_keys

    bodies = (event.body for event in with_similar_keys(view, kind, key, loosely=True))
    return [body.slot_key() or "" for body in bodies if isinstance(body, Scoped)]
