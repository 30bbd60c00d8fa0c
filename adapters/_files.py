"""The memory tool's files, each a memory whose key is its path. Folders are implied by paths."""

import posixpath

from ..handles import Handle
from ..ledger.base.errors import InvalidInput, NotFound
from ..ledger.base.limits import MAX_NAME_CHARS
from ..memory.records.memories import Memory
from ._own import Own, read

ROOT = "/memories"
_TYPE = "memory_file"


def normal(path: str) -> str:
    tidy = posixpath.normpath(path)
    if not f"{tidy}/".startswith(f"{ROOT}/"):
        raise InvalidInput(f"Path must start with {ROOT}, got: {path[:200]}")
    if len(tidy) > MAX_NAME_CHARS or "\0" in tidy or tidy.splitlines() != [tidy]:
        raise InvalidInput(f"A path is one line of at most {MAX_NAME_CHARS:,} characters.")
    return tidy


def text_of(file: Memory) -> str:
    return "" if file.metadata.get("empty") else file.text


class Files:
    """Paths are in their `normal` form. A change must be made inside a batch."""

    def __init__(self, book: Handle) -> None:
        self._book = book

    def get(self, path: str) -> Memory | None:
        return read(self._book, lambda own: own.memory(_TYPE, path))

    def inside(self, folder: str) -> dict[str, Memory]:
        """At any depth, by what follows the folder in their paths."""
        found = read(self._book, lambda own: [*own.memories(_TYPE, f"{folder}/")])
        return {(file.key or "").removeprefix(folder): file for file in found}

    def at(self, given: str) -> dict[str, Memory]:
        """As `inside`, but for a file it is that file, with nothing following."""
        if (path := normal(given)) == ROOT:
            raise InvalidInput(f"{ROOT} itself cannot be deleted or renamed.")
        file = self.get(path)
        if not (found := {"": file} if file else self.inside(path)):
            raise NotFound(f"The path {given} does not exist")
        return found

    def require_free(self, path: str) -> None:
        if path == ROOT or self.get(path) or self.inside(path):
            raise InvalidInput(f"The path {path} already exists")
        while (path := posixpath.dirname(path)) != ROOT:
            if self.get(path):
                raise InvalidInput(f"{path} is a file, so nothing can be put inside it.")

    def write(self, path: str, text: str, renamed_from: str | None = None) -> None:
        # A memory cannot be empty, and a file can.
        marks = {"empty": not text, "renamed_from": renamed_from}
        metadata = {name: mark for name, mark in marks.items() if mark}
        self._book.remember(text=text or " ", type=_TYPE, key=path, metadata=metadata)

    def remove(self, file: Memory, reason: str) -> None:
        self._book.retract(id=file.id, reason=reason)

    def history(self, path: str) -> list[Memory]:
        def gather(own: Own) -> list[Memory]:
            found: dict[int, Memory] = {}
            pending = [(path, float("inf"))]
            while pending:
                name, before = pending.pop()
                for version in own.versions(_TYPE, name):
                    if (place := own.place(version.seq)) < before and place not in found:
                        found[place] = version
                        if earlier := version.metadata.get("renamed_from"):
                            pending.append((earlier, place))
            return [found[place] for place in sorted(found)]

        return read(self._book, gather)
