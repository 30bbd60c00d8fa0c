"""What a thread or a task is waiting for.

The standard library has no way to ask, so this reads its frames and private fields. Where they
change, it finds nothing, and a write that waits in vain ends by its time limit.
"""

from collections.abc import Iterator
from types import FrameType
from typing import Any


def by_thread(frame: FrameType | None) -> Iterator[object]:
    """The threads, futures and jobs that the standard library is handling in a stack."""
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if module == "threading" or module.startswith("concurrent.futures"):
            if frame.f_code.co_name in ("join", "result", "exception", "run"):
                yield frame.f_locals.get("self")
            elif frame.f_code.co_name in ("wait", "as_completed"):
                yield from tuple(frame.f_locals.get("fs", ()))
        frame = frame.f_back


def by_task(task: object) -> set[object]:
    """The tasks, futures and pool jobs that must all end before this task can go on."""
    found: set[object] = set()
    pending = [task]
    while pending:
        for one in _next_in_line(pending.pop()):
            if one is not None and one not in found:
                found.add(one)
                pending.append(one)
    return found


def _next_in_line(waiter: Any) -> Iterator[object]:
    yield getattr(waiter, "_fut_waiter", None)
    # The future of `gather`.
    yield from tuple(getattr(waiter, "_children", ()))
    # The future of `run_in_executor` holds its job in the callback that would cancel it.
    for callback, _ in tuple(getattr(waiter, "_callbacks", None) or ()):
        if getattr(callback, "__name__", "") == "_call_check_cancel":
            cells = dict(zip(callback.__code__.co_freevars, callback.__closure__, strict=True))
            yield getattr(cells.get("source"), "cell_contents", None)
    step = waiter.get_coro() if hasattr(waiter, "get_coro") else None
    while frame := getattr(step, "cr_frame", None):
        if frame.f_globals.get("__name__") == "asyncio.tasks" and frame.f_code.co_name == "_wait":
            given = frame.f_locals
            if given.get("timeout") is None and given.get("return_when") == "ALL_COMPLETED":
                yield from tuple(given.get("fs", ()))
        step = getattr(step, "cr_await", None)
