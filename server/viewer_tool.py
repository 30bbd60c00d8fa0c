"""The MCP tool `open_viewer`."""

import threading
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec

from ..ledger.base.errors import InvalidInput, OutOfScope
from ..memory.core.arguments import AsOf, KnownAt, Name, doc
from ..memory.core.operation import Operation
from ..memory.core.results import Result
from ..operations import OPERATIONS
from .core import roles
from .core.access import Access
from .core.service import Service
from .mcp.tools import Tool, operation_tools, tool_of
from .viewer.browser import open_browser

if TYPE_CHECKING:
    from .http.listener import Listener

View = Literal["audit", "graph", "decisions", "erasures", "worklist", "coverage", "events"]


class OpenedViewer(Result, frozen=True, kw_only=True):
    """`url` works on this computer while the server runs. `opened` is false with no browser."""

    url: str
    opened: bool


class Viewer:
    """Started when it is first wanted, and ended with the process."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._lock = threading.Lock()
        self._listener: Listener | None = None

    def listener(self) -> "Listener":
        from .http.listener import Listener

        with self._lock:
            if self._listener is None:
                # A masked server, or one of sources, is read-only and shows what it serves.
                reader = self.service
                if type(reader) is Service:
                    reader = Service(reader.path, Access(), reader.project)
                self._listener = Listener(reader)
                self._listener.start()
            return self._listener


def open_viewer(
    viewer: Viewer,
    *,
    id: Annotated[Name | None, doc("A record whose panel to open.")] = None,
    question: Annotated[Name | None, doc("A question whose hits light up on the graph.")] = None,
    view: Annotated[View | None, doc("Default: graph for an id or a question, else audit.")] = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
) -> OpenedViewer:
    """Open a read-only viewer of the memory in the user's browser, on a record or a question.

    Call it when the user wants to see the memory, or why it holds something. Give them `url`.
    """
    if (token := viewer.service.client().token) and (
        refusal := roles.refusal(token.role, "open_viewer", "read")
    ):
        raise OutOfScope(refusal)
    if within := viewer.service.client().within:
        raise OutOfScope(f"The viewer shows more than {within}, so it is not offered here.")
    if question is not None and view not in (None, "graph"):
        raise InvalidInput("A `question` is shown on the graph. Leave out `view`.")
    moment = {"as_of": as_of, "known_at": known_at}
    # The agent hears of a wrong id or time before a page does.
    if id is not None:
        viewer.service.run(OPERATIONS["explain"], {"id": id} | moment)
    elif question or as_of or known_at is not None:
        viewer.service.run(OPERATIONS["current"], {"limit": 1} | moment)
    shown = view or ("graph" if id or question else "audit")
    url = viewer.listener().viewer_url(shown, record=id, q=question, **moment)
    return OpenedViewer(url=url, opened=open_browser(url))


def viewer_tool(service: Service) -> Tool:
    viewer, declared = Viewer(service), Operation(open_viewer, "read", local=False, workflow=True)

    async def call(arguments: dict[str, Any]) -> dict[str, Any]:
        opening = partial(declared.function, viewer, **declared.validate(arguments))
        return msgspec.structs.asdict(await service.in_worker("lookup", opening))

    return replace(tool_of(service, declared), call=call)


def tools_with_viewer(service: Service, *, list_all: bool = True) -> list[Tool]:
    viewer = [] if service.access.within else [viewer_tool(service)]
    return [*operation_tools(service, list_all=list_all), *viewer]
