"""`tallybook subject`."""

from typing import Any

from ...ledger.base.errors import InvalidInput
from ..core.command import Invocation, command
from ..output import terminal
from ._formats import chosen_format, format_option


@command("subject", section="Audit", without=("limit", "offset"))
@format_option("text", "json", "html")
def run(invocation: Invocation, arguments: dict[str, Any], format: str | None) -> int:
    """Find all that is held on one person, in every field of every project, with its history.

    `--identifiers -` reads them from stdin, one a line. Save the JSON and give it to
    `tallybook erase --subject FILE`. The HTML is one page to read or print.
    """
    format = chosen_format(invocation, format)
    if "-" in (given := arguments.get("identifiers", [])):
        lines = terminal.read_stdin("--identifiers").splitlines()
        arguments["identifiers"] = [one for one in given + lines if one.strip() and one != "-"]
        if not any(map(str.strip, lines)):
            raise InvalidInput("--identifiers got only blank lines from stdin.")
    found = invocation.call("subject", **arguments, limit=None)
    if format == "html":
        terminal.say(found.render())
        return 0
    invocation.as_json = format == "json"
    return invocation.show(found)
