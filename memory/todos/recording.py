"""Recording a to-do, and the rules that every version of one keeps."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Literal, Unpack

from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event
from ...ledger.kinds.todos import DEFAULT_PREFIX, TodoBody, TodoPriority
from ...ledger.transaction import Transaction
from ...projections.state import todos
from ...projections.state.standing import moment_of
from ..core import writing
from ..core.arguments import IdempotencyKey, InEpisode, Name, Recording, Text, Time, doc
from ..core.operation import operation
from . import keys, lists
from .results import Todo, todo_at
from .schedule import TimeZone, scheduled

Due = Annotated[Time | None, doc("Such as tomorrow, friday 5pm, in 2 weeks or 2026-03-04.")]
Repeats = Annotated[str | None, doc("Such as weekly, every 3 days or every Mon and Thu.")]
Notes = Annotated[str | None, doc("Details.")]
InList = Annotated[str | None, doc("Its list's name. An unknown list is made.")]
Parent = Annotated[str | None, doc("The key of the to-do that this is a subtask of.")]
BlockedOn = Annotated[str | None, doc("Whom or what it waits for. This sets blocked.")]


@operation("write", workflow=True)
def record_todo(
    transaction: Transaction,
    *,
    text: Annotated[Text, doc("What is to be done.")],
    due: Due = None,
    priority: Annotated[TodoPriority, doc("How much it matters.")] = "medium",
    status: Annotated[
        Literal["backlog", "todo", "in_progress", "blocked"], doc("Where it stands.")
    ] = "todo",
    list: InList = None,
    recurrence: Repeats = None,
    contexts: Annotated[Sequence[Name], doc("Where it can be done, such as @phone.")] = (),
    tags: Annotated[Sequence[Name], doc("Labels to filter by.")] = (),
    notes: Notes = None,
    parent: Parent = None,
    blocked_by: Annotated[Sequence[Name], doc("Keys of the to-dos that must come first.")] = (),
    blocked_on: BlockedOn = None,
    time_zone: TimeZone = None,
    valid_from: Annotated[Time | None, doc("When it arose; `due` counts from then.")] = None,
    episode: InEpisode = None,
    idempotency_key: IdempotencyKey = None,
    **recording: Unpack[Recording],
) -> Todo:
    """Record something that is to be done. It gets a short key, such as TODO-3.

    Call it when the user or you take on a task that outlasts this conversation.
    """
    origin = writing.idempotency_origin(transaction, idempotency_key)
    earlier = None if origin is None else writing.find_origin(transaction, origin)
    start = clock.parse_optional("valid_from", valid_from)
    body = TodoBody(
        key="",
        text=filled("text", text),
        status="blocked" if blocked_on else status,
        priority=priority,
        contexts=as_contexts(contexts),
        tags=[*dict.fromkeys(tags)],
        notes=notes or None,
        blocked_on=blocked_on or None,
        episode=episode,
        **recording,
    )
    # A retry reads "tomorrow" as the first call did.
    said_at = earlier.header.start if earlier else transaction.now if start is None else start
    body = scheduled(body, said_at, due, recurrence, time_zone)
    if earlier:
        require_same(earlier, body, "text", "priority", "due", "recurrence", "notes", "user")
        return todo_at(transaction, earlier, moment_of(transaction))
    body = related(transaction, body, parent, blocked_by)
    if list is None and body.parent:
        list = keys.changeable(transaction, body.parent).body.list
    body = keyed(transaction, replace(body, list=list or None))
    event = writing.append(transaction, body, valid_from=start, origin=origin)
    return todo_at(transaction, event, moment_of(transaction))


def filled(name: str, text: str) -> str:
    if not text.strip():
        raise InvalidInput(f"`{name}` cannot be blank.")
    return text.strip()


def require_same(earlier: Event, body: Any, *fields: str) -> None:
    """For a retry. An erased record has nothing left to differ in."""
    if earlier.header.kind != body.KIND or (
        earlier.body and any(getattr(earlier.body, one) != getattr(body, one) for one in fields)
    ):
        raise writing.reused_key(earlier)


def as_contexts(given: Iterable[str]) -> Sequence[str]:
    return [*dict.fromkeys(f"@{one.strip().lstrip('@').lower()}" for one in given if one.strip())]


def keyed(transaction: Transaction, body: TodoBody) -> TodoBody:
    """A new to-do, with the next key of its list."""
    prefix, since = DEFAULT_PREFIX, 0
    if body.list:
        event, found = lists.found_or_made(transaction, body.list, body)
        prefix, since = found.prefix, event.header.slot or event.seq
        body = replace(body, list=found.name)
    return replace(body, key=f"{prefix}-{keys.next_number(transaction, prefix, since)}")


def related(
    transaction: Transaction, body: TodoBody, parent: str | None, blocked_by: Sequence[str] | None
) -> TodoBody:
    """With this parent and these blockers. None leaves them as they are."""

    def key_of(name: str) -> str:
        other = keys.changeable(transaction, name).body
        if other.project != body.project or other.user not in (None, body.user):
            raise InvalidInput(
                f"{other.key} belongs to another project or user. Record both in the same scope."
            )
        return other.key

    if parent is not None:
        body = replace(body, parent=key_of(parent) if parent else None)
        _refuse_cycle(transaction, body, "a subtask of", lambda one: filter(None, [one.parent]))
    if blocked_by is not None:
        body = replace(body, blocked_by=[*dict.fromkeys(map(key_of, blocked_by))])
        _refuse_cycle(transaction, body, "blocked by", lambda one: one.blocked_by)
    return body


def _refuse_cycle(
    transaction: Transaction, body: TodoBody, how: str, onward: Callable[[TodoBody], Iterable[str]]
) -> None:
    waiting = [(key, key) for key in onward(body) if body.key]
    seen = set()
    while waiting:
        key, first = waiting.pop()
        if key == body.key:
            through = "" if first == key else f", through {first}"
            raise InvalidInput(f"{key} would be {how} itself{through}. Nothing was changed.")
        if key not in seen:
            seen.add(key)
            event = todos.latest(transaction, key)
            if event and isinstance(event.body, TodoBody):
                waiting += [(one, first) for one in onward(event.body)]
