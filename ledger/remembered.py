"""What must outlive a ledger's file, so that a restore undoes no erasure and no ruling."""

from collections.abc import Callable, Iterable

import msgspec

from .controls import Controls
from .event import Event, encode_json
from .kinds import BODIES
from .kinds.backups import BackupBody, RestoreBody
from .kinds.base import Body, Lasting, Original
from .kinds.control import AdoptionBody, ErasureBody, KeyBody
from .kinds.exports import ExportBody
from .kinds.imports import ImportBody
from .kinds.records import NoteBody

Read = Callable[[int], Event | None]
Span = tuple[int, int]

NOTE_LINKS = ("terms", "note")
# These say where copies are. A restore goes on listing them, but does not record them again.
COPY_BODIES = (BackupBody, ExportBody, ImportBody, RestoreBody)


class ErasedOrigin(msgspec.Struct, frozen=True, array_like=True):
    """As much of an erased record's header as lets a retry or a second import answer "erased"."""

    origin: str
    kind: str
    valid_from: int | None
    valid_to: int | None


class Mention(msgspec.Struct, frozen=True, array_like=True):
    """A record that held an erased value. `of` is the seq of that erasure's oldest target."""

    seq: int
    hash: bytes
    of: int


class KeyChange(msgspec.Struct, frozen=True, array_like=True):
    key: str
    endorsed_by: str
    retires_endorser: bool


class Target(msgspec.Struct, frozen=True, array_like=True):
    """What an erased record's header says of it."""

    id: str
    kind: str
    recorded_at: int
    origin: str | None


class Act(msgspec.Struct, frozen=True, omit_defaults=True):
    """A lasting event, an erasure or a copy, in a form that fits any history of its ledger."""

    original: Original
    recorded_at: int
    seq: int
    kind: str
    stored: str
    origin: str | None = None
    # The original ids of the lasting events that it links to.
    links: dict[str, list[str]] = {}
    notes: list[str] = []
    targets: list[Target] = []
    # For an erasure: the times whose events a restore had dropped, so that it could not see them.
    blind_spans: list[Span] = []

    @property
    def id(self) -> str:
        return self.original.id

    @property
    def body(self) -> Body | None:
        """None for a kind of a later version."""
        kind = BODIES.get(self.kind)
        return None if kind is None else msgspec.json.decode(self.stored, type=kind)

    def was_blind_to(self, recorded_at: int) -> bool:
        return any(after < recorded_at < before for after, before in self.blind_spans)


class KeptNote(msgspec.Struct, frozen=True):
    """The note that an act links to, in one history. `body` is None once it was erased."""

    act: str
    link: str
    hash: bytes
    body: NoteBody | None


class Remembered(msgspec.Struct, frozen=True):
    """Only `notes` hold user text. `erased` is the (seq, hash) of each erased event."""

    erased: list[tuple[int, bytes]] = []
    origins: list[ErasedOrigin] = []
    key_changes: list[KeyChange] = []
    mentions: list[Mention] = []
    acts: list[Act] = []
    notes: list[KeptNote] = []

    def __bool__(self) -> bool:
        return bool(self.erased or self.origins or self.key_changes or self.acts)

    def __or__(self, other: "Remembered") -> "Remembered":
        # An act as first recorded says more than one that was carried, and it is the older.
        acts: dict[str, Act] = {}
        for act in sorted([*self.acts, *other.acts], key=lambda one: (one.recorded_at, one.seq)):
            acts.setdefault(act.id, act)
        return Remembered(
            sorted({*self.erased, *other.erased}),
            list(dict.fromkeys([*self.origins, *other.origins])),
            list(dict.fromkeys([*self.key_changes, *other.key_changes])),
            list(dict.fromkeys([*self.mentions, *other.mentions])),
            list(acts.values()),
            [*self.notes, *other.notes],
        )

    def note_bodies(self) -> dict[tuple[str, str], NoteBody | None]:
        """By act and link. A note that was erased from any history is None."""
        erased = {digest for _, digest in self.erased}
        bodies: dict[tuple[str, str], NoteBody | None] = {}
        for note in self.notes:
            if note.body is None or note.hash in erased:
                bodies[note.act, note.link] = None
            else:
                bodies.setdefault((note.act, note.link), note.body)
        return bodies


def original_of(event: Event) -> Original:
    carried_from = event.body.carried_from if isinstance(event.body, Lasting) else None
    return carried_from or Original(event.id, event.header.written_at)


def remembered_of(events: Iterable[Event], read: Read, controls: Controls) -> Remembered:
    """Of some of the control events. `read` gives None for an event that damage hides."""
    found = Remembered()
    dropped = dropped_spans(controls, read)
    for control in events:
        if isinstance(body := control.body, KeyBody) and body.endorsed_by:
            found.key_changes.append(KeyChange(body.key, body.endorsed_by, body.retires_endorser))
        seqs = control.header.linked("erases")
        targets = list(filter(None, map(read, seqs)))
        for event in targets:
            header = event.header
            found.erased.append((header.seq, event.hash))
            if header.origin is not None:
                found.origins.append(
                    ErasedOrigin(header.origin, header.kind, header.valid_from, header.valid_to)
                )
        oldest = min(seqs, default=0)
        for event in filter(None, map(read, control.header.linked("mentions"))):
            found.mentions.append(Mention(event.seq, event.hash, oldest))
        if isinstance(body, (Lasting, *COPY_BODIES)):
            found.acts.append(act := _act(control, read, targets, dropped))
            for link in act.notes:
                if note := read(control.header.linked(link)[0]):
                    text = note.body if isinstance(note.body, NoteBody) else None
                    found.notes.append(KeptNote(act.id, link, note.hash, text))
    return found


def dropped_spans(controls: Controls, read: Read) -> list[Span]:
    """Commit times rise across a restore, so what it dropped lies between two times."""
    ends = [(body.backup_size, event) for event, body in controls.of_kind(RestoreBody)]
    ends += [
        (min([event.seq, *event.header.linked("note")]) - 1, event)
        for event, body in controls.of_kind(AdoptionBody)
        if body.abandoned
    ]
    return [
        (last.header.recorded_at if (last := read(seq)) else 0, event.header.recorded_at)
        for seq, event in ends
    ]


def _act(event: Event, read: Read, targets: list[Event], dropped: list[Span]) -> Act:
    header, linked = event.header, event.header.all_links()
    is_erasure = isinstance(event.body, ErasureBody)
    follows_links = isinstance(event.body, Lasting) and not is_erasure
    return Act(
        original_of(event),
        header.recorded_at,
        header.seq,
        header.kind,
        encode_json(event.body).decode(),
        header.origin,
        links={
            name: [original_of(one).id for one in filter(None, map(read, seqs))]
            for name, seqs in linked.items()
            if follows_links and name not in NOTE_LINKS
        },
        notes=[name for name in NOTE_LINKS if linked.get(name)],
        targets=[
            Target(one.id, one.header.kind, one.header.recorded_at, one.header.origin)
            for one in targets
        ],
        blind_spans=[one for one in dropped if is_erasure and one[1] <= header.recorded_at],
    )
