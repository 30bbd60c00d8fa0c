"""`tallybook serve`."""

import os
import signal
import sys
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...ledger.base.errors import Error, InvalidInput
from ..core.command import Invocation, command
from ..core.options import serving_options
from ..output import terminal

if TYPE_CHECKING:
    from ...server.core.access import Access
    from ...server.core.stamping import Stamper
    from ...server.http.listener import Listener

DEFAULT_PORT = 8255
_SECONDS_TO_FINISH = 2
_LONGEST_BETWEEN_STAMPS = timedelta(days=31)


@command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--mapping", metavar="FILE", help="The YAML mapping, if PATH is a SQLite database.")
@click.option(
    "--settings", metavar="FILE", help="Sources, mask patterns, colours and an outside recall."
)
@click.option("--window", is_flag=True, help="Open a window of its own, and stop when it closes.")
@click.option("--choose", is_flag=True, help="Ask which memory to open in that window.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    help=f"Default: {DEFAULT_PORT}. 0 takes any free one.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Default: 127.0.0.1. Another needs named tokens, and TLS or --proxy.",
)
@click.option("--cert", metavar="FILE", help="Serve TLS with this certificate chain (PEM).")
@click.option("--key", metavar="FILE", help="The certificate's private key (PEM).")
@click.option("--proxy", metavar="URL", help="The https address of a proxy that stands in front.")
@click.option("--timestamp-url", metavar="URL", help="Have this RFC 3161 authority stamp the head.")
@click.option("--timestamp-every", metavar="DELAY", help="How often. Default: 1 hour.")
@click.option("--tsa-root", metavar="FILE", help="Record only stamps that verify under this root.")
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
    paths: Sequence[str],
    mapping: str | None,
    settings: str | None,
    window: bool,
    choose: bool,
    port: int,
    host: str,
    cert: str | None,
    key: str | None,
    proxy: str | None,
    timestamp_url: str | None,
    timestamp_every: str | None,
    tsa_root: str | None,
    no_browser: bool,
    mask: bool,
    project: str,
    tools: str,
    **rights: bool,
) -> None:
    """Open the viewer, and serve the HTTP API and MCP, by default on 127.0.0.1.

    It serves the ledger or, in place and unaudited, each PATH: a folder of notes, a memory
    server's file or anything else that `import` reads.

    It is read-only unless told otherwise. Clients send a bearer token: one from `create-token`
    or, on 127.0.0.1 alone, TALLYBOOK_TOKEN or else the random one in the printed address.
    """
    from ...server.core.access import Access
    from ...server.core.service import STOPPING_SIGNALS
    from ...server.http.address import Address
    from ...server.http.listener import Listener, configured_token
    from ...server.sources.service import SourceService
    from ...server.sources.settings import Settings, read_settings
    from ...server.viewer.browser import open_browser
    from ...server.viewer_tool import tools_with_viewer
    from ..core import served

    access = Access(within=None, token=None, **rights)
    address = Address(host=host, cert=cert, key=key, proxy=proxy)
    token = None if address.is_shared else configured_token()
    chosen = read_settings(Path(settings).expanduser()) if settings else Settings()
    if window := window or choose:
        if no_browser or address.is_shared or (choose and (paths or invocation.db)):
            raise InvalidInput(
                "A window goes with none of --no-browser, --host and --proxy, and --choose with "
                "no PATH or --db. Leave one out."
            )
        paths = paths or served.chosen_for_window(invocation, chosen, asks_again=choose)
    with served.service_for(
        invocation, paths, mapping, chosen, access, project, mask=mask
    ) as service:
        is_in_place = isinstance(service, SourceService)
        if is_in_place and (address.is_shared or timestamp_url):
            raise InvalidInput("--host, --proxy and --timestamp-url need a ledger, not a source.")
        stamper = _stamper(service.path, timestamp_url, timestamp_every, tsa_root)
        offered = tools_with_viewer(service, list_all=tools == "all")
        listener = Listener(service, port, token, offered, address, chosen)
        for number in STOPPING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)
        listener.start()
        if stamper:
            stamper.start()
        try:
            name = f"{service.ledger_name} in place," if is_in_place else service.path
            mode = f"{name} {_mode(access, service.is_masked)}"
            _announce(invocation, listener, mode, is_chosen=token is not None)
            if window:
                served.show_in_window(listener, [] if mapping else paths)
            elif not (no_browser or address.is_shared):
                open_browser(listener.viewer_url())
            listener.wait()
        except KeyboardInterrupt:
            if stamper:
                stamper.stop()
            if not listener.stop(_SECONDS_TO_FINISH):
                # A long audit need not be waited for: a write is committed whole or not at all.
                service.stop(1)
                os._exit(0)
        else:
            raise Error("The server stopped by itself. The lines above say why.")


def _stamper(path: Path, url: str | None, every: str | None, root: str | None) -> "Stamper | None":
    from ...server.core.stamping import Stamper
    from ...text.due_dates import read_delay

    if url is None:
        if (every, root) != (None, None):
            raise InvalidInput("--timestamp-every and --tsa-root need --timestamp-url. Add that.")
        return None
    now = datetime.now(UTC)
    seconds = (read_delay("timestamp-every", every or "1 hour", now) - now).total_seconds()
    if not 1 <= seconds <= _LONGEST_BETWEEN_STAMPS.total_seconds():
        raise InvalidInput("--timestamp-every must be from one second to 31 days.")
    return Stamper(path, url, seconds, root)


def _mode(access: "Access", mask: bool) -> str:
    rights = {"writes": access.allow_write, "erasure": access.allow_erase}
    allowed = " and ".join(name for name, is_allowed in rights.items() if is_allowed)
    return f"with {allowed}" if allowed else "masked" if mask else "read-only"


def _announce(invocation: Invocation, listener: "Listener", mode: str, *, is_chosen: bool) -> None:
    viewer, url = listener.viewer_url(), listener.public_url
    if invocation.as_json:
        addresses = {"viewer": viewer, "url": listener.url, "mcp": f"{url}/mcp"}
        terminal.say(terminal.as_json(addresses | {"token": None if is_chosen else listener.token}))
    else:
        terminal.say(f"Viewer  {viewer}\nAPI     {url}/openapi.json\nMCP     {url}/mcp")
        source = "TALLYBOOK_TOKEN" if is_chosen else "in the viewer's address"
        who = f"The token is {source}" if listener.token else "It takes only named tokens"
        behind = "" if url == listener.url else f" on {listener.url}"
        terminal.note(f"Serving {mode}{behind}. {who}. Ctrl-C stops.")
    sys.stdout.flush()
