"""The audit's operations."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ...audit.reports.report import Report, Status, Verdict
from ...ledger.base.errors import InvalidInput
from ...ledger.kinds.base import Scoped
from ...ledger.kinds.rebuilds import RebuildBody
from ...ledger.kinds.records import DismissalBody, NoteBody
from ...ledger.kinds.showings import ShownBody
from ...ledger.store import Store
from ...projections.state.subset import Subset
from ..core import writing
from ..core.arguments import (
    Actor,
    FilePath,
    Limit,
    Name,
    Offset,
    OnlyEpisode,
    OnlyProject,
    OnlyUser,
    Share,
    Text,
    doc,
)
from ..core.operation import operation
from ..core.results import Page, Record, Result, describe, page
from .inspection import Inspection, named_checks

if TYPE_CHECKING:
    from ...audit.evidence.examination import Options

    OwnCheck = Callable[[Inspection], object]
else:
    OwnCheck = Any

CheckId = Literal[
    "chain",
    "anchor",
    "replay",
    "conservation",
    "reachability",
    "provenance",
    "completeness",
    "deletion",
]
Only = Annotated[Sequence[CheckId], doc("Run only these checks.")]
MinCompleteness = Annotated[
    Share | None, doc("Fail if records cite or hold a smaller share of the turns worth keeping.")
]
FindingsLimit = Annotated[Limit, doc("The most findings to list for each check.")]


class EpisodeAudit(Result, frozen=True, kw_only=True):
    episode: str
    project: str
    verdict: Verdict
    caveat: str | None = None
    events: int
    statuses: dict[str, Status]
    findings_total: int


@operation("read", local=True)
def verify(
    store: Store,
    *,
    project: OnlyProject = None,
    user: OnlyUser = None,
    episode: OnlyEpisode = None,
    only: Only = (),
    min_completeness: MinCompleteness = None,
    expect: Annotated[
        FilePath | None, doc("A JSON or JSON Lines file of facts that must be current.")
    ] = None,
    probe: Annotated[Sequence[Text], doc("Text that must be nowhere. It is never stored.")] = (),
    checkpoint: Annotated[
        Sequence[FilePath], doc("Kept checkpoints that the ledger must extend.")
    ] = (),
    since: Annotated[
        FilePath | None,
        doc("The last audit's checkpoint. Hash every event, but examine only what is new."),
    ] = None,
    key: Annotated[
        FilePath | None, doc("A verifier key, or its file, that must have signed it.")
    ] = None,
    tsa_root: Annotated[
        FilePath | None, doc("Timestamp authorities' root certificates (PEM), to check times with.")
    ] = None,
    checks: Annotated[
        Sequence[OwnCheck], doc("Your own checks: Python functions that each take an `Inspection`.")
    ] = (),
    limit: FindingsLimit = 50,
    offset: Offset = 0,
) -> Report:
    """Run the eight checks on the whole ledger, or on one project, user or episode.

    It changes nothing and needs no network. A damaged ledger gives findings, not an error.
    """
    from ...audit import engine
    from ...audit.evidence import inputs
    from ...audit.evidence.examination import Options
    from .full_report import full_report

    writing.refuse_in_batch(store, "verify")
    own = named_checks(checks, taken=[check.ID for check in engine.CHECKS])
    if since is not None and episode is not None:
        raise InvalidInput("Give `since` or `episode`, not both: an episode is audited whole.")
    start = [] if since is None else [inputs.read_checkpoint(os.fspath(since))]
    options = Options(
        subset=Subset(project, user, episode),
        only=only,
        min_completeness=min_completeness,
        expected=None if expect is None else inputs.read_expected(os.fspath(expect)),
        probes=inputs.checked_probes(probe),
        checkpoints=[inputs.read_checkpoint(os.fspath(one)) for one in checkpoint] + start,
        since=start[0] if start else None,
        key=None if key is None else inputs.read_key(os.fspath(key)),
        tsa_roots=inputs.read_roots(tsa_root),
        limit=limit,
        offset=offset,
    )
    _refuse_unused(options)
    return full_report(store, options, own)


def _refuse_unused(options: "Options") -> None:
    """A pass must not seem to answer for an argument that no check looked at."""
    for name, check, is_given in (
        ("since", "anchor", options.since is not None),
        ("checkpoint", "anchor", bool(options.checkpoints)),
        ("key", "anchor", options.key is not None),
        ("tsa_root", "anchor", bool(options.tsa_roots)),
        ("min_completeness", "completeness", options.min_completeness is not None),
        ("expect", "completeness", options.expected is not None),
        ("probe", "deletion", bool(options.probes)),
    ):
        if is_given and not options.runs(check):
            raise InvalidInput(
                f"`{name}` is for the {check} check, which `only` leaves out. Add {check} to it."
            )


@operation("read", workflow=True)
def audit(
    store: Store,
    *,
    project: OnlyProject = None,
    user: OnlyUser = None,
    episode: OnlyEpisode = None,
    only: Only = (),
    min_completeness: MinCompleteness = None,
    limit: FindingsLimit = 10,
    offset: Offset = 0,
) -> Report:
    """Check that nothing was lost, edited, made up or left behind by an erasure.

    Call it when asked whether the memory can be trusted. Report the verdict with `covers`, any
    `caveat` and any warnings: a pass says that the records are intact, not that they are true.
    """
    from ...audit import engine
    from ...audit.evidence.examination import Options

    writing.refuse_in_batch(store, "audit")
    options = Options(
        subset=Subset(project, user, episode),
        only=only,
        min_completeness=min_completeness,
        limit=limit,
        offset=offset,
    )
    _refuse_unused(options)
    return engine.run(store.path, store.home, options)


@operation("read")
def audit_summary(
    store: Store,
    *,
    project: OnlyProject = None,
    user: OnlyUser = None,
    limit: Limit = 20,
    offset: Offset = 0,
) -> Page[EpisodeAudit]:
    """Audit each episode on its own, and give one line for each.

    Call it to find which episodes have findings, then `audit` with `episode` for the details.
    Only a whole `audit` covers records outside any episode, and all of the projections.
    """
    with store.read() as snapshot:
        subset = Subset(project, user)
        # From the chain, so that an episode hidden from the projections is audited all the same.
        opening = (body for _, body in subset.episode_openings(snapshot))
        said = (body for body in opening if not isinstance(body, ShownBody))
        episodes = [*dict.fromkeys((body.project, str(body.episode)) for body in said)]
        if not episodes:
            subset.selection(snapshot.db)
    lines = []
    for its_project, episode in episodes[offset : offset + limit]:
        report = audit(store, project=its_project, user=user, episode=episode)
        lines.append(
            EpisodeAudit(
                episode=episode,
                project=its_project,
                verdict=report.verdict,
                caveat=report.caveat,
                events=report.events,
                statuses={check.id: check.status for check in report.checks},
                findings_total=sum(check.findings_total for check in report.checks),
            )
        )
    return page(lines, len(episodes), offset)


@operation("write")
def dismiss(
    store: Store,
    *,
    finding: Annotated[Name, doc("The `id` of a warning in the report.")],
    reason: Annotated[Text, doc("Why the warning needs no action.")],
    actor: Actor = None,
) -> Record:
    """Record that a warning was reviewed, so that reports count it apart.

    Call it only after a person has looked at the warning. Erase the dismissal to bring it back.
    Through a server it is only a request for review, unless that has --allow-review.
    """
    from ...audit.engine import DISMISSIBLE

    code, _, record_id = finding.partition(":")
    if code not in DISMISSIBLE:
        raise InvalidInput(
            f"{finding!r} is not a warning that can be dismissed. Those have an `id` in the "
            "report; a failure has to be put right. To dismiss a reminder, `retract` it."
        )
    with store.write() as transaction:
        target = transaction.by_id(record_id).body
        if isinstance(target, NoteBody):
            raise InvalidInput(
                f"{record_id} is a note, such as an erasure's reason, and a warning about one "
                "cannot be dismissed. Erase the note by its id; its event stays."
            )
        scope = {}
        if not isinstance(target, RebuildBody):
            scope = writing.scope_of(writing.surviving(transaction, record_id, Scoped)[1])
        body = DismissalBody(about=record_id, finding=finding, reason=reason, actor=actor, **scope)
        return describe(transaction, writing.append(transaction, body))
