"""Noticing a write that was probably meant for one user, and is shared with all."""

from typing import Any

from msgspec.structs import replace

from ...ledger.transaction import Transaction
from ...projections.tables import names
from .results import Record


def flagged(transaction: Transaction, result: Any) -> Any:
    """The result of a write that named no user, with a `warning` if its episode has just one."""
    if not isinstance(result, Record) or result.user is not None or result.episode is None:
        return result
    warning = shared_by_mistake(transaction, result.kind, str(result.project), result.episode)
    return replace(result, warning=warning) if warning else result


def shared_by_mistake(transaction: Transaction, kind: str, project: str, name: str) -> str | None:
    """The warning for a record with no user in this episode, if it needs one."""
    # Reading the tables would write out a batch, so that waits until there is a user to find.
    is_waiting = any(scope.user is not None for scope in transaction.waiting.scopes)
    if not (is_waiting or transaction.file_has(names.any_user)):
        return None
    db = transaction.db if is_waiting else transaction.db_without_waiting
    episode = names.episode_number(db, project, name)
    if episode is None or len(users := names.recent_users(db, episode)) != 1:
        return None
    return (
        f"Episode {name!r} belongs to user {users[0]!r}, but this {kind} has no "
        "`user`, so every user can read it. If it is theirs, erase it and record it with `user`."
    )
