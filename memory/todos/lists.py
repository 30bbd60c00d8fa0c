"""Lists of to-dos. They nest, and can be archived."""

import re
from typing import Annotated, Literal, Unpack

from msgspec.structs import asdict, replace

from ...ledger.base.errors import InvalidInput, NotFound
from ...ledger.kinds.base import Scope, Scoped
from ...ledger.kinds.todos import CLOSED, OPEN, PREFIX, TodoListBody
from ...ledger.snapshot import Snapshot
from ...ledger.transaction import Transaction
from ...projections.state.standing import LIVE, moment_of, standing_of
from ...projections.state.todos import ListVersion, Todos
from ...projections.state.view import View
from ...projections.tables.names import ScopeFilter
from ..core import writing
from ..core.arguments import Name, Recording, doc
from ..core.operation import operation
from ..core.results import as_record
from .removal import retract_with_parts
from .results import TodoList

_PREFIX_CHARS = 4


def seen_from(snapshot: Snapshot, scope: Scope) -> Todos:
    seen = ScopeFilter(scope.project, scope.user, scope.agent, scope.run, inherits=True)
    return Todos(View(snapshot, seen, moment_of(snapshot)))


def _tidy(name: str) -> str:
    if not (tidy := " ".join(name.split())):
        raise InvalidInput("A list's name cannot be blank.")
    return tidy


def _prefix_for(name: str, taken: set[str]) -> str:
    """The initials of several words, or the start of one."""
    words = re.findall(r"[^\W\d_][^\W_]*", name.upper())
    letters = "".join(word[0] for word in words) if len(words) > 1 else "".join(words)
    stem = letters if len(letters) <= _PREFIX_CHARS + 2 else letters[:_PREFIX_CHARS]
    stem = stem if PREFIX.fullmatch(f"{stem}2") else "LIST"
    numbered = (f"{stem}{number}" for number in range(2, len(taken) + 3))
    return next(prefix for prefix in (stem, *numbered) if prefix not in taken)


def _new_list(seen: Todos, name: str, owner: Scoped) -> TodoListBody:
    return TodoListBody(
        name=name,
        prefix=_prefix_for(name, {one.body.prefix for one in seen.lists.values()}),
        actor=owner.actor,
        source_class=owner.source_class,
        **asdict(owner.scope()),
    )


def found_or_made(transaction: Transaction, name: str, owner: Scoped) -> ListVersion:
    seen = seen_from(transaction, owner.scope())
    if found := seen.list_named(owner.project, _tidy(name)):
        return found
    body = _new_list(seen, _tidy(name), owner)
    return ListVersion(writing.append(transaction, body), body)


@operation("write")
def record_todo_list(
    transaction: Transaction,
    *,
    name: Annotated[Name, doc("The list's name, in any case.")],
    description: Annotated[str | None, doc("What it is for.")] = None,
    prefix: Annotated[Name | None, doc("Begins new to-dos' keys. Default: from the name.")] = None,
    parent: Annotated[str | None, doc("The list that it is part of. Empty detaches it.")] = None,
    archived: Annotated[bool | None, doc("Hide it with its to-dos, or show it again.")] = None,
    remove: Annotated[
        Literal["list", "list_and_todos"] | None, doc("Retract it with the lists inside it.")
    ] = None,
    **recording: Unpack[Recording],
) -> TodoList:
    """Make a list of to-dos, or change, archive or remove the one of that name.

    Call it to describe or nest lists. `record_todo` makes a plain list by itself, and `todos`
    shows them all.
    """
    given = TodoListBody(name=_tidy(name), prefix="", **recording)
    seen = seen_from(transaction, given.scope())
    old = seen.list_named(given.project, given.name)
    if remove:
        if old is None:
            raise NotFound(f"There is no list {given.name[:60]!r} here. `todos` shows the lists.")
        return _remove(transaction, old, given, with_todos=remove == "list_and_todos")
    kept = old.body if old else _new_list(seen, given.name, given)
    body = kept if archived is None else replace(kept, archived=archived)
    if description is not None:
        body = replace(body, description=description or None)
    if prefix is not None:
        if not PREFIX.fullmatch(prefix.upper()):
            raise InvalidInput(
                "`prefix` must be up to 10 letters and digits that begin with a letter, such as "
                "BOLT. R and a number would look like a record id."
            )
        body = replace(body, prefix=prefix.upper())
    if parent is not None:
        body = replace(body, parent=_parent_name(transaction, seen, body, parent))
    if old and body == kept:
        return as_record(TodoList, old.event, LIVE)
    body = replace(body, **writing.provenance_of(given))
    return as_record(TodoList, writing.append(transaction, body), LIVE)


def _parent_name(
    transaction: Transaction, seen: Todos, body: TodoListBody, parent: str
) -> str | None:
    if not parent:
        return None
    above = [_tidy(parent), *(one.name for one in seen.lists_above(body.project, _tidy(parent)))]
    if body.name.casefold() in map(str.casefold, above):
        raise InvalidInput(f"{body.name[:60]!r} would be inside itself. Choose another `parent`.")
    return found_or_made(transaction, parent, body).body.name


def _remove(
    transaction: Transaction, old: ListVersion, by: TodoListBody, *, with_todos: bool
) -> TodoList:
    provenance = writing.provenance_of(by)
    if with_todos:
        seen = seen_from(transaction, by.scope())
        for one in [*map(seen.load, seen.rows(OPEN + CLOSED))]:
            if old.body in seen.lists_above(by.project, one.body.list):
                retract_with_parts(transaction, one.event, None, provenance)
    retract_with_parts(transaction, old.event, None, provenance)
    standing = standing_of(transaction, old.event.header, moment_of(transaction))
    return as_record(TodoList, old.event, standing)
