"""Checking a ledger export, with or without content, where there is no ledger."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ...ledger.base.errors import IntegrityError
from ...ledger.crypto.checkpoint import Checkpoint
from ...ledger.crypto.keys import VerifierKey
from ...memory.core import files
from ...memory.core.arguments import FilePath
from ...memory.core.results import Result
from .format import Content
from .reading import SignedHead, reading


class CheckedExport(Result, frozen=True, kw_only=True):
    """The verdict is `warn` when nothing outside the file vouches for it.

    `shown` + `withheld` + `erased` = `events`.
    """

    verdict: Literal["pass", "warn"]
    ledger_id: str
    content: Content
    events: int
    shown: int
    withheld: int
    erased: int
    unfinished_erasures: int
    counts: dict[str, int]
    checkpoint: str
    signed_by: str
    key: str | None
    checkpoints_extended: int
    warnings: list[str]


def check_export(
    *, file: FilePath, key: FilePath | None = None, checkpoint: Sequence[FilePath] = ()
) -> CheckedExport:
    """Check a ledger export's chain, tree and signed head. It needs no ledger and no home.

    `key` and each `checkpoint` are a file or its text. An export that does not hold raises
    `IntegrityError`.
    """
    from ...audit.evidence import inputs

    trusted = None if key is None else inputs.read_key(os.fspath(key))
    given = [checkpoint] if isinstance(checkpoint, str | os.PathLike) else checkpoint
    kept = [inputs.read_checkpoint(os.fspath(one)) for one in given]
    with reading(files.resolved(file, "file"), {one.size for one in kept}) as reader:
        counts = Counter(event.header.kind for event in reader.events())
        head = reader.head()
    if trusted and head.signer not in head.controls.endorsed_from([str(trusted)]):
        raise IntegrityError(
            f"The export is signed by {head.signer}, which is not your key and was not endorsed "
            "by it. Ask the operator who holds that key."
        )
    for one in kept:
        _require_extended(head, one, reader.roots.get(one.size), trusted)
    size, erased = head.checkpoint.size, len(head.controls.erased)
    unfinished = len(head.controls.unfinished)
    return CheckedExport(
        verdict="pass" if (trusted or kept) and not unfinished else "warn",
        ledger_id=head.controls.ledger_id,
        content=reader.opening.content,
        events=size,
        shown=reader.bodies,
        withheld=size - erased - reader.bodies,
        erased=erased,
        unfinished_erasures=unfinished,
        counts=dict(sorted(counts.items())),
        checkpoint=head.checkpoint.note,
        signed_by=head.signer,
        key=str(trusted) if trusted else None,
        checkpoints_extended=len(kept),
        warnings=_warnings(trusted, kept, unfinished),
    )


def _require_extended(
    head: SignedHead, kept: Checkpoint, root: bytes | None, trusted: VerifierKey | None
) -> None:
    keys = [*head.controls.all_keys.values(), *filter(None, [trusted])]
    if kept.origin != head.checkpoint.origin:
        problem = "is of another ledger"
    elif kept.signer_among(keys) is None:
        problem = "has no valid signature by any of this ledger's keys"
    elif root is None:
        problem = f"is ahead of the export, which has only {head.checkpoint.size}"
    elif root != kept.root:
        problem = "covers other events than the export begins with"
    else:
        return
    raise IntegrityError(
        f"Your checkpoint of {kept.size} events {problem}. "
        "Ask the operator for an export of the ledger that it was taken from."
    )


def _warnings(trusted: VerifierKey | None, kept: list[Checkpoint], unfinished: int) -> list[str]:
    found = []
    if not (trusted or kept):
        found.append(
            "Nothing outside the file was compared, so an older or remade ledger would look the "
            "same. Pass --key or --checkpoint."
        )
    elif not kept:
        found.append("A key shows who signed, not that this is the latest copy.")
    elif not trusted:
        found.append(
            "A checkpoint vouches for the events that it covers. For the rest, pass --key."
        )
    if unfinished:
        found.append(f"{unfinished} erasure(s) had not finished when the export was made.")
    return found
