"""A folder of source code. Paths are relative to it, and a folder's path ends with a slash."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...ledger.base.errors import Error, InvalidInput
from ...text.decoding import encoding_of, without_surrogates
from .go import Go
from .javascript import JavaScript
from .outline import Outline, Reader
from .python import Python
from .rust import Rust

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec
    from tree_sitter import Parser

_MOST_BYTES = 2 << 20
_MINIFIED_LINE_BYTES = 500
_NEVER_ENTERED = ("node_modules", "__pycache__")
_NO_EXTRA = (
    "Mapping code needs the extra `tallybook[code]`. "
    'In a clone of Tallybook, run `pip install ".[code]"`.'
)


class Language(NamedTuple):
    name: str
    reader: type[Reader]
    # The function of the package `tree_sitter_<name>` that gives the grammar.
    grammar: str = "language"


LANGUAGES = {
    **dict.fromkeys((".py", ".pyi"), Language("python", Python)),
    **dict.fromkeys(
        (".ts", ".mts", ".cts"), Language("typescript", JavaScript, "language_typescript")
    ),
    ".tsx": Language("typescript", JavaScript, "language_tsx"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), Language("javascript", JavaScript)),
    ".go": Language("go", Go),
    ".rs": Language("rust", Rust),
}

Rules = list[tuple[Path, "GitIgnoreSpec"]]


def language_of(path: str) -> Language | None:
    return LANGUAGES.get(os.path.splitext(path)[1])


def folder_of(path: str) -> str:
    """Empty for what lies in the root."""
    return path[: path.rstrip("/").rfind("/") + 1]


def folders_above(path: str) -> Iterator[str]:
    """The nearest first, and the root last."""
    while path:
        yield (path := folder_of(path))


@cache
def _parser(name: str, function: str) -> "Parser":
    try:
        import tree_sitter

        grammar = getattr(import_module(f"tree_sitter_{name}"), function)
    except ImportError:
        raise Error(_NO_EXTRA) from None
    return tree_sitter.Parser(tree_sitter.Language(grammar()))


class Tree:
    """Lists its files at once, and parses each when it is first asked for."""

    def __init__(self, root: Path, encoding: str | None = None) -> None:
        self.root, self._encoding = root, encoding
        self.files: dict[str, None] = {}
        # The files and folders that could not be read, and why.
        self.problems: dict[str, str] = {}
        self._outlines: dict[str, Outline | None] = {}
        waiting = [(root, _rules_in(root, ".git/info/exclude"))]
        while waiting:
            waiting += reversed(self._list(*waiting.pop()))

    def _list(self, folder: Path, rules: Rules) -> list[tuple[Path, Rules]]:
        prefix = "" if folder == self.root else f"{folder.relative_to(self.root).as_posix()}/"
        try:
            rules = [*rules, *_rules_in(folder, ".gitignore")]
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as cause:
            self.problems[prefix] = f"it cannot be read ({cause.strerror})"
            return []
        inner = []
        for entry in entries:
            is_folder, path = entry.is_dir(follow_symlinks=False), Path(entry.path)
            if is_folder:
                is_foreign = entry.name in _NEVER_ENTERED or os.path.exists(path / "pyvenv.cfg")
                is_wanted = not (is_foreign or entry.name.startswith("."))
            else:
                is_wanted = bool(language_of(entry.name)) and entry.is_file(follow_symlinks=False)
            if not is_wanted or _is_ignored(path, is_folder, rules):
                continue
            if (name := without_surrogates(entry.name)) != entry.name:
                self.problems[prefix + name] = "its name is not valid UTF-8"
            elif is_folder:
                inner.append((path, rules))
            else:
                self.files[prefix + name] = None
        return inner

    def outline(self, path: str) -> Outline | None:
        """A file with a syntax error has an outline, and is also in `problems`."""
        if path not in self._outlines:
            self._outlines[path] = None
            if path in self.files and (language := language_of(path)):
                self._outlines[path] = self._parse(path, language)
        return self._outlines[path]

    def _parse(self, path: str, language: Language) -> Outline | None:
        try:
            source = self.text(path).encode()
        except OSError as cause:
            self.problems[path] = f"it cannot be read ({cause.strerror})"
            return None
        except InvalidInput as cause:
            self.problems[path] = str(cause)
            return None
        parser = _parser(language.name, language.grammar)
        root = parser.parse(source).root_node
        if root.has_error and language.reader.GAPS:
            plainer = re.sub(language.reader.GAPS, lambda gap: re.sub(rb"\S", b" ", gap[0]), source)
            root = parser.parse(plainer).root_node
        outline = language.reader(source).read(root)
        if outline.error_line:
            self.problems[path] = (
                f"it does not parse as {language.name} (line {outline.error_line})"
            )
        return outline

    def text(self, path: str) -> str:
        file = self.root / path
        if file.stat().st_size > _MOST_BYTES:
            raise InvalidInput("it is larger than 2 MiB")
        # Names are nearly always ASCII, so a comment in another encoding must not lose the file.
        text = file.read_text(self._encoding or encoding_of(file.read_bytes()), "replace")
        if len(text) > _MINIFIED_LINE_BYTES * (text.count("\n") + 4):
            raise InvalidInput("it is minified, or holds data and little code")
        return without_surrogates(text)


def _rules_in(folder: Path, name: str) -> Rules:
    try:
        from pathspec import GitIgnoreSpec
    except ImportError:
        raise Error(_NO_EXTRA) from None
    if not os.path.isfile(folder / name):
        return []
    data, valid = (folder / name).read_bytes(), []
    for line in data.decode(encoding_of(data), "replace").splitlines():
        # Git passes over a pattern that it cannot use.
        with suppress(ValueError):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return [(folder, GitIgnoreSpec.from_lines(valid))]


def _is_ignored(path: Path, is_folder: bool, rules: Rules) -> bool:
    """The nearest file that has a word on it decides."""
    for folder, spec in reversed(rules):
        relative = path.relative_to(folder).as_posix() + "/" * is_folder
        if (verdict := spec.check_file(relative).include) is not None:
            return verdict
    return False


def git(folder: Path, *arguments: str) -> str:
    """Empty without git, or outside a repository."""
    # A git hook sets variables that would point at its own repository.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        command = ["git", "-C", str(folder), *arguments]
        done = subprocess.run(command, capture_output=True, env=plain, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(done.stdout).strip()
