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

_SKILL = Path("tallybook", "SKILL.md")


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
def install_skill(invocation: Invocation, folder: str) -> None:
    """Install the Agent Skills file that teaches an agent to use Tallybook.

    It goes to FOLDER/tallybook/SKILL.md. FOLDER is .agents/skills unless you name the one that your
    agent reads, such as .claude/skills. A file that differs is never overwritten.
    """
    skill = (Path(__file__).parents[1] / "static" / "skills" / _SKILL).read_bytes()
    path = Path(folder).expanduser().absolute() / _SKILL
    path.parent.mkdir(parents=True, exist_ok=True)
    is_new = _create(path, skill)
    # Git may have changed the line ends.
    if not is_new and path.read_bytes().splitlines() != skill.splitlines():
        raise Conflict(
            f"{path} differs from this version's skill, and was left as it is. To replace it, "
            "move it away and run this again."
        )
    said = f"Installed {path}" if is_new else f"{path} is up to date."
    invocation.show({"path": str(path), "created": is_new}, said)


def _create(path: Path, content: bytes) -> bool:
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
