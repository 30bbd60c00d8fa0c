"""`tallybook serve`."""

import sys
import threading
from contextlib import suppress

import click

from ...ledger import file
from ...server.opening import is_missing
from .. import terminal
from ..command import Invocation, command
from ._serving import serving_options

DEFAULT_PORT = 8255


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
def run(
    invocation: Invocation,
    port: int,
    no_browser: bool,
    mask: bool,
    allow_write: bool,
    allow_erase: bool,
    project: str,
    tools: str,
) -> None:
    """Open the viewer, and serve the HTTP API and MCP on 127.0.0.1.

    It is read-only unless told otherwise. Clients send a bearer token: TALLYBOOK_TOKEN, or else
    the random one in the printed address.
    """
    from ...server.access import Access
    from ...server.browser import open_browser
    from ...server.http.listener import Listener, configured_token
    from ...server.masked_service import MaskedService
    from ...server.service import Service
    from ...server.tools import all_tools, workflow_tools

    access = Access(allow_write=allow_write, allow_erase=allow_erase)
    token = configured_token()
    with (MaskedService if mask else Service)(invocation.path, access, project) as service:
        if not is_missing(invocation.path):
            invocation.open().close()
        elif not allow_write:
            raise file.no_ledger(invocation.path)
        tool_set = {"workflow": workflow_tools, "all": all_tools}[tools]
        listener = Listener(service, port, token, tool_set(service))
        viewer = listener.viewer_url()
        addresses = {"viewer": viewer, "url": listener.url, "mcp": f"{listener.url}/mcp"}
        if invocation.as_json:
            terminal.say(terminal.as_json(addresses | {"token": None if token else listener.token}))
        else:
            rights = {"writes": allow_write, "erasure": allow_erase}
            allowed = " and ".join(name for name, is_allowed in rights.items() if is_allowed)
            mode = f"with {allowed}" if allowed else "masked" if mask else "read-only"
            terminal.say(f"Viewer  {viewer}\nAPI     {listener.url}/openapi.json")
            terminal.say(f"MCP     {addresses['mcp']}")
            source = "TALLYBOOK_TOKEN" if token else "in the viewer's address"
            terminal.note(f"Serving {invocation.path} {mode}. The token is {source}. Ctrl-C stops.")
        sys.stdout.flush()
        if not no_browser:
            threading.Thread(target=open_browser, args=[viewer], daemon=True).start()
        with suppress(KeyboardInterrupt):
            listener.serve()
