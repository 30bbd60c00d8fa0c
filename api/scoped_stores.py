"""The operations that need the whole ledger, and what a confined caller gets from each.

They run unscreened, since an audit or an erasure that overlooked records would be wrong.
Their scope arguments are already fixed.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from .ledger.base.bounds import Bounds
from .ledger.event import is_record_id, seq_of
from .ledger.kinds.base import Scoped
from .ledger.snapshot import Snapshot
from .ledger.store import Store

if TYPE_CHECKING:
    from .audit.reports.report import CheckResult, Finding, Report
    from .memory.erasure.procedure import Erasure

_WITHHELD = "details that are outside this scope"


def _among(snapshot: Snapshot, test: Callable[[Scoped], bool], ids: Iterable[str]) -> list[str]:
    seqs = {one: seq_of(one) for one in ids if is_record_id(one)}
    bodies = {one: snapshot.event(seq).body for one, seq in seqs.items() if seq <= snapshot.size}
    return [one for one, body in bodies.items() if isinstance(body, Scoped) and test(body)]


def audit(
    bounds: Bounds, run: Callable[..., "Report"], store: Store, /, **arguments: Any
) -> "Report":
    """The verdict stands, since damage anywhere touches everyone. Only the details are cut."""
    report = run(store, **arguments)

    def is_own(ids: list[str]) -> bool:
        with store.read() as snapshot:
            return bool(ids) and {*_among(snapshot, bounds.sees, ids)} == {*ids}

    def told(finding: "Finding") -> "Finding":
        # A failure may mean that the ledger cannot say whose a record is.
        if report.verdict != "fail" and is_own(finding.ids):
            return finding
        action = "Ask whoever keeps the ledger to run `tallybook verify`."
        texts = {"expected": "a sound ledger", "found": _WITHHELD, "action": action}
        return replace(finding, ids=[], id="", **texts)

    def cut(check: "CheckResult") -> "CheckResult":
        own = [one for one in check.dismissals if report.verdict != "fail" and is_own([one.id])]
        findings = [*map(told, check.findings)]
        return replace(
            check,
            findings=findings,
            counts={},
            notes=[],
            dismissals=own,
            dismissals_total=len(own),
        )

    return replace(report, checks=[*map(cut, report.checks)])


def erase(
    bounds: Bounds, run: Callable[..., "Erasure"], store: Store, /, **arguments: Any
) -> "Erasure":
    """Only the caller's own records go. Who else mentions a value is not its to learn."""
    preview = run(store, **arguments | {"dry_run": True})
    with store.read() as snapshot:
        own = _among(snapshot, bounds.owns, (item.id for item in preview.items))
    if arguments["previewed"] is not None:
        own = [*{*own}.intersection(arguments["previewed"])]
    result = run(store, **arguments | {"previewed": own})
    with store.read() as snapshot:
        staying = _among(snapshot, bounds.owns, (one.id for one in result.outstanding))
        outstanding = [
            replace(one, hold=None, dependent=None)
            for one in result.outstanding
            if one.id in staying
        ]
        is_unblocked = result.status == "blocked" and not outstanding
        return replace(
            result,
            status="nothing_to_erase" if is_unblocked else result.status,
            outstanding=outstanding,
            still_citing=_among(snapshot, bounds.sees, result.still_citing),
            mentions=_among(snapshot, bounds.sees, result.mentions),
            in_other_projects=0 if bounds.project else result.in_other_projects,
            # It names those mentions, and the ledger's backups.
            receipt=None,
        )
