"""The `redact` operation."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from msgspec.structs import asdict, replace

from ...ledger.base.errors import Conflict, InvalidInput, NotFound
from ...ledger.event import Event, encode_json, seq_of
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.records import NoteBody
from ...ledger.snapshot import Snapshot
from ...ledger.store import Store
from ...ledger.transaction import Transaction
from ...text.folding import Phrases, squash
from ...text.spellings import spellings
from ..core.arguments import Actor, Name, RecordId, Text, doc
from ..core.operation import operation
from ..core.writing import refuse_in_batch, surviving
from .destruction import destroy
from .lineage import Lineage, trace_dependents
from .plan import Plan, plan
from .procedure import CaseReference, DryRun, Erasure, concluded, preview_of
from .replacement import NOT_CARRIED, blanked_body, record_again
from .todo_parts import TodoParts


class Redaction(Erasure, frozen=True, kw_only=True):
    """`text` is what the record now says. `replacements` maps each erased id to its new one.

    `mentions` are replacements that still hold the words, as in their user's or episode's name.
    """

    text: str
    replacement_id: str | None = None
    replacements: dict[str, str] = {}


@operation("destroy")
def redact(
    store: Store,
    *,
    id: RecordId,
    text: Annotated[Text, doc("The words to remove, in any field and any spelling.")],
    also: Annotated[Sequence[Name], doc("More names or addresses to remove.")] = (),
    reason: CaseReference = None,
    actor: Actor = None,
    dry_run: DryRun = False,
) -> Redaction:
    """Take some words out of one record for good, and keep the rest of it.

    Call it when a record must stay but a name or an address in it must not. The record is erased,
    and a replacement takes its time, scope and place. What cited it leads to the replacement.
    """
    if not all(map(squash, (text, *also))):
        raise InvalidInput("`text`, and each of `also`, must hold at least one letter or digit.")
    phrases, note = Phrases(spellings([text, *also])), NoteBody(actor=actor, reason=reason)
    if phrases.found_in_any(note.user_text()):
        raise InvalidInput(
            "`reason` or `actor` holds the words that are being removed, and both are kept. "
            "Nothing was changed. Give a case reference and a role, such as gdpr-17 and dpo."
        )
    refuse_in_batch(store, "redact")
    if dry_run:
        with store.read() as snapshot:
            return _prepare(snapshot, id, phrases)[1]
    with store.write() as transaction:
        planned, preview = _prepare(transaction, id, phrases)
        if not preview.total:
            return replace(preview, status="blocked")
        erasure, done = _replace(transaction, planned.lineage, phrases, note, preview)
    return concluded(store, erasure, replace(done, replacement_id=done.replacements.get(id)))


def _prepare(snapshot: Snapshot, record_id: str, phrases: Phrases) -> tuple[Plan, Redaction]:
    latest = snapshot.controls.erasures.latest_form(snapshot.by_id(record_id).seq)
    if latest != seq_of(record_id):
        raise Conflict(f"{record_id} was redacted before. Redact {snapshot.header(latest).id}.")
    if snapshot.by_id(record_id).body is None:
        raise Conflict(f"{record_id} was erased, so nothing is left to redact.")
    event, body = surviving(snapshot, record_id, Scoped)
    if isinstance(body, NOT_CARRIED):
        raise InvalidInput(f"{record_id} vouches for a record as it was written. Erase it instead.")
    if not phrases.found_in_any(body.user_text()):
        raise NotFound(f"{record_id} does not hold those whole words. Check the spelling.")
    if not _changes(event, phrases):
        raise InvalidInput(
            f"{record_id} holds those words only in its scope, episode or role, which a "
            "replacement keeps. Erase it instead."
        )
    # Each version of a to-do repeats its text.
    versions = [one for one in TodoParts(snapshot).versions([event]) if _changes(one, phrases)]
    planned = plan(snapshot, [event, *versions], trace_dependents, None)
    if planned.outstanding:
        planned = Plan(Lineage({}, {}), planned.outstanding)
    preview = replace(preview_of(snapshot, planned), still_citing=[])
    return planned, Redaction(
        **asdict(preview), text=blanked_body(event, body, phrases).display_text()
    )


def _changes(event: Event, phrases: Phrases) -> bool:
    body = event.body
    return isinstance(body, Scoped) and encode_json(
        blanked_body(event, body, phrases)
    ) != encode_json(body)


def _replace(
    transaction: Transaction, lineage: Lineage, phrases: Phrases, note: NoteBody, preview: Redaction
) -> tuple[Event, Redaction]:
    made = record_again(transaction, lineage.in_order(), partial(blanked_body, phrases=phrases))
    warned_of = transaction.controls.erasures.mentioned
    mentions = [
        new
        for seq, new in made.items()
        if (new.body and phrases.found_in_any(new.body.user_text()))
        # Redacting answers an earlier erasure's warning for the record that was looked at only.
        or (seq in warned_of and lineage.causes[seq] != "selected")
    ]
    erasure = destroy(
        transaction,
        lineage.in_order(),
        selectors=("redaction",),
        note=note,
        mentions=[one.seq for one in mentions],
        replacements={seq: new.seq for seq, new in made.items()},
    )
    replacements = {lineage.events[seq].id: new.id for seq, new in made.items()}
    return erasure, replace(preview, replacements=replacements, mentions=[m.id for m in mentions])
