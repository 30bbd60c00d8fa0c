"""Commands that prepare a folder."""

from pathlib import Path

import click

from ...book import Book
from ...ledger.base.errors import Conflict
from ...opening import is_missing
from ..core.command import Invocation, command
from ..core.folders import hazard_of
from ..core.location import FOLDER_LEDGER, locate
from ..output import terminal


@command()
def init(invocation: Invocation) -> None:
    """Make a git-ignored ledger for this folder, or one at --db.

    Commands run in this folder or below it then use it. An existing ledger is left as it is.
    """
    path = locate(str(Path.cwd() / FOLDER_LEDGER) if invocation.db is None else invocation.db).path
    created = is_missing(path)
    Book(path, read_only=not created).close()
    ignore = path.with_name(".gitignore")
    if path.parent.name == FOLDER_LEDGER.parent.name and not ignore.exists():
        ignore.write_text("*\n", encoding="utf-8")
    said = f"Created {path}" if created else f"There is already a ledger at {path}"
    invocation.show({"path": str(path), "created": created}, said)
    if invocation.path != path:
        terminal.note(
            f"Warning: {invocation.location.chosen_by} names {invocation.path}, which commands "
            "will use instead. Unset it to use this one."
        )
    if hazard := hazard_of(path):
        terminal.note(f"Warning: {hazard}")


@command()
@click.argument("folder", default=".agents/skills")
@click.option(
    "--tools",
    type=click.Choice(["compact", "workflow", "all"]),
    default="compact",
    help="The server's --tools, since the skill names only what is listed. Default: compact.",
)
def install_skill(invocation: Invocation, folder: str, tools: str) -> None:
    """Install the Agent Skills file that teaches an agent to use Tallybook.

    It goes to FOLDER/tallybook/SKILL.md. FOLDER is .agents/skills unless you name the one that your
    agent reads, such as .claude/skills. A file that was edited is never overwritten.
    """
    from ..connecting import skill
    from ..connecting.changes import Change, make_all

    change = Change(path := Path(folder).expanduser().absolute() / skill.FILE)
    if change.text is not None and not skill.is_unedited(change.text):
        raise Conflict(
            f"{path} differs from this version's skill, and was left as it is. To replace it, "
            "move it away and run this again."
        )
    change.text = skill.text_for(skill.listed_tools(tools))
    make_all([change] * change.is_needed)
    said = f"Installed {path}" if change.is_needed else f"{path} is up to date."
    invocation.show({"path": str(path), "created": change.old_text is None}, said)
