"""The entities and relations that a tree, or a part of it, should have."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...ledger.base import progress
from ...ledger.base.limits import MAX_NAME_CHARS
from ...ledger.kinds.graph import CALLS, DEPENDS_ON, PART_OF
from .outline import Outline
from .resolving import Place, Resolver
from .tree import Tree, folder_of, folders_above, language_of

ROOT = "./"


class Part(NamedTuple):
    """`path` is its file, or the file or folder that it is."""

    path: str
    type: str
    properties: dict[str, Any]


class Sentence(NamedTuple):
    subject: str
    type: str
    object: str


def name_of(place: Place) -> str:
    return f"{place.path}::{'.'.join(place.name)}" if place.name else place.path or ROOT


def is_under(path: str, part: str) -> bool:
    """`part` is a file, a folder, or empty for the whole tree."""
    return path.startswith(part) if part.endswith("/") or not part else path == part


@dataclass
class Drawing:
    """Each part comes after those that hold it."""

    parts: dict[str, Part] = field(default_factory=dict)
    sentences: dict[Sentence, None] = field(default_factory=dict)

    def add(self, place: Place, part: Part, holder: Place) -> None:
        self.parts[name_of(place)] = part
        if place != holder:
            self.join(place, PART_OF, holder)

    def join(self, subject: Place, type: str, object: Place) -> None:
        self.sentences[Sentence(name_of(subject), type, name_of(object))] = None


def draw(tree: Tree, part: str) -> Drawing:
    drawing, resolver = Drawing(), Resolver(tree)
    paths = [path for path in tree.files if is_under(path, part)]
    for done, path in enumerate(paths, 1):
        outline = tree.outline(path)
        if outline and any(len(name_of(Place(path, n))) > MAX_NAME_CHARS for n in outline.symbols):
            tree.problems.setdefault(path, "a name in it is too long")
        if outline and path not in tree.problems:
            _add_symbols(drawing, path, outline)
            _add_uses(drawing, resolver, path, outline)
        progress.report("Reading code", done, len(paths))
    return drawing


def _add_symbols(drawing: Drawing, path: str, outline: Outline) -> None:
    for folder in reversed([*folders_above(path)]):
        drawing.add(Place(folder), Part(folder, "folder", {}), Place(folder_of(folder)))
    language = language_of(path)
    properties: dict[str, Any] = {"language": language and language.name, "doc": outline.doc}
    properties |= {"lines": [min(outline.lines, 1), outline.lines], "digest": outline.digest}
    drawing.add(Place(path), Part(path, "file", properties), Place(folder_of(path)))
    for name, symbol in outline.symbols.items():
        properties = {"signature": symbol.signature, "doc": symbol.doc}
        properties |= {"lines": [*symbol.lines], "digest": symbol.digest}
        holder = _nearest(Place(path, name[:-1]), outline)
        drawing.add(Place(path, name), Part(path, symbol.type, properties), holder)


def _add_uses(drawing: Drawing, resolver: Resolver, path: str, outline: Outline) -> None:
    for scope, binding in outline.imports:
        imported = resolver.imported(Place(path, scope), binding)
        if imported is not None and imported != path:
            drawing.join(Place(path), DEPENDS_ON, Place(imported))
    for scope, name in dict.fromkeys(outline.calls):
        if callee := resolver.called(Place(path, scope), name):
            drawing.join(_nearest(Place(path, scope), outline), CALLS, callee)


def _nearest(scope: Place, outline: Outline) -> Place:
    """A method's type may be defined in another file, and then its own file holds it."""
    name = scope.name
    while name and name not in outline.symbols:
        name = name[:-1]
    return Place(scope.path, name)
