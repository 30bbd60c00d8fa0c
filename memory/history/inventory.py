"""What a ledger holds: its totals, its episodes and what was erased from it."""

from collections.abc import Collection
from datetime import datetime

import apsw
from msgspec.structs import replace

from ...ledger.base import clock
from ...ledger.base.errors import misplaced
from ...ledger.event import Header
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.extractions import Extractor
from ...ledger.kinds.records import NoteBody
from ...ledger.kinds.showings import ShownBody
from ...ledger.snapshot import Snapshot
from ...ledger.sqlite import file
from ...ledger.store import Store
from ...projections.state.backlog import Backlog
from ...projections.state.subset import Subset
from ...projections.tables import names, records
from ...projections.tables.records import Selection
from ..core.arguments import Limit, Offset, OnlyEpisode, OnlyProject, OnlyUser
from ..core.operation import operation
from ..core.results import Page, Result, page
from ..extraction import choice
from ..graph.census import GraphCounts, census

_MOST_PROJECTS = 100


class StoreInfo(Result, frozen=True, kw_only=True):
    """`anchored` is false if this home has never witnessed the ledger at this path.

    `extractor` is what `extract` and the hooks use here, and it has `unextracted_turns` to read.
    """

    path: str
    ledger_id: str
    format_version: int
    read_only: bool
    anchored: bool
    size_bytes: int
    events: int
    created_at: datetime
    last_write_at: datetime
    records: dict[str, int]
    erased: int
    unfinished_erasures: int
    projects: list[str]
    projects_total: int
    episodes: int
    signed_by: str
    graph: GraphCounts
    extractor: Extractor
    extractor_model: str | None
    unextracted_turns: int


class Episode(Result, frozen=True, kw_only=True):
    episode: str
    project: str
    records: dict[str, int]
    first_at: datetime
    last_at: datetime


class Tombstone(Result, frozen=True, kw_only=True):
    """What remains of an erased record. `completed_at` is null until its bytes are checked gone."""

    id: str
    kind: str
    recorded_at: datetime
    erasure_id: str
    erased_at: datetime
    completed_at: datetime | None
    reason: str | None
    actor: str | None
    token_id: str | None = None


@operation("read")
def store_info(store: Store) -> StoreInfo:
    """Describe the ledger: where it is, how much it holds and when it was last written.

    Call it first, to learn which projects exist. It does not audit the ledger; `audit` does.
    """
    model = choice.model_for(store)
    with store.read() as snapshot:
        db, controls = snapshot.db, snapshot.controls
        projects = names.projects(db)
        return StoreInfo(
            path=str(store.path),
            ledger_id=controls.ledger_id,
            format_version=file.FORMAT_VERSION,
            read_only=store.read_only,
            anchored=snapshot.anchored,
            size_bytes=db.pragma("page_count") * db.pragma("page_size"),
            events=snapshot.size,
            created_at=clock.to_datetime(snapshot.header(1).recorded_at),
            last_write_at=clock.to_datetime(snapshot.head.recorded_at),
            records=records.count_by_kind(db, Selection()),
            erased=len(controls.erased),
            unfinished_erasures=len(controls.unfinished),
            projects=projects[:_MOST_PROJECTS],
            projects_total=len(projects),
            episodes=len(_conversations(db, names.episode_numbers(db))),
            signed_by=snapshot.head.signer,
            extractor=model.by if model else "rules",
            extractor_model=model.name if model else None,
            unextracted_turns=Backlog(for_model=model is not None).count(snapshot),
            graph=census(snapshot),
        )


@operation("read")
def list_episodes(
    snapshot: Snapshot,
    *,
    project: OnlyProject = None,
    user: OnlyUser = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[Episode]:
    """List the episodes (conversations), oldest first, with how many records each has.

    Call it to find an episode's exact name for `audit`, `context` or `events`.
    """
    db = snapshot.db
    subset = Subset(project, user)
    within = subset.selection(db)
    numbers = _conversations(
        db, records.episodes_of(db, within) if user else names.episode_numbers(db, project)
    )
    found = []
    for number in numbers[offset : offset + limit]:
        selection = replace(within, episodes=[number])
        ends = [
            records.find(db, selection, order, 1)
            for order in (records.BY_VALIDITY, records.LATEST_FIRST)
        ]
        if not all(ends):
            raise misplaced(snapshot.event(number).id)
        first, last = (snapshot.event(seqs[0]) for seqs in ends)
        body = first.body
        if not (isinstance(body, Scoped) and body.episode and subset.admits(body)):
            raise misplaced(first.id)
        found.append(
            Episode(
                episode=body.episode,
                project=body.project,
                records=records.count_by_kind(db, selection),
                first_at=clock.to_datetime(first.header.start),
                last_at=clock.to_datetime(last.header.start),
            )
        )
    return page(found, len(numbers), offset)


def _conversations(db: apsw.Connection, episodes: Collection[int]) -> list[int]:
    """A session that was given context and then closed is none."""
    return sorted({*episodes} - records.episodes_with_only(db, ShownBody.KIND, episodes))


@operation("read")
def tombstones(
    snapshot: Snapshot,
    *,
    project: OnlyProject = None,
    user: OnlyUser = None,
    episode: OnlyEpisode = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[Tombstone]:
    """List the erased records: what kind each was, and when, why and by whom it was erased.

    Call it to answer "was it deleted?". No content is left to show. A name that was wholly erased
    can no longer be used to narrow the list.
    """
    seqs = sorted(snapshot.controls.erased)
    if subset := Subset(project, user, episode):
        within = subset.selection(snapshot.db)
        seqs = [seq for seq in seqs if within.admits_header(snapshot.header(seq))]
    erasures = {event.seq: event.header for event in snapshot.controls.events}
    notes = {
        seq: note_of(snapshot, erasures[seq])
        for seq in {snapshot.controls.erased[s] for s in seqs[offset : offset + limit]}
    }
    found = []
    for header in map(snapshot.header, seqs[offset : offset + limit]):
        erasure = erasures[snapshot.controls.erased[header.seq]]
        done = snapshot.controls.completions.get(erasure.seq)
        found.append(
            Tombstone(
                id=header.id,
                kind=header.kind,
                recorded_at=clock.to_datetime(header.recorded_at),
                erasure_id=erasure.id,
                erased_at=clock.to_datetime(erasure.recorded_at),
                completed_at=clock.to_datetime(done.header.recorded_at) if done else None,
                reason=notes[erasure.seq].reason,
                actor=notes[erasure.seq].actor,
                token_id=notes[erasure.seq].token_id,
            )
        )
    return page(found, len(seqs), offset)


def note_of(snapshot: Snapshot, control: Header) -> NoteBody:
    """The user's text of a control event. Empty if it had none, or if that was erased."""
    bodies = (snapshot.event(seq).body for seq in control.linked("note"))
    return next((body for body in bodies if isinstance(body, NoteBody)), NoteBody())
