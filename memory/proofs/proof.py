"""The proof file: making one from a snapshot, and proving its events with a key alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import msgspec

from ...ledger import anchor
from ...ledger.base.errors import IntegrityError, InvalidInput, misplaced
from ...ledger.crypto import chain, checkpoint, tree
from ...ledger.crypto.checkpoint import Checkpoint
from ...ledger.crypto.keys import VerifierKey
from ...ledger.event import Event, decode_body, decode_header, encode_json, seq_of
from ...ledger.kinds.control import HeadRef
from ...ledger.kinds.timestamps import TimestampBody
from ...ledger.snapshot import Snapshot
from ...projections.tables import stamps
from .endorsements import Endorsement, endorsements_in, follow


class _Part(
    msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True
):
    """Unknown fields are refused: a reader could take one for something that was proved."""


class Inclusion(_Part, frozen=True, kw_only=True):
    """One event. `header` and `body` are exactly the text that was hashed."""

    header: str
    previous: bytes
    commitment: bytes
    path: list[bytes]
    salt: bytes | None = None
    body: str | None = None


class Consistency(_Part, frozen=True, kw_only=True):
    """Shows that the proof's checkpoint extends this earlier one."""

    checkpoint: str
    path: list[bytes]


class StampInclusion(_Part, frozen=True, kw_only=True):
    """A timestamp's event. `path` shows that the proof's checkpoint extends the stamped head."""

    event: Inclusion
    path: list[bytes]


class Proof(_Part, frozen=True, kw_only=True):
    """Saved as JSON, this is the file that `check_proof` reads. `id` is what it is about."""

    format: Literal["tallybook proof v1"]
    id: str | None = None
    checkpoint: str
    endorsements: Sequence[Endorsement] = ()
    events: Sequence[Inclusion] = ()
    since: Consistency | None = None
    timestamps: Sequence[StampInclusion] = ()

    def to_json(self) -> str:
        return msgspec.json.format(encode_json(self), indent=1).decode() + "\n"


class Proven(msgspec.Struct, frozen=True):
    """All that a proof established. An event's body is None if the proof does not show it."""

    checkpoint: Checkpoint
    signer: VerifierKey
    events: dict[int, Event]
    since: Checkpoint | None
    # By seq. Each is about a head that `checkpoint` extends. No signature of theirs was checked.
    stamps: dict[int, TimestampBody]


def make(
    snapshot: Snapshot,
    shows_body: Mapping[int, bool],
    *,
    about: str | None = None,
    since: Checkpoint | None = None,
    until: Checkpoint | None = None,
) -> Proof:
    """Prove the events whose seqs are the keys of `shows_body`, under `until` or the head."""
    for kept in filter(None, (since, until)):
        require_extended(snapshot, kept)
    signed, node = until or snapshot.head.checkpoint, snapshot.head.tree.node
    if since and since.size > signed.size:
        raise InvalidInput("`since` is a later checkpoint than `until`. Swap them.")
    events = [_inclusion(snapshot, seq, signed.size, shows_body[seq]) for seq in sorted(shows_body)]
    dated = seq_of(about) if about else since.size if since else 0
    consistency = None
    if since:
        path = tree.consistency_path(node, since.size, signed.size)
        consistency = Consistency(checkpoint=since.note, path=path)
    return Proof(
        format="tallybook proof v1",
        id=about,
        checkpoint=signed.note,
        endorsements=tuple(endorsements_in(snapshot.controls)),
        events=tuple(events),
        since=consistency,
        timestamps=tuple(_stamps_around(snapshot, dated, signed.size)),
    )


def _inclusion(snapshot: Snapshot, seq: int, size: int, shows_body: bool) -> Inclusion:
    stored = snapshot.stored(seq)
    body = stored.body if shows_body else None
    return Inclusion(
        header=encode_json(stored.header).decode(),
        previous=stored.previous,
        commitment=stored.commitment,
        path=tree.inclusion_path(snapshot.head.tree.node, seq - 1, size),
        salt=None if body is None else stored.salt,
        body=None if body is None else body.decode(),
    )


def _stamps_around(snapshot: Snapshot, dated: int, size: int) -> Iterator[StampInclusion]:
    for seq in stamps.around(snapshot.db, dated):
        event = snapshot.event(seq)
        if not isinstance(event.body, TimestampBody):
            raise misplaced(event.id)
        if 0 < event.body.size < seq <= size:
            path = tree.consistency_path(snapshot.head.tree.node, event.body.size, size)
            yield StampInclusion(event=_inclusion(snapshot, seq, size, True), path=path)


def require_extended(snapshot: Snapshot, kept: Checkpoint) -> None:
    if not kept.size or kept.signer_among(snapshot.controls.all_keys.values()) is None:
        raise InvalidInput(
            "That checkpoint is not signed by any of this ledger's keys. It is another ledger's, "
            "or it was changed after it was signed."
        )
    if mismatch := anchor.divergence(snapshot.head, HeadRef(kept.ledger_id, kept.size, kept.root)):
        raise IntegrityError(
            f"The ledger does not extend that checkpoint: expected {mismatch.expected}, found "
            f"{mismatch.found}. Run `tallybook verify --checkpoint FILE` to see why."
        )


def parse(text: str) -> Proof:
    try:
        return msgspec.json.decode(text.removeprefix("\ufeff"), type=Proof)
    except (ValueError, RecursionError) as cause:
        raise InvalidInput(
            f"That is not a proof ({str(cause)[:200]!r}). Use all that `tallybook prove` printed."
        ) from None


def check(proof: Proof, key: VerifierKey) -> Proven:
    """Needs no ledger. Raises IntegrityError unless every part of the proof holds."""
    keys, _ = follow([key], proof.endorsements)
    signed, signer = _signed(proof.checkpoint, keys)
    events = {}
    for inclusion in proof.events:
        event = _included(inclusion, signed)
        if event.seq in events:
            raise refusal(f"it holds {event.id} twice")
        events[event.seq] = event
    since = None
    if proof.since:
        since, _ = _signed(proof.since.checkpoint, keys)
        if not tree.proves_consistency(
            proof.since.path,
            old_size=since.size,
            old_root=since.root,
            size=signed.size,
            root=signed.root,
        ):
            raise refusal("its checkpoint does not extend the earlier one")
    stamped = dict(_stamp_included(one, signed) for one in proof.timestamps)
    return Proven(signed, signer, events, since, stamped)


def refusal(cause: str) -> IntegrityError:
    return IntegrityError(f"The proof does not hold: {cause}. Rely on nothing that it says.")


def _signed(note: str, keys: set[VerifierKey]) -> tuple[Checkpoint, VerifierKey]:
    try:
        signed = checkpoint.parse(note)
    except InvalidInput:
        raise refusal("a checkpoint in it is malformed") from None
    signer = signed.signer_among(keys)
    if signer is None or signer.name != signed.origin:
        raise refusal("a checkpoint in it is not signed by that key, or by one that it endorsed")
    return signed, signer


def _stamp_included(stamp: StampInclusion, signed: Checkpoint) -> tuple[int, TimestampBody]:
    event = _included(stamp.event, signed)
    if not isinstance(body := event.body, TimestampBody) or not tree.proves_consistency(
        stamp.path, old_size=body.size, old_root=body.root, size=signed.size, root=signed.root
    ):
        raise refusal("its checkpoint does not extend a stamped head that it names")
    return event.seq, body


def _included(inclusion: Inclusion, signed: Checkpoint) -> Event:
    encoded, commitment = inclusion.header.encode(), inclusion.commitment
    try:
        header = decode_header(encoded)
        header.all_links()
    except (ValueError, RecursionError):
        raise refusal("a header in it is malformed") from None
    digest = chain.link(inclusion.previous, commitment, encoded)
    if not (
        len(inclusion.previous) == len(commitment) == chain.HASH_BYTES
        and tree.proves_inclusion(
            inclusion.path,
            leaf=tree.leaf_hash(digest),
            index=header.seq - 1,
            size=signed.size,
            root=signed.root,
        )
    ):
        raise refusal(f"event {header.seq} is not under its checkpoint")
    if inclusion.body is None and inclusion.salt is None:
        return Event(header, digest, None)
    body = (inclusion.body or "").encode()
    if not chain.opens(commitment, inclusion.salt or b"", body):
        raise refusal(f"the content of event {header.seq} is not what was recorded")
    try:
        return Event(header, digest, decode_body(header, body))
    except IntegrityError:
        raise refusal(f"the content of event {header.seq} is malformed") from None
