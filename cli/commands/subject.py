"""`tallybook subject`, and reading its saved result back for `erase --subject`."""

from typing import Any

import msgspec

from ...audit.evidence.inputs import read_text
from ...ledger.base.errors import InvalidInput, NotFound
from ...ledger.event import seq_of
from ...text.folding import Phrases
from ...text.spellings import spellings
from ..core.command import Invocation, command
from ..core.options import chosen_format, format_option
from ..output import terminal

_MOST_BYTES = 1 << 30


@command("subject", without=("limit", "offset"))
@format_option("text", "json", "html")
def subject(invocation: Invocation, arguments: dict[str, Any], format: str | None) -> int:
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


class _Record(msgspec.Struct):
    id: str


class _Item(msgspec.Struct):
    record: _Record
    concerns_others: bool


class SubjectFile(msgspec.Struct):
    """The parts of `subject --json` that an erasure needs."""

    user: str | None
    identifiers: list[str]
    ids: list[str]
    items: list[_Item]
    ledger_id: str
    events: int
    to_review: list[str] = []

    @staticmethod
    def read(source: str, invocation: Invocation, arguments: dict[str, Any]) -> "SubjectFile":
        if "ids" in arguments:
            raise InvalidInput("Give --subject or --ids, not both.")
        text = (
            terminal.read_stdin("--subject")
            if source == "-"
            else read_text(source, "subject file", _MOST_BYTES)
        )
        try:
            person = msgspec.json.decode(text, type=SubjectFile)
        except (ValueError, RecursionError) as cause:
            raise InvalidInput(
                f"{source} is not what `tallybook subject --json` prints ({cause})."
            ) from None
        if person.ledger_id != invocation.call("store_info").ledger_id:
            raise InvalidInput(f"{source} is from another ledger. Run `subject` on this one.")
        if not person.ids:
            raise NotFound(f"{source} lists no records, so there is nothing to erase.")
        if Phrases(spellings([person.user or "", *person.identifiers])).found_in(
            arguments.get("reason", "")
        ):
            raise InvalidInput(
                "`reason` names the person, and the reason is kept. Nothing was erased. "
                "Give a case reference instead, such as gdpr-17."
            )
        return person

    def caution(self, previewed: list[str]) -> str | None:
        shared = {item.record.id for item in self.items if item.concerns_others}
        going = [one for one in previewed if one in shared]
        return f"These also concern other people: {', '.join(going)}" if going else None

    def left_for_review(self) -> str | None:
        left = ", ".join(one for one in self.to_review if one not in self.ids)
        advice = "Read them, and `redact` or `erase` those that must not stay"
        return f"These are other people's, and are left. {advice}: {left}" if left else None

    def newer_ids(self, invocation: Invocation) -> list[str]:
        """The person's records that were written after the file was."""
        found = invocation.call("subject", user=self.user, identifiers=self.identifiers, limit=1)
        return [one for one in found.ids if seq_of(one) > self.events]
