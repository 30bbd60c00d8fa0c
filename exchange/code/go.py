"""Reading Go."""

import re
from typing import TYPE_CHECKING

from .outline import Binding, Dotted, Reader, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TYPES = {"struct_type": "struct", "interface_type": "interface"}


class Go(Reader):
    NAMES = frozenset({"identifier", "type_identifier", "package_identifier"})
    QUALIFIED = {"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")}
    WRAPPERS = {"pointer_type": None, "generic_type": "type"}

    def file_doc(self, root: "Node") -> str:
        clauses = (one for one in root.named_children if one.type == "package_clause")
        return next((self.doc(one, one) for one in clauses), "")

    def on_function_declaration(self, node: "Node", scope: Dotted) -> Dotted:
        owner = self._first_type(node.child_by_field_name("receiver"))
        name = (*owner, text_of(node.child_by_field_name("name")))
        returns = self._first_type(node.child_by_field_name("result"))
        return self.define(name, "method" if owner else "function", node, returns=returns)

    on_method_declaration = on_function_declaration

    def _first_type(self, node: "Node | None") -> Dotted:
        if node is not None and node.type == "parameter_list" and node.named_children:
            node = node.named_children[0].child_by_field_name("type")
        return self.dotted(node)

    def on_type_spec(self, node: "Node", scope: Dotted) -> Dotted:
        declaration, type = node.parent or node, node.child_by_field_name("type") or node
        whole = declaration if len(declaration.named_children) == 1 else node
        lists = type.named_children if type.type == "struct_type" else []
        fields = (one for listed in lists for one in listed.named_children)
        embedded = [
            n.child_by_field_name("type") for n in fields if not n.child_by_field_name("name")
        ]
        name = (*scope, text_of(node.child_by_field_name("name")))
        bases = map(self.dotted, embedded)
        return self.define(
            name, _TYPES.get(type.type, "type"), node, whole, head=whole, bases=bases
        )

    on_type_alias = on_type_spec

    def on_method_elem(self, node: "Node", scope: Dotted) -> Dotted | None:
        if not scope or self.outline.symbols[scope].type != "interface":
            return None
        return self.define((*scope, text_of(node.child_by_field_name("name"))), "method", node)

    def on_parameter_declaration(self, node: "Node", scope: Dotted) -> None:
        # Outside a function this is part of a type, and binds nothing.
        if scope:
            self.on_var_spec(node, scope)

    def on_var_spec(self, node: "Node", scope: Dotted) -> None:
        type = self.dotted(node.child_by_field_name("type"))
        for place, name in enumerate(node.children_by_field_name("name")):
            made = () if place else self._type_made(node.child_by_field_name("value"))
            self.bind_value(scope, name, type or made)

    def on_short_var_declaration(self, node: "Node", scope: Dotted) -> None:
        names = node.child_by_field_name("left")
        made = self._type_made(node.child_by_field_name("right"))
        for place, name in enumerate(names.named_children if names else ()):
            self.bind_value(scope, name, () if place else made)

    def on_range_clause(self, node: "Node", scope: Dotted) -> None:
        self.bind_value(scope, node.child_by_field_name("left"))

    def _type_made(self, values: "Node | None") -> Dotted:
        """Of the first value: `T{}`, `&T{}` or `f()`."""
        if values is None or not values.named_children:
            return ()
        value = values.named_children[0].child_by_field_name("operand") or values.named_children[0]
        return self.dotted(
            value.child_by_field_name("type") or value.child_by_field_name("function")
        )

    def on_call_expression(self, node: "Node", scope: Dotted) -> None:
        self.call(scope, node.child_by_field_name("function"))

    def on_import_spec(self, node: "Node", scope: Dotted) -> None:
        module = text_of(node.child_by_field_name("path"))[1:-1]
        usual = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2]
        name = text_of(node.child_by_field_name("name")) or usual
        self.bring_in(scope, "*" if name == "." else name, Binding(module))
