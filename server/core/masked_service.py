"""A read-only service whose every reply and error holds only masked text."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...audit.engine import CHECKS
from ...audit.reports.report import Dismissal, Finding, Report
from ...book import Book
from ...ledger.base.errors import Conflict, Error
from ...ledger.event import decode_header
from ...ledger.kinds.base import DEFAULT_PROJECT
from ...ledger.store import Store
from ...memory.core.operation import Effect, Operation
from ...memory.history.inventory import StoreInfo
from ...memory.proofs.proof import Proof
from ...pool import BookPool
from ...text.masking import mask_text
from .access import SERVED, Access
from .masked_store import MaskedStore
from .masks import Masks
from .service import Service

# Any other operation that takes the whole store may read the file past the mask.
_MASKED_BY_HAND = {"audit", "store_info"}
_SUBSET = ("project", "user", "episode")
# These findings quote words without those around them, which are what gave a secret away.
_WITHOUT_QUOTES = {
    problem.code: problem.found.format(problem.withheld)
    for check in CHECKS
    for problem in check.PROBLEMS
    if problem.withheld
}


class _MaskedAccess(Access):
    def refusal(self, name: str, effect: Effect, *, local: bool = False) -> str | None:
        takes_store = SERVED[name].runs_on is Store and name not in _MASKED_BY_HAND
        if not local and (effect != "read" or takes_store):
            return f"`{name}` is not served with --mask."
        return super().refusal(name, effect, local=local)

    def operations(self) -> list[Operation]:
        return [one for one in super().operations() if not self.refusal(one.name, one.effect)]


class _MaskedBook(Book):
    def __init__(self, path: Path, masks: Masks) -> None:
        self._store = MaskedStore(path, masks)


class _OneBook(BookPool):
    """Calls take turns on one book, since each would have to index the ledger for itself."""

    def __init__(self, path: Path, masks: Masks) -> None:
        super().__init__(path, read_only=True)
        self._masks = masks
        self._book: _MaskedBook | None = None
        self._turn = threading.RLock()

    @contextmanager
    def borrow(self) -> Iterator[_MaskedBook]:
        with self._turn:
            self._book = self._book or _MaskedBook(self._path, self._masks)
            yield self._book

    def close(self) -> None:
        if self._book:
            self._book.close()


class MaskedService(Service):
    is_masked = True

    def __init__(
        self,
        path: Path,
        access: Access,
        project: str = DEFAULT_PROJECT,
        patterns: Sequence[str] = (),
    ) -> None:
        """`patterns` are the user's own, which are masked as well."""
        if not access.read_only:
            raise Conflict(
                "--mask is read-only, because a write or an erasure's preview would show whether "
                "a value is there. Leave out --allow-write and --allow-erase, or --mask."
            )
        super().__init__(path, _MaskedAccess(), project)
        self.masks = Masks(patterns)
        self.books = self._masked = _OneBook(path, self.masks)
        self._plain = Service(path, access, project)

    def __exit__(self, *exception: object) -> None:
        self._plain.__exit__(*exception)
        super().__exit__(*exception)

    @property
    def ledger_name(self) -> str:
        return self.masks.text(self.path.name)

    def run(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        try:
            if operation.name == "audit":
                return self._audit(operation, arguments)
            result = super().run(operation, arguments)
            if isinstance(result, Proof):
                self._require_nothing_masked(result)
        except Error as cause:
            # By shape alone: a message may repeat a guess, and masking that would confirm it.
            raise type(cause)(mask_text(str(cause))) from None
        except Exception as cause:
            raise Error(f"`{operation.name}` failed with a {type(cause).__name__}.") from None
        if isinstance(result, StoreInfo):
            return replace(result, path=self.masks.text(result.path))
        return result

    def _audit(self, operation: Operation, arguments: dict[str, Any]) -> Report:
        """It has to examine the real file, but is asked only for names that the mask shows."""
        subset = {name: arguments[name] for name in _SUBSET if arguments.get(name) is not None}
        real = {}
        if subset:
            with self._masked.borrow() as book:
                book.events(limit=1, **subset)
                names = self.masks.real_names
                real = {field: names.get(name, name) for field, name in subset.items()}
        else:
            # Its findings may quote a value that only the masked records give away. A damaged
            # ledger refuses the read, and is still audited.
            with suppress(Error), self._masked.borrow() as book:
                book.events(limit=1)
        report: Report = self._plain.run(operation, arguments | real)
        checks = [
            replace(
                check,
                findings=[_masked_finding(one, self.masks) for one in check.findings],
                notes=[self.masks.text(note) for note in check.notes],
                dismissals=[_masked_dismissal(one, self.masks) for one in check.dismissals],
            )
            for check in report.checks
        ]
        named = ", ".join(f"{field} {name}" for field, name in subset.items())
        covers = named if real != subset else self.masks.text(report.covers)
        return replace(report, checks=checks, covers=covers, path=self.masks.text(report.path))

    def _require_nothing_masked(self, proof: Proof) -> None:
        # A body that is shown has its salt, unless the mask has changed it.
        if changed := [one for one in proof.events if one.body is not None and one.salt is None]:
            raise Conflict(
                f"A proof shows {decode_header(changed[0].header).id} as it is stored, and that "
                "holds masked text. Ask for `header_only`, or prove it without --mask."
            )


def _masked_dismissal(one: Dismissal, masks: Masks) -> Dismissal:
    actor, reason = (text and masks.text(text) for text in (one.actor, one.reason))
    return replace(one, actor=actor, reason=reason)


def _masked_finding(finding: Finding, masks: Masks) -> Finding:
    return replace(
        finding,
        expected=masks.text(finding.expected),
        found=masks.text(_WITHOUT_QUOTES.get(finding.code, finding.found)),
        action=masks.text(finding.action),
    )
