"""Reading Python."""

from typing import TYPE_CHECKING

from .outline import Binding, Dotted, Reader, first_line, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


class Python(Reader):
    QUALIFIED = {"attribute": ("object", "attribute")}
    WRAPPERS = {"subscript": "value"}
    # The star in `return a, *(b)`.
    GAPS = rb"(?:(?<=, )|(?<=return )|(?<=yield )|(?<== ))\*(?=[(\[{\"'])"

    def file_doc(self, root: "Node") -> str:
        return _docstring(root)

    def doc(self, node: "Node", whole: "Node") -> str:
        return _docstring(node.child_by_field_name("body"))

    def on_class_definition(self, node: "Node", scope: Dotted) -> Dotted:
        listed = node.child_by_field_name("superclasses")
        bases = map(self.dotted, listed.named_children if listed else ())
        return self.define(_name(node, scope), "class", node, _decorated(node), bases=bases)

    def on_function_definition(self, node: "Node", scope: Dotted) -> Dotted:
        is_method = bool(scope) and self.outline.symbols[scope].type == "class"
        returns = self._type(node.child_by_field_name("return_type"))
        type = "method" if is_method else "function"
        inner = self.define(_name(node, scope), type, node, _decorated(node), returns=returns)
        parameters = node.child_by_field_name("parameters")
        for one in parameters.named_children if parameters else ():
            name = one.child_by_field_name("name") or next(iter(one.named_children), one)
            if is_method and text_of(name) in ("self", "cls"):
                self.bind(inner, text_of(name), Binding(None, ("Self",), text_of(name) == "self"))
            else:
                self.bind_value(inner, name, self._type(one.child_by_field_name("type")))
        return inner

    def _type(self, node: "Node | None") -> Dotted:
        """Also from quotes, and without `| None`."""
        parts = text_of(node).strip("\"'").removesuffix(" | None").split(".")
        return tuple(parts) if all(map(str.isidentifier, parts)) else ()

    def on_assignment(self, node: "Node", scope: Dotted) -> None:
        type, value = (
            self._type(node.child_by_field_name("type")),
            node.child_by_field_name("right"),
        )
        if not type and value is not None and value.type == "call":
            type = self._callee(value)
        self.bind_value(scope, node.child_by_field_name("left"), type)

    def on_for_statement(self, node: "Node", scope: Dotted) -> None:
        self.bind_value(scope, node.child_by_field_name("left"))

    on_for_in_clause = on_for_statement

    def on_named_expression(self, node: "Node", scope: Dotted) -> None:
        self.bind_value(scope, node.child_by_field_name("name"))

    def on_as_pattern_target(self, node: "Node", scope: Dotted) -> None:
        self.bind_value(scope, node)

    on_lambda_parameters = on_as_pattern_target

    def on_call(self, node: "Node", scope: Dotted) -> None:
        if name := self._callee(node):
            self.outline.calls.append((scope, name))

    def _callee(self, call: "Node") -> Dotted:
        callee = call.child_by_field_name("function")
        if callee is None or "[" in text_of(callee):
            return ()
        if (
            callee.type == "attribute"
            and text_of(callee.child_by_field_name("object")) == "super()"
        ):
            return ("Super", text_of(callee.child_by_field_name("attribute")))
        return self.dotted(callee)

    def on_import_statement(self, node: "Node", scope: Dotted) -> None:
        for module, alias in _imported(node):
            self.bring_in(scope, alias, Binding(module))
            if alias is None:
                package = module.partition(".")[0]
                self.bind(scope, package, Binding(package))

    def on_import_from_statement(self, node: "Node", scope: Dotted) -> None:
        module = text_of(node.child_by_field_name("module_name"))
        for name, alias in _imported(node):
            self.bring_in(scope, alias or name, Binding(module, (name,)))
        if node.named_children[-1].type == "wildcard_import":
            self.bring_in(scope, "*", Binding(module))


def _name(node: "Node", scope: Dotted) -> Dotted:
    return (*scope, text_of(node.child_by_field_name("name")))


def _decorated(node: "Node") -> "Node":
    return node.parent if node.parent and node.parent.type == "decorated_definition" else node


def _imported(node: "Node") -> list[tuple[str, str | None]]:
    return [
        (
            text_of(one.child_by_field_name("name") or one),
            text_of(one.child_by_field_name("alias")) or None,
        )
        for one in node.children_by_field_name("name")
    ]


def _docstring(block: "Node | None") -> str:
    first = next((n for n in (block.named_children if block else ()) if n.type != "comment"), None)
    if first is not None and first.type == "expression_statement":
        first = first.named_children[0]
    if first is None or first.type != "string":
        return ""
    content = "".join(text_of(one) for one in first.named_children if one.type == "string_content")
    return first_line(content.removeprefix("\\\n").splitlines())
