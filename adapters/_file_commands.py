"""The memory tool's six commands. Replies keep the form that the model knows from the SDK's."""

from collections import Counter
from typing import Any, ClassVar

import msgspec

from ..handles import Handle
from ..ledger.base.errors import InvalidInput, NotFound
from ..ledger.base.oversize import check_request
from ._files import ROOT, Files, normal, text_of

_LISTED_DEPTH = 2
_LINES_AROUND = 2
_MOST_PLACES = 50


class _Command(msgspec.Struct, tag_field="command"):
    WRITES: ClassVar[bool] = True

    def run(self, files: Files) -> str:
        raise NotImplementedError


class _View(_Command, tag="view"):
    WRITES = False

    path: str
    view_range: tuple[int, int] | None = None

    def run(self, files: Files) -> str:
        path = normal(self.path)
        if (inside := files.inside(path)) or path == ROOT:
            return self._listing(path, {name: text_of(file) for name, file in inside.items()})
        first, last = self.view_range or (1, -1)
        shown = _numbered(_content(files, self.path), first, None if last == -1 else last)
        return f"Here's the content of {self.path} with line numbers:\n{shown}"

    def _listing(self, folder: str, texts: dict[str, str]) -> str:
        sizes = Counter[tuple[str, ...]]()
        for name, text in texts.items():
            parts, size = tuple(name.split("/")[1:]), len(text.encode())
            for depth in range(min(len(parts), _LISTED_DEPTH) + 1):
                sizes[parts[:depth]] += size
        lines = [
            f"Here're the files and directories up to {_LISTED_DEPTH} levels deep in {self.path}, "
            "excluding hidden items:",
            f"{_size(sizes.pop((), 0))}\t{self.path}",
        ]
        for parts, size in sorted(sizes.items()):
            if not any(part.startswith(".") for part in parts):
                name = "/" + "/".join(parts)
                lines.append(f"{_size(size)}\t{folder}{name}{'' if name in texts else '/'}")
        return "\n".join(lines)


class _Create(_Command, tag="create"):
    path: str
    file_text: str

    def run(self, files: Files) -> str:
        files.require_free(path := normal(self.path))
        files.write(path, self.file_text)
        return f"File created successfully at: {self.path}"


class _Replace(_Command, tag="str_replace"):
    path: str
    old_str: str
    new_str: str

    def run(self, files: Files) -> str:
        text, old = _content(files, self.path), self.old_str
        if old not in text:
            raise InvalidInput(
                f"No replacement was performed, old_str `{old}` did not appear verbatim in "
                f"{self.path}."
            )
        lines, place = list[int](), -1
        while len(lines) < _MOST_PLACES and (place := text.find(old, place + 1)) >= 0:
            lines.append(text.count("\n", 0, place) + 1)
        if text.count(old) > 1:
            raise InvalidInput(
                f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: "
                f"{', '.join(map(str, lines))}. Please ensure it is unique"
            )
        files.write(normal(self.path), edited := text.replace(old, self.new_str))
        return (
            "The memory file has been edited. Here is the snippet showing the change (with line "
            f"numbers):\n{_numbered(edited, lines[0] - _LINES_AROUND, lines[0] + _LINES_AROUND)}"
        )


class _Insert(_Command, tag="insert"):
    path: str
    insert_line: int
    insert_text: str

    def run(self, files: Files) -> str:
        text = _content(files, self.path)
        lines = text.removesuffix("\n").split("\n") if text else []
        if not 0 <= self.insert_line <= len(lines):
            raise InvalidInput(
                f"Invalid `insert_line` parameter: {self.insert_line}. "
                f"It should be within the range [0, {len(lines)}]."
            )
        lines.insert(self.insert_line, self.insert_text.rstrip("\n"))
        files.write(normal(self.path), "\n".join(lines).removesuffix("\n") + "\n")
        return f"The file {self.path} has been edited."


class _Delete(_Command, tag="delete"):
    path: str

    def run(self, files: Files) -> str:
        for file in files.at(self.path).values():
            files.remove(file, "Deleted")
        return f"Successfully deleted {self.path}"


class _Rename(_Command, tag="rename"):
    old_path: str
    new_path: str

    def run(self, files: Files) -> str:
        old, new = normal(self.old_path), normal(self.new_path)
        moved = files.at(old)
        files.require_free(new)
        if new.startswith(f"{old}/"):
            raise InvalidInput(f"{old} cannot be moved inside itself.")
        for rest, file in moved.items():
            files.write(normal(new + rest), text_of(file), renamed_from=file.key)
            files.remove(file, f"Renamed to {new}{rest}")
        return f"Successfully renamed {self.old_path} to {self.new_path}"


def run(given: Any, book: Handle) -> str:
    """`given` is the model's input, unchecked. A change is one commit, with the reads before it."""
    if isinstance(given, dict):
        check_request(given)
    try:
        command: _Command = msgspec.convert(
            given, _View | _Create | _Replace | _Insert | _Delete | _Rename
        )
    except (msgspec.ValidationError, UnicodeEncodeError) as cause:
        raise InvalidInput(f"The command is not valid. {str(cause)[:200]}.") from None
    if not command.WRITES:
        return command.run(Files(book))
    with book.batch():
        return command.run(Files(book))


def clear(book: Handle) -> str:
    files = Files(book)
    with book.batch():
        for file in files.inside(ROOT).values():
            files.remove(file, "All memory was cleared")
    return "All memory cleared"


def _content(files: Files, given: str) -> str:
    if file := files.get(path := normal(given)):
        return text_of(file)
    if path == ROOT or files.inside(path):
        raise InvalidInput(f"{given} is a directory. Name a file.")
    raise NotFound(f"The path {given} does not exist. Please provide a valid path.")


def _numbered(text: str, first: int, last: int | None) -> str:
    first = max(first, 1)
    lines = text.split("\n")[first - 1 : last]
    return "\n".join(f"{number:>6}\t{line}" for number, line in enumerate(lines, first))


def _size(count: int) -> str:
    unit, name = next(one for one in ((1 << 20, "M"), (1 << 10, "K"), (0, "B")) if count >= one[0])
    return f"{count / unit:.{1 if count % unit else 0}f}{name}" if unit else f"{count}B"
