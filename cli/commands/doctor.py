"""`tallybook doctor`."""

import os
import platform
from pathlib import Path
from typing import Any

from ...ledger.base import clock
from ...ledger.base.errors import Error, IntegrityError, NotFound
from ...ledger.base.version import VERSION
from ...ledger.home import home_folder
from ...ledger.sqlite.file import sqlite_version
from ...memory.history.inventory import StoreInfo
from ..core.command import Invocation, command
from ..core.folders import hazard_of


@command()
def doctor(invocation: Invocation) -> int:
    """Show the ledger in use and its last write, and warn of an unsafe set-up.

    It also starts the server and the hooks of each connected client, as the client would.
    It changes nothing, and does not audit the ledger; `verify` does. Warnings leave the exit
    status 0.
    """
    import msgspec

    from ..connecting.trial import try_all

    path, home = invocation.path, home_folder()
    found: dict[str, Any] = {
        "path": str(path),
        "chosen_by": invocation.location.chosen_by,
        "exists": os.path.exists(path),
        "events": None,
        "last_write_at": None,
        "size_bytes": None,
        "home": str(home),
        "versions": {
            "tallybook": VERSION,
            "python": platform.python_version(),
            "sqlite": sqlite_version(),
        },
    }
    warnings, status = [hazard_of(path), *_home_warnings(path, home)], 0
    try:
        info = invocation.call("store_info")
    except Error as cause:
        warnings.append(str(cause))
        status = 0 if isinstance(cause, NotFound) else 1 if isinstance(cause, IntegrityError) else 2
    else:
        found.update(
            events=info.events, last_write_at=info.last_write_at, size_bytes=info.size_bytes
        )
        warnings += _ledger_warnings(path, info)
    connections = [*try_all()]
    found["connections"] = msgspec.to_builtins(connections)
    warnings += [
        f"{one.client}: {one.problem} `tallybook connect {one.client}` sets it up again."
        for one in connections
        if one.problem
    ]
    invocation.show(found | {"warnings": [one for one in warnings if one]})
    return status


def _home_warnings(path: Path, home: Path) -> list[str]:
    warnings = []
    nearest = next(one for one in (home, *home.parents) if os.path.exists(one))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        warnings.append(f"{home} cannot be written. Set TALLYBOOK_HOME to a folder that can.")
    if home == path.parent or path.parent in home.parents[:1]:
        warnings.append(
            "The keys and the witness are beside the ledger, so whoever can edit or copy that "
            "folder has them too. Keep TALLYBOOK_HOME elsewhere."
        )
    return warnings


def _ledger_warnings(path: Path, info: StoreInfo) -> list[str]:
    warnings = []
    if not info.anchored:
        warnings.append(
            "This home has not witnessed the ledger at this path, so it cannot tell a rollback. "
            "The first write anchors it."
        )
    if clock.from_datetime(info.last_write_at) > clock.now() + clock.DRIFT:
        warnings.append(
            f"Events are dated in the future, up to {info.last_write_at:%Y-%m-%d %H:%M} UTC. "
            "This clock is slow, or a writer's was fast. Reads and retention go by this clock."
        )
    if info.unfinished_erasures:
        warnings.append("An erasure is unfinished. Close other readers; the next write ends it.")
    if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        warnings.append("The ledger or its folder cannot be written, so only reading will work.")
    if os.name == "posix" and path.stat().st_mode & 0o077:
        warnings.append("Other users have access to the ledger's file. `chmod 600` it.")
    return warnings
