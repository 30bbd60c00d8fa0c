"""`tallybook erase`: the preview, the question, and then only what was previewed."""

from typing import Any

import click

from ..core.command import Invocation, command
from ._erasing import ids_in, is_agreed, yes_option


@command("erase")
@click.option(
    "--subject", metavar="FILE", help="The records that `tallybook subject --json` listed."
)
@yes_option
def run(invocation: Invocation, arguments: dict[str, Any], subject: str | None, yes: bool) -> int:
    """Destroy records for good, with what was drawn from them. Selectors combine with AND.

    It shows what would go and asks first. The exit status is 1 if you decline, if the erasure is
    unfinished, or if matching records are outstanding. For something that is merely no longer
    true, use `retract`.
    """
    person = None
    if subject is not None:
        from ._subject_file import SubjectFile

        person = SubjectFile.read(subject, invocation, arguments)
        arguments["ids"] = person.ids
    asks = not (yes or arguments.get("dry_run"))
    if asks or person:
        preview = invocation.call("erase", **arguments | {"dry_run": True})
        caution = person.caution(preview) if person else None
        if asks and not is_agreed(preview, caution):
            return 1
        arguments["previewed"] = ids_in(preview)
    if person:
        # Selected and not previewed, so that the result and the receipt show them as outstanding.
        arguments["ids"] = person.ids + person.newer_ids(invocation)
    return invocation.show(invocation.call("erase", **arguments))
