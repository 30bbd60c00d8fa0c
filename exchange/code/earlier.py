"""Which map a path belongs to, and what that map holds."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ...ledger.event import Event
from ...ledger.kinds.base import Scope
from ...ledger.kinds.graph import EntityBody, RelationBody, RevisionBody
from ...ledger.kinds.imports import ImportBody
from ...ledger.snapshot import Snapshot
from ...memory.history.inventory import note_of
from ...projections.state.standing import moment_of
from ...projections.tables import names, records
from ...projections.tables.names import ScopeFilter
from ...projections.tables.records import Selection
from ...text.decoding import without_surrogates
from ..reading.source import Source
from .drawing import Sentence
from .tree import Tree, git

FORMAT = "code"


class Held(NamedTuple):
    id: str
    type: str
    properties: dict[str, Any]


@dataclass
class Map:
    """A tree in one scope. Every name of a second tree there begins with `prefix`."""

    root: Path
    prefix: str = ""
    imports: list[tuple[Event, ImportBody]] = field(default_factory=list)
    # By name without the prefix.
    entities: dict[str, Held] = field(default_factory=dict)
    relations: dict[Sentence, str] = field(default_factory=dict)
    # The origins of records that were erased, and have not been let in again since.
    erased: set[str] = field(default_factory=set)

    def load(self, snapshot: Snapshot) -> "Map":
        written = [
            event
            for imported, _ in self.imports
            for event in snapshot.events(imported.header.linked("note")[0] + 1, imported.seq - 1)
        ]
        latest = {event.header.origin: event for event in written}
        self.erased = {origin for origin, event in latest.items() if origin and event.body is None}
        seqs = [event.seq for event in written]
        seqs += [seq for event in written for seq in event.header.linked("about")]
        live = set(records.find(snapshot.db, Selection(seqs=seqs, holding_at=moment_of(snapshot))))
        for event in written:
            if live.issuperset((event.seq, *event.header.linked("about"))):
                self._take(event)
        return self

    def _take(self, event: Event) -> None:
        body = event.body
        if isinstance(body, EntityBody):
            self.entities[self._plain(body.name)] = Held(event.id, body.type, body.properties)
        elif isinstance(body, RevisionBody):
            name = self._plain(body.name)
            held = self.entities.get(name) or Held(body.about, "", {})
            properties = held.properties | body.properties
            self.entities[name] = Held(body.about, body.type or held.type, properties)
        elif isinstance(body, RelationBody):
            subject, object = self._plain(body.subject_name), self._plain(body.object_name)
            ends = [self.entities.get(name) for name in (subject, object)]
            # An end that was retracted by hand is recorded anew, and needs new relations.
            if [end and end.id for end in ends] == [body.subject, body.object]:
                self.relations[Sentence(subject, body.type, object)] = event.id

    def _plain(self, name: str | None) -> str:
        return (name or "").removeprefix(self.prefix)


def map_for(snapshot: Snapshot, source: Source) -> tuple[Map, Tree]:
    known = _maps_in_scope(snapshot, source)
    holding = [one for one in known if source.path.is_relative_to(one.root)]
    for one in sorted(holding, key=lambda one: one.root, reverse=True):
        tree = Tree(one.root, source.encoding)
        if _has(tree, source.path, one.load(snapshot)):
            return one, tree
    tree = _new_tree(source)
    for one in known:
        if _is_copy(tree, one if one in holding else one.load(snapshot)):
            one.root = tree.root
            return one, tree
    name = without_surrogates(tree.root.name).replace("::", ":")
    prefixes = (f"{name}{number if number > 1 else ''}:" if number else "" for number in count())
    taken = {one.prefix for one in known}
    return Map(tree.root, next(one for one in prefixes if one not in taken)), tree


def part_of(tree: Tree, path: Path) -> str:
    if path == tree.root:
        return ""
    return path.relative_to(tree.root).as_posix() + "/" * path.is_dir()


def _has(tree: Tree, path: Path, known: Map | None = None) -> bool:
    """A folder that the tree ignores, such as an installed package, is a tree of its own."""
    part = part_of(tree, path)
    paths = (*tree.files, *(known.entities if known else ()))
    return not part or path.is_file() or any(name.startswith(part) for name in paths)


def _new_tree(source: Source) -> Tree:
    """From the top of the repository, so that names are the same whichever part is imported."""
    folder = source.path if source.path.is_dir() else source.path.parent
    if (top := git(folder, "rev-parse", "--show-toplevel")) and folder.is_relative_to(top):
        tree = Tree(Path(top), source.encoding)
        if _has(tree, source.path):
            return tree
    return Tree(folder, source.encoding)


def _is_copy(tree: Tree, known: Map) -> bool:
    """A checkout that was moved, or another checkout of the same repository."""
    files = [name for name, held in known.entities.items() if held.type == "file"]
    if not files or sum(name in tree.files for name in files) * 2 < len(files):
        return False
    if not known.root.exists():
        return True
    first = [git(root, "rev-list", "--max-parents=0", "HEAD") for root in (known.root, tree.root)]
    return bool(first[0]) and first[0] == first[1] and (tree.root / ".git").exists()


def _maps_in_scope(snapshot: Snapshot, source: Source) -> list[Map]:
    maps: dict[int, Map] = {}
    for event, body in snapshot.controls.of_kind(ImportBody):
        if body.format == FORMAT:
            one = maps.setdefault(body.source, Map(Path()))
            one.imports.append((event, body))
    scopes, wanted = names.scopes(snapshot.db, ScopeFilter()), Scope(source.project, source.user)
    found = []
    for one in maps.values():
        notes = (note_of(snapshot, event.header).details for event, _ in reversed(one.imports))
        details = next(filter(None, notes), {})
        if "path" not in details:
            continue
        one.root, one.prefix = Path(details["path"]), details.get("prefix", "")
        first = snapshot.header(one.imports[0][0].header.linked("note")[0] + 1)
        # A scope that was wholly erased has lost its name, and its map must still stay out.
        scope = scopes.get(
            first.scope or 0, wanted if source.path.is_relative_to(one.root) else None
        )
        if scope == wanted:
            found.append(one)
    return found
