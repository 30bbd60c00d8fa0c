"""What `serve` was asked to show: a ledger, or other programs' memories in place."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...exchange.reading import databases
from ...ledger.base.errors import InvalidInput
from ...ledger.sqlite import file
from ...opening import is_missing
from ...server.core.access import Access
from ...server.core.masked_service import MaskedService
from ...server.core.masks import Masks
from ...server.core.service import Service
from ...server.http.listener import Listener
from ...server.sources.service import SourceService
from ...server.sources.settings import Place, Settings
from ...server.viewer import window
from ...server.viewer.browser import open_browser
from ..output import terminal
from .command import Invocation


def chosen_for_window(invocation: Invocation, settings: Settings, *, asks_again: bool) -> list[str]:
    """For a window that was given no path. Nothing means the usual ledger."""
    if not asks_again:
        if settings.sources or invocation.location.chosen_by != "default":
            return []
        if paths := window.remembered():
            return paths
    return [window.ask_which()]


def show_in_window(listener: Listener, paths: Sequence[str]) -> None:
    """Closing the window is as Ctrl-C. If none opens, the usual browser does, and this returns."""
    if paths:
        window.remember(paths)
    with window.opened_window(listener.viewer_url()) as process:
        if process and process.wait() == 0:
            raise KeyboardInterrupt
    terminal.note("No window opened: that needs a desktop and Chrome, Chromium, Edge or Brave.")
    open_browser(listener.viewer_url())


def service_for(
    invocation: Invocation,
    paths: Sequence[str],
    mapping: str | None,
    settings: Settings,
    access: Access,
    project: str,
    *,
    mask: bool,
) -> Service:
    if mapping is not None and len(paths) != 1:
        raise InvalidInput("--mapping describes one database: `tallybook serve DB --mapping FILE`.")
    places = [*(Place(path=one, mapping=mapping) for one in paths), *settings.places()]
    mask = mask or bool(settings.mask_patterns)
    if places and invocation.db is not None:
        raise InvalidInput("Give --db for a ledger, or paths to view in place, but not both.")
    ledgers = [one.path for one in places if _is_ledger(file.resolve(one.path))]
    if ledgers and len(places) > 1:
        raise InvalidInput(
            f"{ledgers[0]} is a ledger, which is audited, so it is served by itself. "
            "`tallybook import` brings other memories into it."
        )
    if places and not ledgers:
        return SourceService(places, access, Masks(settings.mask_patterns) if mask else None)
    if ledgers:
        invocation = Invocation(ledgers[0], invocation.as_json)
    if not is_missing(invocation.path):
        invocation.open().close()
    elif not access.allow_write:
        raise file.no_ledger(invocation.path)
    if mask:
        return MaskedService(invocation.path, access, project, settings.mask_patterns)
    return Service(invocation.path, access, project)


def _is_ledger(path: Path) -> bool:
    """Reading a file as a source says what is wrong with it."""
    with suppress(OSError, InvalidInput):
        if databases.is_database(path):
            with databases.opened(path) as db:
                return bool(db.pragma("application_id") == file.APPLICATION_ID)
    return False
