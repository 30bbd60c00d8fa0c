"""Which records an erasure's selectors name."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import asdict

from ...ledger.base.errors import InvalidInput
from ...ledger.event import Event, encode_json
from ...ledger.kinds.base import DEFAULT_PROJECT, Control, Scoped
from ...ledger.scan import proved_bodies, require_intact, searched
from ...ledger.snapshot import Snapshot
from ...projections.state.holds import Terms
from ...projections.state.mentions import mentioning
from ...projections.tables.names import ScopeFilter
from ...text.folding import Phrases


class Selectors(Terms, frozen=True, kw_only=True):
    """The same as a hold's, so that whatever can be erased can be held."""

    def used(self) -> tuple[str, ...]:
        return tuple(name for name, value in asdict(self).items() if value is not None)


class Selected(msgspec.Struct, frozen=True):
    events: list[Event]
    already_erased: list[str]
    # Records that match every selector but the project.
    in_other_projects: int


def select(snapshot: Snapshot, selectors: Selectors, *, all_projects: bool = False) -> Selected:
    if not selectors.used():
        raise InvalidInput(
            "Say what to erase: give `ids`, `key`, `text`, `episode`, `user`, `agent`, `run` or "
            "`project`."
        )
    if all_projects and selectors.project is not None:
        raise InvalidInput("Give either `project` or `all_projects`, not both.")
    phrase = None if selectors.text is None else Phrases([selectors.text])
    if phrase is not None and not phrase:
        raise InvalidInput("`text` must hold at least one letter or digit.")
    already_erased = []
    if selectors.ids is not None:
        seqs = dict.fromkeys(_erasable(snapshot, one) for one in dict.fromkeys(selectors.ids))
        named = [*map(snapshot.event, seqs)]
        already_erased = [event.id for event in named if event.body is None]
        candidates = [
            one for one in named if one.body is not None and _matches(one, selectors, phrase)
        ]
    elif phrase is not None and set(selectors.used()) <= {"text", "project"}:
        require_intact(snapshot)
        candidates = list(mentioning(snapshot, phrase))
    else:
        candidates = [
            one for one in _by_names(snapshot, selectors) if _matches(one, selectors, phrase)
        ]
    # Reads by id ignore scope, and so does erasing by id.
    project = selectors.project or (None if all_projects or selectors.ids else DEFAULT_PROJECT)
    events = [
        event
        for event in candidates
        if project is None or not isinstance(event.body, Scoped) or event.body.project == project
    ]
    return Selected(events, already_erased, len(candidates) - len(events))


def user_of(event: Event) -> str | None:
    return event.body.user if isinstance(event.body, Scoped) else None


def _erasable(snapshot: Snapshot, record_id: str) -> int:
    """The record's seq, or its replacement's: after a redaction most of it is still there."""
    event = snapshot.by_id(record_id)
    if isinstance(event.body, Control):
        raise InvalidInput(
            f"{record_id} is a {event.header.kind} event, which holds no user text and cannot be "
            "erased. If it has a note, erase that."
        )
    return snapshot.controls.erasures.latest_form(event.seq)


def _by_names(snapshot: Snapshot, selectors: Selectors) -> list[Event]:
    """Matches in every project, unless the project is all that was asked for."""
    project = selectors.project if selectors.used() == ("project",) else None
    names = (selectors.user, selectors.agent, selectors.run, selectors.key, selectors.episode)
    # A stored body holds each of its names as JSON, except the default project.
    stored_names = [encode_json(name) for name in names if name is not None]
    if project not in (None, DEFAULT_PROJECT):
        stored_names.append(encode_json(project))

    def search(first: int) -> Iterator[int]:
        longest = max(stored_names, key=len, default=b"")
        for seq, stored in proved_bodies(snapshot, first):
            if longest in stored and all(name in stored for name in stored_names):
                yield seq

    events = map(snapshot.event, searched(snapshot, ("names", *stored_names), search))
    return [
        event
        for event in events
        if isinstance(event.body, Scoped) and project in (None, event.body.project)
    ]


def _matches(event: Event, selectors: Selectors, phrase: Phrases | None) -> bool:
    body = event.body
    if body is None or (phrase is not None and not phrase.found_in_any(body.user_text())):
        return False
    if not isinstance(body, Scoped):
        return set(selectors.used()) <= {"ids", "text", "project"}
    return (
        ScopeFilter(None, selectors.user, selectors.agent, selectors.run).admits(body)
        and selectors.key in (None, body.slot_key())
        and selectors.episode in (None, body.episode)
    )
