"""The `@view` decorator, and the views that it has registered."""

from collections.abc import Callable
from typing import Any, TypeVar

R = TypeVar("R")


class View:
    def __init__(self, render: Callable[[Any], str], fails: Callable[[Any], bool]) -> None:
        self.render, self.fails = render, fails


VIEWS: dict[Any, View] = {}


def view(
    result_type: type[R], fails: Callable[[R], bool] = lambda _: False
) -> Callable[[Callable[[R], str]], Callable[[R], str]]:
    """Lay out a type and its subclasses, or a `Page[Item]`. `fails` makes the exit status 1.

    Pass stored text through `layout.cell`, which keeps it on one line.
    """

    def register(render: Callable[[R], str]) -> Callable[[R], str]:
        VIEWS[result_type] = View(render, fails)
        return render

    return register
