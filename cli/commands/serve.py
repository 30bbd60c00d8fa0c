"""`tallybook serve`."""

import os
import signal
import sys
from typing import TYPE_CHECKING

import click

from ...ledger.base.errors import Error
from ...ledger.sqlite import file
from ...opening import is_missing
from ..core.command import Invocation, command
from ..core.options import serving_options
from ..output import terminal

if TYPE_CHECKING:
    from ...server.core.access import Access
    from ...server.http.listener import Listener

DEFAULT_PORT = 8255
_SECONDS_TO_FINISH = 2


@command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    help=f"The port on 127.0.0.1. Default: {DEFAULT_PORT}. 0 takes any free one.",
)
@click.option("--no-browser", is_flag=True, help="Do not open the viewer.")
@click.option("--mask", is_flag=True, help="Serve only text with secrets and identifiers masked.")
@serving_options
@click.option(
    "--tools",
    type=click.Choice(["workflow", "all"]),
    default="workflow",
    help="With --allow-write, /mcp lists the everyday tools (the default) or all.",
)
def serve(
    invocation: Invocation,
    port: int,
    no_browser: bool,
    mask: bool,
    project: str,
    tools: str,
    **rights: bool,
) -> None:
    """Open the viewer, and serve the HTTP API and MCP on 127.0.0.1.

    It is read-only unless told otherwise. Clients send a bearer token: TALLYBOOK_TOKEN, or else
    the random one in the printed address.
    """
    from ...server.core.access import Access
    from ...server.core.masked_service import MaskedService
    from ...server.core.service import STOPPING_SIGNALS, Service
    from ...server.http.listener import Listener, configured_token
    from ...server.viewer.browser import open_browser
    from ...server.viewer_tool import tools_with_viewer

    access = Access(within=None, **rights)
    token = configured_token()
    with (MaskedService if mask else Service)(invocation.path, access, project) as service:
        if not is_missing(invocation.path):
            invocation.open().close()
        elif not access.allow_write:
            raise file.no_ledger(invocation.path)
        listener = Listener(
            service, port, token, tools_with_viewer(service, list_all=tools == "all")
        )
        for number in STOPPING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)
        listener.start()
        try:
            _announce(invocation, listener, _mode(access, mask), is_chosen=token is not None)
            if not no_browser:
                open_browser(listener.viewer_url())
            listener.wait()
        except KeyboardInterrupt:
            if not listener.stop(_SECONDS_TO_FINISH):
                # A long audit need not be waited for: a write is committed whole or not at all.
                service.stop(1)
                os._exit(0)
        else:
            raise Error("The server stopped by itself. The lines above say why.")


def _mode(access: "Access", mask: bool) -> str:
    rights = {"writes": access.allow_write, "erasure": access.allow_erase}
    allowed = " and ".join(name for name, is_allowed in rights.items() if is_allowed)
    return f"with {allowed}" if allowed else "masked" if mask else "read-only"


def _announce(invocation: Invocation, listener: "Listener", mode: str, *, is_chosen: bool) -> None:
    viewer, url = listener.viewer_url(), listener.url
    if invocation.as_json:
        addresses = {"viewer": viewer, "url": url, "mcp": f"{url}/mcp"}
        terminal.say(terminal.as_json(addresses | {"token": None if is_chosen else listener.token}))
    else:
        terminal.say(f"Viewer  {viewer}\nAPI     {url}/openapi.json\nMCP     {url}/mcp")
        source = "TALLYBOOK_TOKEN" if is_chosen else "in the viewer's address"
        terminal.note(f"Serving {invocation.path} {mode}. The token is {source}. Ctrl-C stops.")
    sys.stdout.flush()
