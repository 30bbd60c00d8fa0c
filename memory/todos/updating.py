"""Changing a to-do: its fields, its place in the order, and its comments."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Unpack

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event, is_record_id, seq_of
from ...ledger.kinds.todos import (
    CLOSED,
    OPEN,
    CommentType,
    TodoBody,
    TodoCommentBody,
    TodoPriority,
    TodoStatus,
)
from ...ledger.transaction import Transaction
from ...projections.state import todos
from ...projections.state.standing import moment_of
from ...projections.state.todos import Version
from ..core import writing
from ..core.arguments import IdempotencyKey, Name, Provenance, Text, Time, doc
from ..core.operation import operation
from . import keys, lists
from .listing import manual_order
from .recording import (
    BlockedOn,
    Due,
    InList,
    Notes,
    Parent,
    Repeats,
    as_contexts,
    filled,
    keyed,
    related,
)
from .results import Todo, todo_at
from .schedule import TimeZone, one_step_on, scheduled

Move = Literal["up", "down", "top", "bottom"]


@operation("write", workflow=True)
def update_todo(
    transaction: Transaction,
    *,
    id: Annotated[Name, doc("The to-do's key, such as TODO-3, or its id.")],
    status: Annotated[TodoStatus | None, doc("Where it stands.")] = None,
    text: Annotated[Text | None, doc("What is to be done.")] = None,
    due: Due = None,
    priority: Annotated[TodoPriority | None, doc("How much it matters.")] = None,
    list: InList = None,
    recurrence: Repeats = None,
    contexts: Annotated[Sequence[str] | None, doc("Where it can be done.")] = None,
    tags: Annotated[Sequence[str] | None, doc("Labels to filter by.")] = None,
    notes: Notes = None,
    parent: Parent = None,
    blocked_by: Annotated[Sequence[str] | None, doc("Keys of those that must come first.")] = None,
    blocked_on: BlockedOn = None,
    move: Annotated[Move | None, doc("Move it among those of its list and status.")] = None,
    comment: Annotated[Text | None, doc("A comment to add, in Markdown.")] = None,
    comment_type: Annotated[CommentType | None, doc("Default: comment.")] = None,
    edit_comment: Annotated[Name | None, doc("The key of the comment that this replaces.")] = None,
    time_zone: TimeZone = None,
    at: Annotated[Time | None, doc("When it changed (ISO 8601). Default: now.")] = None,
    idempotency_key: IdempotencyKey = None,
    **provenance: Unpack[Provenance],
) -> Todo:
    """Complete or change a to-do, or comment on it. An empty text or list clears its field.

    Call it with status done when a task is finished: if it recurs, that makes the next one. To
    delete a to-do or a comment, use `retract`.
    """
    origin = writing.idempotency_origin(transaction, idempotency_key)
    if origin is not None and (earlier := writing.find_origin(transaction, origin)):
        return _reply(transaction, _retried(transaction, id, earlier), comment)
    if comment is None and (comment_type or edit_comment):
        raise InvalidInput("`comment_type` and `edit_comment` need the `comment` itself.")
    old = keys.changeable(transaction, id)
    start = _start(transaction, old, at)
    when = transaction.now if start is None else start
    plain = {
        "text": text and filled("text", text),
        "priority": priority,
        "contexts": None if contexts is None else as_contexts(contexts),
        "tags": None if tags is None else [*dict.fromkeys(filter(None, tags))],
    }
    changes: dict[str, Any] = {name: value for name, value in plain.items() if value is not None}
    if list:
        list = lists.found_or_made(transaction, list, old.body).body.name
    clearable = {"notes": notes, "blocked_on": blocked_on, "list": list}
    changes |= {name: value or None for name, value in clearable.items() if value is not None}
    body = scheduled(replace(old.body, **changes), when, due, recurrence, time_zone)
    blockers = None if blocked_by is None else [*filter(None, blocked_by)]
    body = related(transaction, body, parent, blockers)
    body = _with_status(transaction, body, _new_status(old.body, status, blocked_on), when)
    if move:
        body = _moved(transaction, Version(old.event, body), move, provenance.get("actor"))
    event = old.event
    adds_grounds = comment is None and not (
        {*provenance.get("evidence", ())} <= {*body.evidence}
        and {*provenance.get("sources", ())} <= {*body.sources}
    )
    if body != old.body or adds_grounds:
        event = _revise(transaction, old, body, provenance, start, origin)
        origin = None
    if comment is not None:
        said = {"text": filled("comment", comment), **provenance}
        _comment(transaction, Version(event, body), said, comment_type, edit_comment, start, origin)
    return _reply(transaction, event, comment)


def _reply(transaction: Transaction, version: Event, comment: str | None) -> Todo:
    """Without the earlier comments, which an agent would pay for again at every change."""
    todo = todo_at(transaction, version, moment_of(transaction))
    given = [one for one in todo.comments if comment and one.text == comment.strip()]
    return replace(todo, comments=sorted(given, key=lambda one: one.seq)[-1:])


def _retried(transaction: Transaction, id: str, earlier: Event) -> Event:
    named = transaction.by_id(id) if is_record_id(id) else keys.by_key(transaction, id)
    changed = transaction.event((earlier.header.linked("about") or [earlier.seq])[0])
    if (
        changed.header.slot != named.header.slot
        or earlier.header.slot == earlier.seq == changed.seq
    ):
        raise writing.reused_key(earlier)
    return changed


def _start(transaction: Transaction, old: Version, at: Time | None) -> int | None:
    """A version is made from the one before it, so it cannot begin before that one."""
    start, last = clock.parse_optional("at", at), old.event.header.start
    if start is None:
        return last if last > transaction.now else None
    if not last <= start <= transaction.now:
        raise InvalidInput(
            f"`at` must be between the last change to {old.body.key}, at {clock.to_text(last)}, "
            "and now."
        )
    return start


def _new_status(old: TodoBody, status: TodoStatus | None, blocked_on: str | None) -> TodoStatus:
    if status or blocked_on is None or old.status in CLOSED:
        return status or old.status
    return "blocked" if blocked_on else "todo" if old.status == "blocked" else old.status


def _with_status(transaction: Transaction, body: TodoBody, status: TodoStatus, at: int) -> TodoBody:
    if status == body.status:
        return body
    body = replace(
        body,
        status=status,
        blocked_on=None if body.status == "blocked" else body.blocked_on,
        completed_at=clock.to_text(at) if status == "done" else None,
    )
    # One that is reopened and completed again has its successor already.
    if status != "done" or not body.recurrence or body.successor:
        return body
    fresh = replace(
        one_step_on(body, at),
        status="todo",
        evidence=_surviving(transaction, body.evidence),
        blocked_by=[],
        blocked_on=None,
        created_at=None,
        completed_at=None,
    )
    fresh = keyed(transaction, fresh)
    writing.append(transaction, fresh, valid_from=None if at == transaction.now else at)
    return replace(body, successor=fresh.key)


def _surviving(transaction: Transaction, ids: Sequence[str]) -> Sequence[str]:
    return [one for one in ids if seq_of(one) not in transaction.controls.erased]


def _revise(
    transaction: Transaction,
    old: Version,
    body: TodoBody,
    provenance: Provenance,
    start: int | None,
    origin: str | None = None,
) -> Event:
    """The new version says who changed it, and keeps the evidence and sources so far."""
    evidence = [*_surviving(transaction, body.evidence), *provenance.get("evidence", ())]
    grounds: dict[str, Any] = {
        "evidence": [*dict.fromkeys(evidence)],
        "sources": [*dict.fromkeys([*body.sources, *provenance.get("sources", ())])],
    }
    created_at = old.body.created_at or clock.to_text(old.event.header.start)
    body = replace(body, created_at=created_at, **{**provenance, **grounds})
    return writing.append(transaction, body, valid_from=start, origin=origin)


def _moved(transaction: Transaction, todo: Version, move: Move, actor: str | None) -> TodoBody:
    """Those with a position come first, so the ones that it ends up behind get a position too."""
    body, seen = todo.body, lists.seen_from(transaction, todo.body.scope())
    moment = seen.view.moment

    def group(one: TodoBody) -> tuple[str | None, ...]:
        return one.list, one.parent, todos.status_of(transaction, one, moment)

    others = map(seen.load, seen.rows(OPEN if body.status in OPEN else CLOSED))
    order = [one for one in others if one.body.key != body.key and group(one.body) == group(body)]
    order = sorted([*order, todo], key=manual_order)
    index, last = order.index(todo), len(order) - 1
    target = {"up": index - 1, "down": index + 1, "top": 0, "bottom": last}[move]
    if target == index or not 0 <= target <= last:
        return body
    order.insert(target, order.pop(index))
    position = min((one.body.position for one in order if one.body.position is not None), default=1)
    if target == 0:
        return replace(body, position=position - 1)
    position -= 1
    for place, one in enumerate(order):
        held = None if one is todo else one.body.position
        if place > target and (held is None or held > position):
            break
        position = held if held is not None and held > position else position + 1
        if one is todo:
            body = replace(body, position=position)
        elif held != position:
            _revise(transaction, one, replace(one.body, position=position), {"actor": actor}, None)
    return body


def _comment(
    transaction: Transaction,
    todo: Version,
    said: dict[str, Any],
    type: CommentType | None,
    edited: str | None,
    start: int | None,
    origin: str | None,
) -> None:
    key = keys.next_comment_key(transaction, todo.event, todo.body.key)
    if edited is not None:
        named = edited if is_record_id(edited) else keys.by_key(transaction, edited).id
        event, old = writing.surviving(transaction, named, TodoCommentBody)
        if event not in todos.comments_ever(transaction, todo.event):
            raise InvalidInput(f"{old.key} is not a comment on {todo.body.key}.")
        key, type, start = old.key, type or old.type, None
    scope = writing.scope_of(todo.body)
    body = TodoCommentBody(about=todo.event.id, key=key, type=type or "comment", **scope, **said)
    writing.append(transaction, body, valid_from=start, origin=origin)
