"""Results as people read them. Any result has a layout; a file here gives one type its own.

`some_result.py` serves the type `SomeResult` and its subclasses, and `some_result_page.py` a page
of them. It may define `render(result) -> str` and `exit_status(result) -> int`. Control characters
are spelled out when the text is printed; pass stored text through `layout.cell` to keep it on its
line.
"""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from ...memory.core.results import Page
from ..output.layout import lay_out


def render(result: Any) -> str:
    return str(_own(result, "render", lay_out)(result))


def exit_status(result: Any) -> int:
    return int(_own(result, "exit_status", lambda _: 0)(result))


def _own(result: Any, function: str, otherwise: Any) -> Any:
    names = [one.__name__ for one in type(result).__mro__]
    if isinstance(result, Page) and result.items:
        names.insert(names.index("Page"), f"{type(result.items[0]).__name__}Page")
    for name in names:
        module = re.sub("(?<=.)(?=[A-Z])", "_", name).lower()
        if Path(__file__).with_name(f"{module}.py").exists() and (
            found := getattr(import_module(f".{module}", __name__), function, None)
        ):
            return found
    return otherwise
