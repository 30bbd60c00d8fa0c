"""What a book and its scoped handles share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import batches, scoping
from .memory.erasure.completion import finish_in_passing
from .methods import Methods


class _CallerFailed(Exception):
    """Carries a batch's own exception past the code that explains SQLite's."""


class Handle(Methods):
    @property
    def file(self) -> Path:
        return self._store.path

    def scoped(
        self,
        *,
        user: str | None = None,
        project: str | None = None,
        agent: str | None = None,
        run: str | None = None,
    ) -> "ScopedBook":
        """A handle that writes only there, and reads that and what is shared with it."""
        handle = ScopedBook()
        handle._store = self._store
        handle._bounds = scoping.narrowed(
            self._bounds, user=user, project=project, agent=agent, run=run
        )
        return handle

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Many writes, one commit, all or nothing. Other threads and writers wait for it.

        It belongs to the calling task or thread. A write that could not wait for it is refused.
        """
        owner = batches.Owner()
        with owner.inside(), self._batch_for(owner):
            yield

    @contextmanager
    def _batch_for(self, owner: batches.Owner) -> Iterator[None]:
        store = self._store
        if not batches.wait_for_turn(store, writes=True):
            raise batches.refusal()
        with store.lock:
            failure = None
            try:
                with store.write() as transaction, batches.held(store, owner):
                    try:
                        yield
                    except Exception as cause:
                        failure = cause
                        raise _CallerFailed from None
            except _CallerFailed:
                pass
            if failure is not None:
                raise failure
            if transaction.controls.unfinished:
                finish_in_passing(store)


class ScopedBook(Handle):
    """What `scoped` returns. It costs nothing to make, and lasts until its book is closed."""

    def __repr__(self) -> str:
        return f"<tallybook.ScopedBook {self.file}: {self._bounds}>"
