"""Saying what an audit examined, and what it did not."""

from collections.abc import Sequence

from ..reports.wording import counted
from .examination import Examination
from .part import Part

_EXTRA_WORDS = "words added to the search index, and its totals"
_UNLINKED = "whether an older record relied on the words of a newly erased one, with no link to it"


def caveat(exam: Examination) -> str | None:
    """Reads go through the projections, so without them a pass says little about answers."""
    if not exam.options.runs("replay"):
        return "The projections were not checked, so reads may hide or misreport records."
    if exam.mode == "episode":
        return "The projections were not checked beyond this episode's own rows."
    if exam.part and exam.options.since:
        return "Older records were hashed, but their projections and warnings were not checked."
    if exam.part:
        return "Records of other users were hashed, but their projections were not checked."
    return None


def covers(exam: Examination, checks: Sequence[str]) -> str:
    if exam.part:
        text = _of_part(exam, exam.part)
    elif exam.mode == "episode":
        text = (
            f"Only {exam.subset}: its {exam.examined} events of the ledger's {exam.size}, each "
            "proved against the signed head. Other events were not examined, nor whether one was "
            "removed from both the chain and the projections."
        )
    elif exam.subset:
        text = f"The whole ledger's chain, anchor and replay; the other checks for {exam.subset}."
    else:
        text = "The whole ledger."
    if exam.options.since and exam.why_whole:
        text += f" Older events were examined too, because {exam.why_whole}."
    skipped = [check for check in checks if not exam.options.runs(check)]
    return f"{text} Not run: {', '.join(skipped)}." if skipped else text


def _of_part(exam: Examination, part: Part) -> str:
    unseen = _EXTRA_WORDS
    if exam.options.since is None:
        examined = f"the {counted(len(part.own), 'event')} of {exam.subset}"
        rest = f"the other {exam.size - len(part.own):,}"
        whole = "chain and anchor"
    else:
        older = sum(0 < seq <= exam.options.since.size for seq in part.checked)
        examined = (
            f"the {counted(len(part.own), 'event')} after the checkpoint, and {older:,} older "
            "that they bear on"
        )
        rest = f"the other {exam.options.since.size - older:,}"
        whole = "chain and anchor" if exam.subset else "chain, anchor and erased content"
        if any(one.seq in part.own for one in exam.erasures):
            unseen = f"{_UNLINKED}; {unseen}"
        if exam.subset:
            examined += f" (after replay, only for {exam.subset})"
    return (
        f"The whole ledger's {whole}, with every event hashed; the other checks for {examined}. "
        f"Not looked at: the projection rows of {rest} events; what the other checks would say "
        f"of those events; {unseen}."
    )
