"""Which file or folder of the tree an import names. Each language has its own rule."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property

from .tree import LANGUAGES, Tree, folder_of, folders_above, language_of

_SCRIPTS = [suffix for suffix, one in LANGUAGES.items() if one.name.endswith("script")]
_CRATE_ROOTS = ("lib.rs", "main.rs")


class Modules:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.by_folder: dict[str, list[str]] = defaultdict(list)
        for path in tree.files:
            self.by_folder[folder_of(path)].append(path)

    def find(self, importer: str, module: str) -> str | None:
        """None for what is outside the tree, or could be two things in it."""
        language = language_of(importer)
        rules = {"python": self._python, "go": self._go, "rust": self._rust}
        return rules.get(language.name if language else "", self._script)(importer, module)

    def _first(self, *paths: str) -> str | None:
        return next((path for path in paths if path in self._tree.files), None)

    def _python(self, importer: str, module: str) -> str | None:
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            above = [*folders_above(importer)]
            return self.python_in(above[dots - 1], name) if dots <= len(above) else None
        top, _, rest = name.partition(".")
        if top == self._tree.root.name and self._is_package(""):
            return self.python_in("", rest)
        own = self._search_folder(importer)
        if own is not None and (found := self.python_in(own, name)):
            return found
        anywhere = {self.python_in(folder, name) for folder in self._search_folders} - {None}
        return anywhere.pop() if len(anywhere) == 1 else None

    def python_in(self, folder: str, name: str) -> str | None:
        """A package with no `__init__.py` is its folder."""
        stem = folder + name.replace(".", "/")
        package = f"{stem}/" if name else folder
        files = [f"{package}__init__.py", f"{package}__init__.pyi"]
        files += [f"{stem}.py", f"{stem}.pyi"] if name else []
        return self._first(*files) or (package if package in self.by_folder else None)

    def _is_package(self, folder: str) -> bool:
        return f"{folder}__init__.py" in self._tree.files

    def _search_folder(self, path: str) -> str | None:
        """The folder that is on Python's path when this file runs."""
        return next((one for one in folders_above(path) if not self._is_package(one)), None)

    @cached_property
    def _search_folders(self) -> set[str]:
        packages = (path for path in self._tree.files if path.endswith("/__init__.py"))
        found = {*map(self._search_folder, packages), "", "src/"}
        return {one for one in found if one is not None and not self._is_package(one)}

    def _script(self, importer: str, module: str) -> str | None:
        if not module.startswith("."):
            return None
        path = posixpath.normpath(folder_of(importer) + module)
        # TypeScript names a file by what it compiles to.
        stem = re.sub(r"\.[cm]?jsx?$", "", path)
        index = posixpath.normpath(f"{path}/index")
        own = posixpath.splitext(importer)[1]
        suffixes = (own, *_SCRIPTS, ".d.ts")
        return self._first(path, *(one + suffix for one in (stem, index) for suffix in suffixes))

    def _go(self, importer: str, module: str) -> str | None:
        for name, folder in self._go_modules:
            if f"{module}/".startswith(f"{name}/"):
                package = folder + f"{module}/"[len(name) + 1 :]
                return package if package in self.by_folder else None
        return None

    @cached_property
    def _go_modules(self) -> list[tuple[str, str]]:
        """Each `go.mod`'s name and folder, the longest name first."""
        files = (path for path in self._tree.files if path.endswith(".go"))
        found = []
        for folder in {folder for path in files for folder in folders_above(path)}:
            file = self._tree.root / folder / "go.mod"
            with suppress(OSError):
                text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
                found += [(name, folder) for name in re.findall(r'(?m)^module\s+"?([^\s"]+)', text)]
        return sorted(found, reverse=True)

    def _rust(self, importer: str, module: str) -> str | None:
        """For `mod name;`."""
        is_root = posixpath.basename(importer) in (*_CRATE_ROOTS, "mod.rs")
        own = [] if is_root else [importer.removesuffix(".rs") + "/"]
        # A test or an example is the root of a crate under any name.
        stems = [folder + module for folder in (*own, folder_of(importer))]
        return self._first(*(stem + end for stem in stems for end in (".rs", "/mod.rs")))

    def rust_crate(self, path: str) -> str:
        roots = (folder + name for folder in folders_above(path) for name in _CRATE_ROOTS)
        return path if posixpath.basename(path) in _CRATE_ROOTS else self._first(*roots) or path

    def rust_parent(self, path: str) -> str | None:
        folder = folder_of(folder_of(path) if path.endswith("/mod.rs") else path)
        names = (folder + name for name in ("mod.rs", *_CRATE_ROOTS))
        return self._first(folder.rstrip("/") + ".rs", *names)
