"""`tallybook connect`."""

from pathlib import Path

import click

from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import DEFAULT_PROJECT
from ..connecting.clients import CLIENTS
from ..connecting.commands import Target
from ..core.command import Invocation, command
from ..core.options import project_name
from ..output import terminal
from .mcp_config import default_project, note_project


@command()
@click.argument("client", type=click.Choice(list(CLIENTS), case_sensitive=False))
@click.option("--project", callback=project_name, help="Default: as for mcp-config.")
@click.option("--user", help="Keep the agent to this user's records.")
@click.option("--global", "everywhere", is_flag=True, help="For every folder, not only this one.")
@click.option("--remove", is_flag=True, help="Take Tallybook out again. The ledger stays.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def connect(
    invocation: Invocation,
    client: str,
    project: str | None,
    user: str | None,
    everywhere: bool,
    remove: bool,
    dry_run: bool,
    yes: bool,
) -> int:
    """Give a coding agent this ledger as its memory: the server, the hooks and the skill.

    It shows what it will change in the client's own files, and asks. All else in them stays,
    comments too. `tallybook doctor` then tries the connection.
    """
    from ..connecting.changes import make_all
    from ..connecting.plan import Plan

    chosen = CLIENTS[client]
    everywhere = everywhere or not chosen.in_folder
    project = project or (DEFAULT_PROJECT if everywhere else default_project(invocation))
    if not everywhere and Path.cwd() == Path.home().resolve():
        raise InvalidInput("This is your home folder. Go to a project's, or pass --global.")
    plan = Plan(chosen, chosen.files(None if everywhere else Path.cwd()))
    if remove:
        plan.remove()
    else:
        plan.connect(Target(invocation.path, project, user))
    changes = plan.changes
    shown = [
        # A skill is long, and the same for everyone.
        {
            "path": str(one.path),
            "action": one.action,
            "diff": one.diff() * (one.path.suffix != ".md"),
        }
        for one in changes
    ]
    # With --json, stdout is kept for the result.
    say = terminal.note if invocation.as_json else terminal.say
    for one in () if invocation.as_json and (yes or dry_run) else shown:
        say(f"{one['action'].capitalize()} {one['path']}\n{one['diff']}".rstrip() + "\n")
    for note in plan.notes:
        terminal.note(note)
    applied = bool(changes) and not dry_run and (yes or terminal.confirm("Make these changes?"))
    if applied:
        make_all(changes)
        said = "Removed. The ledger is as it was." if remove else f"Connected. {chosen.next_step}"
    elif changes:
        said = "Nothing was changed."
    else:
        said = f"{client} is {'not' if remove else 'already'} connected here."
    invocation.show({"changes": shown, "applied": applied}, said)
    if applied and not remove and not invocation.as_json:
        terminal.note(f"Its memory is {invocation.path}. `tallybook doctor` tries the connection.")
        note_project(project)
        if not everywhere:
            terminal.note("These files name this computer's paths, so keep them out of commits.")
    return int(bool(changes) and not (applied or dry_run))
