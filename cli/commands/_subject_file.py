"""A saved result of `subject`, as the selection of an erasure."""

from typing import Any

import msgspec

from ...audit.evidence.inputs import read_text
from ...ledger.base.errors import InvalidInput, NotFound
from ...ledger.event import seq_of
from ...memory.erasure.erase import Erasure
from ...text.folding import Phrases
from ..core.command import Invocation
from ..output import terminal

_MOST_BYTES = 1 << 30


class _Record(msgspec.Struct):
    id: str


class _Item(msgspec.Struct):
    record: _Record
    concerns_others: bool


class SubjectFile(msgspec.Struct):
    user: str | None
    identifiers: list[str]
    ids: list[str]
    items: list[_Item]
    ledger_id: str
    events: int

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
        if Phrases([person.user or "", *person.identifiers]).found_in(arguments.get("reason", "")):
            raise InvalidInput(
                "`reason` names the person, and the reason is kept. Nothing was erased. "
                "Give a case reference instead, such as gdpr-17."
            )
        return person

    def caution(self, preview: Erasure) -> str | None:
        shared = {item.record.id for item in self.items if item.concerns_others}
        going = [one.id for one in preview.items if one.id in shared]
        return f"These also concern other people: {', '.join(going)}" if going else None

    def newer_ids(self, invocation: Invocation) -> list[str]:
        """The person's records that were written after the file was."""
        found = invocation.call("subject", user=self.user, identifiers=self.identifiers, limit=1)
        return [one for one in found.ids if seq_of(one) > self.events]
