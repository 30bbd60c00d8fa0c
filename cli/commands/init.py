"""`tallybook init`."""

from pathlib import Path

from ...book import Book
from ...opening import is_missing
from ..core.command import Invocation, command
from ..core.folders import hazard_of
from ..core.location import FOLDER_LEDGER, locate
from ..output import terminal


@command()
def run(invocation: Invocation) -> None:
    """Make a git-ignored ledger for this folder, or one at --db.

    Commands run in this folder or below it then use it. An existing ledger is left as it is.
    """
    path = locate(str(Path.cwd() / FOLDER_LEDGER) if invocation.db is None else invocation.db).path
    created = is_missing(path)
    Book(path, read_only=not created).close()
    ignore = path.with_name(".gitignore")
    if path.parent.name == FOLDER_LEDGER.parent.name and not ignore.exists():
        ignore.write_text("*\n", encoding="utf-8")
    if invocation.as_json:
        invocation.show({"path": str(path), "created": created})
    else:
        terminal.say(f"Created {path}" if created else f"There is already a ledger at {path}")
    if invocation.path != path:
        terminal.note(
            f"Warning: {invocation.location.chosen_by} names {invocation.path}, which commands "
            "will use instead. Unset it to use this one."
        )
    if hazard := hazard_of(path):
        terminal.note(f"Warning: {hazard}")
