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
    # Reading the tables would write out a batch, so that waits until there is a user to find.
    is_waiting = any(scope.user is not None for scope in transaction.waiting.scopes)
    if not (is_waiting or transaction.file_has(names.any_user)):
        return result
    db = transaction.db if is_waiting else transaction.db_without_waiting
    episode = names.episode_number(db, str(result.project), result.episode)
    if episode is None or len(users := names.recent_users(db, episode)) != 1:
        return result
    warning = (
        f"Episode {result.episode!r} belongs to user {users[0]!r}, but this {result.kind} has no "
        "`user`, so every user can read it. If it is theirs, erase it and record it with `user`."
    )
    return replace(result, warning=warning)
