"""What the standing legal holds protect. Erasure and the audit both ask here."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache, partial

import apsw
import msgspec

from ...ledger.base.errors import tampered
from ...ledger.controls import Controls
from ...ledger.event import Event, Header
from ...ledger.kinds.base import DEPENDENT_LINKS, Scoped
from ...ledger.kinds.holds import HoldBody, ReleaseBody
from ...ledger.kinds.records import NoteBody
from ...ledger.scan import proved_links_to
from ...ledger.snapshot import Snapshot
from ...text.folding import Phrases
from ..tables import links
from ..tables.names import ScopeFilter

Load = Callable[[int], Event | None]
LinksTo = Callable[[Iterable[int]], list[tuple[int, str, int]]]

_RESTS_ON = DEPENDENT_LINKS | {"cites"}


class Terms(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Selectors, which combine with AND. A hold's also cover records that are written later."""

    ids: Sequence[str] | None = None
    key: str | None = None
    text: str | None = None
    episode: str | None = None
    project: str | None = None
    user: str | None = None
    agent: str | None = None
    run: str | None = None


class StandingHold:
    def __init__(self, event: Event, load: Load) -> None:
        self.event = event
        self.notes = [*event.header.linked("terms"), *event.header.linked("note")]
        note = load(self.notes[0])
        if note is None or not isinstance(note.body, NoteBody):
            raise tampered(f"The terms of the hold {event.id} are gone")
        self.terms = terms = msgspec.convert(note.body.details, Terms)
        self._ids = None if terms.ids is None else set(terms.ids)
        self._phrase = None if terms.text is None else Phrases([terms.text])
        self._scopes = ScopeFilter(terms.project, terms.user, terms.agent, terms.run)

    def matches(self, event: Event) -> bool:
        body, terms = event.body, self.terms
        if event.seq in self.notes:
            return True
        if body is None or (self._ids is not None and event.id not in self._ids):
            return False
        if self._phrase is not None and not self._phrase.found_in_any(body.user_text()):
            return False
        if not isinstance(body, Scoped):
            # A note has no scope, so only its id or its words can name it.
            is_named = terms.ids is not None or terms.text is not None
            return is_named and terms == Terms(
                ids=terms.ids, text=terms.text, project=terms.project
            )
        return (
            self._scopes.admits(body)
            and terms.key in (None, body.slot_key())
            and terms.episode in (None, body.episode)
        )


def place_of(header: Header, selectors: Container[str]) -> tuple[int | None, ...]:
    """A hold with these selectors covers all the records in one place, or none of them."""
    if "ids" in selectors or "text" in selectors or header.scope is None:
        return (header.seq,)
    slot = header.slot if "key" in selectors else None
    return header.scope, slot, header.episode if "episode" in selectors else None


def releases(controls: Controls) -> dict[int, Event]:
    """The seq of each released hold, with its release."""
    return {
        seq: event
        for event, _ in controls.of_kind(ReleaseBody)
        for seq in event.header.linked("releases")
    }


def standing(controls: Controls) -> list[Event]:
    released = releases(controls)
    return [event for event, _ in controls.of_kind(HoldBody) if event.seq not in released]


def held_among(
    db: apsw.Connection, controls: Controls, load: Load, seqs: Iterable[int]
) -> dict[int, str]:
    """Those of the records that a hold protects, each with the id of the oldest such hold.

    A hold protects what it matches, all that those records rest on, and the events about them.
    This trusts the `links` table of `db`, so it is for the audit's own replay.
    """

    def links_to(targets: Iterable[int]) -> list[tuple[int, str, int]]:
        return links.incoming(db, controls.erasures.with_originals(targets))

    return _held(links_to, controls, load, seqs)


def held_in(snapshot: Snapshot, seqs: Iterable[int]) -> dict[int, str]:
    """As `held_among`, from proved events alone. Whatever erases must ask this."""
    return _held(partial(proved_links_to, snapshot), snapshot.controls, snapshot.event, seqs)


def _held(links_to: LinksTo, controls: Controls, load: Load, seqs: Iterable[int]) -> dict[int, str]:
    holds = [StandingHold(event, load) for event in standing(controls)]
    if not holds:
        return {}
    wanted = set(seqs)
    region = _able_to_protect(links_to, cache(load), wanted)
    protects: dict[int, list[int]] = {}
    for event in region.values():
        for link_type, seq in _supports(event):
            protects.setdefault(event.seq, []).append(controls.erasures.latest_form(seq))
            if link_type == "about":
                protects.setdefault(seq, []).append(event.seq)
    held: dict[int, str] = {}
    for hold in holds:
        pending = [seq for seq, event in region.items() if hold.matches(event)]
        while pending:
            if (seq := pending.pop()) in region and seq not in held:
                held[seq] = hold.event.id
                pending += protects.get(seq, ())
    return {seq: held[seq] for seq in sorted(wanted & held.keys())}


def _supports(event: Event) -> Iterator[tuple[str, int]]:
    for link_type, targets in event.header.all_links().items():
        if link_type in _RESTS_ON:
            yield from ((link_type, seq) for seq in targets)


def _able_to_protect(links_to: LinksTo, load: Load, seqs: set[int]) -> dict[int, Event]:
    """The records, and every surviving one whose protection would reach them."""
    region: dict[int, Event] = {}
    while seqs:
        found = [event for event in map(load, seqs) if event and event.body is not None]
        region.update((event.seq, event) for event in found)
        incoming = links_to(event.seq for event in found)
        seqs = {seq for _, link_type, seq in incoming if link_type in _RESTS_ON}
        seqs.update(seq for event in found for seq in event.header.linked("about"))
        seqs -= region.keys()
    return region
