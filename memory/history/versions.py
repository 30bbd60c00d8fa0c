"""All the versions of one record."""

from ...ledger.base.errors import misplaced
from ...ledger.snapshot import Snapshot
from ...projections.state.standing import moment_of
from ...projections.tables import records
from ..core.arguments import AsOf, KnownAt, Limit, Offset, RecordId
from ..core.operation import operation
from ..core.results import Page, Record, describe, known_record, page


@operation("read")
def versions(
    snapshot: Snapshot,
    *,
    id: RecordId,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[Record]:
    """List a record with those that it replaced and that replaced it, oldest first.

    Call it when you have an id, of any kind; `history` takes a fact's key. An erased version is
    listed without content.
    """
    moment = moment_of(snapshot, as_of, known_at)
    record = known_record(snapshot, id, moment)
    slot = record.header.slot
    seqs = [record.seq] if slot is None else records.versions_of(snapshot.db, [slot], moment.known)
    shown = [snapshot.event(seq) for seq in seqs[offset : offset + limit]]
    for event in shown:
        if event.header.slot != slot:
            raise misplaced(event.id)
    return page([describe(snapshot, event, moment) for event in shown], len(seqs), offset)
