"""What every check works from: one snapshot of a ledger that may be damaged."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import apsw
import msgspec
from msgspec.structs import replace

from ...ledger import anchor, walk
from ...ledger.anchor import Mismatch
from ...ledger.base import clock, progress
from ...ledger.base.errors import Error, IntegrityError, NotFound, cause_of
from ...ledger.crypto.checkpoint import Checkpoint
from ...ledger.crypto.keys import VerifierKey
from ...ledger.event import Event, Header
from ...ledger.kinds.control import ErasureBody, HeadRef
from ...ledger.snapshot import Head, Snapshot, load_head
from ...ledger.sqlite import file
from ...ledger.store import Store
from ...ledger.walk import ChainWalk, Fault
from ...projections.state.standing import State, standing_in
from ...projections.state.subset import Subset
from ...projections.tables import catalog, records, versions
from ...projections.tables.projection import Projection
from ...projections.tables.records import Moment, Selection
from . import part, replay_process, replayed
from .part import Part
from .replay_process import ReplayProcess
from .replayed import Replayed

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

_RECENT_BATCHES = 4
_EPISODE_BATCH = 256
# An event of a part costs about three times what it does in a whole audit.
_PART_COST = 3
# Up to this many events take no time, however they are audited.
_FEW_EVENTS = 2_000
# The checks that always look records up. The others seldom do on a sound ledger.
_LOOKING_UP = ("conservation", "reachability")


class ExpectedFact(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    key: str
    value: Any = msgspec.UNSET
    project: str | None = None
    user: str | None = None
    agent: str | None = None
    run: str | None = None


class Options(msgspec.Struct, frozen=True, kw_only=True):
    subset: Subset = Subset()
    only: Sequence[str] = ()
    min_completeness: float | None = None
    expected: Sequence[ExpectedFact] | None = None
    probes: Sequence[str] = ()
    checkpoints: Sequence[Checkpoint] = ()
    # It must be among the `checkpoints` too.
    since: Checkpoint | None = None
    key: VerifierKey | None = None
    tsa_roots: Sequence["Certificate"] = ()
    limit: int = 50
    offset: int = 0
    # False only where another process hashes the same snapshot.
    hashes: bool = True

    def runs(self, check_id: str) -> bool:
        return not self.only or check_id in self.only


def is_quicker_in_part(read: int, size: int, *, is_since: bool = False) -> bool:
    # A user's warnings are the same either way. Only `since` has old ones to leave out.
    return is_since if size <= _FEW_EVENTS else read <= size // _PART_COST


class Examination:
    """The ledger as one audit sees it.

    `file_db` is the ledger's file, whose projections may be false. `replayed_db` holds the
    projections that the examined events make. `trusted_db` is the one to look records up in, and
    `searchable_db` is that with its search index. All but the file can be used only after the
    pass. Which connections these are depends on the `mode`:

    | mode      | events hashed | examined      | `replayed_db`               | `trusted_db` |
    |-----------|---------------|---------------|-----------------------------|--------------|
    | whole     | all           | all           | in memory                   | the replay   |
    | confirmed | all           | all           | the file                    | the file     |
    | part      | all           | the `part`'s  | in memory, for those events | the file     |
    | episode   | one episode's | one episode's | in memory, for those events | the file     |

    An audit of a large ledger turns from "whole" to "confirmed" at the end of the pass, if a second
    process has found the file's projections equal to its own replay.

    `snapshot` is None when the signed head cannot be verified; `head_failure` then says why.
    """

    def __init__(self, store: Store, db: apsw.Connection, options: Options) -> None:
        self.store, self.file_db, self.options, self.subset = store, db, options, options.subset
        self.snapshot: Snapshot | None = None
        self.head_failure: str | None = None
        self.mismatch: Mismatch | None = None
        self._begin()
        self.why_whole: str | None = None
        self.part = self._choose_part()
        self._replaying = None if self.part else self._start_replay_process()
        self.size = self.snapshot.size if self.snapshot else 0
        self.now = self.snapshot.now if self.snapshot else clock.now()
        misdated = self.snapshot and self._attempt(self.snapshot.misdated_starts)
        self.moment = Moment(self.now, clock.FOREVER, True, misdated=misdated or frozenset())
        self.versions = self._attempt(lambda: versions.read(db))
        # Reads use these from the file, and make the others for themselves.
        self.current_projections = catalog.current_among(db, self.versions)
        self.has_current_projections = len(self.current_projections) == len(catalog.PROJECTIONS)
        self._projector = catalog.Projector()
        self._read_erasures()
        # One episode is read by proofs, which need a sound head and the file's own projections.
        is_episode = self.subset.episode and self.snapshot and self.has_current_projections
        self.mode: Literal["whole", "confirmed", "part", "episode"] = (
            "part" if self.part else "episode" if is_episode else "whole"
        )
        self._replayed = Replayed(self._needed_projections(), self.erased, self.read_again)
        self.faults: list[Fault] = []
        self.examined = 0
        self._recent: list[dict[int, Event]] = []
        self._unsound: set[int] = set()

    def close(self) -> None:
        if self._replaying:
            self._replaying.close()
        self._replayed.close()

    def _choose_part(self) -> Part | None:
        """None if the audit is of everything, of one episode, or has to be of everything."""
        options, snapshot, db = self.options, self.snapshot, self.file_db
        since = options.since
        if self.subset.episode or not (since or self.subset.user):
            return None
        try:
            self.why_whole = self._obstacle_to_a_part()
            if self.why_whole or snapshot is None:
                return None
            size = snapshot.size
            chosen = None
            if since and is_quicker_in_part(size - since.size, size, is_since=True):
                chosen = part.after(db, since.size, size)
            elif not since and is_quicker_in_part(0, size):
                chosen = part.of_user(db, self.subset)
        except (IntegrityError, *file.DAMAGE, TypeError, ValueError):
            self.why_whole = "the file is damaged"
            return None
        if chosen and is_quicker_in_part(len(chosen.read), size, is_since=bool(since)):
            return chosen
        self.why_whole = "so much is new or affected that this is quicker"
        return None

    def _obstacle_to_a_part(self) -> str | None:
        options, snapshot, db = self.options, self.snapshot, self.file_db
        if options.probes or options.expected or options.tsa_roots:
            return "probes, expected facts and timestamps concern every event"
        if snapshot is None or self.mismatch:
            return "the head cannot be trusted"
        kept = options.since
        if kept and anchor.divergence(snapshot.head, HeadRef(kept.ledger_id, kept.size, kept.root)):
            return "the ledger does not extend the checkpoint"
        if len(catalog.current_among(db, versions.read(db))) < len(catalog.PROJECTIONS):
            return "the projections are another version's"
        return "some events are dated in the future" if snapshot.misdated_starts() else None

    def _needed_projections(self) -> Sequence[Projection]:
        """Those worth making during the pass."""
        options = self.options
        if self._replaying:
            return ()
        if self.mode != "whole" or options.runs("replay") or options.probes:
            return replayed.EVERY
        return replayed.TABLES if self.subset or any(map(options.runs, _LOOKING_UP)) else ()

    @property
    def is_partial(self) -> bool:
        return self.mode in ("part", "episode")

    @property
    def replayed_db(self) -> apsw.Connection:
        return self.file_db if self.mode == "confirmed" else self._replayed.to_compare()

    @cached_property
    def replayed_tables(self) -> apsw.Connection:
        """`replayed_db` with its indexes, and perhaps without its search index."""
        if self.mode == "confirmed":
            return self.file_db
        return self._replayed.to_query(replayed.TABLES)

    @property
    def trusted_db(self) -> apsw.Connection:
        return self.replayed_tables if self.mode == "whole" else self.file_db

    @cached_property
    def searchable_db(self) -> apsw.Connection:
        return self._replayed.to_query(replayed.EVERY) if self.mode == "whole" else self.file_db

    @property
    def selected_db(self) -> apsw.Connection:
        """Where to list the `selection`'s records, so that the file hides none of a part's."""
        return self.replayed_tables if self.part else self.trusted_db

    def _start_replay_process(self) -> ReplayProcess | None:
        options, snapshot = self.options, self.snapshot
        # The "confirmed" mode trusts the file's tables. That is safe only if the chain check has
        # inspected their pages, and never with probes, which text planted in the file could excuse.
        if options.only or options.probes or self.subset.episode or snapshot is None:
            return None
        if not replay_process.is_worthwhile(snapshot.size):
            return None
        with suppress(OSError, *file.DAMAGE), ExitStack() as stack:
            process = stack.enter_context(closing(ReplayProcess(self.store.path, self.store.home)))
            # Its pass counts only for a snapshot that began after it started to watch for commits.
            self._begin()
            if self.snapshot:
                process.start(self.snapshot.head.checkpoint.note)
                stack.pop_all()
                return process
        return None

    def _begin(self) -> None:
        # Read the witness before the head, as `Store` does. Retry once, in case of a restore.
        for _ in range(2):
            if self.file_db.in_transaction:
                self.file_db.execute("ROLLBACK")
            self.witnessed = self.store.witnessed_head()
            self.file_db.execute("BEGIN")
            try:
                head = load_head(self.file_db, None)
                self.mismatch = self.store.mismatch(head, self.witnessed)
            except (IntegrityError, *file.DAMAGE) as cause:
                self.snapshot, self.head_failure = None, cause_of(cause)
                return
            self.snapshot = Snapshot(self.file_db, head, anchored=self.witnessed is not None)
            if self.mismatch is None:
                return

    def _read_erasures(self) -> None:
        if self.snapshot:
            self.erasures = [event for event, _ in self.snapshot.controls.of_kind(ErasureBody)]
            self.erased = self.snapshot.controls.erased
        else:
            self.erasures, self.erased = [], {}
            for one in walk.unproved_events(self.file_db, kind=ErasureBody.KIND):
                # The chain check reports one whose links cannot be read.
                with suppress(ValueError):
                    self.erased.update(dict.fromkeys(one.header.linked("erases"), one.seq))
                    self.erasures.append(one)

    @staticmethod
    def _attempt(read: Callable[[], Any]) -> Any:
        try:
            return read()
        except file.DAMAGE:
            return None

    @cached_property
    def selection(self) -> Selection:
        """The subset's records. Except in "episode" mode, known only after the pass."""
        if self.mode == "episode":
            return self._episode_selection()
        if self.part and self.part.scopes:
            return Selection(scopes=self.part.scopes)
        try:
            named = self.subset.selection(self.trusted_db) if self.subset else Selection()
            return replace(named, seqs=sorted(self.part.checked)) if self.part else named
        except NotFound:
            # In a damaged ledger the name may only be lost, so report the damage instead.
            if not (self.faults or self.head_failure):
                raise
            return Selection(scopes=[], episodes=[])

    def _episode_selection(self) -> Selection:
        """From the chain and from the projections, so that editing either hides nothing."""
        headers = [header for header, _ in self.subset.episode_openings(self.readable())]
        try:
            listed = self.subset.selection(self.file_db)
        except NotFound:
            if not headers:
                raise
            listed = Selection()
        scopes = {*(listed.scopes or ()), *filter(None, (one.scope for one in headers))}
        episodes = {*(listed.episodes or ()), *filter(None, (one.episode for one in headers))}
        is_narrowed = self.subset.project is not None or self.subset.user is not None
        return Selection(scopes=sorted(scopes) if is_narrowed else None, episodes=sorted(episodes))

    def require_known_subset(self) -> Selection:
        return self.selection

    @cached_property
    def mentioned(self) -> set[int]:
        """Records that held an erased value when it was erased. Findings must not quote them."""
        return {seq for one in self.erasures for seq in one.header.linked("mentions")}

    def head(self) -> Head:
        if self.snapshot is None:
            raise IntegrityError(self.head_failure)
        return self.snapshot.head

    def readable(self) -> Snapshot:
        """The snapshot as an agent would get it."""
        if self.snapshot is None:
            raise IntegrityError(self.head_failure)
        if not self.has_current_projections:
            self._projector.prepare_to_read(self.snapshot)
        return self.snapshot

    def event(self, seq: int) -> Event | None:
        """An intact event, or None."""
        for batch in self._recent:
            if event := batch.get(seq):
                return event
        if seq in self._unsound:
            return None
        if self.mode != "episode":
            # The walk has checked this row, in this same snapshot.
            return next(iter(walk.unproved_events(self.file_db, seq=seq)), None)
        try:
            return self.readable().event_as_found(seq)
        except IntegrityError:
            return None

    def ids_of(self, *seqs: int | None) -> list[str]:
        """The ids that rows claim, whether or not they are intact."""
        found = (walk.unproved_id(self.file_db, seq) for seq in seqs if seq is not None)
        return list(filter(None, found))

    def state_of(self, header: Header) -> State:
        if header.seq in self.erased:
            return "erased"
        return standing_in(self.trusted_db, header, self.moment).state

    def walk_chain_only(self) -> None:
        for _ in self._walked():
            pass

    def batches(self) -> Iterator[list[Event]]:
        """The one pass that all checks share."""
        for batch in self._proved_episode() if self.mode == "episode" else self._decoded_walk():
            self._recent = [
                {event.header.seq: event for event in batch},
                *self._recent[:_RECENT_BATCHES],
            ]
            self._replay(batch)
            if self.part:
                batch = [one for one in batch if self._is_shown(self.part, one)]
            yield batch
        if self._replaying:
            is_confirmed = not self.faults and self._replaying.passes()
            self._replaying.close()
            self._replaying = None
            if is_confirmed:
                self.mode = "confirmed"
            else:
                self._replayed.close()
                self._replayed = Replayed(replayed.EVERY, self.erased, self.read_again)
                for batch in self.read_again():
                    self._replay(batch)

    def _is_shown(self, chosen: Part, event: Event) -> bool:
        return event.seq in chosen.checked or (event.body is None) != (event.seq in self.erased)

    def _replay(self, batch: list[Event]) -> None:
        try:
            self._replayed.see(batch)
        except file.DAMAGE as cause:
            self.faults.append(Fault("malformed_event", None, "events that replay", str(cause)))

    def read_again(self) -> Iterator[list[Event]]:
        """A second pass, over every intact event that the first one hashed."""
        if self.faults:
            batches = ChainWalk(self.file_db, lambda reported_already: None).batches()
        else:
            batches = walk.unchecked_batches(self.file_db)
        for rows in batches:
            yield walk.events_of(rows) or list(filter(None, map(walk.event_of, rows)))
            progress.report("Replaying", rows[-1][0] if rows else 0, self.size)

    def _decoded_walk(self) -> Iterator[list[Event]]:
        for rows in self._walked() if self.options.hashes else walk.unchecked_batches(self.file_db):
            if self.part:
                # Content that is gone or has come back is reported wherever it is.
                read, erased = self.part.read, self.erased
                rows = [r for r in rows if r[0] in read or (r[-1] is None) != (r[0] in erased)]
            if rows:
                yield walk.events_of(rows) or self._decoded(rows)

    def _walked(self) -> Iterator[list[walk.Row]]:
        chain = ChainWalk(self.file_db, self.faults.append)
        self._unsound = chain.unsound
        for rows in chain.batches():
            self.examined = chain.examined
            progress.report("Verifying", chain.examined, self.size or None)
            yield rows

    def _decoded(self, rows: list[walk.Row]) -> list[Event]:
        events = []
        for row in rows:
            if event := walk.event_of(row):
                events.append(event)
            else:
                self._unsound.add(row[0])
                self.faults.append(
                    Fault("malformed_event", row[0], "a valid event", "another form")
                )
        return events

    def _proved_episode(self) -> Iterator[list[Event]]:
        snapshot, selection = self.readable(), self.selection
        # From the headers and from the projections, so that editing either hides nothing.
        by_header = snapshot.unproved_matches(
            1, self.size, None, selection.scopes, selection.episodes
        )
        seqs = sorted({*by_header, *records.find(self.file_db, selection)})
        self.examined = len(seqs)
        for start in range(0, len(seqs), _EPISODE_BATCH):
            events = []
            for seq in seqs[start : start + _EPISODE_BATCH]:
                try:
                    events.append(snapshot.event_as_found(seq))
                except IntegrityError as cause:
                    self._unsound.add(seq)
                    self.faults.append(
                        Fault("not_proved", seq, "an event of the signed tree", cause_of(cause))
                    )
            yield events


@contextmanager
def examining(
    path: Path, home: Path, options: Options, *, catch_up: bool = True
) -> Iterator[Examination]:
    # A connection of its own has no cached pages or proofs, so it sees the disk as it is now.
    store = catalog.open_store(path, read_only=True, home_folder=home)
    with closing(store), store.connection() as db:
        # A log that is refused or out of reach is for the anchor check to report.
        if store.replica and catch_up:
            with suppress(Error):
                store.replica.refresh()
        with closing(Examination(store, db, options)) as exam:
            yield exam
