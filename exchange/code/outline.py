"""What one source file defines, imports and calls, in the same terms for every language."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from blake3 import blake3

if TYPE_CHECKING:
    from tree_sitter import Node

# A name with its qualifiers: `a.b.c` is ("a", "b", "c").
Dotted = tuple[str, ...]

_MOST_CHARS = 300
_COMMENT_MARKS = re.compile(r"^\s*(/\*+!?|//[/!]?|\*(?!/))|\*+/\s*$")
_DIRECTIVE = re.compile(r"go:|\+build|eslint|@ts-|<reference|Copyright|SPDX")


class Binding(NamedTuple):
    """What a name stands for: `name` in `module` or, with no module, `name` where it was bound."""

    module: str | None
    name: Dotted = ()
    # A value of that type, or what that function returns.
    is_value: bool = False


UNKNOWN = Binding(None)


@dataclass
class Symbol:
    type: str
    signature: str
    doc: str
    lines: tuple[int, int]
    digest: str
    bases: list[Dotted] = field(default_factory=list)
    returns: Dotted = ()


@dataclass
class Outline:
    """A scope is the qualified name of a symbol, or () for the file."""

    lines: int
    digest: str
    doc: str = ""
    # The line of the first syntax error. The rest then holds what could be made out.
    error_line: int | None = None
    symbols: dict[Dotted, Symbol] = field(default_factory=dict)
    bindings: dict[Dotted, dict[str, Binding]] = field(default_factory=lambda: defaultdict(dict))
    # Imports of all of a module's names, by scope.
    wildcards: dict[Dotted, list[Binding]] = field(default_factory=lambda: defaultdict(list))
    imports: list[tuple[Dotted, Binding]] = field(default_factory=list)
    calls: list[tuple[Dotted, Dotted]] = field(default_factory=list)


def text_of(node: "Node | None") -> str:
    return "" if node is None else (node.text or b"").decode()


def first_line(lines: Iterable[str]) -> str:
    return next(filter(None, map(str.strip, lines)), "")[:_MOST_CHARS]


def digest_of(text: bytes) -> str:
    """Blank lines and spaces at the end of a line are no change."""
    return blake3(b"\n".join(filter(None, map(bytes.rstrip, text.split(b"\n"))))).hexdigest(8)


class Reader:
    """Walks a syntax tree. A language has a method `on_<node type>` for each node that matters.

    Such a method returns the scope of the node's children, if that differs from the node's own.
    """

    # The nodes that are a name, and the two fields of each node that qualifies one.
    NAMES: ClassVar[frozenset[str]] = frozenset({"identifier"})
    QUALIFIED: ClassVar[dict[str, tuple[str, str]]] = {}
    # The nodes that wrap a name, such as `*T` or `T<U>`, with its field. None is the last child.
    WRAPPERS: ClassVar[dict[str, str | None]] = {}
    # What may stand between a definition and the comment above it.
    ATTRIBUTES: ClassVar[frozenset[str]] = frozenset()
    # Valid syntax that the grammar lacks. In a file with an error it is blanked for a second try.
    GAPS: ClassVar[bytes | None] = None

    def __init__(self, source: bytes) -> None:
        self._source = source
        self.outline = Outline(len(source.splitlines()), digest_of(source))

    def read(self, root: "Node") -> Outline:
        handlers: dict[str, Callable[[Node, Dotted], Dotted | None]] = {
            name[3:]: getattr(self, name) for name in dir(self) if name.startswith("on_")
        }
        self.outline.doc = self.file_doc(root)
        if root.has_error:
            self.outline.error_line = _first_error(root).start_point[0] + 1
        # A loop, since generated code nests deeper than Python may recurse.
        waiting: list[tuple[Node, Dotted]] = [(root, ())]
        while waiting:
            node, scope = waiting.pop()
            if handler := handlers.get(node.type):
                scope = handler(node, scope) or scope
            waiting += [(child, scope) for child in reversed(node.named_children)]
        return self.outline

    def file_doc(self, root: "Node") -> str:
        """The opening comment, unless it belongs to the definition right below it."""
        for node in root.named_children:
            if "comment" not in node.type:
                opening = root.named_children[0]
                is_apart = opening not in self._comments_above(node)
                return _comment_line([opening]) if opening != node and is_apart else ""
        return ""

    def doc(self, node: "Node", whole: "Node") -> str:
        return _comment_line(self._comments_above(whole))

    def _comments_above(self, node: "Node") -> list["Node"]:
        found: list[Node] = []
        while above := node.prev_named_sibling:
            # Some leave a blank line after a comment that is marked as documentation.
            is_marked = not found and self._source.startswith(b"/**", above.start_byte)
            if node.start_point[0] - above.end_point[0] > 1 + is_marked:
                break
            if "comment" in above.type:
                before = above.prev_named_sibling
                ends_line = before and "comment" not in before.type
                if before and ends_line and before.end_point[0] == above.start_point[0]:
                    break
                found.append(above)
            elif above.type not in self.ATTRIBUTES:
                break
            node = above
        return found[::-1]

    def dotted(self, node: "Node | None") -> Dotted:
        """Empty for any expression but a plain or qualified name."""
        parts: list[str] = []
        while node is not None:
            if node.type in self.NAMES:
                return (text_of(node), *reversed(parts))
            if fields := self.QUALIFIED.get(node.type):
                parts.append(text_of(node.child_by_field_name(fields[1])))
                node = node.child_by_field_name(fields[0])
            elif node.type in self.WRAPPERS and node.named_children:
                inner = self.WRAPPERS[node.type]
                node = node.child_by_field_name(inner) if inner else node.named_children[-1]
            else:
                break
        return ()

    def define(
        self,
        name: Dotted,
        type: str,
        node: "Node",
        whole: "Node | None" = None,
        *,
        head: "Node | None" = None,
        bases: Iterable[Dotted] = (),
        returns: Dotted = (),
    ) -> Dotted:
        """`whole` is the node with its decorators, and `head` where its signature begins."""
        whole, body = whole or node, node.child_by_field_name("body")
        start = (head or node).start_byte
        if body is None:
            signature = self._source[start : node.end_byte].partition(b"\n")[0]
        else:
            before = (one for one in node.children if one.end_byte <= body.start_byte)
            ends = [one.end_byte for one in before if "comment" not in one.type]
            signature = self._source[start : max(ends, default=start)]
        symbol = Symbol(
            type,
            " ".join(signature.decode().split()).rstrip(" :;{")[:_MOST_CHARS],
            self.doc(node, whole),
            (whole.start_point[0] + 1, whole.end_point[0] + 1),
            digest_of(self._source[whole.start_byte : whole.end_byte]),
            [base for base in bases if base],
            returns,
        )
        if twin := self.outline.symbols.get(name):
            # Overloads, a property's setter and conditional definitions are one symbol.
            digest, doc = (
                digest_of(f"{twin.digest}{symbol.digest}".encode()),
                twin.doc or symbol.doc,
            )
            symbol = max(symbol, twin, key=lambda one: one.lines[1] - one.lines[0])
            symbol.digest, symbol.doc = digest, doc
        self.outline.symbols[name] = symbol
        return name

    def bind(self, scope: Dotted, name: str, binding: Binding) -> None:
        """A name that stands for two things in one scope stands for nothing that is known."""
        names = self.outline.bindings[scope]
        names[name] = binding if names.get(name, binding) == binding else UNKNOWN

    def bind_value(self, scope: Dotted, pattern: "Node | None", type: Dotted = ()) -> None:
        """A variable or a parameter, which hides what has its name further out."""
        if pattern is not None and pattern.type == "identifier" and type:
            self.bind(scope, text_of(pattern), Binding(None, type, is_value=True))
        elif pattern is not None:
            for name in self._names_in(pattern):
                self.bind(scope, name, UNKNOWN)

    def _names_in(self, pattern: "Node") -> Iterator[str]:
        waiting = [pattern]
        while waiting:
            node = waiting.pop()
            if node.type == "identifier" or node.type.startswith("shorthand_"):
                yield text_of(node)
            elif node.type not in self.QUALIFIED and "subscript" not in node.type:
                others = [node.child_by_field_name(one) for one in ("type", "right")]
                waiting += [child for child in node.named_children if child not in others]

    def bring_in(self, scope: Dotted, name: str | None, binding: Binding) -> None:
        """An import. The name `*` brings all of the module's names, and None brings none."""
        self.outline.imports.append((scope, binding))
        if name == "*":
            self.outline.wildcards[scope].append(binding)
        elif name:
            self.bind(scope, name, binding)

    def call(self, scope: Dotted, callee: "Node | None") -> None:
        if name := self.dotted(callee):
            self.outline.calls.append((scope, name))


def _comment_line(comments: list["Node"]) -> str:
    lines = (line for comment in comments for line in text_of(comment).splitlines())
    plain = (_COMMENT_MARKS.sub("", line).strip() for line in lines)
    return first_line(line for line in plain if not _DIRECTIVE.match(line))


def _first_error(node: "Node") -> "Node":
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node
