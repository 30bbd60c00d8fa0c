"""The `batch` operation: many writes in one commit, for clients that cannot hold one open."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec

from ... import running
from ...ledger.base.errors import Error, InvalidInput
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...memory.core.arguments import Name, doc
from ...memory.core.operation import Operation
from ...memory.core.results import Result
from ...operations import OPERATIONS

MOST_CALLS = 1000
_REFERENCE = re.compile(r"\$([0-9]{1,4})((?:\.\w{1,30})*)", re.ASCII)
# The arguments that name records. Anywhere else, "$0" is the caller's own text.
_NAMING = frozenset(
    {"id", "ids", "evidence", "covers", "carries", "decision", "superseded_by"}
    | {"parent", "blocked_by", "subject", "object", "entity", "into"}
)
_REPORTED = (
    "id",
    "key",
    "reply_id",
    "fact_ids",
    "ids",
    "reopened",
    "conflict",
    "conflicts",
    "warning",
    "warnings",
)

# Refuses a call that the client may not make, or gives its arguments as the server means them.
Admit = Callable[[Operation, dict[str, Any]], dict[str, Any]]


class BatchCall(TypedDict):
    operation: Annotated[Name, doc("A write, such as record_turn.")]
    arguments: NotRequired[dict[str, Any]]


class BatchResult(Result, frozen=True, kw_only=True):
    """For each call, in order: its `id`, and whichever it has of `key`, `reply_id`, `fact_ids`,
    `ids`, `reopened`, `conflict`, `conflicts`, `warning` and `warnings`."""

    results: list[dict[str, Any]]


def batch_operation(admit: Admit = lambda _, arguments: arguments) -> Operation:
    def batch(
        store: Store,
        *,
        calls: Annotated[
            Sequence[BatchCall],
            msgspec.Meta(min_length=1, max_length=MOST_CALLS, description="The writes, in order."),
        ],
    ) -> BatchResult:
        """Make many writes in one commit, all or nothing.

        Call it to record several things at once. Where a record's id goes, "$0" is that of the
        first call's result, and "$0.reply_id" or "$0.fact_ids.1" is another of its fields.
        """
        results: list[Any] = []
        with store.write():
            for number, call in enumerate(calls):
                try:
                    operation = _write_named(call["operation"])
                    arguments = admit(operation, call.get("arguments", {}))
                    for name in _NAMING.intersection(arguments):
                        arguments[name] = _resolved(arguments[name], results)
                    if isinstance(facts := arguments.get("facts"), list):
                        arguments["facts"] = [_citing(one, results) for one in facts]
                    results.append(msgspec.to_builtins(running.run(store, operation, arguments)))
                except Error as cause:
                    where = f"calls[{number}] failed, so none of the batch was written"
                    raise type(cause)(f"{where}: {cause}") from cause
        return BatchResult(
            results=[{name: one[name] for name in _REPORTED if one.get(name)} for one in results]
        )

    return Operation(batch, "write", local=False, workflow=False)


BATCH = batch_operation()


def _write_named(name: str) -> Operation:
    operation = OPERATIONS.get(name)
    if operation is None or operation.effect != "write" or operation.runs_on is not Transaction:
        raise InvalidInput(
            f"`{name[:60]}` cannot be part of a batch, which takes only the writes that record "
            "something, such as record_turn, record_fact, remember and retract."
        )
    return operation


def _citing(fact: Any, results: list[Any]) -> Any:
    if isinstance(fact, dict) and "evidence" in fact:
        return fact | {"evidence": _resolved(fact["evidence"], results)}
    return fact


def _resolved(value: Any, results: list[Any]) -> Any:
    if isinstance(value, list):
        return [_resolved(one, results) if isinstance(one, str) else one for one in value]
    if not (isinstance(value, str) and (match := _REFERENCE.fullmatch(value))):
        return value
    found: Any = results
    try:
        for step in (match[1], *(match[2] or ".id").split(".")[1:]):
            found = found[int(step) if isinstance(found, list) else step]
    except (LookupError, TypeError, ValueError):
        found = None
    # A null would quietly drop the argument.
    if not isinstance(found, str):
        raise InvalidInput(f'{value} is not an id in an earlier call\'s result. The first is "$0".')
    return found
