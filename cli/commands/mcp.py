"""`tallybook mcp`."""

import signal

import click

from ..core.command import Invocation, command
from ..core.options import serving_options


@command()
@serving_options
@click.option(
    "--tools",
    type=click.Choice(["workflow", "all", "memory-server"]),
    default="workflow",
    help="With --allow-write, list the everyday tools (the default) or all. "
    "Or offer the tools of the official MCP memory server instead.",
)
def mcp(invocation: Invocation, project: str, tools: str, **rights: bool) -> None:
    """Serve the ledger to an agent over MCP on stdio, read-only unless told otherwise.

    A client starts this command itself. `tallybook mcp-config` prints the set-up.
    """
    # Ctrl-C need not wait for a long audit: a write is committed whole or not at all.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    from ...server.core.access import Access
    from ...server.core.service import Service
    from ...server.mcp import stdio
    from ...server.mcp.memory_server import build_memory_server
    from ...server.mcp.server import build_server
    from ...server.viewer_tool import tools_with_viewer

    access = Access(**rights)
    with Service(invocation.path, access, project) as service:
        if tools == "memory-server":
            stdio.serve(build_memory_server(service))
        else:
            stdio.serve(build_server(service, tools_with_viewer(service, list_all=tools == "all")))
