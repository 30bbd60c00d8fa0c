"""From a name as it is written to the one symbol that it means. A doubt gives nothing."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from .modules import Modules
from .outline import Binding, Dotted, Symbol
from .tree import Tree, folder_of

_CALLABLE = ("function", "method")


class Place(NamedTuple):
    """A symbol or, with no name, a file or a folder."""

    path: str
    name: Dotted = ()


class _Meaning(NamedTuple):
    place: Place
    # A value of that type, and not the type itself.
    is_value: bool = False


class Resolver:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._modules = tree, Modules(tree)
        self._known: dict[tuple[str, Place, str], _Meaning | None] = {}

    def called(self, caller: Place, name: Dotted) -> Place | None:
        meaning = self._resolve(caller, name)
        if meaning and not meaning.is_value and not meaning.place.name:
            # `require` gives whatever the module exports as a whole.
            meaning = self._member(meaning.place, "default")
        if meaning is None or meaning.is_value or (symbol := self._symbol(meaning.place)) is None:
            return None
        return meaning.place if symbol.type in (*_CALLABLE, "class", "struct") else None

    def imported(self, importer: Place, binding: Binding) -> str | None:
        """The file or folder that an import names, and not the one that a name in it comes from."""
        if binding.module is None:
            meaning, name = self._resolve(importer, binding.name[:1]), binding.name[1:]
            found = meaning.place if meaning else None
        else:
            path, name = self._modules.find(importer.path, binding.module), binding.name
            found = None if path is None else Place(path)
        for part in name:
            inner = found and self._member(found, part)
            if not inner or inner.place.name:
                break
            found = inner.place
        return found.path if found else None

    def _symbol(self, place: Place) -> Symbol | None:
        outline = self._tree.outline(place.path)
        return outline.symbols.get(place.name) if outline else None

    def _once(
        self, find: Callable[[Place, str], _Meaning | None], place: Place, name: str
    ) -> _Meaning | None:
        """Each answer is kept. While it is being found it is None, which ends any circle."""
        key = (find.__name__, place, name)
        if key not in self._known:
            self._known[key] = None
            try:
                self._known[key] = find(place, name)
            except RecursionError:
                return None
        return self._known[key]

    def _resolve(self, scope: Place, name: Dotted) -> _Meaning | None:
        return self._follow(self._once(self._in_scope, scope, name[0]), name[1:]) if name else None

    def _follow(self, meaning: _Meaning | None, name: Dotted) -> _Meaning | None:
        for part in name:
            symbol = meaning and self._symbol(meaning.place)
            # What a function defines inside itself is not its attribute.
            inner = meaning and self._member(meaning.place, part)
            if symbol and symbol.type in _CALLABLE:
                found = inner and self._symbol(inner.place)
                inner = inner if found and found.type == "method" else None
            meaning = inner
        return meaning

    def _in_scope(self, scope: Place, name: str) -> _Meaning | None:
        path, outline = scope.path, self._tree.outline(scope.path)
        if outline is None:
            return None
        if name in ("Self", "Super"):
            owner = self._owner(scope)
            found = next(self._bases(owner), None) if owner and name == "Super" else owner
            return _Meaning(found) if found else None
        for length in range(len(scope.name), -1, -1):
            around = Place(path, scope.name[:length])
            symbol = self._symbol(around)
            # A method does not see its class's other members by their bare names.
            if length and (symbol is None or symbol.type not in (*_CALLABLE, "module")):
                continue
            is_bound = name in outline.bindings.get(around.name, ())
            if (meaning := self._once(self._declared, around, name)) or is_bound:
                return meaning
            if path.endswith(".rs") and (not length or (symbol and symbol.type == "module")):
                return self._rust_keyword(around, name)
        return self._member(Place(folder_of(path)), name) if path.endswith(".go") else None

    def _owner(self, scope: Place) -> Place | None:
        """The type whose method this is, or is inside."""
        for length in range(len(scope.name), 1, -1):
            symbol = self._symbol(Place(scope.path, scope.name[:length]))
            if symbol and symbol.type == "method":
                return Place(scope.path, scope.name[: length - 1])
        return None

    def _bases(self, type: Place) -> Iterator[Place]:
        symbol = self._symbol(type)
        for name in symbol.bases if symbol else ():
            if base := self._resolve(Place(type.path, type.name[:-1]), name):
                yield base.place

    def _declared(self, scope: Place, name: str) -> _Meaning | None:
        """Defined, bound or imported in exactly this scope."""
        if (outline := self._tree.outline(scope.path)) is None:
            return None
        if (*scope.name, name) in outline.symbols:
            return _Meaning(Place(scope.path, (*scope.name, name)))
        if (binding := outline.bindings.get(scope.name, {}).get(name)) is not None:
            return self._bound(scope, binding)
        if name in ("crate", "self", "super"):
            return None
        modules = [self._bound(scope, one) for one in outline.wildcards.get(scope.name, ())]
        return _only([self._member(module.place, name) for module in modules if module])

    def _bound(self, scope: Place, binding: Binding) -> _Meaning | None:
        if binding.module is None:
            meaning = self._resolve(scope, binding.name)
        elif (path := self._modules.find(scope.path, binding.module)) is None:
            return None
        elif path == scope.path and path.endswith("__init__.py") and binding.name:
            # `from . import name`, in the package's own file.
            meaning = self._submodule(path, binding.name[0])
        else:
            meaning = self._follow(_Meaning(Place(path)), binding.name)
        if meaning is None or not binding.is_value:
            return meaning
        if binding.name == ("Self",):
            return _Meaning(meaning.place, is_value=True)
        symbol = self._symbol(meaning.place)
        if symbol and symbol.type in _CALLABLE:
            meaning = self._resolve(meaning.place, symbol.returns)
        return _Meaning(meaning.place, is_value=True) if meaning and meaning.place.name else None

    def _member(self, place: Place, name: str) -> _Meaning | None:
        return self._once(self._inside, place, name)

    def _inside(self, place: Place, name: str) -> _Meaning | None:
        path = place.path
        if path.endswith(".go"):
            own = self._once(self._declared, place, name) or self._in_package(
                path, place.name, name
            )
        elif path in self._tree.files:
            own = self._once(self._declared, place, name)
        else:
            return self._in_package(path, (), name) or self._submodule(path, name)
        if own:
            return own
        if place.name:
            inherited = (self._member(base, name) for base in self._bases(place))
            if found := next(filter(None, inherited), None):
                return found
        if path.endswith(".rs"):
            return self._rust_keyword(place, name)
        is_package = not place.name and path.rpartition("/")[2].startswith("__init__.py")
        return self._submodule(path, name) if is_package else None

    def _submodule(self, package: str, name: str) -> _Meaning | None:
        folder = folder_of(package) if package in self._tree.files else package
        path = self._modules.python_in(folder, name)
        return None if path is None else _Meaning(Place(path))

    def _in_package(self, path: str, owner: Dotted, name: str) -> _Meaning | None:
        """The files of a Go package share their names, but not their imports."""
        found = []
        for file in self._modules.by_folder.get(
            folder_of(path) if path in self._tree.files else path, ()
        ):
            if file.endswith(".go") and (outline := self._tree.outline(file)):
                binding = None if owner else outline.bindings.get((), {}).get(name)
                if (*owner, name) in outline.symbols or (binding and binding.is_value):
                    found.append(self._once(self._declared, Place(file, owner), name))
        return _only(found)

    def _rust_keyword(self, module: Place, name: str) -> _Meaning | None:
        if name == "self":
            return _Meaning(module)
        if name == "crate":
            return _Meaning(Place(self._modules.rust_crate(module.path)))
        if name != "super":
            return None
        if module.name:
            return _Meaning(Place(module.path, module.name[:-1]))
        parent = self._modules.rust_parent(module.path)
        return None if parent is None else _Meaning(Place(parent))


def _only(meanings: list[_Meaning | None]) -> _Meaning | None:
    found = set(meanings) - {None}
    return found.pop() if len(found) == 1 else None
