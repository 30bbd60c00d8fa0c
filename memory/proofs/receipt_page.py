"""An erasure receipt as a page. It is made only from a proof that has just been checked."""

from ...audit.reports.markup import (
    Content,
    banner,
    bullets,
    codes,
    details,
    document,
    section,
    table,
    tag,
)
from ...audit.reports.wording import by_plain_kind, counted, when
from ...ledger.base.errors import InvalidInput
from ..core.arguments import FilePath
from .checking import check_proof
from .proof import Proof
from .receipt import ProvedErasure

_SELECTORS = {
    "ids": "a list of records",
    "text": "words that they contain",
    "episode": "conversation",
    "retention": "age, under a retention rule",
    "redaction": "holding words that had to go, and recorded again without them",
    "imported": "having been erased in the source of an import",
    "reapplied": "an earlier erasure, applied again",
}
_PLACES = {
    "bodies": "the stored records",
    "projections": "the look-up tables",
    "search_index": "the search index",
    "wal": "the file's journal",
    "unused_space": "the file's unused space",
}
_BEHIND = {
    "lagging": "Not yet confirmed",
    "removed": "Taken out of use without confirming. Its file may still exist",
}
_COPIES = {"shared_log": "PostgreSQL's own storage: old rows, its journal, standbys and backups"}
_CANNOT_PROVE = (
    "What the erased records said, or whom they were about. The receipt holds none of it.",
    "That every record about a person was chosen. That takes a search of the ledger itself.",
    "That it lists every record which cites an erased one.",
    "That no other copy exists, in a snapshot, on freed disk blocks or with a model provider.",
    "That the content was not recorded again later.",
    "That the operator's software did what it signed. An audit of the ledger tests that.",
)


def page(proof: Proof | str, key: FilePath) -> str:
    proved = check_proof(proof=proof, key=key)
    erasure = proved.erasure
    if erasure is None:
        raise InvalidInput(
            "That proof is not an erasure receipt. Make one with `tallybook prove` and the id of "
            "the erasure, which `tallybook tombstones` shows."
        )
    behind = [one for one in erasure.replicas if one.state != "checked"]
    remains = erasure.outstanding or erasure.remaining
    unstated = (
        "Withheld, as it was erased or holds an erased value" if erasure.note_withheld else ""
    )
    return document(
        "Erasure receipt",
        "Evidence that records were destroyed in an AI agent's memory.",
        banner(
            "warn" if remains or behind else "pass",
            f"{counted(erasure.total, 'record')} erased",
            f"Completed on {when(erasure.completed_at)}.",
            "Some related records were not erased: see “What remains”." if remains else None,
            f"{counted(len(behind), 'replica')} may still hold them." if behind else None,
        ),
        details(
            {
                "Case reference": erasure.reason or unstated or "None given",
                "Operator": erasure.actor or unstated or "None given",
                "The operator's name was": erasure.actor and _how_known(erasure.token_id),
                "Erased on": when(erasure.erased_at),
                "What was erased": by_plain_kind(erasure.counts),
                "Chosen by": ", ".join(_SELECTORS.get(one, one) for one in erasure.selectors),
                "Confirmed gone from": ", ".join(_PLACES.get(one, one) for one in erasure.checked),
                "Erasure number": tag("code", erasure.id),
                "Ledger number": tag("code", proved.ledger_id),
            }
        ),
        section("What remains", bullets(_remains(erasure))),
        section("Replicas", _replicas(erasure)) if erasure.replicas else None,
        section("Copies that may still hold the content", _copies(erasure)),
        section("What this receipt cannot prove", bullets(_CANNOT_PROVE)),
        section(
            "How to check it",
            tag(
                "p",
                "This page is not signed; the receipt file that it was made from is. That file "
                "was checked with the key below. Make sure that the key is the operator's, then "
                "run ",
                tag("code", "tallybook check-proof FILE --key KEY"),
                ".",
            ),
            tag("div.card", tag("pre", proved.key)),
        ),
    )


def _remains(erasure: ProvedErasure) -> list[Content]:
    remains: list[Content] = []
    if erasure.outstanding:
        why = (
            " A record is left when it is under a legal hold, when another person's record depends "
            "on it, or when it or something drawn from it arrived after the preview. "
            "A later erasure would have its own receipt."
        )
        remains.append(
            (tag("b", f"{counted(erasure.outstanding, 'record')} left outstanding."), why)
        )
    if erasure.remaining:
        count = counted(len(erasure.remaining), "other record")
        remains.append(
            (tag("b", f"{count} still holding an erased value: "), codes(erasure.remaining))
        )
    if erasure.erased_since:
        count = counted(len(erasure.erased_since), "other record")
        remains.append(
            (f"{count} held an erased value until a later erasure: ", codes(erasure.erased_since))
        )
    if not erasure.remaining and not erasure.others_searched:
        remains.append("Any other records that repeat the erased content: none were looked for.")
    if erasure.still_citing:
        count = counted(len(erasure.still_citing), "other record")
        remains.append((tag("b", f"{count} citing an erased one: "), codes(erasure.still_citing)))
    return [
        *remains,
        "For each erased record, a stub without names or content: its kind, its times, its links "
        "to other records and, if it was imported or had a retry key, a fingerprint of that.",
    ]


def _replicas(erasure: ProvedErasure) -> Content:
    rows = [
        (
            one.name or "Withheld",
            tag("code", one.id),
            f"Confirmed gone on {when(one.checked_at)}" if one.checked_at else _BEHIND[one.state],
        )
        for one in erasure.replicas
    ]
    advice = "Each host keeps its own file. A receipt that is made later shows later checks."
    return tag("p", advice), table(("Replica", "Number", "State"), rows)


def _copies(erasure: ProvedErasure) -> Content:
    if not erasure.copies:
        return tag("p", "The ledger records no backup, export or import before this erasure.")
    rows = [
        (
            _COPIES.get(copy.kind) or copy.kind.capitalize(),
            when(copy.recorded_at),
            tag("span.path", copy.path or "Withheld"),
            f"Destroyed on {when(copy.destroyed_at)}" if copy.destroyed_at else "May still exist",
        )
        for copy in erasure.copies
    ]
    advice = "The erasure did not reach these files. Each that is left must be dealt with."
    return tag("p", advice), table(("Copy", "Date", "File", "State"), rows)


def _how_known(token_id: str | None) -> str:
    return f"Authenticated by the token {token_id}" if token_id else "Claimed by the caller"
