"""Commands that destroy. Each shows a preview, asks, and then does only what it showed."""

from typing import Any

import click

from ...audit.reports.wording import counted
from ...memory.erasure.erase import Erasure
from .. import views
from ..core.command import Invocation, command
from ..output import terminal

_yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


@command("erase")
@click.option(
    "--subject", metavar="FILE", help="The records that `tallybook subject --json` listed."
)
@_yes_option
def erase(invocation: Invocation, arguments: dict[str, Any], subject: str | None, yes: bool) -> int:
    """Destroy records for good, with what was drawn from them. Selectors combine with AND.

    It shows what would go and asks first. The exit status is 1 if you decline, if the erasure is
    unfinished, or if matching records are outstanding. For something that is merely no longer
    true, use `retract`.
    """
    person = None
    if subject is not None:
        from .subject import SubjectFile

        person = SubjectFile.read(subject, invocation, arguments)
        arguments |= {"ids": person.ids, "cascade": False}
    asks = not (yes or arguments.get("dry_run"))
    if asks or person:
        preview = invocation.call("erase", **arguments | {"dry_run": True})
        caution = person.caution(_ids_in(preview)) if person else None
        if person and (left := person.left_for_review()):
            terminal.note(left)
        if asks and not _is_agreed(preview, caution):
            return 1
        arguments["previewed"] = _ids_in(preview)
    if person:
        # Records newer than the file were not previewed, so they are not erased. Selecting them
        # makes the result and the receipt list them as outstanding.
        arguments["ids"] = person.ids + person.newer_ids(invocation)
    return invocation.show(invocation.call("erase", **arguments))


@command("redact")
@_yes_option
def redact(invocation: Invocation, arguments: dict[str, Any], yes: bool) -> int:
    """Take some words out of one record for good, and keep the rest of it.

    It shows what the record would say and asks first. The exit status is 1 if you decline, if the
    record is under a legal hold, or if the erasure is unfinished.
    """
    if not (yes or arguments.get("dry_run")):
        preview = invocation.call("redact", **arguments, dry_run=True)
        if preview.total:
            terminal.note(views.render(preview))
            if not terminal.confirm("Remove those words for good?"):
                terminal.note("Nothing was changed.")
                return 1
    return invocation.show(invocation.call("redact", **arguments))


@command("apply_retention", without=("previewed",))
@_yes_option
def apply_retention(invocation: Invocation, arguments: dict[str, Any], yes: bool) -> int:
    """Erase the records that are older than their retention rule allows.

    It shows what would go and asks first. Records under a legal hold stay. The exit status is 1 if
    you decline or the erasure is unfinished.
    """
    if not (yes or arguments.get("dry_run")):
        preview = invocation.call("apply_retention", **arguments, dry_run=True)
        if not _is_agreed(preview):
            return 1
        arguments["previewed"] = _ids_in(preview)
    erasure = invocation.call("apply_retention", **arguments)
    invocation.show(erasure)
    # Records kept by a legal hold are expected here, and must not fail a scheduled run.
    return int(erasure.status == "unfinished")


@command("erasure_list")
def erasure_list(invocation: Invocation, arguments: dict[str, Any]) -> None:
    made = invocation.call("erasure_list", **arguments)
    invocation.show(made, made.text.removesuffix("\n"))


@command("restore")
@_yes_option
def restore(invocation: Invocation, arguments: dict[str, Any], yes: bool) -> int:
    """Replace the ledger with a backup, and erase again all that was erased since.

    It verifies the backup, shows how many events it would drop, and asks. The ledger is untouched
    if anything fails. The exit status is 1 if you decline or an erasure is left unfinished.
    """
    from ...memory.backups.restore import restore_to

    if not (yes or arguments.get("dry_run")):
        terminal.note(views.render(restore_to(invocation.path, **arguments, dry_run=True)))
        if not terminal.confirm(f"Replace {invocation.path} with this backup?"):
            terminal.note("Nothing was restored.")
            return 1
    return invocation.show(restore_to(invocation.path, **arguments))


def _is_agreed(preview: Erasure, caution: str | None = None) -> bool:
    if not preview.total:
        return True
    terminal.note(views.render(preview))
    if caution:
        terminal.note(caution)
    if terminal.confirm(f"Erase {counted(preview.total, 'record')} for good?"):
        return True
    terminal.note("Nothing was erased.")
    return False


def _ids_in(preview: Erasure) -> list[str]:
    return [one.id for one in preview.items]
