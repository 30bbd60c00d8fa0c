"""`tallybook install-skill`."""

from pathlib import Path

import click

from ...ledger.base.errors import Conflict
from ..core.command import Invocation, command
from ..output import terminal

_SKILL = Path("tallybook", "SKILL.md")


@command()
@click.argument("folder", default=".agents/skills")
def run(invocation: Invocation, folder: str) -> None:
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
    if invocation.as_json:
        invocation.show({"path": str(path), "created": is_new})
    else:
        terminal.say(f"Installed {path}" if is_new else f"{path} is up to date.")


def _create(path: Path, content: bytes) -> bool:
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
