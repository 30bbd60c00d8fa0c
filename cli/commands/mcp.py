"""`tallybook mcp`."""

import signal

import click

from ...ledger.base.errors import InvalidInput
from ..core.command import Invocation, command
from ..core.options import serving_options

_SECONDS_TO_FINISH = 2.0


@command()
@serving_options
@click.option(
    "--tools",
    type=click.Choice(["workflow", "all", "compact", "memory-server"]),
    default="workflow",
    help="With --allow-write, list the everyday tools (the default) or all. "
    "compact is 12 tools with short replies, for an agent's own memory. "
    "Or offer the tools of the official MCP memory server instead.",
)
@click.option("--user", help="Read and write only this user's records, and read what is shared.")
def mcp(invocation: Invocation, project: str, tools: str, user: str | None, **rights: bool) -> None:
    """Serve the ledger to an agent over MCP on stdio, read-only unless told otherwise.

    A client starts this command itself. `tallybook connect` sets one up. With a named token in
    TALLYBOOK_TOKEN, the agent has that token's name, role and scope.
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    from ... import scoping
    from ...server.core.access import Access
    from ...server.core.gate import client_in_environment
    from ...server.core.service import STOPPING_SIGNALS, Service
    from ...server.mcp import compact, stdio
    from ...server.mcp.memory_server import build_memory_server
    from ...server.mcp.server import build_server
    from ...server.viewer_tool import tools_with_viewer

    client = client_in_environment(invocation.path)
    within = client.within if user is None else scoping.narrowed(client.within, user=user)
    if within and tools == "memory-server":
        raise InvalidInput(
            "The memory server's tools know no users or scopes. Leave out --tools, or else --user "
            "and any token with a scope."
        )
    project = (within and within.project) or project
    access = Access(within=within, token=client.token, **rights)
    with Service(invocation.path, access, project) as service:

        def stop(number: int, frame: object) -> None:
            """It waits for a write, but not for a long audit."""
            signal.signal(number, signal.SIG_DFL)
            service.stop(_SECONDS_TO_FINISH)
            signal.raise_signal(number)

        for number in STOPPING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, stop)
        if tools == "memory-server":
            stdio.serve(build_memory_server(service))
        elif tools == "compact":
            offered = compact.compact_tools(service)
            stdio.serve(build_server(service, offered, instructions=compact.INSTRUCTIONS))
        else:
            stdio.serve(build_server(service, tools_with_viewer(service, list_all=tools == "all")))
