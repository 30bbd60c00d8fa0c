"""What the erasing commands share: the preview, the question, then only what was previewed."""

import click

from ...audit.reports.wording import counted
from ...memory.erasure.erase import Erasure
from .. import views
from ..output import terminal

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


def is_agreed(preview: Erasure, caution: str | None = None) -> bool:
    if not preview.total:
        return True
    terminal.note(views.render(preview))
    if caution:
        terminal.note(caution)
    if terminal.confirm(f"Erase {counted(preview.total, 'record')} for good?"):
        return True
    terminal.note("Nothing was erased.")
    return False


def ids_in(preview: Erasure) -> list[str]:
    return [one.id for one in preview.items]
